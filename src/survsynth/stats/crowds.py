"""Numbers made coarse enough that each stands for several patients."""

import numpy as np

from survsynth.core.arrays import Array


def crowd_edges(counts: Array, size: int) -> Array:
    """Cut a row of counts into runs that each sum to `size` or more. What is left over joins the last run."""
    totals = np.r_[0, np.cumsum(counts)]
    enough_at, edges = np.searchsorted(totals, totals + size).tolist(), [0]
    while enough_at[edges[-1]] < len(totals):
        edges.append(enough_at[edges[-1]])
    return np.array([*(edges[:-1] or [0]), len(counts)])


def crowd_values(values: Array, size: int, hide_ends: bool = True) -> Array:
    """Each value as that of a crowd of `size` or more neighbours: one that so many share, or else their mean.

    A mean would give away a lone extreme, so with `hide_ends` the outermost crowds take the value of the next.
    """
    distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    edges = crowd_edges(counts, size)
    crowd = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    shared = np.bincount(crowd, distinct * counts) / np.bincount(crowd, counts)
    heaps = counts >= size  # A heap ends its crowd, so no crowd has two.
    shared[crowd[heaps]] = distinct[heaps]
    outermost = [end for end in {0, len(shared) - 1} if hide_ends and end not in crowd[heaps]]
    inner = np.delete(shared, outermost)
    if not len(inner):
        return np.full(len(values), np.nan)
    return np.clip(shared, inner[0], inner[-1])[crowd][place]


def crowd_knots(times: Array, size: int, end: float) -> Array:
    """Rising numbers of two digits, and then `end`, with `size` or more of `times` up to each from the one before."""
    distinct, counts = np.unique(times, return_counts=True)
    lowest, highest = np.floor(np.log10([distinct[distinct > 0].min(initial=end), end])).astype(int)
    round_numbers = [
        float(f"{digits}e{power - 1}") for power in range(lowest, highest + 2) for digits in range(10, 100)
    ]
    grid = np.r_[0, round_numbers]
    edges = crowd_edges(np.bincount(np.searchsorted(grid, distinct), counts), size)
    return np.r_[grid[edges[1:-1] - 1], end]
