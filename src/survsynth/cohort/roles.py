"""The columns that a dictionary gives a role beyond the time and the event, and what each role demands of them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from survsynth.cohort.checks import outcome_names
from survsynth.cohort.dates import Date
from survsynth.cohort.declaration import Declaration
from survsynth.cohort.histories import PARALLEL_ROWS
from survsynth.cohort.pointing import find_column, where
from survsynth.cohort.schema import Schema, Values
from survsynth.core.errors import InputError


class Roles(NamedTuple):
    time: str
    event: str
    id: str | None
    origin: str | None
    entry: str | None
    visit: str | None
    endpoints: tuple[tuple[str, str | None], ...]

    @classmethod
    def of(cls, declared: Declaration, names: Sequence[str]) -> Self:
        if declared.visit and not declared.id:
            raise InputError("--visit needs --id, the column that says whose visit a row is.")
        named = declared.id, declared.origin, declared.entry, declared.visit
        single = (name and find_column(names, name) for name in named)
        endpoints = tuple(_endpoint(text, names) for text in declared.endpoint)
        roles = cls(*outcome_names(names, declared.time, declared.event), *single, endpoints)  # type: ignore[call-arg, arg-type]
        if twice := [name for name in roles.names if roles.names.count(name) > 1]:
            raise InputError(f"Column {twice[0]!r} is given two roles.")
        if dropped := [name for name in roles.names[2:] if declared.column(name).drop]:
            raise InputError(f"Column {dropped[0]!r} has a role, but the dictionary drops it. Remove its drop: true.")
        return roles

    @property
    def names(self) -> list[str]:
        return [
            name for name in (*self[:-1], *(name for pair in self.endpoints for name in pair)) if isinstance(name, str)
        ]

    @property
    def clocks(self) -> list[str]:
        """The columns that hold a time."""
        return [name for name in (self.time, self.entry, self.visit, *(time for time, _ in self.endpoints)) if name]


def _endpoint(text: str, names: Sequence[str]) -> tuple[str, str | None]:
    if text in names or ":" not in text:
        return find_column(names, text), None
    time, _, event = text.rpartition(":")
    return find_column(names, time), find_column(names, event)


def id_problems(roles: Roles, ids: pd.Series) -> list[str]:
    again = (
        "For several rows a patient, say when each holds: --visit for measurements, or --entry for intervals. "
        f"{PARALLEL_ROWS}"
    )
    repeated = ids.duplicated() & (not roles.visit and not roles.entry)
    return where(ids.name, ids, ids.isna(), "Every patient needs an id.") or where(ids.name, ids, repeated, again)


def timing_problems(schema: Schema, values: Values, table: pd.DataFrame) -> list[str]:
    """What is wrong with the times, once they can all be read."""

    def cells(name: str, wrong: np.ndarray, fix: str) -> list[str]:
        return where(name, table[name], pd.Series(wrong), fix)

    others = [name for name in (schema.entry, schema.visit, *(time for time, _ in schema.endpoints)) if name]
    if unlike := [name for name in others if isinstance(schema[name], Date) != isinstance(schema.time_column, Date)]:
        return [f"Columns {unlike[0]!r} and {schema.time!r} must both be dates, or both be lengths of time."]
    needed = [
        schema.time,
        schema.origin,
        schema.entry,
        schema.visit,
        *(time for time, event in schema.endpoints if event),
    ]
    problems = [
        p for name in needed if name for p in cells(name, np.isnan(values[name]), "Fill it in or remove the row.")
    ]
    for name in (name for name in (schema.time, *others) if name != schema.visit):  # A visit may precede time zero.
        before = (
            f"That is before its {schema.origin!r}" if isinstance(schema[name], Date) else "A time cannot be negative"
        )
        problems += cells(name, schema.since_origin(name, values) < 0, f"{before}: correct it or remove the row.")
    if schema.entry:
        fix = f"A patient must enter before their {schema.time!r}: correct it or remove the row."
        problems += cells(schema.entry, values[schema.entry] > values[schema.time], fix)
    return problems
