"""Columns that are computed from others: a sum score, a change of unit, BMI from height and weight."""

from typing import Self

import numpy as np

from survsynth.cohort.columns import Number
from survsynth.cohort.schema import Values
from survsynth.core.arrays import Array, at_most
from survsynth.core.stored import Stored
from survsynth.stats.quantiles import Quantiles

_MOST_CANDIDATES = 30
_UNEXPLAINED = 0.004


class Formula(Stored):
    """A weighted sum of earlier columns, or of their logarithms."""

    stored = ["column", "sources", "weights", "logarithmic", "errors"]

    def __init__(self, column: Number, sources: list[str], weights: Array, logarithmic: bool, values: Values) -> None:
        self.column, self.sources, self.weights, self.logarithmic = column, sources, weights, logarithmic
        errors = (values[column.name] - self._computed(values)).round(9)
        self.errors = Quantiles(errors[~np.isnan(errors)])

    @classmethod
    def find(cls, column: Number, earlier: list[Number], values: Values, rng: np.random.Generator) -> Self | None:
        present = np.flatnonzero(~np.isnan(values[column.name]))
        rows = present[at_most(len(present), 2_000, rng)]
        for logarithmic in (False, True):
            # The columns of a formula stand near one another in a wide table.
            names = [c.name for c in earlier[-_MOST_CANDIDATES:] if c.high > c.low and (c.low > 0 or not logarithmic)]
            if not names or len(rows) < 30 + 2 * len(names) or (logarithmic and column.low <= 0):
                continue
            table = np.column_stack([values[name][rows] for name in (*names, column.name)])
            if found := _exact_fit(np.log(table) if logarithmic else table):
                return cls(column, [names[place] for place in found[0]], found[1], logarithmic, values)
        return None

    def overrule(self, drawn: Array, values: Values, rng: np.random.Generator) -> Array:
        """`drawn`, recomputed wherever it and all its sources are present."""
        computed = self.column.conform(self._computed(values) + self.errors(rng.random(len(drawn))))
        return np.where(np.isnan(drawn) | np.isnan(computed), drawn, computed)

    def _computed(self, values: Values) -> Array:
        table = np.column_stack([values[name] for name in self.sources])
        total = (np.log(table) if self.logarithmic else table) @ self.weights[1:] + self.weights[0]
        return self.column.conform(np.exp(total) if self.logarithmic else total)


def _slopes(x: Array, target: Array) -> Array:
    return np.linalg.lstsq(x - x.mean(axis=0), target - target.mean())[0]


def _exact_fit(table: Array) -> tuple[Array, Array] | None:
    """The places of the columns that give the last one, and their weights after an intercept."""
    target, gap = table[:, -1], np.isnan(table[:, :-1])
    x = np.where(gap, 0, table[:, :-1] - np.nansum(table[:, :-1], axis=0) / np.maximum((~gap).sum(axis=0), 1))
    standard = x / (x.std(axis=0) + 1e-300)
    effects = np.linalg.solve(standard.T @ standard + 1e-6 * np.eye(x.shape[1]), standard.T @ target)
    if np.var(target - standard @ effects) >= 0.3 * target.var():
        return None
    used = np.flatnonzero(np.abs(effects) > 0.03 * target.std())
    complete = ~gap[:, used].any(axis=1)
    if not len(used) or complete.sum() < 30 + 2 * len(used):
        return None
    x, target = table[complete][:, used], target[complete]
    # A few mistyped or guarded rows must not hide the rule.
    errors = np.abs(target - target.mean() - (x - x.mean(axis=0)) @ _slopes(x, target))
    x, target = (part[errors <= np.quantile(errors, 0.97)] for part in (x, target))
    slopes = _slopes(x, target)
    # Rounding in the file blurs weights that are really whole numbers or halves.
    tidy = np.where(np.abs(slopes * 2 - np.round(slopes * 2)) < 0.04, np.round(slopes * 2) / 2, slopes)
    slopes = tidy if np.var(target - x @ tidy) <= 1.1 * np.var(target - x @ slopes) + 1e-12 else slopes
    if np.var(target - x @ slopes) >= _UNEXPLAINED * target.var():
        return None
    return used, np.r_[np.median(target - x @ slopes), slopes]
