import json

from survsynth.core.files import write_text
from survsynth.pipeline.job import logged

with logged(snakemake):
    write_text(snakemake.output[0], json.dumps(dict(snakemake.params.items()), indent=1) + "\n")
