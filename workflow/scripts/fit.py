from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.fitting import fit
from survsynth.papers.pipeline.job import logged

with logged(snakemake):
    fitted = fit(
        Spec(*snakemake.params.spec), snakemake.input.cohort, list(snakemake.input.parts), snakemake.wildcards.runs
    )
    archive.save(fitted, snakemake.output[0])
