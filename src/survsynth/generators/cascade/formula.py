"""Columns that are computed from others: a sum score, a change of unit, BMI from height and weight."""

from typing import Self

import numpy as np

from survsynth.cohort.columns import Number
from survsynth.cohort.schema import Values
from survsynth.core.arrays import Array, at_most
from survsynth.core.stored import Stored
from survsynth.stats.margins import smooth_margin
from survsynth.stats.quantiles import Quantiles

_MOST_CANDIDATES = 30  # The columns of a formula stand near one another in a wide table.
_MOST_ROWS = 1_000
_LEAST_ROWS, _ROWS_A_SOURCE = 30, 2  # With fewer, chance could give an exact fit.
_WORTH_A_LOOK = 0.3  # The share of variance that the candidates may leave, with their gaps at the mean.
_LEAST_EFFECT = 0.03  # Of a source, in the column's standard deviations.
_TRUSTED = 0.97  # The share of rows that must follow it: a few mistyped or guarded ones must not hide a formula.
_NEARLY_HALVES = 0.02  # Rounding in the file blurs weights that are really whole numbers or halves by up to this.
_TIDY_ALLOWANCE = 1.1  # By which tidy weights may raise the variance that is left.
_UNEXPLAINED = 0.004  # What rounding alone leaves.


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
            if not usable[-1] or not usable[:-1].any() or not _suffice(len(rows), usable.sum()):
                continue
            if found := _exact_fit(np.log(whole[:, usable]) if logarithmic else whole):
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


def _suffice(rows: int, sources: int) -> bool:
    return rows >= _LEAST_ROWS + _ROWS_A_SOURCE * sources


def _slopes(x: Array, target: Array) -> Array:
    return np.linalg.lstsq(x - x.mean(axis=0), target - target.mean())[0]


def _exact_fit(table: Array) -> tuple[Array, Array] | None:
    """The places of the columns that give the last one, and their weights after an intercept."""
    used = _likely_sources(table[:, :-1], table[:, -1])
    complete = table[~np.isnan(table[:, used]).any(axis=1)]
    if not len(used) or not _suffice(len(complete), len(used)):
        return None
    x, target = complete[:, used], complete[:, -1]
    errors = np.abs(target - target.mean() - (x - x.mean(axis=0)) @ _slopes(x, target))
    trusted = errors <= np.quantile(errors, _TRUSTED)
    x, target = x[trusted], target[trusted]
    slopes = _slopes(x, target)
    halves = np.round(slopes * 2) / 2
    tidy = np.where(np.abs(slopes - halves) < _NEARLY_HALVES, halves, slopes)
    if np.var(target - x @ tidy) <= _TIDY_ALLOWANCE * np.var(target - x @ slopes) + 1e-12:
        slopes = tidy
    if np.var(target - x @ slopes) >= _UNEXPLAINED * target.var():
        return None
    return used, np.r_[np.median(target - x @ slopes), slopes]


def _likely_sources(candidates: Array, target: Array) -> Array:
    """By one regression on all of them, with gaps at the mean."""
    gap = np.isnan(candidates)
    means = np.nansum(candidates, axis=0) / np.maximum((~gap).sum(axis=0), 1)
    x = np.where(gap, 0, candidates - means)
    x /= x.std(axis=0) + 1e-300
    effects = np.linalg.solve(x.T @ x + 1e-6 * np.eye(x.shape[1]), x.T @ target)
    explained = np.var(target - x @ effects) < _WORTH_A_LOOK * target.var()
    return np.flatnonzero(explained & (np.abs(effects) > _LEAST_EFFECT * target.std()))
