from survsynth.core.spec import Spec
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.inference import coverage_rows

with logged(snakemake):
    repeats = range(*map(int, snakemake.wildcards.runs.split("-")))
    write_rows(
        coverage_rows(Spec(*snakemake.params.spec), repeats), snakemake.output[0], method=snakemake.wildcards.method
    )
