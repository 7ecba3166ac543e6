"""Small array tools shared by several layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def random_stream(seed: int, *purpose: int) -> np.random.Generator:
    """A stream that is independent of those of other purposes under the same seed."""
    return np.random.default_rng([seed, *purpose])


def at_most(rows: int, limit: int, rng: np.random.Generator) -> Array:
    """Indices of all rows, or of a random `limit` of them."""
    return np.arange(rows) if rows <= limit else rng.choice(rows, limit, replace=False)


def apportion(weights: Array, total: int, rng: np.random.Generator) -> Array:
    """Whole counts that sum to `total`, each within one of its share and unbiased for it."""
    cumulative = np.cumsum(weights, dtype=float)
    edges = np.floor(cumulative / cumulative[-1] * total + rng.uniform(1e-6, 1 - 1e-6))
    return np.diff(edges, prepend=0).astype(int)


def draw_classes(probabilities: Array, rng: np.random.Generator) -> Array:
    """One class a row, from weights of shape (rows, classes)."""
    cumulative = probabilities.cumsum(axis=1)
    return (cumulative <= rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def nearest(sorted_values: Array, values: Array) -> Array:
    """The index in `sorted_values` of the value nearest to each of `values`."""
    return np.searchsorted((sorted_values[1:] + sorted_values[:-1]) / 2, values)


def stratified_folds(strata: Array, folds: int, rng: np.random.Generator) -> Array:
    """A fold number for each row, with every stratum dealt out evenly."""
    fold = np.empty(len(strata), dtype=int)
    fold[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return fold
