"""Whether one column is a weighted sum of others, up to rounding."""

import numpy as np

from survsynth.core.arrays import Array

_LEAST_ROWS, _ROWS_A_SOURCE = 30, 2  # With fewer, chance could give an exact fit.
_WORTH_A_LOOK = 0.3  # The share of variance that the candidates may leave, with their gaps at the mean.
_LEAST_EFFECT = 0.03  # Of a source, in the column's standard deviations.
_TRUSTED = 0.97  # The share of rows that must follow it: a few mistyped or guarded ones must not hide a formula.
_NEARLY_HALVES = 0.02  # Rounding in the file blurs weights that are really whole numbers or halves by up to this.
_TIDY_ALLOWANCE = 1.1  # By which tidy weights may raise the variance that is left.
_UNEXPLAINED = 0.004  # What rounding alone leaves.


def suffice(rows: int, sources: int) -> bool:
    return rows >= _LEAST_ROWS + _ROWS_A_SOURCE * sources


def _slopes(x: Array, target: Array) -> Array:
    return np.linalg.lstsq(x - x.mean(axis=0), target - target.mean())[0]


def exact_fit(table: Array) -> tuple[Array, Array] | None:
    """The places of the columns that give the last one, and their weights after an intercept."""
    used = _likely_sources(table[:, :-1], table[:, -1])
    complete = table[~np.isnan(table[:, used]).any(axis=1)]
    if not len(used) or not suffice(len(complete), len(used)):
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
