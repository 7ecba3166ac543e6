from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged
from survsynth.papers.pipeline.preparing import prepare

with logged(snakemake):
    archive.save(archive.packed(prepare(snakemake.wildcards.dataset, **snakemake.params.settings)), snakemake.output[0])
