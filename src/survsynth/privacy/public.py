"""A cohort described by its declaration alone, as a guarantee of differential privacy requires."""

import numpy as np
import pandas as pd

from survsynth.cohort.clamping import clamped
from survsynth.cohort.public_dictionary import public_problems, public_schema
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError


def as_declared(cohort: Cohort) -> Cohort:
    """The same rows under a schema in which no bound, level, type, rounding, notation or gap was read off them."""
    declared, names = cohort.declaration, [*cohort.frame, *cohort.dropped]
    if problems := public_problems(declared, names):
        raise InputError("The dictionary says public: true, so it must declare everything.", *problems)
    schema, table = public_schema(declared, names), clamped(cohort.frame, declared, [])[0]
    columns = {c.name: c.decode(_in_single_precision(c.encode(table[c.name]))) for c in schema.columns}
    return cohort.with_rows(pd.DataFrame(columns), schema)


def _in_single_precision(values: Array) -> Array:
    """Whether a typed file's 22.200001 was read as 22.2 depends on its other rows. After this, both are one value."""
    return np.where(values == values.round(), values, values.astype(np.float32))
