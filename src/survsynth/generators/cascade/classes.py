"""The step that draws a class: a level, or whether a number is missing or sits on a heap."""

from typing import Any

import numpy as np
from scipy.special import softmax

from survsynth.core.arrays import Array, apportion, at_most, draw_classes
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.correction import Correction, judging_rows, worth_trees
from survsynth.generators.cascade.regressors import Regressors
from survsynth.stats.logistic import logistic

Limit = tuple[int, int, int, float]  # A class never occurs where a term, times a side of 1 or -1, is above a value.
_MOST_FITTED_ROWS = 20_000
_MOST_BOOSTED = 4  # Each class takes trees of its own.
_LEAST_LEAF = 3
_BARRED = 40  # Taken off a logit.
_SURPRISE = 3  # In nats beyond the number of limits tried, for chance not to explain one.
_LIMIT_GRID = 4  # A limit that few patients stand at is rounded outwards, to a multiple of one over this.
_RAKING_ROUNDS, _MOST_RAKING = 4, 2.0


class ClassStep(Stored):
    stored = ["terms", "counts", "slopes", "intercept", "limits", "correction"]
    version = 2

    def __init__(
        self, regressors: Regressors, earlier: int, classes: Array, counts: Array, rng: np.random.Generator
    ) -> None:
        """`counts` are the classes' noisy counts, which the draws will meet."""
        self.counts, indicators = counts, np.eye(len(counts))[classes]
        self.terms, fit = regressors.fit(earlier, indicators, np.ones(len(classes), dtype=bool))
        x = regressors.of(self.terms)
        self.intercept, self.slopes = np.log(counts), np.zeros((len(self.terms), len(counts)))
        self.limits, self.correction = _limits(x, classes), None
        if not regressors.caution.distinct:
            self.limits = [limit for limit in self.limits if len(np.unique(x[:, limit[1]])) == 2]
        if not np.isfinite(fit.penalty):
            return
        rows = at_most(len(x), _MOST_FITTED_ROWS, rng)
        self.intercept, self.slopes = logistic(x[rows], classes[rows], len(counts), fit.penalty)
        self.intercept += np.log(counts / np.bincount(classes))  # Else it would give the exact counts away.
        self.slopes += regressors.caution.blur * rng.normal(size=self.slopes.shape) / np.sqrt(counts)
        boosted = regressors.caution.distinct and len(counts) <= _MOST_BOOSTED
        if boosted and worth_trees(x, indicators[:, 0] - softmax(self._linear(x), axis=1)[:, 0]):
            relevance = np.abs(x.T @ (indicators - indicators.mean(axis=0))).sum(axis=1)
            parameters = {"objective": "multi:softprob", "num_class": len(counts), "min_child_weight": _LEAST_LEAF}
            self.correction = Correction.grow(
                x, classes, self._linear(x), judging_rows(len(x), rng), relevance, parameters
            )

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"terms": np.arange(len(state["slopes"]))}

    def draw(self, x: Array, rng: np.random.Generator, even: bool = True) -> Array:
        """From the rows' `terms`. If `even`, they stand for all rows, and are made to meet the classes' shares."""
        logits = np.ascontiguousarray((self.correction(x, self._linear(x)) if self.correction else self._linear(x)).T)
        for member, term, side, limit in self.limits:
            logits[member] -= _BARRED * (side * x[:, term] > limit)
        odds = np.exp(logits - logits.max(axis=0))
        return balanced_classes(odds, self.counts / self.counts.sum(), rng) if even else draw_classes(odds.T, rng)

    def _linear(self, x: Array) -> Array:
        return x @ self.slopes + self.intercept


def balanced_classes(odds: Array, shares: Array, rng: np.random.Generator) -> Array:
    """Draws that hit `shares`, and the model's among similar rows, with almost no noise. `odds` is (classes, rows)."""
    factors = np.ones(len(shares))
    for _ in range(_RAKING_ROUNDS):
        expected = factors * (odds @ (1 / (factors @ odds))) / odds.shape[1]
        factors *= np.clip(shares / (expected + 1e-300), 1 / _MOST_RAKING, _MOST_RAKING)
    order = np.argsort(shares, kind="stable")
    odds = (odds * factors[:, None])[order]
    remaining = odds[::-1].cumsum(axis=0)[::-1]
    classes, waiting = np.full(odds.shape[1], order[-1]), rng.permutation(odds.shape[1])
    for place, member in enumerate(order[:-1]):
        chance = odds[place, waiting] / (remaining[place, waiting] + 1e-300)
        taken = np.diff(np.floor(np.cumsum(chance) + rng.random()), prepend=0) > 0  # Systematic sampling.
        classes[waiting[taken]] = member
        waiting = waiting[~taken]
    return classes


def shuffled_classes(counts: Array, rows: int, rng: np.random.Generator) -> Array:
    return rng.permutation(np.repeat(np.arange(len(counts)), apportion(counts, rows, rng)))


def _limits(x: Array, classes: Array) -> list[Limit]:
    """Where a class never occurs though chance would have put it there often: a test only men have, an age band."""
    limits, surprising = [], _SURPRISE + np.log(2 * x.shape[1] + 1)
    for member, count in enumerate(np.bincount(classes)):
        own, nats_a_row = x[classes == member], -np.log1p(-count / (len(x) + 1))
        for side, edges in ((1, own.max(axis=0)), (-1, own.min(axis=0))):
            beyond = x > edges if side == 1 else x < edges
            for term in np.flatnonzero(beyond.sum(axis=0) * nats_a_row > surprising):
                values, last = side * x[:, term], side * edges[term]
                next_one = values[beyond[:, term]].min()
                shared = min((values == last).sum(), (values == next_one).sum()) >= SMALL_CELL
                limit = (last + next_one) / 2 if shared else np.ceil(last * _LIMIT_GRID) / _LIMIT_GRID
                limits.append((member, int(term), side, float(limit)))
    return limits
