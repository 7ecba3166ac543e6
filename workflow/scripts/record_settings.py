import json

from survsynth.core.files import write_text
from survsynth.papers.pipeline.job import logged

with logged(snakemake):
    write_text(
        snakemake.output[0],
        json.dumps({key: snakemake.params[key] for key in ("config", "estimators")}, indent=1) + "\n",
    )
