"""Smooth summaries of one column, in which no number rests on one or two patients."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.stats.quantiles import Quantiles, clusters

_COUNT_NOISE = 3.0  # Two files that differ by one patient then tell that patient's level barely better than a guess.
LEAST_HEAP = 15  # Which smaller heaps stand out depends on who was in the cohort.
_HEAP_Z = 3.3  # By which a heap's count exceeds what its neighbours' would give.
_HEAP_NEIGHBOURS = 3  # Steps of the grid on each side.
_BIG_HEAP = 0.06  # A value with this share is a heap whatever its neighbours hold, as are 0, 1 and 2 in a count.
_KNOT_GROWTH = 0.31  # A power of the rows: 5 knots for 300 rows and 11 for 3,000, too few to follow any one patient.
_MOST_KNOTS = 60
_POINTS_A_PIECE = 4  # A piece is straight against normal scores, and so is tabulated at a few shares.
_TAIL, _TAIL_REACH = 20, 0.6  # A tail goes on by this share of the way from the mean of so many values to its bound.
_SLIVER = 1e-9


def noisy_counts(counts: Array, rng: np.random.Generator, blur: float = 0) -> Array:
    """A small count gets less noise, so that a rare level is not lost. `blur` adds that many standard errors."""
    variance = np.minimum(_COUNT_NOISE**2, counts / 4) + blur**2 * counts
    return np.clip(rng.normal(counts, np.sqrt(variance)), counts / 2, 3 * counts / 2)


def safe_bounds(ordered: Array, step: float | None, rng: np.random.Generator) -> tuple[float, float]:
    """An extreme that five rows share, or else a secretly weighted mean of the five outermost values, on the grid."""
    high, low = (_safe_top(side, step, rng) for side in (ordered, -ordered[::-1]))
    return min(-low, high) + 0.0, high


def tail_end(ordered: Array, bound: float) -> float:
    """Past a safe upper bound that no limit explains. Times that stopped at the bound would bend their curve's end."""
    return bound + _TAIL_REACH * max(bound - ordered[-_TAIL:].mean(), 0) if ordered[-1] > bound else bound


def _safe_top(ordered: Array, step: float | None, rng: np.random.Generator) -> float:
    top = ordered[-SMALL_CELL:]
    if top[0] == top[-1]:
        return float(top[0])
    mean = float(rng.dirichlet(np.full(len(top), 2)) @ top)
    return round(np.floor(mean / step + _SLIVER) * step, 10) if step else mean


def smooth_margin(
    values: Array,
    step: float | None,
    rng: np.random.Generator,
    blur: float = 0,
    bounds: tuple[float, float] | None = None,
    detail: float = 1,
    holes: Sequence[float] = (),
) -> Quantiles:
    """True heaps, and between them a few pieces that are straight against normal scores.

    `step` is the values' grid, `blur` is noise in standard errors, and `detail` multiplies the pieces. The margin stays
    inside the safe bounds, which may be given, and off the values in `holes`.
    """
    ordered = np.sort(values)
    distinct, counts = np.unique(ordered, return_counts=True)
    is_heap = heaped(distinct, counts, step)
    for hole in (hole for hole in holes if ordered[0] < hole < ordered[-1]):  # A heap of no rows.
        place = np.searchsorted(distinct, hole)
        distinct, counts, is_heap = (
            np.insert(distinct, place, hole),
            np.insert(counts, place, 0),
            np.insert(is_heap, place, 1),
        )
    heaps, rest, cell = distinct[is_heap], np.repeat(distinct[~is_heap], counts[~is_heap]), step or 0
    if len(rest) < SMALL_CELL and len(heaps):
        shares = np.cumsum(weights := noisy_counts(counts[is_heap], rng, blur)) / weights.sum()
        return Quantiles(np.c_[np.r_[0, shares[:-1]], shares - _SLIVER].ravel(), heaps.repeat(2))
    low, high = bounds or safe_bounds(ordered, step, rng)
    # With the heaps' cells cut out of the axis, the other values are smooth, and none is drawn onto a heap.
    closed = rest - cell * np.searchsorted(heaps, rest)
    ends = low - cell / 2, high + cell / 2 - cell * np.searchsorted(heaps, high, "right")
    groups = clusters(closed)
    parts = [_smooth_part(part, step, rng, blur, detail, ends, closed, high > ordered[-1]) for part in groups]
    sizes = noisy_counts(np.array([*map(len, groups), *counts[is_heap]]), rng, blur)
    starts = np.cumsum([0, *sizes[: len(parts)]])
    ranks = np.concatenate([start + size * own[0] for start, size, own in zip(starts, sizes, parts, strict=False)])
    knots = np.maximum.accumulate(np.concatenate([own[1] for own in parts]))
    shares, knots = _with_heaps(ranks, knots, heaps, sizes[len(parts) :], cell)
    inside = cell * (0.5 - 1e-6)
    return Quantiles(shares, np.clip(knots, min([low, *heaps[:1]]) - inside, max([high, *heaps[-1:]]) + inside))


def heaped(distinct: Array, counts: Array, step: float | None) -> Array:
    """Which values are too common for their neighbours to explain."""
    expected = np.zeros(len(counts))
    if step:
        below, reach = np.r_[0, np.cumsum(counts)], (_HEAP_NEIGHBOURS + 0.5) * step
        around = below[np.searchsorted(distinct, distinct + reach)] - below[np.searchsorted(distinct, distinct - reach)]
        expected = (around - counts) / (2 * _HEAP_NEIGHBOURS)
    towers = counts - expected > _HEAP_Z * np.sqrt(expected + 0.5)
    least = np.full(len(counts), LEAST_HEAP)
    least[[0, -1]] = SMALL_CELL  # At an end it is a limit, such as zero or a top code.
    return (counts >= least) & (towers | (counts >= max(_BIG_HEAP * counts.sum(), LEAST_HEAP)))


def _smooth_part(
    ordered: Array,
    step: float | None,
    rng: np.random.Generator,
    blur: float,
    detail: float,
    ends: tuple[float, float],
    whole: Array,
    open_top: bool,
) -> tuple[Array, Array]:
    """Shares and knots of one cluster of `whole`, which lies between `ends`."""
    size, cell = len(ordered), step or 0
    own_low, own_high = safe_bounds(ordered, step, rng)
    # An end of the column that a heap holds says nothing of where the other values stop.
    low = ends[0] if ordered[0] == whole[0] and ordered[0] < ends[0] else own_low - cell / 2
    high = ends[1] if ordered[-1] == whole[-1] and (open_top or ordered[-1] > ends[1]) else own_high + cell / 2
    trimmed = min(SMALL_CELL - 1, (size - 1) // 2)
    if size < 3 * SMALL_CELL:
        return np.array([0.0, 1.0]), np.array([min(low, high), high])
    first, last = (np.searchsorted(ordered, ordered, side) for side in ("left", "right"))
    spread = ordered + cell * ((np.arange(size) - first + 0.5) / (last - first) - 0.5)  # Ties, over their cell.
    scores, spread = ndtri((np.arange(trimmed, size - trimmed) + 0.5) / size), spread[trimmed : size - trimmed]
    count = int(np.clip(detail * size**_KNOT_GROWTH / (1 + blur / 2), 3, min(_MOST_KNOTS, size // SMALL_CELL)))
    at = np.linspace(scores[0], scores[-1], count)
    fitted = np.maximum.accumulate(_broken_line(scores, spread, at))
    fine = np.linspace(at[0], at[-1], _POINTS_A_PIECE * (count - 1) + 1)
    # The mean, spread and skew of normal scores have these standard errors.
    shift, stretch, bend = blur * rng.normal(size=3) / np.sqrt(size * np.array([1, 2, 6]))
    moved = np.maximum.accumulate(fine * np.exp(stretch) + shift + bend * (fine**2 - 1))
    knots = np.r_[low, np.clip(np.interp(fine, at, fitted), low, high), high]
    return np.r_[0, ndtr(moved), 1], knots


def _broken_line(x: Array, y: Array, at: Array) -> Array:
    """The least-squares values at the evenly spaced joints `at`."""
    position = (x - at[0]) / (at[1] - at[0])
    piece = np.minimum(position.astype(int), len(at) - 2)
    right, size = position - piece, len(at)
    left = 1 - right
    beside = np.bincount(piece, left * right, size - 1)
    diagonal = np.bincount(piece, left**2, size) + np.bincount(piece + 1, right**2, size)
    # A little weight on the plain interpolation settles a joint with no value near it.
    weight = 0.01
    totals = np.bincount(piece, left * y, size) + np.bincount(piece + 1, right * y, size) + weight * np.interp(at, x, y)
    return np.linalg.solve(np.diag(diagonal + weight) + np.diag(beside, 1) + np.diag(beside, -1), totals)


def _with_heaps(ranks: Array, knots: Array, heaps: Array, sizes: Array, cell: float) -> tuple[Array, Array]:
    """Open each heap's cell again, and put its rows there."""
    if not len(heaps):
        return ranks / ranks[-1], knots
    cuts = heaps - cell * (np.arange(len(heaps)) + 0.5)
    passed, before = np.searchsorted(cuts, knots), np.r_[0, np.cumsum(sizes)]
    starts = np.interp(cuts, knots, ranks) + before[:-1]
    all_ranks = np.r_[ranks + before[passed], starts, starts, starts + sizes, starts + sizes]
    all_knots = np.r_[knots + cell * passed, heaps - cell / 2, heaps, heaps, heaps + cell / 2]
    order = np.lexsort((all_ranks, all_knots.round(10)))
    shares = np.maximum.accumulate(all_ranks[order]) / (ranks[-1] + before[-1])
    return shares, all_knots[order]
