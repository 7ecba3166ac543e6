"""Boosted trees on what a linear model leaves, kept only if they help on held-out rows."""

from typing import Any, Self

import numpy as np

from survsynth.core.arrays import Array, at_most
from survsynth.core.stored import Stored
from survsynth.stats.trees import Trees, table

_LEAST_ROWS = 200
# Trees are tried only where one term plainly has a pattern that a line misses: by its z, and by its share of variance.
_BANDS, _PLAIN_Z, _PLAIN_SHARE = 16, 5, 0.01
_REACH = 2  # The bands are even, between this many standard deviations on each side.
_MOST_ROWS = 30_000  # More cost time, and no longer change such shallow trees.
_SCREENED_ROWS = 6_000
_MOST_TERMS = 12
_ROUNDS, _PATIENCE = 60, 3
_LEAST_ROUNDS = 3  # Noise alone often wins one round, and seldom three.
_LEAST_GAIN = 1e-3  # In the held-out loss, for a round to count.
_GRID = 32  # Splits fall on multiples of one over this, and so never on a patient's own value.
_SHAPE = {"max_depth": 4, "learning_rate": 0.35, "max_bin": 64}
_HELD_OUT = 0.2


class Correction(Stored):
    stored = ["trees", "terms"]

    def __init__(self, trees: Trees, terms: Array) -> None:
        self.trees, self.terms = trees, terms

    @classmethod
    def grow(
        cls, x: Array, target: Array, offset: Array, held: Array, relevance: Array, parameters: dict[str, Any]
    ) -> Self | None:
        """The trees see only the most relevant terms. `held` is from `judging_rows`."""
        terms = np.sort(np.argsort(-relevance, kind="stable")[:_MOST_TERMS])
        x = (np.floor(x[:, terms] * _GRID) / _GRID).astype(np.float32)
        training, judged = (
            table(x[rows], label=target[rows], base_margin=offset[rows]) for rows in (held == 0, held == 1)
        )
        trees = Trees.grow(_SHAPE | parameters, _ROUNDS, training, judged, _PATIENCE, _LEAST_GAIN)
        return cls(trees, terms) if trees.booster.num_boosted_rounds() >= _LEAST_ROUNDS else None

    def __call__(self, x: Array, offset: Array) -> Array:
        return self.trees(x[:, self.terms].astype(np.float32), offset)


def worth_trees(x: Array, residuals: Array) -> bool:
    """By the share of the residuals' variance that lies between the bands of each term."""
    if len(x) < _LEAST_ROWS:
        return False
    x, residuals = x[:: len(x) // _SCREENED_ROWS + 1], residuals[:: len(x) // _SCREENED_ROWS + 1]
    centred = residuals - residuals.mean()
    for bands in np.clip((x + _REACH) * (_BANDS / (2 * _REACH)), 0, _BANDS - 1).astype(int).T:
        between = (np.bincount(bands, centred) ** 2 / np.maximum(np.bincount(bands), 1)).sum() / (centred.var() + 1e-12)
        if between - _BANDS > max(_PLAIN_SHARE * len(x), _PLAIN_Z * np.sqrt(2 * _BANDS)):
            return True
    return False


def judging_rows(rows: int, rng: np.random.Generator) -> Array:
    """For each row: 0 to train on, 1 to judge by, or -1 if there are enough without it."""
    held, used = np.full(rows, -1), rng.permutation(at_most(rows, _MOST_ROWS, rng))
    held[used] = np.arange(len(used)) < _HELD_OUT * len(used)
    return held
