from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.profile import cohort_rows, split_rows

with logged(snakemake):
    networks, whole = (
        archive.load(snakemake.input.network),
        cohort_rows(archive.unpacked(archive.load(snakemake.input.cohort))),
    )
    splits = archive.splits(snakemake.input.cohort, snakemake.wildcards.runs)
    rows = [row for run, _, train, test in splits for row in whole + split_rows(train, test, networks[run])]
    write_rows(rows, snakemake.output[0], dataset=snakemake.wildcards.dataset)
