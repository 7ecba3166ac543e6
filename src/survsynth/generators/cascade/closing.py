"""The end of the study, which caps follow-up by the time of entry or by covariates that betray it."""

from typing import Self

import numpy as np
from scipy.optimize import linprog

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.stats.ridge import RidgePath

_LEAST_CENSORED = 50
_LEAST_CORRELATION = 0.4


class Closing(Stored):
    """A limit, linear in the covariates, that no real time passes, and the rate of censoring at each distance."""

    stored = ["slopes", "intercept", "earliest", "cuts", "rates"]

    def __init__(self, slopes: Array, intercept: float, x: Array, time: Array, censored: Array) -> None:
        self.slopes, self.intercept = slopes, intercept
        limits = x @ slopes + intercept
        self.earliest = float(limits.min())
        slack = np.maximum(limits - time, 0)
        bands = int(np.clip(censored.sum() // 40, 2, 30))
        self.cuts = np.unique(np.quantile(slack[censored], np.arange(1, bands) / bands))
        reached = np.clip(np.r_[0, self.cuts, np.inf], slack[:, None], np.maximum(limits, slack)[:, None])
        exposure = np.diff(reached, axis=1).sum(axis=0)
        counts = np.bincount(np.searchsorted(self.cuts, slack[censored]), minlength=len(exposure))
        self.rates = (counts + 0.5) / (exposure + 1e-6 * exposure.sum())

    @classmethod
    def find(cls, x: Array, time: Array, censored: Array) -> Self | None:
        if censored.sum() < _LEAST_CENSORED or not x.shape[1] or not np.ptp(time[censored]):
            return None
        weights = _entry_weights(x[censored], time[censored])
        if weights is None:
            return None
        entries, entry = np.unique((x @ weights).round(9), return_inverse=True)
        longest = np.zeros(len(entries))
        np.maximum.at(longest, entry, time)
        # The lowest line, at the mean entry, that passes over every time. Only a record from one side can touch it.
        record = (longest == np.maximum.accumulate(longest)) | (longest == np.maximum.accumulate(longest[::-1])[::-1])
        line = linprog([1, 0], -np.c_[np.ones(record.sum()), entries[record]], -longest[record], bounds=(None, None))
        return cls(weights * line.x[1], line.x[0], x, time, censored) if line.success else None

    def limits(self, x: Array) -> Array:
        return np.maximum(x @ self.slopes + self.intercept, self.earliest)

    def rate(self, slack: Array) -> Array:
        """A row at or past its limit goes first."""
        return np.where(slack <= 0, 1e6 * self.rates.max(), self.rates[np.searchsorted(self.cuts, slack)])


def _entry_weights(x: Array, time: Array) -> Array | None:
    """What predicts the censored times: one term if it does nearly as well as all, so that its limit is exact."""
    x, time = x - x.mean(axis=0), (time - time.mean()) / time.std()
    fit = RidgePath(x).fit(x.shape[1], time[:, None], np.ones(len(x), dtype=bool))
    together = np.sqrt(max(1 - fit.left_out.var(), 0))
    if together < _LEAST_CORRELATION:
        return None
    alone = np.abs(time @ x) / len(x) / (x.std(axis=0) + 1e-12)
    return np.eye(len(alone))[alone.argmax()] if alone.max() > 0.95 * together else fit.slopes[:, 0]
