"""Columns that are computed from others: a sum score, a change of unit, BMI from height and weight."""

from typing import Self

import numpy as np

from survsynth.cohort.columns import Number
from survsynth.cohort.schema import Values
from survsynth.core.arrays import Array, at_most
from survsynth.core.stored import Stored
from survsynth.stats.exact_fit import exact_fit, suffice
from survsynth.stats.margins import smooth_margin
from survsynth.stats.quantiles import Quantiles

_MOST_CANDIDATES = 30  # The columns of a formula stand near one another in a wide table.
_MOST_ROWS = 1_000


class Formula(Stored):
    """A weighted sum of earlier columns, or of their logarithms, with the errors that the real rows have."""

    stored = ["column", "sources", "weights", "logarithmic", "errors"]
    errors: Quantiles

    def __init__(self, column: Number, sources: list[str], weights: Array, logarithmic: bool) -> None:
        self.column, self.sources, self.weights, self.logarithmic = column, sources, weights, logarithmic

    @classmethod
    def find(cls, column: Number, earlier: list[Number], values: Values, rng: np.random.Generator) -> Self | None:
        present = np.flatnonzero(~np.isnan(values[column.name]))
        rows = present[at_most(len(present), _MOST_ROWS, rng)]
        candidates = [c.name for c in earlier[-_MOST_CANDIDATES:] if c.high > c.low]
        whole = np.column_stack([values[name][rows] for name in (*candidates, column.name)])
        for logarithmic in (False, True):
            usable = ((whole <= 0).sum(axis=0) == 0) | (not logarithmic)
            if not usable[-1] or not usable[:-1].any() or not suffice(len(rows), usable.sum()):
                continue
            if found := exact_fit(np.log(whole[:, usable]) if logarithmic else whole):
                names = np.array(candidates)[usable[:-1]]
                formula = cls(column, names[found[0]].tolist(), found[1], logarithmic)
                errors = (values[column.name] - formula.computed(values)).round(9)
                formula.errors = smooth_margin(errors[~np.isnan(errors)], column.step, rng)
                return formula
        return None

    def overrule(self, drawn: Array, values: Values, rng: np.random.Generator) -> Array:
        """`drawn`, recomputed wherever it and all its sources are present."""
        computed = self.column.conform(self.computed(values) + self.errors(rng.random(len(drawn))))
        return np.where(np.isnan(drawn) | np.isnan(computed), drawn, computed)

    def computed(self, values: Values) -> Array:
        table = np.column_stack([values[name] for name in self.sources])
        with np.errstate(divide="ignore", invalid="ignore"):  # A rare source of 0 has no logarithm, and stays as drawn.
            total = (np.log(table) if self.logarithmic else table) @ self.weights[1:] + self.weights[0]
        total = np.where(np.isfinite(total), total, np.nan)
        return self.column.rounded(np.exp(total) if self.logarithmic else total)
