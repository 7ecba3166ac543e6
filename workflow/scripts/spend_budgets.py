from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.guarantees import budget_rows

with logged(snakemake):
    specs, cox = {name: Spec(*spec) for name, spec in snakemake.params.specs.items()}, Spec(*snakemake.params.cox)
    rows = [
        row | {"run": run}
        for run, seed, train, test in archive.splits(snakemake.input.cohort, snakemake.wildcards.runs)
        for row in budget_rows(specs, snakemake.params.epsilons, cox, train, test, seed)
    ]
    write_rows(rows, snakemake.output[0], dataset=snakemake.wildcards.dataset)
