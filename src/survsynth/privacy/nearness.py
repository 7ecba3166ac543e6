"""What the synthetic rows tell about the rows they were made from, beyond what they tell about unseen ones.

Matrices are (rows, terms), scaled by the caller. Each result is a `Risk`: an estimate with its standard error.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.neighbors import NearestNeighbors

from survsynth.core.arrays import Array

_PROBES, _PROBED_ROWS = 32, 4_000
_MOST_OPENED = 0.008  # Past this share, comparing every pair is quicker than a tree.


class Risk(NamedTuple):
    value: float
    error: float


def nearest_rows(table: Array, queries: Array, count: int = 1) -> tuple[Array, Array]:
    """Distances and indices, each of shape (queries, count). Rounding makes an exact copy's distance exactly 0."""
    if _tree_prunes(table, queries, count):
        distances, indices = KDTree(table, 32, balanced_tree=False).query(queries, range(1, count + 1))
    else:
        distances, indices = _compare_all(table, queries, count)
    return distances.round(5), indices


def _compare_all(table: Array, queries: Array, count: int) -> tuple[Array, Array]:
    return NearestNeighbors(n_neighbors=count, algorithm="brute").fit(table).kneighbors(queries)


def _tree_prunes(table: Array, queries: Array, count: int) -> bool:
    """A tree opens the rows in the box around a query's neighbours. Their share depends on more than the shape."""
    probes, rows = queries[:: len(queries) // _PROBES + 1], table[:: len(table) // _PROBED_ROWS + 1]
    reach = _compare_all(table, probes, count)[0][:, -1:]
    apart = cdist(probes, rows, "chebyshev")
    return bool(((apart > 0) & (apart <= reach)).mean() < _MOST_OPENED)


def excess(members: Array, unseen: Array) -> Risk:
    """The difference of two means. Under no leak both groups have the pooled variance."""
    error = np.sqrt(np.r_[members, unseen].var() * (1 / len(members) + 1 / len(unseen)))
    return Risk(float(members.mean() - unseen.mean()), float(error))


def membership_auc(member_distances: Array, unseen_distances: Array) -> Risk:
    """How well nearness to a synthetic row tells training rows from unseen ones; 0.5 is not at all."""
    ranks = rankdata(-np.r_[member_distances, unseen_distances])
    gap = excess(*np.split(ranks / len(ranks), [len(member_distances)]))
    return Risk(0.5 + gap.value, gap.error)


def near_copy_excess(member_distances: Array, unseen_distances: Array) -> Risk:
    """How many more training rows have a synthetic row as near as the nearest 1% of unseen rows do."""
    very_near = np.quantile(unseen_distances, 0.01)
    return excess(member_distances <= very_near, unseen_distances <= very_near)


def attribute_advantage(
    members: Array, unseen: Array, synthetic: Array, owners: Array, rng: np.random.Generator
) -> Risk:
    """An attacker knows three quarters of a patient's columns and reads the rest off the nearest synthetic row.

    The result is how much more often that is right for training rows. `owners` gives each term's column.
    A number is right within a quarter of a standard deviation, and a level only exactly.
    """
    columns, targets = rng.permutation(np.unique(owners)), np.r_[members, unseen]
    right = np.zeros(len(targets))
    for secrets in np.array_split(columns, min(4, len(columns))):
        known = ~np.isin(owners, secrets)
        source = (
            nearest_rows(synthetic[:, known], targets[:, known])[1][:, 0]
            if known.any()
            else np.zeros(len(targets), int)
        )
        close = np.abs(synthetic[source] - targets) <= 0.25
        right += sum(close[:, owners == secret].all(axis=1) for secret in secrets)
    return excess(*np.split(right / len(columns), [len(members)]))
