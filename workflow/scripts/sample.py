from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.fitting import sample
from survsynth.papers.pipeline.job import logged

with logged(snakemake):
    samples = sample(
        Spec(*snakemake.params.spec), snakemake.input.cohort, list(snakemake.input.models), snakemake.wildcards.runs
    )
    archive.save(samples, snakemake.output[0])
