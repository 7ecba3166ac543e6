"""One column's value on a later row, given the patient's past and the row's earlier columns."""

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.courses import Course
from survsynth.core.arrays import Array
from survsynth.core.limits import FEW_VALUES, SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.histories.steps import FLAG, fitted_step

_FEW_LEVELS = 5  # With no more, a flag for each last level says how often it stays.
# The share of values that repeat the last one beyond chance, from which repeating is a step of its own.
_CARRIED = 0.15
_REDRAWS = 3


class Change(Stored):
    stored = ["course", "low", "high", "levels", "by_increment", "repeats", "model"]
    low: float
    high: float

    def __init__(
        self,
        column: Column,
        course: Course,
        x: Array,
        before: Array,
        values: Array,
        patient: Array,
        rng: np.random.Generator,
    ) -> None:
        """`before` is the last known value. A date is in days from the origin."""
        is_number, distinct = isinstance(column, Number), np.unique(values[~np.isnan(values)])
        self.course = course
        self.low, self.high = (column.low, column.high) if isinstance(column, Number) else (0.0, 0.0)
        self.levels = column.support[:FEW_VALUES] if column.discrete else np.empty(0)
        self.by_increment = course.kind in ("rises", "falls") and not column.discrete
        x, same = self._with_own(x, before), values == before
        by_chance = np.mean(values == rng.permutation(before))
        enough = min(len(np.unique(patient[rows])) for rows in (same, ~same)) >= SMALL_CELL
        carried = len(distinct) > _FEW_LEVELS and same.mean() > by_chance + _CARRIED and enough
        self.repeats = fitted_step(x, 1.0 * same, patient, False, rng) if carried else None
        rows = ~same if carried else np.ones(len(x), dtype=bool)
        target = (values - self._base(before)).round(9) if self.by_increment else values
        self.model = fitted_step(
            x[rows], target[rows], patient[rows], is_number, rng, column.discrete or self.by_increment
        )

    def draw(self, x: Array, before: Array, rng: np.random.Generator) -> Array:
        x, values = self._with_own(x, before), before.copy()
        repeated = self.repeats.draw(x, rng, even=False) == 1 if self.repeats else np.zeros(len(x), dtype=bool)
        waiting = np.flatnonzero(~repeated | np.isnan(before))
        for _ in range(_REDRAWS):  # Whoever is left keeps the last value.
            if not len(waiting):
                break
            drawn = self.model.draw(x if len(waiting) == len(x) else x[waiting], rng, even=False)
            if self.by_increment:
                drawn = np.clip(drawn + self._base(before[waiting]), self.low, self.high).round(9)
            unfit = self.course.forbids(before[waiting], drawn) | (bool(self.repeats) & (drawn == before[waiting]))
            values[waiting[~unfit]], waiting = drawn[~unfit], waiting[unfit]
        return values

    def _base(self, before: Array) -> Array:
        return np.where(np.isnan(before), self.low if self.course.kind == "rises" else self.high, before)

    def _with_own(self, x: Array, before: Array) -> Array:
        return np.c_[x, FLAG * (before[:, None] == self.levels)] if len(self.levels) > 2 else x
