"""The coefficients under which simulated patients give the released scores, as far as the noise lets them be known."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.generators.private.curator import Noisy
from survsynth.generators.private.hazards import LINEAR, Crowd, Hazards
from survsynth.generators.private.scores import Score
from survsynth.generators.private.terms import SIZE

_USUAL_EFFECT, _USUAL_REFINEMENT = 0.15, 0.04  # Log hazard ratios for a standard deviation, before any data.
_PRIOR_WEIGHT = 1.0  # Those count for as much as so many coefficients.
_STEPS, _REWEIGHTINGS = 5, 8
_LARGEST_STEP = 1.2  # In the log hazard ratio of nearly any patient.
_MISFIT = 0.1  # A simulated sum is trusted to this share of its size, since the copula and the margins are noisy too.


class Evidence:
    """The scores released so far."""

    def __init__(self, crowd: Crowd, patients: float) -> None:
        self.crowd, self.patients = crowd, patients
        self.releases: list[tuple[Score, Noisy]] = []

    def fit(self) -> None:
        """Gauss-Newton steps. A sum's derivative is its covariance with the gradient of the likelihood."""
        crowd, hazards = self.crowd, self.crowd.hazards
        reversals, previous = np.zeros(len(hazards.shares)), np.zeros(1)
        for _ in range(_STEPS):
            order = crowd.order(hazards.coefficients)
            scores = crowd.scores(order, hazards.coefficients)
            misses, slopes = (np.concatenate(part) for part in zip(*self._compared(order, scores), strict=True))
            start = hazards.coefficients.ravel()
            step = (self._shrunk(slopes, misses + slopes @ start) - start).reshape(hazards.coefficients.shape)
            # Hazards are exponential, so a full step can overshoot. Steps shorten each time that they turn back.
            moves = crowd.design @ step
            reversals, previous = reversals + ((moves * previous).sum(axis=0) < 0), moves
            excess = np.quantile(np.abs(moves), 0.99, axis=0) / _LARGEST_STEP
            hazards.coefficients = hazards.coefficients + step / np.maximum(excess, 1 + reversals)
            # The step has made up for this crowd's luck, so a sample must share that luck to match the releases.
            hazards.mean_scores = scores.mean(axis=0).reshape(step.shape)

    def _compared(self, order: Array, scores: Array) -> list[tuple[Array, Array]]:
        """For each release, by how many deviations the simulation misses it, and the derivatives of that."""
        compared, scale = [], self.patients / len(order)
        for score, noisy in self.releases:
            left, right = score.factors(self.crowd.rows(order))
            parts = (left[:, :, None] * right[:, None, :]).reshape(len(order), -1)
            sums = left.T @ right * scale
            deviations = np.hypot(noisy.deviation, _MISFIT * np.sqrt(np.square(sums).mean(axis=0)))
            slopes = parts.T @ scores * scale / np.tile(deviations, len(sums))[:, None]
            compared.append((((noisy.values - sums) / deviations).ravel(), slopes))
        return compared

    def _shrunk(self, slopes: Array, observed: Array) -> Array:
        """The posterior mean under heavy-tailed priors: a clear effect is left alone, and a doubtful one shrinks."""
        hazards, outcomes = self.crowd.hazards, len(self.crowd.hazards.shares)
        group = (_families(hazards)[:, None] * outcomes + np.arange(outcomes)).ravel()
        usual = np.repeat(np.where(hazards.effects[:, 0] == LINEAR, _USUAL_EFFECT, _USUAL_REFINEMENT), outcomes) ** 2
        information, pull, variances = slopes.T @ slopes, slopes.T @ observed, 10 * usual
        for _ in range(_REWEIGHTINGS):
            covariance = np.linalg.inv(information + np.diag(1 / variances))
            mean = covariance @ pull
            squares = np.bincount(group, mean**2 + np.diag(covariance))[group]
            variances = (_PRIOR_WEIGHT * usual + squares) / (_PRIOR_WEIGHT + np.bincount(group)[group])
        return mean


def _families(hazards: Hazards) -> Array:
    """A number for each effect. The levels of one column share theirs, and so the variance of their prior."""
    first_level: dict[int, int] = {}
    families = np.arange(len(hazards.effects))
    for place, term in enumerate(hazards.terms):  # The linear effects come first, one for each term.
        if term.code != SIZE:
            families[place] = first_level.setdefault(term.column, place)
    return families
