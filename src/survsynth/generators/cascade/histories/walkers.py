"""Patients part of the way through their histories. The real ones are replayed in the form that the walk takes."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from survsynth.cohort.schema import Values
from survsynth.core.arrays import Array
from survsynth.generators.cascade.histories.steps import FLAG

_LOG_LIMIT = 3.0  # On a time's logarithm against the usual wait.
_NEARNESS = (0.3, 1.5)  # In usual waits: how near the end is, sharply and broadly.
_FIRST_ROWS = 3  # That have flags of their own, as a protocol's first visits differ.
_PRIOR_EVENTS = 0.5
_NEWEST = 0.5  # The last row's weight in the recent mean.


class Walkers(NamedTuple):
    """Each at one row. Times are from the origin."""

    patient: Array
    fixed: Array  # Terms.
    ending: Array  # Flags of the outcome.
    end: Array
    began: Array
    start: Array
    wait: Array  # Since the row before.
    row: Array  # From 0.
    events: Array  # Before this row.
    struck: Array  # Whether the row before ended in an event.
    known: Array  # For each drawn column, its last known value.
    gaps: Array  # Whether it was a gap on the last row that was drawn.
    totals: Array  # The terms of `known`, summed over the rows that were drawn.
    recent: Array  # Their mean, in which each row counts for more than the one before.

    def rows(self, chosen: Array) -> Self:
        return type(self)(*(field[chosen] for field in self))

    def moved(self, start: Array, event: Array) -> Self:
        """To the next row, whose values are not drawn yet."""
        return self._replace(
            start=start, wait=start - self.start, row=self.row + 1, events=self.events + (event > 0), struck=event > 0
        )

    def seeing(self, values: Values, terms_of: Callable[[Array], Array]) -> Self:
        drawn = np.array(list(values.values())).reshape(len(values), len(self.patient)).T
        known = np.where(np.isnan(drawn), self.known, drawn)
        terms = terms_of(known)
        recent = self.recent + _NEWEST * (terms - self.recent)
        return self._replace(known=known, gaps=np.isnan(drawn), totals=self.totals + terms, recent=recent)

    def context(self, usual_wait: float) -> Array:
        """Terms for when the row is, how it was reached, and how near which end it is."""

        def logged(time: Array) -> Array:
            return np.log(np.clip(time / usual_wait, np.exp(-_LOG_LIMIT), np.exp(2 * _LOG_LIMIT)))

        left, passed = (self.end - self.start) / usual_wait, self.start - self.began
        ahead = np.column_stack([logged(self.end - self.start), *(3 * np.exp(-left / span) for span in _NEARNESS)])
        by_outcome = (self.ending[:, :, None] * ahead[:, None, :] / FLAG).reshape(len(ahead), -1)
        pace = [np.log(count + _PRIOR_EVENTS) - np.log1p(passed / usual_wait) for count in (self.row, self.events)]
        place = [
            np.log1p(passed / usual_wait),
            np.log1p(self.row),
            *(FLAG * (self.row == k) for k in range(_FIRST_ROWS)),
        ]
        reached = [logged(self.wait), np.log1p(self.events), FLAG * self.struck]
        return np.column_stack([*reached, *place, *pace, ahead, self.ending, by_outcome, self.fixed])


def joined(parts: list[Walkers]) -> Walkers:
    return Walkers(*map(np.concatenate, zip(*parts, strict=True)))
