import json
import os
import shutil
import sys

from pathlib import Path

from snakemake.exceptions import WorkflowError

from survsynth.core.errors import InputError
from survsynth.papers.pipeline.interpreter import find_on_path_if_awkward
from survsynth.papers.pipeline.outputs import Outputs
from survsynth.papers.pipeline.plan import Plan
from survsynth.papers.pipeline.sources import digest

find_on_path_if_awkward()
try:
    PLAN = Plan(config)
except InputError as error:
    raise WorkflowError(str(error)) from None
OUTPUTS, CONFIG, RESULTS = Outputs(PLAN), PLAN.config, PLAN.results
ROOT = Path(workflow.basedir)
ENVIRONMENT = "../../envs/conda.yaml"
COHORT = "<results>/cohorts/{dataset}.npz"
TABLES = OUTPUTS.tables | OUTPUTS.reference
# `publish` takes these only once they exist, and then brings them up to date.
REFERENCE_TABLES = OUTPUTS.files("tables", OUTPUTS.reference, ["csv", "md"])
FIRST_BATCH = PLAN.batches()[0]
GPUS = int(CONFIG.training.get("device") == "cuda")


pathvars:
    results=RESULTS,
    logs=f"{RESULTS}/logs",


wildcard_constraints:
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    model=r"[\w-]+",
    name=r"[\w-]+",
    runs=r"[\d.-]+",


onstart:
    # Snakemake 9.27's rate limiter leaves a timer polling for every job that has finished. By the 200th job they take
    # a third of a core, and no option turns it off. Only a cluster needs the limit.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def code(script, modules=lambda wildcards: ()):
    """A digest of the library files that a script runs, with those of the estimators that its settings name."""
    return lambda wildcards: digest(ROOT / "workflow" / "scripts" / script, modules(wildcards))


def cohort_megabytes(input):
    return os.path.getsize(input.cohort) / 1e6 if os.path.exists(input.cohort) else 1


def memory(wildcards, input, attempt):
    return int(attempt * (1500 + 600 * cohort_megabytes(input)))


def minutes(wildcards, input, attempt):
    runs = wildcards.get("runs", "").count("-") + 1
    return int(attempt * runs * (20 + 60 * cohort_megabytes(input)))


def gpus_for(specs):
    return GPUS * any('"device": "cuda"' in json.dumps([spec, spec.parts]) for spec in specs)


def maker_module(output):
    return f"survsynth.papers.reporting.{output.maker.partition(':')[0]}"
