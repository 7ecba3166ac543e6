"""Scores of predicted incidence, weighted for censoring as R's pec does."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.metrics.pairs import OrderedPairs, case_control_pairs, time_order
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
    order = time_order(time, event)
    time, event, risk = time[order], event[order], risk[order]
    starts = None if entry is None else np.asarray(entry, dtype=float)[order]
    before, at = (inverse(chance(time)) for chance in _chances_of_being_observed(time, event, starts))
    pairs = OrderedPairs(time, event, risk, (event == cause) & (time <= horizon), cause, before, at)
    concordant, comparable = (pairs.cases_with_later(starts) + pairs.cases_with_competing()).sum(axis=1)
    return float(concordant / comparable) if comparable else np.nan


def time_dependent_auc(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    *,
    cause: int = 1,
    horizon: float,
    entry: ArrayLike | None = None,
) -> float:
    """The chance that a patient who has the cause by `horizon` was given a higher risk than one who has not.

    Those who met another cause are controls, as in `riskRegression::Score`. NaN without cases or controls.

    Args:
        time: When each row's follow-up ends.
        event: 0 for censored, and 1..K for the causes.
        risk: Each row's predicted incidence of the cause at the horizon.
        cause: The cause that is predicted.
        horizon: The time up to which events count.
        entry: When each row came under observation, if not at the start.

    >>> time_dependent_auc([1, 2, 4, 5], [1, 2, 0, 1], [0.6, 0.7, 0.1, 0.2], horizon=3)
    0.6666666666666666
    """
    time, event, risk = _checked(time, event, risk)
    if (weight := horizon_weights(time, event, horizon, entry)) is None:
        return np.nan
    case = (event == cause) & (time <= horizon)
    right, total = case_control_pairs(risk, weight, case)[:, case].sum(axis=1)
    return float(right / total) if total else np.nan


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
    if (weight := horizon_weights(time, event, horizon, entry)) is None:
        return np.nan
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
    members = risk_groups(risk, groups)
    starts = np.full(len(time), -np.inf) if entry is None else np.asarray(entry)
    observed = [aalen_johansen(time[rows], event[rows], cause, starts[rows]).at(horizon) for rows in members]
    return np.array([risk[rows].mean() for rows in members]), np.array(observed)


def risk_groups(risk: Array, groups: int) -> list[Array]:
    """The rows in equal groups of rising risk."""
    return np.array_split(np.argsort(risk, kind="stable"), min(groups, len(risk)))


def horizon_weights(time: Array, event: Array, horizon: float, entry: ArrayLike | None = None) -> Array | None:
    """The inverse chance that each row's state at `horizon` is known. None if censoring hides every survivor."""
    before, at = _chances_of_being_observed(time, event, entry)
    if (followed := at(horizon)) == 0:
        return None
    has_entered = True if entry is None else np.asarray(entry) < horizon
    return np.where(time > horizon, has_entered / followed, (event > 0) * inverse(before(time)))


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
        return at_risk / len(time) * inverse(survival.before(times))

    def at(times: Array) -> Array:
        remaining = np.searchsorted(starts, times) - np.searchsorted(stops, times, "right")
        return np.maximum(remaining, 0) / len(time) * inverse(survival.at(times))

    return before, at


def inverse(values: Array) -> Array:
    return np.divide(1, values, out=np.zeros(np.shape(values)), where=values > 0)


def _checked(*columns: ArrayLike) -> list[Array]:
    arrays = [np.asarray(column, dtype=float) for column in columns]
    if any(array.ndim != 1 or array.shape != arrays[0].shape or not np.isfinite(array).all() for array in arrays):
        raise InputError("time, event and risk must be finite, one-dimensional and of one length.")
    return arrays
