"""What happened to each patient, and when."""

from typing import NamedTuple, Self

import numpy as np

from survsynth.core.arrays import Array
from survsynth.stats.risk_sets import Endpoint

FROM_THE_START = -np.inf  # Not 0, since a patient may have an event at time 0.


def first_rows(patient: Array) -> Array:
    """A mask, for rows that are sorted by patient."""
    return np.diff(patient, prepend=-1) != 0


def last_rows(patient: Array) -> Array:
    return np.diff(patient, append=-1) != 0


class Timeline(NamedTuple):
    """Intervals (start, stop], each ending in an event code or in 0, sorted by patient and then by time.

    One form serves late entry, recurrences and changing values. Patients are numbered from 0, with none left out.
    """

    patient: Array
    start: Array
    stop: Array
    event: Array

    @classmethod
    def one_interval_each(cls, time: Array, event: Array, entry: Array | None = None) -> Self:
        return cls(np.arange(len(time)), np.full(len(time), FROM_THE_START) if entry is None else entry, time, event)

    @property
    def patients(self) -> int:
        return int(self.patient[-1]) + 1 if len(self.patient) else 0

    @property
    def has_late_entry(self) -> bool:
        return bool((self.start > FROM_THE_START).any())

    @property
    def last_events(self) -> Array:
        """How each patient's follow-up ended."""
        return self.event[last_rows(self.patient)]

    @property
    def sizes(self) -> Array:
        """Each patient's number of rows."""
        return np.bincount(self.patient)

    def rows_of(self, patients: Array) -> Array:
        """The intervals of the patients that a mask or a list of numbers picks, in the order picked."""
        chosen = np.arange(self.patients)[patients]
        first, last = (np.searchsorted(self.patient, chosen, side) for side in ("left", "right"))
        sizes = last - first
        return np.repeat(first - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

    def endpoint(self) -> Endpoint:
        """An interval of no length is in no risk set, so its event does not count. R leaves such rows out too."""
        if not self.has_late_entry:
            return Endpoint(self.stop, self.event)
        return Endpoint(self.stop, self.event * (self.start < self.stop), np.minimum(self.start, self.stop))
