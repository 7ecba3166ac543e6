from survsynth.estimator import Spec
from survsynth.pipeline import archive
from survsynth.pipeline.fitting import fit
from survsynth.pipeline.job import logged

with logged(snakemake):
    fitted = fit(
        Spec(*snakemake.params.spec), snakemake.input.cohort, list(snakemake.input.parts), snakemake.wildcards.runs
    )
    archive.save(fitted, snakemake.output[0])
