"""Who is at risk when. A row is at risk in (entry, time], as in R's survival."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from survsynth.core.arrays import Array


class Endpoint(NamedTuple):
    """`event` is 0 for censored, then 1..K. With no `entry`, rows are at risk from the start, time 0 included."""

    time: Array
    event: Array
    entry: Array | None = None

    def rows(self, chosen: Array | slice) -> Self:
        return type(self)(self.time[chosen], self.event[chosen], None if self.entry is None else self.entry[chosen])

    @property
    def event_times(self) -> Array:
        return self.time[self.event > 0]


class RiskSets:
    """The risk sets at some rising `times`. Both directions take time linear in the rows."""

    def __init__(self, times: Array, time: ArrayLike, entry: ArrayLike | None = None) -> None:
        self.size = len(times)
        # A row is in the sets from `first` up to, and not including, `reach`.
        self.reach = np.searchsorted(times, time, side="right")
        self.first = None if entry is None else np.searchsorted(times, entry, side="right")
        steps = np.diff(self.reach, prepend=-1)
        self.runs = np.flatnonzero(steps) if len(steps) and steps.min() >= 0 else None  # If the rows are in order.

    def leaving(self, values: Array | None = None) -> Array:
        """The sum of the values of the rows whose `reach` is 0, 1 and so on."""
        if values is None or self.runs is None:
            return np.bincount(self.reach, values, self.size + 1)
        return np.bincount(self.reach[self.runs], np.add.reduceat(values, self.runs, dtype=float), self.size + 1)

    def sums(self, values: Array | None = None) -> Array:
        """The sum of the rows' values in each set, or the sets' sizes."""
        leaving = self.leaving(values)
        if self.first is not None:
            leaving = leaving - np.bincount(self.first, values, self.size + 1)
        return leaving[::-1].cumsum()[::-1][1:]

    def accrued(self, increments: Array) -> Array:
        """For each row, the sum of `increments` over the sets that it is in."""
        totals = np.r_[0, np.cumsum(increments)]
        return totals[self.reach] if self.first is None else totals[self.reach] - totals[self.first]
