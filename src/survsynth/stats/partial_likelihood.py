"""Cox's partial likelihood and its Fine-Gray form, in time linear in the rows.

One solver serves the Cox and Fine-Gray predictors, the hazard-ratio metrics and `cascade`.
"""

from typing import NamedTuple

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.errors import FitError
from survsynth.stats.censoring import CensoringMartingale
from survsynth.stats.curves import Curve, kaplan_meier
from survsynth.stats.risk_sets import Endpoint, RiskSets

_ROUNDING = 1e-7  # So much log likelihood may be lost in a long sum, which must not pass for an overshoot.


class Estimate(NamedTuple):
    coefficients: Array
    information: Array  # With the ridge.
    log_likelihood: float  # Without the ridge.
    baseline: Curve  # The cumulative hazard where every term is 0.
    converged: bool = True

    @property
    def standard_errors(self) -> Array:
        return np.sqrt(np.diag(np.linalg.inv(self.information)))


class PartialLikelihood:
    """The likelihood of one cause. With `subdistribution`, other causes stay at risk as in `cmprsk::crr`."""

    def __init__(
        self, x: Array, endpoint: Endpoint, cause: int, *, efron: bool = True, subdistribution: bool = False
    ) -> None:
        time, event, entry = endpoint
        if subdistribution and entry is not None:
            raise FitError("the Fine-Gray model cannot take late entry")
        self.x, self.endpoint, self.case = x, endpoint, event == cause
        self.cases = np.flatnonzero(self.case)
        self.times, self.group, counts = np.unique(time[self.case], return_inverse=True, return_counts=True)
        self.case_x = x[self.case].sum(axis=0)
        self.sets = RiskSets(self.times, time, entry)
        self.slot = np.repeat(np.arange(len(counts)), counts)  # One for each event, in order of time.
        place_in_tie = np.arange(len(self.slot)) - (np.cumsum(counts) - counts)[self.slot]
        self.fraction = efron * place_in_tie / counts[self.slot]
        self.lingering, self.followed = None, np.ones(len(self.times))
        if subdistribution:
            censoring = kaplan_meier(time, event == 0)
            self.lingering = ((event > 0) & ~self.case) / censoring.before(time)
            self.followed = censoring.before(self.times)

    def score(self, coefficients: Array) -> Array:
        return self.case_x - self._expected(coefficients)[0] @ self.x

    def score_residuals(self, coefficients: Array) -> Array:
        """Each row's share of `score`, of shape (rows, terms)."""
        expected, risks, sums = self._expected(coefficients)
        hazard, totals = np.bincount(self.slot, 1 / sums), self._set_sums(risks)
        residuals, surplus = np.empty(self.x.T.shape), self.case - expected
        for own, term in zip(residuals, self.x.T, strict=True):
            means = self._set_sums(risks * term) / totals
            own[:] = surplus * term + risks * self._accrued(means * hazard)
            own[self.cases] -= means[self.group]
        # Efron's treatment of ties has no share for one row, so what it changes is spread over all.
        return residuals.T + (self.case_x - expected @ self.x - residuals.sum(axis=1)) / len(self.x)

    def sandwich_errors(self, estimate: Estimate) -> Array:
        """Robust standard errors. For the subdistribution they allow for the estimated weights, as `crr` does."""
        residuals = self.score_residuals(estimate.coefficients)
        if self.lingering is not None:
            self._add_weight_errors(residuals, estimate.coefficients)
        bread = np.linalg.inv(estimate.information)
        return np.sqrt(np.maximum(np.diag(bread @ (residuals.T @ residuals) @ bread), 0))

    def fit(self, ridge: float | Array = 1e-6, start: Array | None = None, tolerance: float = 1e-11) -> Estimate:
        """Newton's method, halving a step that overshoots. The least ridge settles collinear terms.

        `ridge` may differ by term. Where a likelihood may have no maximum, use `separation.finite_fit`.
        """
        if not len(self.times):
            raise FitError("there are no events")
        coefficients = np.zeros(self.x.shape[1]) if start is None else start
        current, converged = self._objective(coefficients, ridge), True
        for _ in range(100):
            score, information = self._derivatives(coefficients)
            gradient, information = score - ridge * coefficients, information + ridge * np.eye(len(coefficients))
            step = np.linalg.solve(information, gradient)
            if (promised := gradient @ step) < tolerance:
                converged = bool(promised > -_ROUNDING)
                break
            for _ in range(30):
                if np.inf > (reached := self._objective(coefficients + step, ridge)) > current - _ROUNDING:
                    break
                step = step / 2
            else:
                converged = False
                break
            coefficients, current = coefficients + step, reached
        else:
            converged = False
        return self.estimate_at(coefficients, information)._replace(converged=converged)

    def estimate_at(self, coefficients: Array, information: Array) -> Estimate:
        increments = np.bincount(self.slot, 1 / self._risk_sums(self._risks(coefficients)))
        baseline = Curve(self.times, np.cumsum(increments), 0.0)
        return Estimate(coefficients, information, self._objective(coefficients, 0), baseline)

    def _risks(self, coefficients: Array) -> Array:
        return relative_risk(self.x @ coefficients)

    def _set_sums(self, values: Array) -> Array:
        """The sum of `values` over the risk set at each of `times`."""
        sums = self.sets.sums(values)
        if self.lingering is None:
            return sums
        departed = self.sets.leaving(values * self.lingering).cumsum()[:-1]
        return sums + self.followed * departed

    def _accrued(self, increments: Array) -> Array:
        """For each row, the sum of `increments` over the risk sets, by its weight in each."""
        accrued = self.sets.accrued(increments)
        if self.lingering is None:
            return accrued
        return accrued + self.lingering * _from_each_on(increments * self.followed)[self.sets.reach]

    def _risk_sums(self, values: Array) -> Array:
        """The sum of `values` over each event's risk set."""
        tied = np.bincount(self.group, values[self.cases], len(self.times))
        return self._set_sums(values)[self.slot] - self.fraction * tied[self.slot]

    def _objective(self, coefficients: Array, ridge: float | Array) -> float:
        risks = self._risks(coefficients)
        # With entry times a risk sum is a difference, which a wild step can cancel to nothing. `fit` then halves it.
        with np.errstate(divide="ignore", invalid="ignore"):
            log_likelihood = np.log(risks[self.cases]).sum() - np.log(self._risk_sums(risks)).sum()
        return float(log_likelihood - ridge * coefficients @ coefficients / 2)

    def _expected(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Each row's expected events, with the risks and risk sums that give them."""
        risks = self._risks(coefficients)
        sums = self._risk_sums(risks)
        exposure = self._accrued(np.bincount(self.slot, 1 / sums))
        exposure[self.cases] -= np.bincount(self.slot, self.fraction / sums)[self.group]
        return risks * exposure, risks, sums

    def _derivatives(self, coefficients: Array) -> tuple[Array, Array]:
        """The score and the information."""
        expected, risks, sums = self._expected(coefficients)
        means = np.array([self._risk_sums(risks * term) / sums for term in self.x.T]).reshape(-1, len(sums))
        return self.case_x - expected @ self.x, (self.x.T * expected) @ self.x - means @ means.T

    def _add_weight_errors(self, residuals: Array, coefficients: Array) -> None:
        """Fine and Gray's psi: a censoring changes the weights of those who met another cause before it."""
        time, event, _ = self.endpoint
        censoring = CensoringMartingale(time, event, events_leave_first=False)
        _, risks, sums = self._expected(coefficients)
        hazard, totals = np.bincount(self.slot, 1 / sums) * self.followed, self._set_sums(risks)
        weights, later = risks * self.lingering, np.searchsorted(self.times, censoring.times)

        def departed(values: Array) -> Array:
            return values.sum() - censoring.sets.sums(values)

        all_departed, hazard_to_come = departed(weights), _from_each_on(hazard)[later]
        for own, term in zip(residuals.T, self.x.T, strict=True):
            means_to_come = _from_each_on(hazard * self._set_sums(risks * term) / totals)[later]
            own += censoring.integral(departed(weights * term) * hazard_to_come - all_departed * means_to_come)


def _from_each_on(values: Array) -> Array:
    """The sum from each place to the end, and then 0."""
    return np.r_[np.cumsum(values[::-1])[::-1], 0]


def relative_risk(linear_predictor: Array) -> Array:
    # The limit only binds when a covariate separates the events, and keeps such a fit finite.
    return np.exp(np.clip(linear_predictor, -100, 100))
