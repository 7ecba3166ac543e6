"""The cohort that a saved model learns from, in which every level, number and time is shared by several patients.

Whatever a model then keeps of its rows, be it a split, a limit or a knot, is no one patient's own.
"""

from typing import NamedTuple

import numpy as np

from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.dates import Date
from survsynth.cohort.notation import Notation
from survsynth.cohort.schema import Schema
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, nearest
from survsynth.core.errors import InputError
from survsynth.core.limits import SMALL_CELL
from survsynth.stats.crowds import crowd_values
from survsynth.stats.risk_sets import Endpoint

POOLED = "Other (rare)"
_TOO_FEW = f"fewer than {SMALL_CELL}"


class Blunted(NamedTuple):
    cohort: Cohort
    notices: list[str]  # They count rare values, so they are never saved.


def blunted(cohort: Cohort, exact_times: bool) -> Blunted:
    """Only the covariates and the outcome are kept. `exact_times` is for a model that itself forgets them."""
    schema, notices = cohort.schema, list[str]()
    kept: list[tuple[Column, Array]] = []
    for column in schema.covariates:
        blunt = _common_levels if isinstance(column, Category) else _common_numbers
        safe, values = blunt(column, cohort.values[column.name], notices)
        values = values if np.isnan(values).all() else _common_gaps(column, values, notices)
        if len(np.unique(values)) == 1:
            notices.append(f"Column {column.name!r} is left out: it is the same for all but {_TOO_FEW} patients.")
        else:
            kept.append((safe, values))
    time, event, entry = _common_outcomes(cohort, exact_times)
    outcome = schema[schema.event]
    kept += [
        (Number(name=schema.time, dtype="float64"), time),
        (Category(name=outcome.name, dtype="object", levels=outcome.levels), event),
        *([(Number(name=schema.entry, dtype="float64"), entry)] if schema.entry and entry is not None else []),
    ]
    # The clocks' bounds stay unmeasured, as they may be exact.
    clocks = (schema.time, schema.entry)
    columns = tuple(c if c.name in clocks else c.measured(c.as_series(values)) for c, values in kept)
    plain = Schema(time=schema.time, event=schema.event, entry=schema.entry, columns=columns)
    return Blunted(Cohort.from_values(plain, {column.name: values for column, values in kept}), notices)


def _common_levels(column: Column, codes: Array, notices: list[str]) -> tuple[Column, Array]:
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(column.levels))
    common = counts >= SMALL_CELL
    levels = [level for level, is_common in zip(column.levels, common, strict=True) if is_common]
    if not levels:
        return column, np.full(len(codes), np.nan)
    rare = int(counts[~common].sum())
    if rare >= SMALL_CELL and POOLED not in levels:
        levels.append(POOLED)
    stand_in = levels.index(POOLED) if POOLED in levels else int(counts[common].argmax())
    if rare:
        notices.append(
            f"In column {column.name!r}, levels held by {_TOO_FEW} patients count as {levels[stand_in]!r}, "
            f"in {rare} of the rows."
        )
    recoded = np.r_[np.where(common, np.cumsum(common) - 1, stand_in), np.nan][np.nan_to_num(codes, nan=-1).astype(int)]
    notation = _bare_notation(column, set(levels))
    return Category(name=column.name, dtype="object", levels=tuple(levels), notation=notation), recoded


def _common_numbers(column: Column, values: Array, notices: list[str]) -> tuple[Column, Array]:
    shared, present = values.copy(), ~np.isnan(values)
    shared[present] = crowd_values(values[present], SMALL_CELL) if present.sum() >= SMALL_CELL else np.nan
    if isinstance(column, Date):
        return column.changed(notation=Notation()), column.rounded(shared)
    # A number's labels are not needed to read it, and a rare value's label would name it.
    return Number(name=column.name, dtype="float64", notation=_bare_notation(column, set())), shared


def _bare_notation(column: Column, levels: set[object]) -> Notation:
    """The unit, and the labels of `levels`. A detection limit may have been one patient's."""
    notation = column.notation
    return Notation(prefix=notation.prefix, suffix=notation.suffix, labels=notation.labels.among(levels))


def _common_gaps(column: Column, values: Array, notices: list[str]) -> Array:
    gap = np.isnan(values)
    if not 0 < gap.sum() < SMALL_CELL:
        return values
    distinct, counts = np.unique(values[~gap], return_counts=True)
    fill, name = (
        (distinct[counts.argmax()], "commonest level")
        if isinstance(column, Category)
        else (np.quantile(values[~gap], 0.5, method="lower"), "median")
    )
    notices.append(f"Column {column.name!r} has {_TOO_FEW} gaps, so they count as its {name}.")
    return np.where(gap, fill, values)


def _common_outcomes(cohort: Cohort, exact_times: bool) -> Endpoint:
    """Follow-up ends while several patients remain, and each outcome's times are then those of its crowds."""
    time, event, entry = cohort.endpoint()
    longest = crowd_values(time, SMALL_CELL).max()
    time, event = np.minimum(time, longest), event * (time <= longest)
    counts = np.bincount(event, minlength=cohort.causes + 1)
    if few := [str(cause) for cause, count in zip(cohort.schema.causes, counts[1:], strict=True) if count < SMALL_CELL]:
        raise InputError(
            f"Cause {few[0]} has {_TOO_FEW} events before the last few patients leave, and a saved model would rest on "
            "them. Merge it with another cause, or name it with --censored too."
        )
    for code in () if exact_times else np.flatnonzero(counts >= SMALL_CELL):
        time[event == code] = crowd_values(time[event == code], SMALL_CELL, hide_ends=False)
    if not exact_times and counts[0] < SMALL_CELL:
        shared = np.unique(time[event > 0])
        time[event == 0] = shared[nearest(shared, time[event == 0])]
    return Endpoint(time, event, entry)
