"""Values of which one patient may hold many, made as safe to summarise as if each had a patient of its own."""

import numpy as np
import pandas as pd

from survsynth.core.arrays import Array, nearest
from survsynth.core.limits import SMALL_CELL
from survsynth.stats.margins import heaped, safe_bounds

_USES_BY_CHANCE = 2
_SPREAD = 10  # Distinct values on each side.


def holders(values: Array, patient: Array) -> tuple[Array, Array, Array]:
    """The distinct values, each row's place among them, and how many patients hold each. A gap comes last."""
    distinct, place = np.unique(values, return_inverse=True)
    pairs = pd.unique(patient.astype(np.int64) * len(distinct) + place)
    return distinct, place, np.bincount(pairs % max(len(distinct), 1), minlength=len(distinct))


def common_levels(values: Array, patient: Array, ordered: bool, rng: np.random.Generator) -> Array:
    """A level that few patients hold becomes the nearest common one, or any if they have no order."""
    _, place, counts = holders(values, patient)
    rare = counts[place] < SMALL_CELL
    if rare.all():
        return np.full(len(values), np.nan)
    safe = np.where(rare, rng.choice(values[~rare], len(values)), values)
    common = np.unique(values[~rare & ~np.isnan(values)])
    return (
        np.where(rare & ~np.isnan(values), common[nearest(common, values)], safe) if ordered and len(common) else safe
    )


def common_numbers(values: Array, patient: Array, step: float | None, rng: np.random.Generator) -> Array:
    """With no extreme or gap that only a few patients stand behind. What is moved needs rounding."""
    gap = np.isnan(values)
    if len(np.unique(patient[~gap])) < SMALL_CELL:
        return np.full(len(values), np.nan)
    own, who = values[~gap], patient[~gap]
    own = -_without_top(-_without_top(own, who, step, rng), who, step, rng)
    safe = rng.choice(own, len(values)) if len(np.unique(patient[gap])) < SMALL_CELL else values.copy()
    safe[~gap] = own
    return safe


def without_own_heaps(values: Array, patient: Array, step: float | None, rng: np.random.Generator) -> Array:
    """A patient's further uses of a value go to its neighbours, unless it is a heap among patients too."""
    if not (present := ~np.isnan(values)).any():
        return values
    distinct, place, counts = holders(values[present], patient[present])
    uses = pd.Series(place).groupby([patient[present], place])
    again = (uses.cumcount() > 0) & (uses.transform("size") > _USES_BY_CHANCE)
    # The patients who repeat it must not be what makes it a heap.
    others = counts - np.minimum(np.bincount(place, uses.cumcount() == _USES_BY_CHANCE), SMALL_CELL)
    moved = again.to_numpy() & ~heaped(distinct, others, step)[place]
    place[moved] = (place[moved] + rng.integers(-_SPREAD, _SPREAD + 1, moved.sum())).clip(0, len(distinct) - 1)
    safe = values.copy()
    safe[present] = distinct[place]
    return safe


def _without_top(values: Array, patient: Array, step: float | None, rng: np.random.Generator) -> Array:
    tops = np.sort(pd.Series(values).groupby(patient).max().to_numpy())
    high = safe_bounds(tops, step, rng)[1]
    return np.where(values > high, rng.uniform(min(tops[-2 * SMALL_CELL :][0], high), high, len(values)), values)
