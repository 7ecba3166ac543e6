"""The gaps between real and synthetic curves (Norcliffe et al. 2023, Section 4)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from survsynth.core.arrays import Array
from survsynth.stats.curves import Curve, aalen_johansen, kaplan_meier

FollowUp = Sequence[Any]  # Times, events and perhaps entry times, as in an `Endpoint`.


def optimism(real: FollowUp, synthetic: FollowUp) -> float:
    """Equation 2: the mean of synthetic less real survival over the real follow-up.

    Args:
        real: The real rows' times and events, and their entry times if they have any.
        synthetic: The same for the synthetic rows.

    >>> optimism(([1, 4], [1, 0]), ([3, 4], [1, 0]))
    0.25
    """
    return float(_survival_gaps(real, synthetic).sum())


def km_divergence(real: FollowUp, synthetic: FollowUp) -> float:
    """Equation 4: the mean absolute gap between the two Kaplan-Meier curves.

    Args:
        real: The real rows' times and events, and their entry times if they have any.
        synthetic: The same for the synthetic rows.

    >>> km_divergence(([3, 4], [1, 0]), ([1, 4], [1, 0]))
    0.25
    """
    return float(np.abs(_survival_gaps(real, synthetic)).sum())


def short_sightedness(real: FollowUp, synthetic: FollowUp) -> float:
    """Equation 3: the share of the real follow-up that the synthetic rows do not reach.

    Args:
        real: The real rows' times and events, and their entry times if they have any.
        synthetic: The same for the synthetic rows.

    >>> short_sightedness(([1, 4], [1, 0]), ([1, 3], [1, 0]))
    0.25
    """
    return max(1 - float(np.max(synthetic[0]) / np.max(real[0])), 0.0)


def incidence_gap(real: FollowUp, synthetic: FollowUp, cause: int) -> tuple[float, float]:
    """One cause's optimism (real less synthetic incidence) and divergence. Each curve is flat past its end.

    Args:
        real: The real rows' times and events, and their entry times if they have any.
        synthetic: The same for the synthetic rows.
        cause: The cause, from 1.

    >>> incidence_gap(([1, 4], [2, 0]), ([3, 4], [2, 0]), cause=2)
    (0.25, 0.25)
    """
    truth, copy = (aalen_johansen(rows[0], rows[1], cause, *rows[2:]) for rows in (real, synthetic))
    knots = _knots(truth, copy)
    areas = (truth.at(knots[:-1]) - copy.at(knots[:-1])) * np.diff(knots) / knots[-1]
    return float(areas.sum()), float(np.abs(areas).sum())


def _knots(truth: Curve, copy: Curve) -> Array:
    return np.unique(np.r_[0, truth.times, copy.times[copy.times < truth.times[-1]]])


def _survival_gaps(real: FollowUp, synthetic: FollowUp) -> Array:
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
