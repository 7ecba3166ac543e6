from survsynth.papers.pipeline.job import logged
from survsynth.papers.pipeline.publishing import publish

with logged(snakemake):
    publish(list(snakemake.input.files), snakemake.params.config["results"], snakemake.params.config)
