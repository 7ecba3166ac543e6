"""Scores of predicted incidence, weighted for censoring as R's pec does."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.stats.curves import aalen_johansen, censoring_survival, kaplan_meier


def evaluation_horizons(time: Array) -> Array:
    """The five interior points of seven from the least to the greatest time (SurvivalGAN's Table 5)."""
    return np.linspace(time.min(), time.max(), 7)[1:-1]


def cause_specific_concordance(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    *,
    cause: int = 1,
    horizon: float = np.inf,
    entry: ArrayLike | None = None,
) -> float:
    """The C-index of Wolbers et al. (2014), as `pec::cindex` computes it, in O(n log n). NaN if no pair compares.

    With one cause it is Uno's C-index.

    Args:
        time: When each row's follow-up ends.
        event: 0 for censored, and 1..K for the causes.
        risk: Each row's predicted incidence of the cause at the horizon.
        cause: The cause that is predicted.
        horizon: The time up to which events count.
        entry: When each row came under observation, if not at the start.

    >>> cause_specific_concordance([1, 2, 3], [1, 1, 0], [0.9, 0.1, 0.5])
    0.6666666666666666
    """
    time, event, risk = _checked(time, event, risk)
    order = np.lexsort((event == 0, time))  # At a tie, events come before the censored.
    time, event, rank = time[order], event[order], np.unique(risk, return_inverse=True)[1][order]
    starts = None if entry is None else np.asarray(entry, dtype=float)[order]
    before, at = (weight(time) for weight in _chances_of_being_observed(time, event, starts))
    case = (event == cause) & (time <= horizon) & (before > 0)
    events_so_far = np.cumsum(event > 0)
    first_at_time, after_time = np.searchsorted(time, time[case]), np.searchsorted(time, time[case], side="right")
    after_tied_events = first_at_time + events_so_far[after_time - 1] - np.r_[0, events_so_far][first_at_time]

    later = len(time) - after_tied_events
    later_lower = _weight_below(rank[::-1], np.ones(len(time)), later, rank[case])
    if starts is not None:  # Those who have yet to enter are not compared.
        waiting = len(time) - np.searchsorted(np.sort(starts), time[case])
        later_lower -= _weight_below(rank[np.argsort(-starts, kind="stable")], np.ones(len(time)), waiting, rank[case])
        later = later - waiting
    later_weight = _inverse(at[case])

    competing = np.where((event > 0) & (event != cause), _inverse(before), 0)
    competing_lower = _weight_below(rank, competing, after_time, rank[case])

    concordant = (later_lower * later_weight + competing_lower) / before[case]
    comparable = (later * later_weight + np.cumsum(competing)[after_time - 1]) / before[case]
    return float(concordant.sum() / comparable.sum()) if comparable.sum() else np.nan


def brier_score(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    *,
    cause: int = 1,
    horizon: float,
    entry: ArrayLike | None = None,
) -> float:
    """The censoring-weighted squared error of incidence at `horizon`. NaN if censoring hides every survivor.

    Args:
        time: When each row's follow-up ends.
        event: 0 for censored, and 1..K for the causes.
        risk: Each row's predicted incidence of the cause at the horizon.
        cause: The cause that is predicted.
        horizon: The time up to which events count.
        entry: When each row came under observation, if not at the start.

    >>> brier_score([1, 3], [1, 0], [0.5, 0.5], horizon=2)
    0.25
    """
    time, event, risk = _checked(time, event, risk)
    before, at = _chances_of_being_observed(time, event, entry)
    if (followed := at(horizon)) == 0:
        return np.nan
    has_entered = True if entry is None else np.asarray(entry) < horizon
    weight = np.where(time > horizon, has_entered / followed, (event > 0) * _inverse(before(time)))
    return float(np.mean(weight * (((event == cause) & (time <= horizon)) - risk) ** 2))


def calibration(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    *,
    cause: int = 1,
    horizon: float,
    groups: int = 5,
    entry: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """Mean predicted and Aalen-Johansen incidence at `horizon`, in equal groups of rising risk.

    Args:
        time: When each row's follow-up ends.
        event: 0 for censored, and 1..K for the causes.
        risk: Each row's predicted incidence of the cause at the horizon.
        cause: The cause that is predicted.
        horizon: The time up to which events count.
        entry: When each row came under observation, if not at the start.
        groups: How many groups the rows are cut into.

    >>> calibration([1, 1, 3, 3], [1, 1, 0, 0], [0.9, 0.7, 0.1, 0.3], horizon=2, groups=2)
    (array([0.2, 0.8]), array([0., 1.]))
    """
    time, event, risk = _checked(time, event, risk)
    members = np.array_split(np.argsort(risk, kind="stable"), min(groups, len(risk)))
    starts = np.full(len(time), -np.inf) if entry is None else np.asarray(entry)
    observed = [aalen_johansen(time[rows], event[rows], cause, starts[rows]).at(horizon) for rows in members]
    return np.array([risk[rows].mean() for rows in members]), np.array(observed)


def _chances_of_being_observed(time: Array, event: Array, entry: ArrayLike | None) -> tuple[Callable[..., Array], ...]:
    """Of a patient who is still event-free: just before a time, and just after it.

    Under late entry that is the share at risk over the survival, which without it is the censoring curve.
    """
    if entry is None:
        censoring = censoring_survival(time, event)
        return censoring.before, censoring.at
    survival, starts, stops = kaplan_meier(time, event, entry), np.sort(entry), np.sort(time)

    def before(times: Array) -> Array:
        at_risk = np.searchsorted(starts, times) - np.searchsorted(stops, times)
        return at_risk / len(time) * _inverse(survival.before(times))

    def at(times: Array) -> Array:
        remaining = np.searchsorted(starts, times) - np.searchsorted(stops, times, "right")
        return np.maximum(remaining, 0) / len(time) * _inverse(survival.at(times))

    return before, at


def _inverse(values: Array) -> Array:
    return np.divide(1, values, out=np.zeros(np.shape(values)), where=values > 0)


def _checked(*columns: ArrayLike) -> list[Array]:
    arrays = [np.asarray(column, dtype=float) for column in columns]
    if any(array.ndim != 1 or array.shape != arrays[0].shape or not np.isfinite(array).all() for array in arrays):
        raise InputError("time, event and risk must be finite, one-dimensional and of one length.")
    return arrays


def _weight_below(ranks: Array, weights: Array, lengths: Array, queries: Array) -> Array:
    """For each query, the weight among the first `lengths` rows whose rank is lower, a tie counting half.

    A wavelet matrix: one stable partition for each bit of the rank answers all the queries at once.
    """
    start, stop, total = np.zeros_like(lengths), lengths, np.zeros(len(queries))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        low, query_high = (ranks >> bit) & 1 == 0, (queries >> bit) & 1 == 1
        lows, low_weight = np.r_[0, np.cumsum(low)], np.r_[0, np.cumsum(weights * low)]
        total += query_high * (low_weight[stop] - low_weight[start])
        start, stop = (np.where(query_high, lows[-1] + edge - lows[edge], lows[edge]) for edge in (start, stop))
        ranks, weights = np.r_[ranks[low], ranks[~low]], np.r_[weights[low], weights[~low]]
    tied = np.r_[0, np.cumsum(weights)]
    return total + (tied[stop] - tied[start]) / 2
