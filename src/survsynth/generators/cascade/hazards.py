"""How the covariates raise or lower the hazard of one cause, or of censoring."""

import numpy as np
from scipy.special import ndtri

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.correction import Correction, held_fifth
from survsynth.metrics.hazard_ratios import RIDGE
from survsynth.stats.partial_likelihood import Estimate, PartialLikelihood, relative_risk
from survsynth.stats.risk_sets import Endpoint

_EPOCHS = 5
_PAIRED_TERMS = 24
_MOST_PAIRS = 8
_SCREENED_ROWS = 30_000
_EVENTS_FOR_TREES = 60


class Hazard(Stored):
    """A Cox model with its clear interactions, and trees that bend it and let it change between epochs."""

    stored = ["steered", "coefficients", "covariance_root", "pairs", "slopes", "cuts", "correction"]

    def __init__(self, x: Array, time: Array, struck: Array, rng: np.random.Generator) -> None:
        likelihood = PartialLikelihood(x, Endpoint(time, struck.astype(int)), 1)
        # With enough events, the synthetic rows are steered to the Cox model that an analyst would fit.
        self.steered = 0 < x.shape[1] <= struck.sum()
        estimate = likelihood.fit(RIDGE) if self.steered else _most_evident(likelihood)
        self.coefficients = estimate.coefficients
        self.covariance_root = np.linalg.cholesky(np.linalg.inv(estimate.information)) if self.steered else None
        self.pairs, self.slopes = _interactions(x, time, struck, estimate), estimate.coefficients
        if len(self.pairs):
            start = np.r_[self.slopes, np.zeros(len(self.pairs))]
            estimate = PartialLikelihood(_with_products(x, self.pairs), Endpoint(time, struck.astype(int)), 1).fit(
                RIDGE, start
            )
            self.slopes = estimate.coefficients
        self.cuts = np.unique(np.quantile(time[struck], np.arange(1, _EPOCHS) / _EPOCHS))
        self.correction = self._grow(x, time, struck, estimate, rng) if struck.sum() >= _EVENTS_FOR_TREES else None

    def log_risks(self, x: Array) -> Array:
        """Of shape (epochs, rows), up to a constant for each epoch."""
        linear = _with_products(x, self.pairs) @ self.slopes
        if not self.correction:
            return np.broadcast_to(linear, (len(self.cuts) + 1, len(x)))
        return np.array(
            [self.correction(np.c_[x, np.full(len(x), epoch)], linear) for epoch in range(len(self.cuts) + 1)]
        )

    def _grow(
        self, x: Array, time: Array, struck: Array, estimate: Estimate, rng: np.random.Generator
    ) -> Correction | None:
        """Poisson regression of each patient's events in each epoch, against what the Cox model expects."""
        reached = estimate.baseline.at(np.minimum(time[:, None], np.r_[self.cuts, np.inf]))
        expected = np.diff(reached, prepend=0) * relative_risk(_with_products(x, self.pairs) @ self.slopes)[:, None]
        row, epoch = np.nonzero(expected > 1e-12)
        events = struck[row] & (np.searchsorted(self.cuts, time[row]) == epoch)
        # The default cap on a Poisson step inflates the curvature, so leaves need more weight to mean ten events.
        parameters = {"objective": "count:poisson", "min_child_weight": 15, "max_delta_step": 0.5, "learning_rate": 0.3}
        relevance, held = np.r_[np.abs(self.coefficients), np.inf], held_fifth(len(x), rng)[row]
        return Correction.grow(np.c_[x[row], epoch], events, np.log(expected[row, epoch]), held, relevance, parameters)


def _with_products(x: Array, pairs: Array) -> Array:
    return np.c_[x, _products(x, pairs)] if len(pairs) else x


def _products(x: Array, pairs: Array) -> Array:
    return np.clip(x[:, pairs[:, 0]], -3, 3) * np.clip(x[:, pairs[:, 1]], -3, 3)


def _interactions(x: Array, time: Array, struck: Array, estimate: Estimate) -> Array:
    """The pairs of terms whose product passes a score test. Trees miss one that has no main effect to split on."""
    if not 0 < 5 * x.shape[1] <= struck.sum():
        return np.empty((0, 2), dtype=int)
    strongest = np.argsort(-np.abs(estimate.coefficients), kind="stable")[:_PAIRED_TERMS]
    pairs = strongest[np.transpose(np.triu_indices(len(strongest)))]
    x, time, struck = (part[:: len(x) // _SCREENED_ROWS + 1] for part in (x, time, struck))
    expected = estimate.baseline.at(time) * relative_risk(x @ estimate.coefficients)
    main, products = np.c_[np.ones(len(x)), x], _products(x, pairs)
    weighted = main.T * expected
    products -= main @ np.linalg.solve(weighted @ main + 1e-6 * np.eye(main.shape[1]), weighted @ products)
    z = np.abs((struck - expected) @ products) / np.sqrt((expected + struck) / 2 @ products**2 + 1)
    best = np.argsort(-z, kind="stable")[:_MOST_PAIRS]
    return pairs[best[z[best] > -ndtri(0.025 / len(pairs))]]


def _most_evident(likelihood: PartialLikelihood) -> Estimate:
    """The fit whose ridge has the greatest marginal likelihood, by Laplace's approximation."""
    best, best_evidence = None, -np.inf
    for ridge in (10_000, 1_500, 250, 40, RIDGE):
        estimate = likelihood.fit(ridge, best.coefficients if best else None)
        complexity = (
            ridge * estimate.coefficients @ estimate.coefficients + np.linalg.slogdet(estimate.information / ridge)[1]
        )
        if (evidence := estimate.log_likelihood - complexity / 2) <= best_evidence:
            break
        best, best_evidence = estimate, evidence
    assert best
    return best
