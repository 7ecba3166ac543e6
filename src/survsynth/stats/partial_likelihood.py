"""Cox's partial likelihood and its Fine-Gray form, in time linear in the rows.

One solver serves the Cox and Fine-Gray predictors, the hazard-ratio metrics and `cascade`.
"""

from typing import NamedTuple

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.errors import FitError
from survsynth.stats.curves import Curve, kaplan_meier
from survsynth.stats.risk_sets import Endpoint, RiskSets


class Estimate(NamedTuple):
    coefficients: Array
    information: Array  # With the ridge.
    log_likelihood: float  # Without the ridge.
    baseline: Curve  # The cumulative hazard where every term is 0.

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
        self.x, self.case = x, event == cause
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
        """Each row's share of `score`, of shape (rows, terms). Not for the subdistribution."""
        expected, risks, sums = self._expected(coefficients)
        hazard = np.bincount(self.slot, 1 / sums)
        means = np.array([self.sets.sums(risks * term) for term in self.x.T]) / self.sets.sums(risks)
        residuals = (self.case - expected) * self.x.T + risks * np.array([self.sets.accrued(m * hazard) for m in means])
        residuals[:, self.case] -= means[:, self.group]
        # Efron's treatment of ties has no share for one row, so what it changes is spread over all.
        return residuals.T + (self.case_x - expected @ self.x - residuals.sum(axis=1)) / len(self.x)

    def fit(self, ridge: float = 1e-6, start: Array | None = None, tolerance: float = 1e-11) -> Estimate:
        """Newton's method, halving a step that overshoots. The least ridge settles collinear terms."""
        if not len(self.times):
            raise FitError("there are no events")
        coefficients = np.zeros(self.x.shape[1]) if start is None else start
        current = self._objective(coefficients, ridge)
        for _ in range(100):
            information = self._information(coefficients) + ridge * np.eye(len(coefficients))
            gradient = self.score(coefficients) - ridge * coefficients
            step = np.linalg.solve(information, gradient)
            if gradient @ step < tolerance:
                break
            for _ in range(30):
                if (reached := self._objective(coefficients + step, ridge)) > current:
                    break
                step = step / 2
            else:
                break  # No step gains anything: the maximum, to machine precision.
            coefficients, current = coefficients + step, reached
        increments = np.bincount(self.slot, 1 / self._risk_sums(self._risks(coefficients)))
        baseline = Curve(self.times, np.cumsum(increments), 0.0)
        return Estimate(coefficients, information, self._objective(coefficients, 0), baseline)

    def _risks(self, coefficients: Array) -> Array:
        return relative_risk(self.x @ coefficients)

    def _risk_sums(self, values: Array) -> Array:
        """The sum of `values` over each event's risk set."""
        size = len(self.times)
        sums = self.sets.sums(values)
        if self.lingering is not None:
            sums = sums + self.followed * np.bincount(self.sets.reach, values * self.lingering, size + 1).cumsum()[:-1]
        return sums[self.slot] - self.fraction * np.bincount(self.group, values[self.case], size)[self.slot]

    def _objective(self, coefficients: Array, ridge: float) -> float:
        risks = self._risks(coefficients)
        log_likelihood = np.log(risks[self.case]).sum() - np.log(self._risk_sums(risks)).sum()
        return float(log_likelihood - ridge * coefficients @ coefficients / 2)

    def _expected(self, coefficients: Array) -> tuple[Array, Array, Array]:
        """Each row's expected events, with the risks and risk sums that give them."""
        risks = self._risks(coefficients)
        sums = self._risk_sums(risks)
        hazard = np.bincount(self.slot, 1 / sums)
        exposure = self.sets.accrued(hazard)
        exposure[self.case] -= np.bincount(self.slot, self.fraction / sums)[self.group]
        if self.lingering is not None:
            exposure += self.lingering * np.r_[np.cumsum((hazard * self.followed)[::-1])[::-1], 0][self.sets.reach]
        return risks * exposure, risks, sums

    def _information(self, coefficients: Array) -> Array:
        expected, risks, sums = self._expected(coefficients)
        means = np.array([self._risk_sums(risks * term) / sums for term in self.x.T]).reshape(-1, len(sums))
        return (self.x.T * expected) @ self.x - means @ means.T


def relative_risk(linear_predictor: Array) -> Array:
    # The limit only binds when a covariate separates the events, and keeps such a fit finite.
    return np.exp(np.clip(linear_predictor, -100, 100))
