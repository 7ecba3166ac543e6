from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.views import predicted_time_points

with logged(snakemake):
    models = {name: Spec(*spec) for name, spec in snakemake.params.models.items()}
    _, seed, train, test = next(archive.splits(snakemake.input.cohort, snakemake.params.runs))
    write_rows(
        predicted_time_points(train, test, models, seed), snakemake.output[0], dataset=snakemake.wildcards.dataset
    )
