"""Boosted trees on what a linear model leaves, kept only if they help on held-out rows."""

from typing import Any, Self

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.stats.trees import Trees, table

_LEAST_ROWS = 100
_MOST_TERMS = 40
_ROUNDS = 150


class Correction(Stored):
    stored = ["trees", "terms"]

    def __init__(self, trees: Trees, terms: Array) -> None:
        self.trees, self.terms = trees, terms

    @classmethod
    def grow(
        cls, x: Array, target: Array, offset: Array, held: Array, relevance: Array, parameters: dict[str, Any]
    ) -> Self | None:
        """In a wide table the trees see only the most relevant terms."""
        if len(x) < _LEAST_ROWS or not x.shape[1] or held.all() or not held.any():
            return None
        terms = np.sort(np.argsort(-relevance, kind="stable")[: _MOST_TERMS if x.shape[1] < 150 else _MOST_TERMS // 3])
        x = x[:, terms].astype(np.float32)
        training, judged = (table(x[rows], label=target[rows], base_margin=offset[rows]) for rows in (~held, held))
        shape = {"max_depth": 3 if len(x) < 2_000 else 4 if len(x) < 20_000 else 5, "learning_rate": 0.2, "max_bin": 64}
        trees = Trees.grow(shape | parameters, _ROUNDS, training, judged, patience=6, tolerance=1e-4)
        # Noise alone often wins one round, and seldom three.
        return cls(trees, terms) if trees.booster.num_boosted_rounds() >= 3 else None

    def __call__(self, x: Array, offset: Array) -> Array:
        return self.trees(x[:, self.terms].astype(np.float32), offset)


def held_fifth(rows: int, rng: np.random.Generator) -> Array:
    return rng.permutation(rows) % 5 == 0
