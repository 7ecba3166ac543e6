"""The guard for several rows a patient. It counts patients, since one of them can fill a cell alone."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.courses import Course
from survsynth.cohort.dates import Date
from survsynth.cohort.schema import Schema
from survsynth.cohort.table import Cohort
from survsynth.cohort.timeline import first_rows
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.privacy.guard import on_common_grid
from survsynth.stats.repeated import common_levels, common_numbers


def guarded_histories(
    cohort: Cohort, courses: dict[str, Course], first: Schema, rng: np.random.Generator
) -> tuple[Cohort, list[str]]:
    """The cohort without what few patients hold, under a schema that can hold the `first` rows' model's output too."""
    schema, patient = cohort.schema, cohort.timeline.patient
    series, columns, notices = dict(cohort.frame.items()), [], []
    for column in schema.columns:
        name, values = column.name, cohort.values[column.name]
        is_fixed = name in courses and courses[name].kind == "fixed"
        if name == schema.event:
            values = np.where(common_levels(values, patient, False, rng) == values, values, 0)
        elif name in (schema.start, schema.time) and isinstance(column, Number):
            values = values if isinstance(column, Date) else _times_on_grid(cohort, column, values)
        elif is_fixed or not isinstance(column, Date):  # A changing date is guarded later, as a span.
            values = _common(column, values, patient, rng)
            values = values[first_rows(patient)][patient] if is_fixed else values
        moved = (values != cohort.values[name]) & ~np.isnan(values)
        if moved.any() and (name == schema.event or (name in courses and courses[name].is_drawn)):
            notices.append(
                f"Moved {moved.sum()} of the values of {name!r}: fewer than {SMALL_CELL} patients stood behind each."
            )
        series[name] = column.as_series(values)
        columns.append(_narrowed(column, first[name], values, patient, name == schema.event, rng))
    safe = schema.with_columns(columns)
    # Nothing is measured again: the bounds and levels are the safe ones.
    guarded = cohort.with_rows(pd.DataFrame(series), safe.changed(declared=True))
    guarded.schema = safe
    return guarded, notices


def _common(column: Column, values: Array, patient: Array, rng: np.random.Generator) -> Array:
    if not isinstance(column, Number) or column.discrete:
        return common_levels(values, patient, isinstance(column, Number), rng)
    values = values if isinstance(column, Date) else on_common_grid(column, values, patient)
    return column.measured(column.as_series(values)).rounded(common_numbers(values, patient, column.step, rng))


def _times_on_grid(cohort: Cohort, column: Number, values: Array) -> Array:
    """Unless that would make two of a patient's times one."""
    safe, patient = on_common_grid(column, values, cohort.timeline.patient), cohort.timeline.patient
    return values if ((np.diff(safe) == 0) & (np.diff(values) != 0) & (np.diff(patient) == 0)).any() else safe


def _narrowed(
    column: Column, first: Column, values: Array, patient: Array, is_event: bool, rng: np.random.Generator
) -> Column:
    """To what the guarded rows and the first rows' model may hold."""
    held = column.as_series(np.unique(np.r_[values, [0.0] * is_event]))
    labels = column.notation.labels.among(set(column.as_series(np.unique(common_levels(values, patient, False, rng)))))
    column = column.changed(notation=column.notation.changed(labels=labels))
    if isinstance(column, Category):
        kept = [level for level in column.levels if level in set(held.dropna())]
        return column.changed(
            levels=tuple(dict.fromkeys([*kept, *(() if is_event else first.levels)])),
            gaps=first.gaps or bool(held.isna().any()),
        )
    assert isinstance(column, Number) and isinstance(first, Number)
    measured, inside = column.measured(column.as_series(values)), common_numbers(values, patient, column.step, rng)
    low, high = measured.rounded(np.array([np.fmin.reduce(inside), np.fmax.reduce(inside)])).tolist()
    if measured.discrete:
        low, high = measured.low, measured.high
    return measured.changed(
        low=float(np.fmin(low, first.low)), high=float(np.fmax(high, first.high)), gaps=measured.gaps or first.gaps
    )
