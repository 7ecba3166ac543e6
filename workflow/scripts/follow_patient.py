from survsynth.core.spec import Spec
from survsynth.papers.pipeline.job import logged, write_rows
from survsynth.papers.studies.competing import patient_curves

with logged(snakemake):
    write_rows(patient_curves(Spec(*snakemake.params.spec)), snakemake.output[0])
