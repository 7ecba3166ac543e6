"""A patient's part in a release about the hazards: some of their terms, times their martingale residuals."""

import copy

import numpy as np

from survsynth.core.arrays import Array
from survsynth.generators.private.hazards import Crowd
from survsynth.generators.private.rows import Rows, lengths, rowwise_product, shortened

_CENSORING_WEIGHT = 0.4  # Against the commonest cause. Censoring is modelled only so that the rows look real.
_RARITY_POWER, _GREATEST_WEIGHT = 0.25, 2  # A rarer cause's residual counts for more.
_RADIUS = 0.8  # Parts are cut to this multiple of the usual length of those that carry the information.
_WHITENING_RIDGE = 0.15
_TINY = 1e-9


class Score:
    """It is fixed from simulated patients, under the hazards as known so far, before any real row is put to it."""

    def __init__(self, crowd: Crowd, effects: Array, radius: float, whiten: bool = True) -> None:
        """`effects` are places among those of the hazards. Either all of them change with time, or none does."""
        self.hazards = hazards = copy.copy(crowd.hazards)
        self.effects, order = effects, crowd.order(hazards.coefficients)
        self.baselines = crowd.baselines(order, hazards.coefficients)
        design = crowd.design[order]
        residuals, design = self._residuals(crowd.rows(order), design), design[:, effects]
        events = hazards.shares[1:].sum(axis=1) + _TINY
        self.weights = np.r_[_CENSORING_WEIGHT, np.minimum((events.max() / events) ** _RARITY_POWER, _GREATEST_WEIGHT)]
        # Those who have events are the ones who count, so the terms are centred and uncorrelated among them.
        importance = (residuals[:, 1:] ** 2).sum(axis=1) + _TINY
        self.centre, self.whitening = np.average(design, axis=0, weights=importance), None
        if whiten:
            values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(design.T, aweights=importance, bias=True)))
            self.whitening = (vectors / np.sqrt(values.clip(0) + _WHITENING_RIDGE)) @ vectors.T
        sizes = (lengths(self._terms(design)) * lengths(residuals * self.weights))[:, 0] + _TINY
        self.radius = _RADIUS * radius * float(np.exp(np.average(np.log(sizes), weights=importance)))

    def factors(self, rows: Rows) -> tuple[Array, Array]:
        """Two vectors for each patient, at most 1 long, whose outer product is the patient's part."""
        design = self.hazards.design(rows.covariates)
        terms = self._terms(design[:, self.effects])
        size = lengths(terms) + _TINY
        return terms / size, shortened(self._residuals(rows, design) * self.weights * size / self.radius)

    def _terms(self, design: Array) -> Array:
        return design - self.centre if self.whitening is None else rowwise_product(design - self.centre, self.whitening)

    def _residuals(self, rows: Rows, design: Array) -> Array:
        """Outcomes less those expected. For effects that change, the early period's count against the late one's."""
        ratios = self.hazards.ratios(design, self.hazards.coefficients)
        residuals = self.hazards.residuals(ratios, rows.time, rows.event, self.baselines)
        return (self.hazards.signs[:, self.effects[0], None, None] * residuals).sum(axis=0)
