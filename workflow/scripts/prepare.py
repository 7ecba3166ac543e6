from survsynth.pipeline import archive
from survsynth.pipeline.job import logged
from survsynth.pipeline.preparing import prepare

with logged(snakemake):
    archive.save(archive.packed(prepare(snakemake.wildcards.dataset, **snakemake.params.settings)), snakemake.output[0])
