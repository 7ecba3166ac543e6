from survsynth.papers.datasets.histories import HISTORIES
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.histories import history_rows

with logged(snakemake):
    cohort = HISTORIES[snakemake.wildcards.dataset]()
    rows = [
        row | {"run": run}
        for run in snakemake.wildcards.runs.split("-")
        for row in history_rows(cohort, *map(int, run.split(".")))
    ]
    write_rows(rows, snakemake.output[0], dataset=snakemake.wildcards.dataset)
