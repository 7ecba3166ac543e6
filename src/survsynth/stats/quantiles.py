"""Distributions kept as quantile functions."""

from collections.abc import Callable

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored

_MOST_BLOCKS = 500
_MOST_HEAPS = 10_000
_END_BLOCK, _TAIL_BLOCKS = 3, 8  # Blocks narrow towards each end, where a long tail bends most.
_END_REACH = 1.5  # Past the mean of the outermost block, in its standard deviations. This keeps the variance.
_CLUSTER_GAP = 0.4  # Of the range.
_MOST_GROUPS = 24
_GROUP_GROWTH = 0.4  # The groups, and the rows in each, both grow with the rows.


class Quantiles(Stored):
    """Linear between its knots, and flat over a heap."""

    stored = ["shares", "knots"]

    def __init__(self, shares: Array, knots: Array) -> None:
        self.shares, self.knots = shares, np.maximum.accumulate(knots)

    def __call__(self, shares: Array) -> Array:
        return np.interp(shares, self.shares, self.knots)

    def share_below(self, values: Array) -> Array:
        """The inverse, taking the middle of a heap."""
        first = np.flatnonzero(np.diff(self.knots, prepend=-np.inf))
        last = np.r_[first[1:], len(self.knots)] - 1
        return np.interp(values, self.knots[first], (self.shares[first] + self.shares[last]) / 2)


def block_quantiles(values: Array) -> Quantiles:
    """A value shared by five rows or more stays a heap. Between heaps, knots are means of neighbouring values."""
    parts = clusters(np.sort(values))
    starts = np.cumsum([0, *map(len, parts)])
    ranks, knots = zip(*map(_knots, parts), strict=True)
    shares = np.concatenate([start + own for start, own in zip(starts, ranks, strict=False)]) / len(values)
    return Quantiles(shares, np.concatenate(knots))


def clusters(ordered: Array) -> list[Array]:
    """Split at a gap that dwarfs the rest, as before a code of 999, so that no value is drawn from inside it."""
    gaps = np.diff(ordered)[SMALL_CELL - 1 : len(ordered) - SMALL_CELL]
    if not len(gaps) or gaps.max() <= _CLUSTER_GAP * np.ptp(ordered):
        return [ordered]
    return [cluster for side in np.split(ordered, [gaps.argmax() + SMALL_CELL]) for cluster in clusters(side)]


def _knots(ordered: Array) -> tuple[Array, Array]:
    """Ranks, and the value at each."""
    size = len(ordered)
    distinct, first, counts = np.unique(ordered, return_index=True, return_counts=True)
    heaped = counts >= max(SMALL_CELL, size / _MOST_HEAPS)
    stride = max(SMALL_CELL, size // _MOST_BLOCKS)
    tail = np.unique(np.geomspace(_END_BLOCK, 4 * stride, _TAIL_BLOCKS).astype(int) // _END_BLOCK * _END_BLOCK)
    tail = tail[tail < size / 2 - 1]
    inner = np.arange(tail[-1] + stride, size - tail[-1] - 2, stride) if len(tail) else tail
    cuts = np.unique(np.r_[0, tail, inner, size - tail])
    ends = np.r_[cuts[1:], size]
    ranks, means = (cuts + ends) / 2, np.add.reduceat(ordered, cuts) / (ends - cuts)
    free = ~heaped[np.searchsorted(first, ranks, side="right") - 1]
    low, high = (
        means[end] + side * _END_REACH * ordered[cuts[end] : ends[end]].std() for end, side in ((0, -1), (-1, 1))
    )
    outer = np.array([not heaped[0], not heaped[-1]])
    ranks = np.r_[ranks[free], first[heaped], (first + counts)[heaped] - 1e-6, np.array([0, size])[outer]]
    knots = np.r_[means[free], distinct[heaped], distinct[heaped], np.array([low, high])[outer]]
    order = np.argsort(ranks)
    ranks, knots = ranks[order], knots[order]
    # A block that straddles a heap must not pass it.
    on_heap = np.r_[np.zeros(free.sum()), np.ones(2 * heaped.sum()), np.zeros(outer.sum())][order] > 0
    ceiling = np.minimum.accumulate(np.where(on_heap, knots, np.inf)[::-1])[::-1]
    return ranks, np.maximum.accumulate(np.minimum(knots, ceiling))


def even_shares(rows: int, rng: np.random.Generator) -> Array:
    """Rising uniform draws, one from each of `rows` equal slices."""
    return (np.arange(rows) + rng.random(rows)) / rows


class LocalQuantiles(Stored):
    """The distribution of a value among rows with a similar score."""

    stored = ["cuts", "quantiles"]

    def __init__(self, scores: Array, values: Array, summarise: Callable[[Array], Quantiles], least: int = 30) -> None:
        groups = int(np.clip(min(len(scores) / least, len(scores) ** _GROUP_GROWTH), 1, _MOST_GROUPS))
        self.cuts = np.unique(np.quantile(scores, np.arange(1, groups) / groups, method="lower"))
        self.cuts = self.cuts[self.cuts < np.sort(scores)[-min(least // 2, len(scores))]]
        group = np.searchsorted(self.cuts, scores)
        self.quantiles = [summarise(values[group == number]) for number in range(len(self.cuts) + 1)]

    def draw(self, scores: Array, rng: np.random.Generator) -> Array:
        group, values = np.searchsorted(self.cuts, scores), np.empty(len(scores))
        for number, quantiles in enumerate(self.quantiles):
            rows = np.flatnonzero(group == number)
            values[rows] = quantiles(rng.permutation(even_shares(len(rows), rng)))
        return values
