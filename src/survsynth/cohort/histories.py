"""Several rows a patient: their order, the timeline that they give, and what makes a history impossible."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from survsynth.cohort.pointing import where
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.timeline import Timeline, first_rows, last_rows
from survsynth.core.arrays import Array

PARALLEL_ROWS = (
    "Rows that run side by side, such as two eyes, are no history and cannot be modelled: "
    "put them on one row, with the second as an --endpoint."
)


class Fault(NamedTuple):
    rows: Array  # A mask.
    text: str


def order_of(frame: pd.DataFrame, schema: Schema) -> tuple[Array, Array]:
    """The rows by patient and then by time, and the patient of each. Patients are numbered as they first appear."""
    assert schema.id
    patient = pd.factorize(frame[schema.id.name])[0]
    order = np.lexsort((schema[schema.start].encode(frame[schema.start]), patient))
    return order, patient[order]


def are_numbered(schema: Schema, values: Values, patient: Array) -> bool:
    """Whether the visits are 1, 2, 3 and so on, and cannot be times."""
    visit, first = values[schema.start], first_rows(patient)
    counted = not (visit % 1).any() and np.median(visit[first]) in (0, 1) and np.median(np.diff(visit)[~first[1:]]) == 1
    return bool(counted and (visit > values[schema.time]).any())


def timeline_of(schema: Schema, values: Values, patient: Array) -> Timeline:
    """A visit's values hold until the next visit, and the last one's until the end."""
    start, time = (schema.since_origin(name, values) for name in (schema.start, schema.time))
    event = values[schema.event].astype(int)
    if schema.history == "intervals":
        return Timeline(patient, start, time, event)
    if schema.history == "numbered visits":  # Their times are not known, and are taken as evenly spread.
        row = np.arange(len(patient)) - np.flatnonzero(first_rows(patient))[patient]
        start = time * row / np.bincount(patient)[patient]
    stop = np.where(last_rows(patient), time, np.roll(start, -1))
    earliest = schema.since_origin(schema.entry, values) if schema.entry else 0
    return Timeline(patient, np.maximum(start, earliest), np.maximum(stop, earliest), event * (stop == time))


def changes(values: Array, patient: Array) -> Array:
    """Which rows differ from the patient's row before. A gap is one more value."""
    before = np.roll(values, 1)
    return ~first_rows(patient) & (values != before) & ~(np.isnan(values) & np.isnan(before))


def faults(schema: Schema, values: Values, patient: Array) -> Iterator[Fault]:
    """The ways in which no history can be. The rows are in order."""
    start, time, later = values[schema.start], values[schema.time], ~first_rows(patient)
    same_start = later & (start == np.roll(start, 1))
    fixed = [schema.origin, *(name for pair in schema.endpoints for name in pair)]
    if schema.history != "intervals":
        fixed += [schema.time, schema.event, schema.entry]
        yield Fault(same_start, f"The patient has another row with that {schema.start!r}. {PARALLEL_ROWS}")
        too_late = (start > time) & (schema.history == "visits")
        yield Fault(too_late, f"Its {schema.start!r} is after its {schema.time!r}: correct it or remove the row.")
    else:
        yield Fault(same_start, f"The patient has another interval with that {schema.start!r}. {PARALLEL_ROWS}")
        overlaps = later & ~same_start & (start < np.roll(time, 1))
        yield Fault(overlaps, "That interval starts before the patient's last one ends: correct it or remove the row.")
    for name in filter(None, fixed):
        yield Fault(changes(values[name], patient), f"Column {name!r} must be the same on all rows of a patient.")


def history_problems(schema: Schema, values: Values, patient: Array, ids: pd.Series) -> list[str]:
    found = faults(schema, values, patient)
    return [problem for fault in found for problem in where(ids.name, ids, pd.Series(fault.rows), fault.text)]
