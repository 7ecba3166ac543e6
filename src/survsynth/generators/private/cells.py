"""A column's declared range, cut into fine cells. A row is known to the method only by its cells."""

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored

_MOST_CELLS = 200
_FINEST_STEP = 1e-9  # Of the range, for a number with no declared rounding.
_LOG_REACH = 1_000  # A log scale from 0 spans at most this ratio.


class Cells(Stored):
    """A category has one for each level, and each bound of a number has its own. The code after the last is a gap."""

    stored = ["column", "edges"]

    def __init__(self, column: Column) -> None:
        self.column = column
        self.edges = _edges(column) if isinstance(column, Number) else np.arange(len(column.levels) + 1) - 0.5

    @property
    def size(self) -> int:
        return len(self.edges) - 1

    @property
    def widths(self) -> Array:
        """On the declared scale, as shares of the range."""
        scaled = _scaled(self.column, self.edges) if isinstance(self.column, Number) else self.edges
        return np.diff(scaled) / np.ptp(scaled)

    @property
    def places(self) -> Array:
        """Their middles on the declared scale, from 0 to 1."""
        return np.cumsum(self.widths) - self.widths / 2

    def codes(self, values: Array) -> Array:
        return np.where(np.isnan(values), self.size, np.searchsorted(self.edges[1:-1], values)).astype(np.int16)

    def values(self, codes: Array, rng: np.random.Generator) -> Array:
        if not isinstance(self.column, Number):
            return np.where(codes == self.size, np.nan, codes)
        starts, widths = np.r_[self.edges[:-1], np.nan], np.r_[np.diff(self.edges), np.nan]
        return self.column.conform(starts[codes] + rng.random(len(codes)) * widths[codes])


def _step(column: Number) -> float:
    magnitude = max(column.high - column.low, abs(column.low), abs(column.high)) or 1
    return max(column.step or 0, _FINEST_STEP * magnitude)


def _edges(column: Number) -> Array:
    """Half a step from the values that the column may hold."""
    step = _step(column)
    steps = round((column.high - column.low) / step)
    if steps < _MOST_CELLS:
        return column.low + (np.arange(steps + 2) - 0.5) * step
    start, stop = _scaled(column, np.array([column.low, column.high]))
    inner = np.linspace(start, stop, _MOST_CELLS - 1)
    above_low = np.exp(inner) - _offset(column) if column.scale == "log" else inner - column.low
    return column.low + (np.unique(np.r_[0, 1, np.round(above_low / step), steps, steps + 1]) - 0.5) * step


def _scaled(column: Number, values: Array) -> Array:
    return np.log(values - column.low + _offset(column)) if column.scale == "log" else values


def _offset(column: Number) -> float:
    return max(column.low, _step(column), (column.high - column.low) / _LOG_REACH * (column.low <= 0))
