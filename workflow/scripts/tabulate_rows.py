from pkgutil import resolve_name

from survsynth.core.files import write_text
from survsynth.papers.pipeline.job import logged, read_rows

with logged(snakemake):
    make = resolve_name(f"survsynth.papers.reporting.{snakemake.params.maker}")
    table = make(read_rows(list(snakemake.input.rows)), **snakemake.params.options)
    write_text(snakemake.output.csv, table.csv())
    write_text(snakemake.output.md, table.markdown(snakemake.params.caption))
    write_text(snakemake.output.tex, table.latex(snakemake.params.caption))
