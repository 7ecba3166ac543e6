"""How the covariates raise or lower the hazard of one cause, or of censoring."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.correction import Correction, judging_rows
from survsynth.metrics.hazard_ratios import RIDGE
from survsynth.stats.partial_likelihood import Estimate, PartialLikelihood, relative_risk
from survsynth.stats.risk_sets import Endpoint

_EPOCHS = 5
_PAIRED_TERMS = 16
_MOST_EXTRAS = 8
_EVENTS_A_TERM = 5  # With fewer, there is no power to find more than the main effects.
_SCREENED_ROWS = 30_000
_FAMILY_ERROR = 0.05  # The chance that any product or bend is taken in error.
_DRIFT_Z = 2.5
_TERM_LIMIT = 3  # In standard deviations, so that an outlier cannot rule a product or a drift.
_BEND_POINTS = (-1.0, 0.0, 1.0)
_BEND_WIDTH = 0.3
_EVENTS_FOR_TREES = 2_000
_RIDGES = (10_000, 1_500, 250, 40, RIDGE)
_TOLERANCE = 1e-2  # Of the log likelihood; the noise added later is far greater.
# The cap on a Poisson step inflates the curvature, so leaves need more weight to mean ten events.
_TREES = {"objective": "count:poisson", "min_child_weight": 15, "max_delta_step": 0.5}


class Hazard(Stored):
    """A Cox model with its clear interactions and bends, whose effects drift from one epoch to the next.

    `coefficients` are those of the plain Cox model. If there is a `covariance_root`, the rows are steered to them.
    """

    stored = ["coefficients", "covariance_root", "pairs", "bends", "slopes", "drifts", "cuts", "correction"]
    version = 2

    def __init__(self, x: Array, endpoint: Endpoint, steer: bool, noise: float, rng: np.random.Generator) -> None:
        """`endpoint` has one cause. `noise` is added to every slope, in its standard errors."""
        likelihood, events = PartialLikelihood(x, endpoint, 1), int(endpoint.event.sum())
        steer = steer and 0 < x.shape[1] <= events
        estimate = likelihood.fit(RIDGE, tolerance=_TOLERANCE) if steer else _most_evident(likelihood)
        root = np.linalg.cholesky(np.linalg.inv(estimate.information))
        error = noise * root @ on_sphere(len(root), rng)
        self.coefficients, self.covariance_root = estimate.coefficients + error, root if steer else None
        self.pairs, self.bends = np.empty((0, 2), dtype=int), np.empty((0, 2))
        rich = 0 < _EVENTS_A_TERM * x.shape[1] <= events
        if rich and self._find_extras(x, endpoint, estimate):
            start = np.r_[estimate.coefficients, np.zeros(len(self.pairs) + len(self.bends))]
            estimate = PartialLikelihood(self._extended(x), endpoint, 1).fit(RIDGE, start, _TOLERANCE)
        self.slopes = estimate.coefficients.copy()
        self.cuts = np.unique(two_digits(np.quantile(endpoint.event_times, np.arange(1, _EPOCHS) / _EPOCHS)))
        self.drifts = np.zeros(x.shape[1])
        self.correction: Correction | None = None
        if rich:
            self._follow_epochs(x, endpoint, estimate, rng)
        self.slopes += np.r_[
            error, noise * (estimate.standard_errors * rng.normal(size=len(self.slopes)))[len(error) :]
        ]

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        added = {"bends": np.empty((0, 2)), "drifts": np.zeros(len(state["coefficients"]))}
        return {name: (state | added)[name] for name in cls.stored} | {"cuts": two_digits(state["cuts"])}

    def log_risks(self, x: Array) -> Array:
        """Of shape (epochs, rows), up to a constant for each epoch."""
        risks = self._extended(x) @ self.slopes + np.outer(self._epoch_scores, _limited(x) @ self.drifts)
        if not self.correction:
            return risks
        return np.array([self.correction(np.c_[x, np.full(len(x), epoch)], own) for epoch, own in enumerate(risks)])

    @property
    def _epoch_scores(self) -> Array:
        return np.arange(len(self.cuts) + 1) - len(self.cuts) / 2

    def _extended(self, x: Array) -> Array:
        return np.c_[x, _extras(x, self.pairs, self.bends)] if len(self.pairs) + len(self.bends) else x

    def _find_extras(self, x: Array, endpoint: Endpoint, estimate: Estimate) -> bool:
        """Keep the products and bends that pass a score test, one at a time. Whether there are any."""
        rows = slice(None, None, len(x) // _SCREENED_ROWS + 1)
        x, endpoint = x[rows], endpoint.rows(rows)
        strongest = np.argsort(-np.abs(estimate.coefficients), kind="stable")[:_PAIRED_TERMS]
        pairs = strongest[np.transpose(np.triu_indices(len(strongest)))]
        bends = np.array(
            [(term, point) for term in range(x.shape[1]) if _is_graded(x[:, term]) for point in _BEND_POINTS]
        )
        bends = bends.reshape(-1, 2)
        expected = _expected_by(endpoint, estimate, np.array([np.inf]))[:, 0] * relative_risk(x @ estimate.coefficients)
        both = np.c_[np.ones(len(x)), x, _extras(x, pairs, bends)]
        scores, information = (endpoint.event - expected) @ both, (both.T * (expected + endpoint.event) / 2) @ both
        taken = _clear_scores(
            scores, information, 1 + x.shape[1], -ndtri(_FAMILY_ERROR / 2 / (len(pairs) + len(bends)))
        )
        self.pairs, self.bends = pairs[taken[: len(pairs)]], bends[taken[len(pairs) :]]
        return bool(taken.any())

    def _follow_epochs(self, x: Array, endpoint: Endpoint, estimate: Estimate, rng: np.random.Generator) -> None:
        """Compare each patient's events in each epoch with what proportional hazards expect."""
        expected = np.diff(_expected_by(endpoint, estimate, np.r_[self.cuts, np.inf]), prepend=0)
        expected *= relative_risk(self._extended(x) @ self.slopes)[:, None]
        events = endpoint.event[:, None] * (
            np.searchsorted(self.cuts, endpoint.time)[:, None] == np.arange(len(self.cuts) + 1)
        )
        terms, scores = _limited(x), self._epoch_scores
        totals = expected.sum(axis=0) + 1e-12
        means = expected.T @ terms / totals[:, None]
        information = (terms.T * (expected @ scores**2)) @ terms - (means.T * totals * scores**2) @ means
        gradient = (events - expected) @ scores @ terms
        taken = _clear_scores(gradient, information, 0, _DRIFT_Z)
        inverse = np.linalg.inv(information[np.ix_(taken, taken)] + RIDGE * np.eye(taken.sum()))
        self.drifts[taken] = inverse @ gradient[taken]
        if endpoint.event.sum() >= _EVENTS_FOR_TREES:
            expected *= np.exp(np.outer(terms @ self.drifts, scores) - means @ self.drifts * scores)
            row, epoch = np.nonzero(expected > 1e-12)
            relevance, held = np.r_[np.abs(self.coefficients), np.inf], judging_rows(len(x), rng)[row]
            row, epoch, held = row[held >= 0], epoch[held >= 0], held[held >= 0]
            offset = np.log(expected[row, epoch])
            self.correction = Correction.grow(np.c_[x[row], epoch], events[row, epoch], offset, held, relevance, _TREES)


def on_sphere(size: int, rng: np.random.Generator) -> Array:
    """Noise of unit variance whose total size is never unlucky."""
    normal = rng.normal(size=size)
    return normal / np.sqrt(np.mean(normal**2)) if size else normal


def two_digits(values: Array) -> Array:
    return np.array([float(f"{value:.2g}") for value in values])


def _limited(x: Array) -> Array:
    return np.clip(x, -_TERM_LIMIT, _TERM_LIMIT)


def _is_graded(term: Array) -> bool:
    return bool(((term > term.min()) & (term < term.max())).any())


def _extras(x: Array, pairs: Array, bends: Array) -> Array:
    """Products of two terms, then hyperbolas that turn smoothly at a point of one term."""
    bent = _limited(x[:, bends[:, 0].astype(int)]) - bends[:, 1]
    return np.c_[_limited(x[:, pairs[:, 0]]) * _limited(x[:, pairs[:, 1]]), 2 * np.sqrt(bent**2 + _BEND_WIDTH**2)]


def _expected_by(endpoint: Endpoint, estimate: Estimate, times: Array) -> Array:
    """The baseline hazard that each row has accrued by each of `times`."""
    reached = estimate.baseline.at(np.minimum(endpoint.time[:, None], times))
    return (
        reached
        if endpoint.entry is None
        else reached - estimate.baseline.at(np.minimum(endpoint.entry[:, None], times))
    )


def _clear_scores(scores: Array, information: Array, fixed: int, least_z: float) -> Array:
    """A mask of the terms after the first `fixed` that forward selection by score tests adds to those."""
    information = information + np.eye(len(scores))
    absorbed = np.linalg.solve(information[:fixed, :fixed], information[:fixed, fixed:])
    scores = scores[fixed:] - scores[:fixed] @ absorbed
    information = information[fixed:, fixed:] - information[fixed:, :fixed] @ absorbed
    taken = np.zeros(len(scores), dtype=bool)
    for _ in range(min(_MOST_EXTRAS, len(scores))):
        z = np.abs(scores) / np.sqrt(np.maximum(np.diag(information), 1)) * ~taken
        if z[best := z.argmax()] < least_z:
            break
        taken[best], share = True, information[best] / information[best, best]
        scores, information = scores - scores[best] * share, information - np.outer(share, information[best])
    return taken


def _most_evident(likelihood: PartialLikelihood) -> Estimate:
    """The fit whose ridge has the greatest marginal likelihood, by Laplace's approximation."""
    best, best_evidence = None, -np.inf
    for ridge in _RIDGES:
        estimate = likelihood.fit(ridge, best.coefficients if best else None, _TOLERANCE)
        complexity = (
            ridge * estimate.coefficients @ estimate.coefficients + np.linalg.slogdet(estimate.information / ridge)[1]
        )
        if (evidence := estimate.log_likelihood - complexity / 2) <= best_evidence:
            break
        best, best_evidence = estimate, evidence
    assert best
    return best
