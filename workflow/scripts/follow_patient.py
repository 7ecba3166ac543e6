from survsynth.estimator import Spec
from survsynth.pipeline.job import logged, write_rows
from survsynth.studies.competing import patient_curves

with logged(snakemake):
    write_rows(patient_curves(Spec(*snakemake.params.spec)), snakemake.output[0])
