from survsynth.core.spec import Spec
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.pipeline.scoring import score

with logged(snakemake):
    models = {name: Spec(*spec) for name, spec in snakemake.params.models.items()}
    rows = score(
        snakemake.input.cohort,
        snakemake.input.sample or None,
        snakemake.wildcards.runs,
        models,
        snakemake.params.on_training,
    )
    write_rows(rows, snakemake.output[0], dataset=snakemake.wildcards.dataset, method=snakemake.wildcards.method)
