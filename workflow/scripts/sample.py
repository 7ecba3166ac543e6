from survsynth.estimator import Spec
from survsynth.pipeline import archive
from survsynth.pipeline.fitting import sample
from survsynth.pipeline.job import logged

with logged(snakemake):
    samples = sample(
        Spec(*snakemake.params.spec), snakemake.input.cohort, list(snakemake.input.models), snakemake.wildcards.runs
    )
    archive.save(samples, snakemake.output[0])
