"""Each history as one row, so that every attack on rows is an attack on whole patients."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.courses import Course
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.table import Cohort
from survsynth.cohort.timeline import first_rows, last_rows
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL

_TELLING_ROWS = 4  # Shorter patterns match one another by chance.
_LATER_VISITS = 6  # Whose times stand for the pattern.


def flattened(cohort: Cohort, courses: dict[str, Course]) -> Cohort:
    """The first row and the outcome, the pattern of times, and each drawn column's last value and mean."""
    firsts, patient = cohort.at_first_rows(), cohort.timeline.patient
    added, levels = _pattern(cohort), list[Column]()
    for name in (name for name, course in courses.items() if course.is_drawn):
        own = pd.Series(cohort.schema.since_origin(name, cohort.values)).groupby(patient)
        added[f"\0last {name}"] = own.last().to_numpy()
        if isinstance(column := cohort.schema[name], Category):
            levels.append(column.changed(name=f"\0last {name}", dtype="object"))
        else:
            added[f"\0mean {name}"] = own.mean().to_numpy()
    numbers = [_number(name) for name in added if name not in (column.name for column in levels)]
    schema = firsts.schema.changed(columns=(*firsts.schema.columns, *levels, *numbers))
    return _measured(schema, firsts.values | added)


def patterns(cohort: Cohort) -> Cohort | None:
    """Only when the rows were and when follow-up ended, for patients with so many that it is close to a fingerprint."""
    if (telling := cohort.timeline.sizes >= _TELLING_ROWS).sum() < SMALL_CELL:
        return None
    cohort = cohort.subset(telling)
    schema, last = cohort.schema, last_rows(cohort.timeline.patient)
    values = _pattern(cohort) | {"end": cohort.timeline.stop[last]}
    outcome = Category(name="event", dtype="object", levels=schema[schema.event].levels)
    plain = Schema(time="end", event="event", columns=(*map(_number, values), outcome))
    return _measured(plain, values | {"event": np.zeros(last.sum())})


def _pattern(cohort: Cohort) -> Values:
    timeline, start = cohort.timeline, cohort.schema.since_origin(cohort.schema.start, cohort.values)
    first, sizes = np.flatnonzero(first_rows(timeline.patient)), timeline.sizes
    waits = np.r_[0, np.diff(start)]
    values: Values = {"\0rows": 1.0 * sizes, "\0events": np.bincount(timeline.patient, timeline.event > 0)}
    for row in range(1, _LATER_VISITS + 1):
        values[f"\0wait {row}"] = np.where(row < sizes, waits[np.minimum(first + row, len(waits) - 1)], np.nan)
    return values | {"\0last start": start[first + sizes - 1]}


def _number(name: str) -> Number:
    return Number(name=name, dtype="float64")


def _measured(schema: Schema, values: dict[str, Array]) -> Cohort:
    cohort = Cohort.from_values(schema, values)
    return cohort.with_rows(cohort.frame)
