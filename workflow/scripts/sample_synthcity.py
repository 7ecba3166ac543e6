from pathlib import Path

from survsynth.papers.pipeline import archive
from survsynth.papers.pipeline.job import logged
from survsynth.papers.pipeline.synthcity import sample

with logged(snakemake):
    python = str(Path(snakemake.input.ready).with_name("bin") / "python")
    rows = sample(
        python,
        snakemake.input.script,
        snakemake.params.plugin,
        snakemake.params.options,
        snakemake.input.cohort,
        snakemake.wildcards.runs,
    )
    archive.save(rows, snakemake.output[0])
