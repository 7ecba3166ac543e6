"""The job that reads a dataset."""

from typing import Any

import numpy as np

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import at_most, random_stream
from survsynth.core.errors import InputError
from survsynth.io.reading import read_cohort
from survsynth.papers.datasets import recipes


def prepare(name: str, own: dict[str, Any] | None, row_limit: int | None) -> Cohort:
    if own is None:
        cohort = recipes.load(name)
    elif own["recipe"]:
        cohort = recipes.metabric(own["path"])
    else:
        cohort = read_cohort(
            own["path"], own["time"], own["event"], censored=own["censored"] or None, dictionary=own["dictionary"]
        )
    if cohort.schema.origin or cohort.schema.entry or cohort.schema.history:
        raise InputError("The papers' studies take one row a patient, with no origin and no entry.")
    print(*cohort.notices, sep="\n")
    return cohort.subset(np.sort(at_most(len(cohort), row_limit, random_stream(0)))) if row_limit else cohort
