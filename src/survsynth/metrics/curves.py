"""Nonparametric curves, and the gaps between real and synthetic ones (Norcliffe et al. 2023, Section 4)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from survsynth.core.arrays import Array

Outcome = tuple[ArrayLike, ArrayLike]  # Times and events.


class Curve(NamedTuple):
    """A right-continuous step function that is `start` before its first time and flat after its last."""

    times: Array
    values: Array
    start: float

    def at(self, times: ArrayLike) -> Array:
        return np.r_[self.start, self.values][np.searchsorted(self.times, times, side="right")]

    def before(self, times: ArrayLike) -> Array:
        return np.r_[self.start, self.values][np.searchsorted(self.times, times, side="left")]


def _risk_table(time: ArrayLike) -> tuple[Array, Array, Array]:
    times, slot, counts = np.unique(np.asarray(time, dtype=float), return_inverse=True, return_counts=True)
    return times, slot, counts[::-1].cumsum()[::-1]


def kaplan_meier(time: ArrayLike, event: ArrayLike) -> Curve:
    """The chance of no event of any cause."""
    times, slot, at_risk = _risk_table(time)
    return Curve(times, np.cumprod(1 - np.bincount(slot, np.asarray(event) > 0) / at_risk), 1.0)


def censoring_survival(time: ArrayLike, event: ArrayLike) -> Curve:
    """The reverse Kaplan-Meier curve, with events leaving first at a tie, as in R's prodlim."""
    times, slot, at_risk = _risk_table(time)
    censored = np.asarray(event) == 0
    exposed = np.maximum(at_risk - np.bincount(slot, ~censored), 1)
    return Curve(times, np.cumprod(1 - np.bincount(slot, censored) / exposed), 1.0)


def aalen_johansen(time: ArrayLike, event: ArrayLike, cause: int = 1) -> Curve:
    """The cumulative incidence of one cause, with ties exact."""
    times, slot, at_risk = _risk_table(time)
    hazard = np.bincount(slot, np.asarray(event) == cause) / at_risk
    return Curve(times, np.cumsum(kaplan_meier(time, event).before(times) * hazard), 0.0)


def optimism(real: Outcome, synthetic: Outcome) -> float:
    """Equation 2: the mean of synthetic less real survival over the real follow-up."""
    return float(_survival_gaps(real, synthetic).sum())


def km_divergence(real: Outcome, synthetic: Outcome) -> float:
    """Equation 4: the mean absolute gap between the two Kaplan-Meier curves."""
    return float(np.abs(_survival_gaps(real, synthetic)).sum())


def short_sightedness(real: Outcome, synthetic: Outcome) -> float:
    """Equation 3: the share of the real follow-up that the synthetic rows do not reach."""
    return max(1 - float(np.max(synthetic[0]) / np.max(real[0])), 0.0)


def incidence_gap(real: Outcome, synthetic: Outcome, cause: int) -> tuple[float, float]:
    """One cause's optimism (real less synthetic incidence) and divergence. Each curve is flat past its end."""
    truth, copy = aalen_johansen(*real, cause), aalen_johansen(*synthetic, cause)
    knots = _knots(truth, copy)
    areas = (truth.at(knots[:-1]) - copy.at(knots[:-1])) * np.diff(knots) / knots[-1]
    return float(areas.sum()), float(np.abs(areas).sum())


def _knots(truth: Curve, copy: Curve) -> Array:
    return np.unique(np.r_[0, truth.times, copy.times[copy.times < truth.times[-1]]])


def _survival_gaps(real: Outcome, synthetic: Outcome) -> Array:
    """Exact areas between the curves, on pieces where their gap keeps one sign, over the real follow-up.

    Past its last time the synthetic curve goes on at its own mean event rate.
    """
    truth, copy = kaplan_meier(*real), kaplan_meier(*synthetic)
    knots, end, last = _knots(truth, copy), copy.times[-1], copy.values[-1]
    rate = -np.log(last) / end if 0 < last < 1 and end > 0 else 0.0
    if rate:
        crossings = -np.log(truth.values[truth.values > 0]) / rate
        knots = np.union1d(knots, crossings[(crossings > end) & (crossings < knots[-1])])
    area = copy.at(knots[:-1]) * np.diff(knots)
    if rate:
        area = np.where(knots[:-1] >= end, -np.diff(np.exp(-rate * knots)) / rate, area)
    return (area - truth.at(knots[:-1]) * np.diff(knots)) / knots[-1]
