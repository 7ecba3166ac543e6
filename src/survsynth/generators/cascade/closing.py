"""The end of the study, which caps follow-up by the time of entry or by covariates that betray it."""

from typing import Self

import numpy as np
from scipy.optimize import linprog

from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.stats.margins import noisy_counts, safe_bounds, smooth_margin
from survsynth.stats.ridge import RidgePath

_LEAST_CENSORED = 50
_LEAST_CORRELATION = 0.4  # Of the covariates with the censored times.
_NEARLY_AS_GOOD = 0.95
_CENSORED_A_BAND, _MOST_BANDS = 40, 30
_WOBBLE = 0.01  # Of a slope that few patients decide.
_AT_ONCE = 1e6  # Times the greatest rate.


class Closing(Stored):
    """A limit, linear in the covariates, that real times do not pass, and the rate of censoring at each distance."""

    stored = ["slopes", "intercept", "earliest", "cuts", "rates"]

    def __init__(self, slopes: Array, x: Array, time: Array, censored: Array, rng: np.random.Generator) -> None:
        lateness = np.sort(time - x @ slopes)
        if np.ptp(lateness[-SMALL_CELL:]) > 1e-6 * time.max():  # A line that only two patients touch is theirs.
            slopes = slopes * rng.normal(1, _WOBBLE)
            lateness = np.sort(time - x @ slopes)
        self.slopes, self.intercept = slopes, safe_bounds(lateness, None, rng)[1]
        limits = x @ slopes + self.intercept
        self.earliest = safe_bounds(np.sort(limits), None, rng)[0]
        slack = np.maximum(limits - time, 0)
        bands = int(np.clip(censored.sum() // _CENSORED_A_BAND, 2, _MOST_BANDS))
        self.cuts = np.unique(smooth_margin(slack[censored], None, rng)(np.arange(1, bands) / bands))
        reached = np.clip(np.r_[0, self.cuts, np.inf], slack[:, None], np.maximum(limits, slack)[:, None])
        exposure = np.diff(reached, axis=1).sum(axis=0)
        counts = noisy_counts(np.bincount(np.searchsorted(self.cuts, slack[censored]), minlength=len(exposure)), rng)
        self.rates = (counts + 0.5) / (exposure + 1e-6 * exposure.sum())

    @classmethod
    def find(cls, x: Array, time: Array, censored: Array, rng: np.random.Generator) -> Self | None:
        if censored.sum() < _LEAST_CENSORED or not x.shape[1] or not np.ptp(time[censored]):
            return None
        weights = _entry_weights(x[censored], time[censored])
        if weights is None:
            return None
        entries, entry = np.unique(((x - x.mean(axis=0)) @ weights).round(9), return_inverse=True)
        longest = np.zeros(len(entries))
        np.maximum.at(longest, entry, time)
        # The lowest line, at the mean entry, that passes over every time. Only a record from one side can touch it.
        record = (longest == np.maximum.accumulate(longest)) | (longest == np.maximum.accumulate(longest[::-1])[::-1])
        line = linprog([1, 0], -np.c_[np.ones(record.sum()), entries[record]], -longest[record], bounds=(None, None))
        return cls(weights * line.x[1], x, time, censored, rng) if line.success else None

    def limits(self, x: Array) -> Array:
        return np.maximum(x @ self.slopes + self.intercept, self.earliest)

    def rate(self, slack: Array) -> Array:
        """A row at or past its limit goes first."""
        return np.where(slack <= 0, _AT_ONCE * self.rates.max(), self.rates[np.searchsorted(self.cuts, slack)])


def _entry_weights(x: Array, time: Array) -> Array | None:
    """What predicts the censored times: one term if it does nearly as well as all, so that its limit is exact."""
    x, time = x - x.mean(axis=0), (time - time.mean()) / time.std()
    fit = RidgePath(x).fit(x.shape[1], time[:, None], np.ones(len(x), dtype=bool))
    together = np.sqrt(max(1 - fit.left_out.var(), 0))
    if together < _LEAST_CORRELATION:
        return None
    alone = np.abs(time @ x) / len(x) / (x.std(axis=0) + 1e-12)
    return np.eye(len(alone))[alone.argmax()] if alone.max() > _NEARLY_AS_GOOD * together else fit.slopes[:, 0]
