"""Three ways to tell from a synthetic table who was behind it. Each scores patients; a member should score higher.

Nearness to a synthetic row misses all three, since none of them needs any one row to be copied.
"""

import numpy as np
from scipy.special import ndtri
from sklearn.covariance import ledoit_wolf_shrinkage

from survsynth.cohort.columns import Number
from survsynth.cohort.schema import Schema, Values
from survsynth.core.arrays import Array

_NARROW, _WIDE = (1, 2, 4, 6), 40  # Windows, in synthetic rows for each real one.
_MOST_FLAGS = 30  # Of one column's levels.
_MOST_ROWS = 20_000  # That a Gaussian is fitted to.
_FLAG_SCALE = 2  # Gives an even split the variance of a normal score.
_LEAST_VARIANCE = 1e-3  # Keeps a column that others determine from deciding every score.


def spacing_scores(schema: Schema, patients: Values, synthetic: Values, rows_for_each: float) -> Array:
    """How tightly synthetic values bunch around the patient's own, summed over the numbers."""
    total = np.zeros(len(patients[schema.event]))
    for column in schema.columns:
        if not isinstance(column, Number) or column.discrete:
            continue
        # Each outcome has its own times.
        strata = [table[schema.event] * (column.name == schema.time) for table in (patients, synthetic)]
        for stratum in np.unique(strata[1]):
            own, made = patients[column.name], synthetic[column.name][strata[1] == stratum]
            rows = np.flatnonzero((strata[0] == stratum) & ~np.isnan(own))
            total[rows] += _bunching(own[rows], np.sort(made[~np.isnan(made)]), max(rows_for_each, 1))
    return total


def _bunching(values: Array, ordered: Array, rows_for_each: float) -> Array:
    distinct = np.unique(ordered)
    if len(distinct) <= 2 * max(_NARROW):
        return np.zeros(len(values))
    grid, place = np.diff(distinct).min(), np.searchsorted(ordered, values)

    def log_density(window: float) -> Array:
        """By the narrowest run of that many synthetic values that reaches the patient's own."""
        size = min(round(window * rows_for_each), len(ordered))
        starts = np.clip(place[:, None] - np.linspace(0, size, min(size, 4) + 1).astype(int), 0, len(ordered) - size)
        widths = np.maximum(ordered[starts + size - 1], values[:, None]) - np.minimum(ordered[starts], values[:, None])
        return np.log(size / (widths.min(axis=1) + grid))

    scores = np.mean([log_density(window) for window in _NARROW], axis=0) - log_density(_WIDE)
    # Where many patients share each value, a bunch says little about any one of them.
    return (
        (scores - np.median(scores)) * min(len(distinct) * rows_for_each / len(ordered), 1) if len(values) else scores
    )


def normal_scores(schema: Schema, table: Values, synthetic: Values) -> Array:
    """Numbers by their rank among the synthetic values, and levels and gaps as flags."""
    terms = []
    for column in schema.columns:
        values, made = table[column.name], synthetic[column.name]
        known = np.sort(made[~np.isnan(made)])
        distinct, counts = np.unique(known, return_counts=True)
        if isinstance(column, Number) and len(distinct) > 2:
            below = (np.searchsorted(known, values) + np.searchsorted(known, values, "right") + 1) / 2
            terms.append(np.where(np.isnan(values), 0, ndtri(below / (len(known) + 1))))
        else:
            terms += [_FLAG_SCALE * (values == level) for level in distinct[np.argsort(-counts)][1:_MOST_FLAGS]]
        if len(known) < len(made):
            terms.append(_FLAG_SCALE * np.isnan(values))
    return np.column_stack([np.zeros(len(table[schema.event])), *terms])


def log_likelihoods(patients: Array, table: Array) -> Array:
    """Under a Gaussian fitted to `table`, with Ledoit and Wolf's shrinkage, up to a constant."""
    table = table[:_MOST_ROWS]
    centred, patients = table - table.mean(axis=0), patients - table.mean(axis=0)
    shrinkage = ledoit_wolf_shrinkage(centred, assume_centered=True) if len(table) > 1 else 1
    floor = shrinkage * centred.var(axis=0).mean() + _LEAST_VARIANCE
    # The SVD is small even when the columns are thousands. Every direction outside it has the floor's variance.
    _, singular, directions = np.linalg.svd(centred, full_matrices=False)
    inside = np.square(patients @ directions.T)
    outside = np.square(patients).sum(axis=1) - inside.sum(axis=1)
    return -(inside @ (1 / ((1 - shrinkage) * singular**2 / len(table) + floor)) + outside / floor) / 2
