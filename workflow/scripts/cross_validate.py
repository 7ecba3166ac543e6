from survsynth.estimator import Spec
from survsynth.pipeline import archive
from survsynth.pipeline.job import logged, write_rows
from survsynth.studies.competing import cross_validation_rows

with logged(snakemake):
    cohort = archive.unpacked(archive.load(snakemake.input.cohort))
    rows = cross_validation_rows(cohort, Spec(*snakemake.params.spec), snakemake.params.folds, snakemake.params.seed)
    write_rows(rows, snakemake.output[0], dataset=snakemake.wildcards.dataset, method=snakemake.wildcards.model)
