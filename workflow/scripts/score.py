from survsynth.estimator import Spec
from survsynth.pipeline.job import logged, write_rows
from survsynth.pipeline.scoring import score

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
