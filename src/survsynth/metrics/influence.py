"""Scores with each patient's influence on them, from which come standard errors and paired differences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from survsynth.core.arrays import Array
from survsynth.metrics.pairs import OrderedPairs, case_control_pairs, time_order
from survsynth.metrics.prediction import horizon_weights, inverse
from survsynth.stats.censoring import CensoringMartingale
from survsynth.stats.curves import censoring_survival
from survsynth.stats.risk_sets import RiskSets


class Score(NamedTuple):
    """To first order, the value's error is the mean of the patients' `influence`."""

    value: float
    influence: Array

    @property
    def standard_error(self) -> float:
        return float(self.influence.std(ddof=1) / np.sqrt(len(self.influence)))

    def minus(self, other: "Score") -> "Score":
        return Score(self.value - other.value, self.influence - other.influence)

    def over(self, other: "Score") -> "Score":
        if not other.value:
            return undefined(len(self.influence))
        ratio = self.value / other.value
        return Score(ratio, (self.influence - ratio * other.influence) / other.value)


def undefined(patients: int) -> Score:
    return Score(np.nan, np.full(patients, np.nan))


class FollowUp:
    """Patients' outcomes, with the Kaplan-Meier weights that make up for those who were censored."""

    def __init__(self, time: Array, event: Array) -> None:
        self.time, self.event, self.order = time, event, time_order(time, event)
        curve = censoring_survival(time, event)
        self.before, self.at = inverse(curve.before(time)), inverse(curve.at(time))
        self.martingale = CensoringMartingale(time, event, events_leave_first=True)
        self.sets_with_ties = RiskSets(self.martingale.times, time)


class AtHorizon:
    """Scores of the predicted incidence of one cause by one horizon, as `riskRegression::Score` defines them.

    With `folds`, only patients of one fold are ranked against each other, since each fold had a model of its own.
    """

    def __init__(self, follow_up: FollowUp, cause: int, horizon: float) -> None:
        self.follow_up, self.cause, self.horizon = follow_up, cause, horizon
        time, event = follow_up.time, follow_up.event
        self.case = (event == cause) & (time <= horizon)
        weight = horizon_weights(time, event, horizon)
        self.is_known, self.weight = weight is not None, np.zeros(len(time)) if weight is None else weight

    def incidence(self) -> Score:
        """The Aalen-Johansen estimate."""
        return self._mean(self.case)

    def brier(self, risk: Array | float) -> Score:
        return self._mean((self.case - risk) ** 2)

    def null_brier(self) -> Score:
        """The score of giving everyone the observed incidence."""
        return self.brier(self.incidence().value)

    def observed_over_expected(self, risk: Array) -> Score:
        return self.incidence().over(Score(float(risk.mean()), risk - risk.mean()))

    def net_benefit(self, risk: Array, thresholds: Array) -> Array:
        """Of treating those at or above each threshold: true positives, less false ones at the threshold's odds."""
        treated = RiskSets(thresholds, risk)
        true, false = (treated.sums(self.weight * own) for own in (self.case, ~self.case))
        return (true - false * thresholds / (1 - thresholds)) / len(risk) if self.is_known else thresholds * np.nan

    def auc(self, risk: Array, folds: Array | None = None) -> Score:
        sums = np.zeros((2, len(risk)))
        for rows in self._members(folds):
            sums[:, rows] = case_control_pairs(risk[rows], self.weight[rows], self.case[rows])
        right, total = sums[:, self.case].sum(axis=1)
        if not (total and self.is_known):
            return undefined(len(risk))
        shares = (sums[0] - right / total * sums[1]) * len(risk) / total
        return Score(right / total, shares + self._through_weights(shares))

    def concordance(self, risk: Array, folds: Array | None = None) -> Score:
        follow_up = self.follow_up
        with_later, with_competing, as_later, as_competing = sums = np.zeros((4, 2, len(risk)))
        for rows in self._members(folds):
            outcome, case = (follow_up.time[rows], follow_up.event[rows]), self.case[rows]
            pairs = OrderedPairs(*outcome, risk[rows], case, self.cause, follow_up.before[rows], follow_up.at[rows])
            with_later[:, rows[case]] = pairs.cases_with_later()
            with_competing[:, rows[case]] = pairs.cases_with_competing()
            as_later[:, rows], as_competing[:, rows] = pairs.later_with_cases(), pairs.competing_with_cases()
        right, total = (with_later + with_competing).sum(axis=1)
        if not total:
            return undefined(len(risk))
        with_later, with_competing, _, as_competing = shares = (
            (sums[:, 0] - right / total * sums[:, 1]) * len(risk) / total
        )
        # A later patient is weighted at the case's time, so the case carries both weights of that pair.
        through_later = follow_up.martingale.integral(follow_up.sets_with_ties.sums(with_later))
        through_own = self._through_weights(with_later + with_competing + as_competing)
        return Score(right / total, shares.sum(axis=0) + through_own + through_later)

    def _mean(self, values: Array) -> Score:
        if not self.is_known:
            return undefined(len(values))
        weighted = self.weight * values
        return Score(float(weighted.mean()), weighted - weighted.mean() + self._through_weights(weighted))

    def _through_weights(self, shares: Array) -> Array:
        """Each patient's influence, through the censoring curve, on the mean of terms that each carry one `weight`."""
        martingale = self.follow_up.martingale
        return martingale.integral(martingale.sets.sums(shares) * (martingale.times <= self.horizon))

    def _members(self, folds: Array | None) -> Iterator[Array]:
        order = self.follow_up.order
        yield from [order] if folds is None else (order[folds[order] == fold] for fold in np.unique(folds))
