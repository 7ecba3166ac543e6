"""Roles for the columns that a dictionary has not named, from their values. The user confirms them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.dates import date_columns
from survsynth.cohort.declaration import Declaration
from survsynth.cohort.events import censoring_codes
from survsynth.cohort.pointing import find_column
from survsynth.cohort.screening import (
    HOLDS_DATES,
    IDENTIFIES,
    holds_lists,
    names_a_patient,
    names_a_time,
    reason_to_drop,
)
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.rules.evidence import LEAST_ROWS

_EVENT = re.compile(r"stat|event|dea[dt]|died|outcome|cens|vital", re.IGNORECASE)
_ENTRY = re.compile(r"entry|enter|start|enrol|begin|recruit", re.IGNORECASE)
_VISIT = re.compile(r"visit|day|week|month|date|time|seen", re.IGNORECASE)
_NEARLY_ALL = 0.95
_LIFETIME = 30 * 365  # A date that is typically this long before the last one is a birth, and no origin.


def with_proposed_roles(table: pd.DataFrame, declared: Declaration) -> Declaration:
    if declared.public:
        return declared
    free = [name for name in table if not declared.column(name).drop and not holds_lists(table[name])]
    reasons = {name: reason_to_drop(name, table[name], None) for name in free}
    dates = _dates(table[[name for name in free if reasons[name] == HOLDS_DATES]], declared)
    numbers = {
        name: table[name].to_numpy(float, na_value=np.nan)
        for name in free
        if not reasons[name] and table[name].dtype.kind in "iuf"
    }
    time = find_column(list(table), declared.time) if declared.time else _time(dates, numbers)
    event = find_column(list(table), declared.event) if declared.event else _event(table, free)
    roles: dict[str, Any] = {"time": time, "event": event}
    if not time or not event:
        return declared.changed(**roles)
    ids = [name for name in free if reasons[name] and (reasons[name] == IDENTIFIES or names_a_patient(name))]
    roles["id"] = declared.id or next((n for n in ids if names_a_patient(n) and table[n].notna().all()), None)
    ids_of_rows = table[find_column(list(table), roles["id"])] if roles["id"] else None
    if ids_of_rows is not None and not ids_of_rows.is_unique:
        patient = pd.factorize(ids_of_rows)[0]
        fixed = {name: own for name, own in dates.items() if name == time or _is_fixed(own, patient)}
        roles["origin"] = declared.origin or _origin(fixed, time)
        if declared.visit or declared.entry:
            return declared.changed(**roles)
        if history := _history(dates if time in dates else numbers, time, event, patient):
            return declared.changed(**roles, **history)
        roles["id"] = declared.id  # The repeats are then refused, or are only numbers that start again in each centre.
    roles["origin"] = declared.origin or _origin(dates, time)
    clocks = {name: own for name, own in (dates if time in dates else numbers).items() if name not in roles.values()}
    if (end := (dates | numbers).get(time)) is not None:
        start = dates[roles["origin"]] if time in dates and roles["origin"] in dates else np.zeros(len(end))
        roles["entry"] = declared.entry or next((n for n, own in clocks.items() if _is_entry(n, own, start, end)), None)
        others = {name: own for name, own in clocks.items() if name != roles["entry"]}
        flags = [name for name in free if name != event and table[name].nunique() == 2 and table[name].notna().all()]
        found = (_endpoint(name, own, start, end, table[flags], time in dates) for name, own in others.items())
        roles["endpoint"] = declared.endpoint or tuple(filter(None, found))
    return declared.changed(**roles)


def _dates(table: pd.DataFrame, declared: Declaration) -> dict[str, Array]:
    columns = {name: values for name, values in table.items() if _is_readable(name, values)}
    return {name: date.encode(table[name]) for name, date in date_columns(columns, declared.date_order).items()}


def _is_readable(name: str, values: pd.Series) -> bool:
    try:
        return bool(date_columns({name: values}, "dmy"))
    except InputError:
        return False


def _time(dates: dict[str, Array], numbers: dict[str, Array]) -> str | None:
    """The longest of the columns that are named like a time, or else the latest of two dates or more."""
    named = {name: own for name, own in numbers.items() if names_a_time(name) and (own >= 0).all()}
    whole = named or {name: own for name, own in dates.items() if not np.isnan(own).any() and len(dates) > 1}
    return max(whole, key=lambda name: whole[name].mean(), default=None)


def _event(table: pd.DataFrame, names: list[str]) -> str | None:
    """A death comes last, and so is the main event beside a relapse."""
    named = [
        name
        for name in names
        if _EVENT.search(name) and table[name].notna().all() and _has_a_censoring_code(table[name])
    ]
    deaths = [name for name in named if re.search("dea[dt]|died|vital", name, re.IGNORECASE)]
    return choices[0] if len(choices := deaths or named) == 1 else None


def _has_a_censoring_code(values: pd.Series) -> bool:
    try:
        return bool(censoring_codes(str(values.name), values, ()))
    except InputError:
        return False


def _origin(dates: dict[str, Array], time: str) -> str | None:
    """The first date that everyone has, but for a birth."""
    whole = {name: own for name, own in dates.items() if name != time and not np.isnan(own).any()}
    last = np.fmax.reduce(list(dates.values())) if dates else 0
    recent = [
        name
        for name, own in whole.items()
        if np.median(last - own) < _LIFETIME and not re.search("birth|born|dob", name, re.IGNORECASE)
    ]
    return min(recent, key=lambda name: whole[name].mean(), default=None)


def _is_fixed(values: Array, patient: Array) -> bool:
    return bool((pd.Series(values).groupby(patient).nunique() <= 1).all())


def _history(clocks: dict[str, Array], time: str, event: str, patient: Array) -> dict[str, str]:
    """The visit if each patient has one time, and else the start of the intervals."""
    if (end := clocks.get(time)) is None:
        return {}
    usable = {
        name: own
        for name, own in clocks.items()
        if name not in (time, event) and (own <= end).mean() > _NEARLY_ALL and not np.isnan(own).any()
        if pd.DataFrame({"patient": patient, "at": own}).duplicated().mean() < 1 - _NEARLY_ALL
    }
    if _is_fixed(end, patient):
        # A measurement differs from row to row too, but does not rise along them.
        rising = [name for name, own in usable.items() if (pd.Series(own).groupby(patient).diff() < 0).mean() < 0.01]
        named = rising or [name for name in usable if _VISIT.search(name)]
        return (
            {"visit": max(named, key=lambda name: (_VISIT.search(name) is not None, np.ptp(usable[name])))}
            if named
            else {}
        )
    ends = pd.MultiIndex.from_arrays([patient, end])
    chained = {
        name: pd.MultiIndex.from_arrays([patient, own]).isin(ends)[own < end].sum() for name, own in usable.items()
    }
    best = max(chained, key=chained.__getitem__, default=None)
    return {"entry": best} if best and chained[best] > (len(end) - patient.max() - 1) / 2 else {}


def _is_entry(name: str, values: Array, start: Array, end: Array) -> bool:
    """By its values alone it could be any earlier event that everyone has, so its header must say so too."""
    return bool(
        _ENTRY.search(name) and (values >= start).all() and (values <= end).mean() > _NEARLY_ALL and np.ptp(values)
    )


def _endpoint(name: str, values: Array, start: Array, end: Array, flags: pd.DataFrame, is_date: bool) -> str | None:
    present = ~np.isnan(values)
    if len(np.unique(values[present])) < LEAST_ROWS or (values < start).any():
        return None
    if not present.all():
        return name if (is_date or names_a_time(name)) and (values <= end)[present].mean() > _NEARLY_ALL else None
    # Where its event did not happen, its time is the end of follow-up.
    for flag, own in flags.items():
        at_end = pd.Series(values == end).groupby(own.to_numpy()).mean()
        if at_end.max() > _NEARLY_ALL and at_end.min() < 0.5 and _has_a_censoring_code(own):
            return f"{name}:{flag}"
    return None
