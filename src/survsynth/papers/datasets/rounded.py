"""A stand-in for the public dictionary that a custodian would write. It is read off the rows, so it is not private."""

from typing import Any

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.table import Cohort

_SKEWED = 2  # A covariate with a greater skewness, and no negative value, is declared on the log scale.


def rounded_dictionary(cohort: Cohort) -> dict[str, Any]:
    """The cohort's levels, rounding and gaps, with round bounds beyond its values."""
    schema = cohort.schema
    return {
        "public": True,
        "distinct_patients": True,
        "time": schema.time,
        "event": schema.event,
        "censored": schema[schema.event].levels[0],
        "columns": {column.name: _entry(column, cohort) for column in schema.columns},
    }


def _entry(column: Column, cohort: Cohort) -> dict[str, Any]:
    entry = column.loosened().entry() | {"gaps": column.gaps}
    if not isinstance(column, Number):
        return entry
    values = cohort.frame[column.name].astype(float)
    is_skewed = column.name != cohort.schema.time and column.low >= 0 and np.nan_to_num(values.skew()) > _SKEWED
    return entry | {"decimals": column.decimals, "scale": "log" if is_skewed and not column.discrete else "linear"}
