"""How each column of a history runs: fixed, counting rows or events, keeping time, moving one way, or freely."""

from itertools import permutations
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.histories import changes
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.cohort.timeline import Timeline, first_rows, last_rows
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.core.settings import Record

_LEAST_MOVES = 10  # So many moves all go one way by chance once in 500 times.
_UNITS = (1, 7, 12, 24, 52, 30.4375, 365.25)  # How many of one unit of time make another.
_UNIT_SLACK = 0.02  # A month may be 30 days, and a year 365.
_MOST_STATES = 60
_GLANCE = 50  # Rows that rule out most pairs of columns.


class Course(Record):
    """A column that `counts` is its `tally` plus `offset`. One that `follows` its tally goes on from its first value at
    `rate`. One that `lags` has the last row's value of the column `tally`.
    A category that moves `onward` can get from one level to another only by `moves`.
    """

    kind: Literal["fixed", "counts", "follows", "lags", "rises", "falls", "onward", "free"]
    tally: str = ""
    offset: float = 0
    rate: float = 1
    moves: tuple[tuple[int, int], ...] = ()

    @property
    def is_drawn(self) -> bool:
        """Whether each row needs a draw of its own."""
        return self.kind not in ("fixed", "counts", "follows", "lags")

    def forbids(self, before: Array, after: Array) -> Array:
        """Which moves go the wrong way. None to or from a gap does."""
        if self.kind == "onward":
            known = ~np.isnan(before + after) & (before != after)
            return known & ~np.isin(before * _MOST_STATES + after, [a * _MOST_STATES + b for a, b in self.moves])
        return {"rises": after < before, "falls": after > before}.get(self.kind, np.zeros(len(after), dtype=bool))


def tallies(timeline: Timeline) -> Values:
    """What each row could say of its place in the history."""
    patient, struck = timeline.patient, timeline.event > 0
    first, last = (np.flatnonzero(rows(patient))[patient] for rows in (first_rows, last_rows))
    events: Array = np.cumsum(struck) - (np.cumsum(struck) - struck)[first]
    rows = np.arange(len(patient)) - first
    return {
        "earlier rows": rows,
        "later rows": rows[last] - rows,
        "rows": rows[last] + 1,
        "earlier events": events - struck,
        "events so far": events,
        "events": events[last],
    }


def last_known(values: Array, patient: Array) -> Array:
    """For each row, the last value on the patient's earlier rows."""
    carried = pd.Series(values).groupby(patient).ffill().to_numpy()
    return np.where(first_rows(patient), np.nan, np.roll(carried, 1))


def courses_of(cohort: Cohort) -> dict[str, Course]:
    """Of every column but the times and the event."""
    schema, patient = cohort.schema, cohort.timeline.patient
    counted = tallies(cohort.timeline) if schema.history == "intervals" else tallies(_without_events(cohort.timeline))
    clocks = {name: schema.since_origin(name, cohort.values) for name in (schema.start, schema.time)}
    courses = {
        column.name: _course(column, schema.since_origin(column.name, cohort.values), patient, counted, clocks)
        for column in schema.columns
        if column.name not in (schema.start, schema.time, schema.event)
    }
    drawn = [name for name, course in courses.items() if course.is_drawn and isinstance(schema[name], Number)]
    later = np.flatnonzero(~first_rows(patient))
    for name, source in permutations(drawn, 2):
        own, earlier = cohort.values[name], cohort.values[source]
        same = (np.array_equal(own[rows], earlier[rows - 1], equal_nan=True) for rows in (later[:_GLANCE], later))
        if all(same) and courses[source].is_drawn:
            courses[name] = Course(kind="lags", tally=source)
    return courses


def _without_events(timeline: Timeline) -> Timeline:
    return timeline._replace(event=0 * timeline.event)


def _course(column: Column, values: Array, patient: Array, counted: Values, clocks: Values) -> Course:
    if isinstance(column, Number) and np.ptp(values) > 0:
        for name, tally in counted.items():
            if not np.ptp(values - tally):
                return Course(kind="counts", tally=name, offset=values[0] - tally[0])
    if len(np.unique(patient[changes(values, patient)])) < SMALL_CELL:  # Or a few rows were mistyped.
        return Course(kind="fixed")
    if isinstance(column, Number) and (course := _following(column, values, patient, counted, clocks)):
        return course
    before = last_known(values, patient)
    moved = (values != before) & ~np.isnan(values + before)
    if moved.sum() < _LEAST_MOVES:
        return Course(kind="free")
    if isinstance(column, Category):
        return _between_levels(len(column.levels), before[moved], values[moved], patient[moved])
    rising = (values > before)[moved]
    return Course(kind="rises" if rising.all() else "free" if rising.any() else "falls")


def _following(column: Number, values: Array, patient: Array, counted: Values, clocks: Values) -> Course | None:
    """Such as the age at each visit, or the number of a treatment that did not begin with the first."""
    first = np.flatnonzero(first_rows(patient))[patient]
    gained = values - values[first]
    for name in ("earlier rows", "earlier events"):
        if (gained == counted[name]).all():
            return Course(kind="follows", tally=name)
    for name, clock in clocks.items() if not column.discrete else ():
        passed = clock - clock[first]
        for rate in (sign * unit**power for unit in _UNITS for power in (1.0, -1.0) for sign in (1, -1)):
            slack = (column.step or 0) * (1 - 1e-9) + 1e-6 + _UNIT_SLACK * np.abs(rate * passed) * (abs(rate) != 1)
            if (np.abs(gained - rate * passed) <= slack).all():
                return Course(kind="follows", tally=name, rate=rate)
    return None


def _between_levels(levels: int, before: Array, after: Array, patient: Array) -> Course:
    """Onward, if no level is ever come back to."""
    if levels > _MOST_STATES:
        return Course(kind="free")
    movers = np.zeros((levels, levels))
    np.add.at(movers, tuple(np.unique(np.array([before, after, patient], dtype=int), axis=1)[:2]), 1)
    reached, common = (np.isfinite(shortest_path(1.0 * (movers >= least))) for least in (1, SMALL_CELL))
    if (reached & reached.T).sum() > levels:
        return Course(kind="free")
    return Course(kind="onward", moves=tuple((a, b) for a, b in np.argwhere(common).tolist()))
