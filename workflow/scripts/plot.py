from pkgutil import resolve_name

from survsynth.papers.pipeline.job import logged, read_rows
from survsynth.tasks.style import save, styled

with logged(snakemake):
    make = resolve_name(f"survsynth.papers.reporting.{snakemake.params.maker}")
    with styled():
        figure = make(read_rows(list(snakemake.input.rows)), **snakemake.params.options)
        for path in snakemake.output:
            save(figure, path)
