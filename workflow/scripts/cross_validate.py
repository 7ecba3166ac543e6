from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.competing import cross_validation_rows

with logged(snakemake):
    cohort = archive.unpacked(archive.load(snakemake.input.cohort))
    rows = cross_validation_rows(cohort, Spec(*snakemake.params.spec), snakemake.params.folds, snakemake.params.seed)
    write_rows(rows, snakemake.output[0], dataset=snakemake.wildcards.dataset, method=snakemake.wildcards.model)
