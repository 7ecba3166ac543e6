"""The end of the study, which caps follow-up by a covariate such as the year of entry."""

from typing import Self

import numpy as np
from scipy.optimize import linprog

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.storage import Stored
from survsynth.generators.base import Values


class Closing(Stored):
    """A line that no real row's time passes, and the rate of censoring at each distance from it."""

    def __init__(self, name: str, intercept: float, slope: float, cohort: Cohort) -> None:
        self.name, self.intercept, self.slope = name, intercept, slope
        known = ~np.isnan(cohort.values[name])
        limits, censored = self.limits(cohort.values)[known], cohort.event[known] == 0
        slack = np.maximum(limits - cohort.time[known], 0)
        bands = int(np.clip(censored.sum() // 40, 2, 30))
        self.cuts = np.unique(np.quantile(slack[censored], np.arange(1, bands) / bands))
        edges = np.r_[0, self.cuts, np.inf]
        exposure = np.diff(np.clip(edges, slack[:, None], np.maximum(limits, slack)[:, None]), axis=1).sum(axis=0)
        counts = np.bincount(np.searchsorted(self.cuts, slack[censored]), minlength=len(exposure))
        self.rates = (counts + 0.5) / (exposure + 1e-6 * exposure.sum())

    @classmethod
    def find(cls, cohort: Cohort) -> Self | None:
        numbers = [column.name for column in cohort.dictionary.covariates if column.kind != "category"]
        strengths = {name: _correlation(cohort.values[name], cohort.time, cohort.event == 0) for name in numbers}
        name = max(strengths, key=strengths.__getitem__, default=None)
        if name is None or strengths[name] < 0.35:
            return None
        present = ~np.isnan(cohort.values[name])
        entries, entry = np.unique(cohort.values[name][present], return_inverse=True)
        longest, middle = np.zeros(len(entries)), entries[entry].mean()
        np.maximum.at(longest, entry, cohort.time[present])
        line = linprog([1, 0], -np.c_[np.ones(len(entries)), entries - middle], -longest, bounds=(None, None))
        return cls(name, line.x[0] - line.x[1] * middle, line.x[1], cohort) if line.success else None

    def limits(self, values: Values) -> Array:
        return np.nan_to_num(self.intercept + self.slope * values[self.name], nan=np.inf)

    def rate(self, slack: Array) -> Array:
        """A row at or past its limit goes first."""
        return np.where(slack <= 0, 1e6 * self.rates.max(), self.rates[np.searchsorted(self.cuts, slack)])


def _correlation(values: Array, time: Array, rows: Array) -> float:
    rows = rows & ~np.isnan(values)
    if rows.sum() < 50 or not np.ptp(values[rows]) or not np.ptp(time[rows]):
        return 0.0
    return float(abs(np.corrcoef(values[rows], time[rows])[0, 1]))
