from survsynth.core.spec import Spec
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.competing import simulation_rows

with logged(snakemake):
    repeats = range(*map(int, snakemake.wildcards.runs.split("-")))
    name, model = snakemake.wildcards.name, snakemake.wildcards.model
    spec = snakemake.params.models.get(model)
    write_rows(
        simulation_rows(name, spec and Spec(*spec), repeats), snakemake.output[0], dataset=f"model {name}", method=model
    )
