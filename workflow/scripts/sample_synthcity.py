from pathlib import Path

from survsynth.pipeline import archive
from survsynth.pipeline.job import logged
from survsynth.pipeline.synthcity import sample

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
