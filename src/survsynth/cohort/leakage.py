"""Covariates that give the outcome away, such as a cause of death."""

import numpy as np
import pandas as pd

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array

_LEAST_ROWS = 15


def giveaways(cohort: Cohort) -> list[str]:
    """A warning for each covariate that alone all but settles the event or the time."""
    warnings = []
    for column in cohort.schema.covariates:
        values = cohort.schema.since_origin(column.name, cohort.values)
        if _settles_event(values if column.discrete else _bands(values), cohort.endpoint().event > 0):
            what = "who had an event"
        elif not column.discrete and _follows(values, cohort.endpoint().time):
            what = "the time"
        else:
            continue
        warnings.append(
            f"Column {column.name!r} gives away {what}. If it was recorded after entry, drop it in the dictionary."
        )
    return warnings


def _bands(values: Array) -> Array:
    return np.ceil(pd.Series(values).rank(pct=True).to_numpy() * 10)


def _settles_event(groups: Array, struck: Array) -> bool:
    """Whether the groups leave less than a quarter of the event's variance, allowing for their number."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if min(struck.sum(), (~struck).sum()) < _LEAST_ROWS or 2 * len(sizes) > len(struck):
        return False
    left = np.square(struck - (np.bincount(group, struck) / sizes)[group]).sum() / (len(struck) - len(sizes))
    return bool(left < 0.25 * struck.var())


def _follows(values: Array, time: Array) -> bool:
    both = pd.DataFrame({"value": values, "time": time}).dropna()
    return len(both) >= 2 * _LEAST_ROWS and abs(both.corr("spearman").iloc[0, 1]) > 0.95
