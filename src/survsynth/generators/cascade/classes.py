"""The step that draws a class: a level, or whether a number is missing or sits on a heap."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from survsynth.core.arrays import Array, apportion
from survsynth.core.stored import Stored
from survsynth.generators.cascade.correction import Correction, held_fifth
from survsynth.stats.ridge import RidgePath

_MOST_BOOSTED = 15


class ClassStep(Stored):
    stored = ["counts", "slopes", "intercept", "limits", "correction"]

    def __init__(self, path: RidgePath, terms: int, classes: Array, rng: np.random.Generator) -> None:
        x, self.counts = path.x[:, :terms], np.bincount(classes)
        shares = self.counts / len(classes)
        self.slopes, self.intercept = np.zeros((terms, len(shares))), np.log(shares)
        self.limits = _limits(x, classes, shares)
        self.correction = None
        if len(shares) == 1:
            return
        indicators = np.eye(len(shares))[classes]
        penalty = path.fit(terms, indicators, np.ones(len(x), dtype=bool)).penalty
        if np.isfinite(penalty):
            # A logistic loss curves p(1 - p) times as much as the squared loss that chose the penalty.
            model = LogisticRegression(C=1 / (penalty * np.mean(shares * (1 - shares))), max_iter=60, tol=1e-3)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The trees take up the rest.
                model.fit(x, classes)
            first = len(shares) - len(model.coef_)  # With two classes, the first is the reference.
            self.intercept[:] = 0
            self.slopes[:, first:], self.intercept[first:] = model.coef_.T, model.intercept_
        if len(shares) <= _MOST_BOOSTED:
            relevance = np.abs(x.T @ (indicators - shares)).sum(axis=1)
            parameters = {"objective": "multi:softprob", "num_class": len(shares), "min_child_weight": 3}
            self.correction = Correction.grow(
                x, classes, self._linear(x), held_fifth(len(x), rng), relevance, parameters
            )

    def draw(self, x: Array, rng: np.random.Generator) -> Array:
        logits = self.correction(x, self._linear(x)) if self.correction else self._linear(x)
        for member, term, side, limit in self.limits:
            logits[side * x[:, term] > limit, member] -= 40
        return balanced_classes(softmax(logits, axis=1), self.counts / self.counts.sum(), rng)

    def _linear(self, x: Array) -> Array:
        return x @ self.slopes + self.intercept


def balanced_classes(probabilities: Array, shares: Array, rng: np.random.Generator) -> Array:
    """Draws that hit the real shares, and the model's shares among similar rows, with almost no sampling noise."""
    for _ in range(5):
        probabilities = probabilities * np.clip(shares / (probabilities.mean(axis=0) + 1e-300), 0.5, 2)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    order = np.argsort(shares, kind="stable")
    classes, waiting = np.full(len(probabilities), order[-1]), rng.permutation(len(probabilities))
    remaining = probabilities[:, order[::-1]].cumsum(axis=1)[:, ::-1]
    for place, member in enumerate(order[:-1]):
        chance = probabilities[waiting, member] / (remaining[waiting, place] + 1e-300)
        # Systematic sampling along the rising chances.
        by_chance = np.argsort(chance, kind="stable")
        taken = np.diff(np.floor(np.cumsum(chance[by_chance]) + rng.random()), prepend=0) > 0
        classes[waiting[by_chance[taken]]] = member
        waiting = rng.permutation(waiting[by_chance[~taken]])
    return classes


def shuffled_classes(counts: Array, rows: int, rng: np.random.Generator) -> Array:
    return rng.permutation(np.repeat(np.arange(len(counts)), apportion(counts, rows, rng)))


def _limits(x: Array, classes: Array, shares: Array) -> list[tuple[int, int, int, float]]:
    """Where a class never occurs though chance would have put it there often: a test only men have, an age band."""
    limits, surprising = [], 3 + np.log(2 * x.shape[1] + 1)
    for member, share in enumerate(shares):
        own = x[classes == member]
        for side, edges in ((1, own.max(axis=0)), (-1, own.min(axis=0))):
            beyond = x > edges if side == 1 else x < edges
            for term in np.flatnonzero(beyond.sum(axis=0) * -np.log1p(-min(share, 0.999)) > surprising):
                midway = (side * edges[term] + (side * x[beyond[:, term], term]).min()) / 2
                limits.append((member, int(term), side, float(midway)))
    return limits
