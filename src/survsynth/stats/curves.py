"""Nonparametric curves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from survsynth.core.arrays import Array
from survsynth.stats.risk_sets import RiskSets


class Curve(NamedTuple):
    """A right-continuous step function that is `start` before its first time and flat after its last."""

    times: Array
    values: Array
    start: float

    def at(self, times: ArrayLike) -> Array:
        return np.r_[self.start, self.values][np.searchsorted(self.times, times, side="right")]

    def before(self, times: ArrayLike) -> Array:
        return np.r_[self.start, self.values][np.searchsorted(self.times, times, side="left")]


def kaplan_meier(time: ArrayLike, event: ArrayLike, entry: ArrayLike | None = None) -> Curve:
    """The chance of no event of any cause.

    Args:
        time: When each row's follow-up ends.
        event: 0 for censored, and 1..K for the causes.
        entry: When each row came under observation, if not at the start.

    >>> kaplan_meier([1, 2, 3, 4], [1, 0, 1, 0]).at([1, 3])
    array([0.75 , 0.375])
    """
    times, slot, at_risk = _risk_table(time, entry)
    return Curve(times, np.cumprod(1 - np.bincount(slot, np.asarray(event) > 0) / at_risk), 1.0)


def censoring_survival(time: ArrayLike, event: ArrayLike, entry: ArrayLike | None = None) -> Curve:
    """The reverse Kaplan-Meier curve, with events leaving first at a tie, as in R's prodlim."""
    times, slot, at_risk = _risk_table(time, entry)
    censored = np.asarray(event) == 0
    exposed = np.maximum(at_risk - np.bincount(slot, ~censored), 1)
    return Curve(times, np.cumprod(1 - np.bincount(slot, censored) / exposed), 1.0)


def aalen_johansen(time: ArrayLike, event: ArrayLike, cause: int = 1, entry: ArrayLike | None = None) -> Curve:
    """The cumulative incidence of one cause, with ties exact.

    Args:
        time: When each row's follow-up ends.
        event: 0 for censored, and 1..K for the causes.
        cause: The cause whose incidence is wanted.
        entry: When each row came under observation, if not at the start.

    >>> aalen_johansen([1, 2, 3, 4], [2, 1, 0, 1], cause=1).at([2, 4])
    array([0.25, 0.75])
    """
    times, slot, at_risk = _risk_table(time, entry)
    hazard = np.bincount(slot, np.asarray(event) == cause) / at_risk
    return Curve(times, np.cumsum(kaplan_meier(time, event, entry).before(times) * hazard), 0.0)


def _risk_table(time: ArrayLike, entry: ArrayLike | None) -> tuple[Array, Array, Array]:
    times, slot = np.unique(np.asarray(time, dtype=float), return_inverse=True)
    return times, slot, np.maximum(RiskSets(times, time, entry).sums(), 1)
