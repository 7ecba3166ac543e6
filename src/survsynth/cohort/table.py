"""The cohort: a table whose outcome has been checked once, here."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from survsynth.cohort.declaration import Declaration, DeclaredColumn, folded, read_declaration
from survsynth.cohort.dictionary import Column, Dictionary, Level, describe
from survsynth.cohort.events import censoring_codes
from survsynth.cohort.notation import Notation
from survsynth.cohort.screening import reason_to_drop
from survsynth.core.arrays import Array, random_stream, stratified_folds
from survsynth.core.errors import InputError, unknown
from survsynth.core.files import PathLike
from survsynth.core.limits import MAX_COLUMNS, MAX_LEVELS, MAX_ROWS


class Cohort:
    """One row a patient: covariates, a time, and an event that is censoring or one of K causes.

    Identifiers, free text, dates and copies of the time are left out; `dropped` says which and why.
    `frame` is in the user's terms. `time`, `event` (0 for censored, then 1..K) and `values` are arrays.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        time: str | None = None,
        event: str | None = None,
        *,
        censored: Level | Sequence[Level] | None = None,
        dictionary: Declaration | PathLike | None = None,
    ) -> None:
        self.declaration = declared = read_declaration(dictionary)
        check_shape(list(frame.columns), len(frame))
        time, event = outcome_names(list(frame.columns), time or declared.time, event or declared.event)
        self.dropped: dict[str, str] = {}
        self.notices: list[str] = []
        self.notation: dict[str, Notation] = {}
        problems = _unknown_declared(declared, frame)
        stated = declared.censored if censored is None else Declaration.model_validate({"censored": censored}).censored
        series = {name: _blank_missing(frame[name], declared.column(name)) for name in frame.columns}
        wrong_times = time_problems(time, series[time])
        follow_up = None if wrong_times else series[time].astype(float)
        problems += wrong_times
        columns = []
        for name, values in series.items():
            entry = declared.column(name)
            if name == event:
                try:
                    series[name], column = self._read_event(name, values, stated)
                    columns.append(column)
                except InputError as error:
                    problems += error.problems
            elif name != time and (reason := _drop_reason(name, values, entry, follow_up)):
                self.dropped[name] = reason
                self.notices.append(f"Column {name!r} was dropped: {reason}.")
            elif found := _column_problems(name, values, entry):
                problems += found
            else:
                columns.append(describe(name, values, "number" if name == time else entry.type))
        if problems:
            raise InputError(*problems)
        columns = [c.changed(kind="integer") if c.name == time and c.decimals == 0 else c for c in columns]
        self._hold(pd.DataFrame(series), Dictionary(time=time, event=event, columns=tuple(columns)))
        self.notices += [
            f"Column {name!r} is empty, and stays so." for name in self.frame if self.frame[name].isna().all()
        ]
        if len(columns) - 2 > len(self):
            self.notices.append(
                f"The {len(columns) - 2} covariates exceed the {len(self)} rows, so their joint pattern is "
                "poorly known."
            )

    @classmethod
    def from_values(cls, dictionary: Dictionary, values: dict[str, Array]) -> Self:
        """A cohort from the `dictionary` and `values` of one that has been checked."""
        cohort = cls.__new__(cls)
        cohort.declaration, cohort.dropped, cohort.notices, cohort.notation = Declaration(), {}, [], {}
        cohort.censoring_codes = [dictionary[dictionary.event].levels[0]]
        cohort._hold(pd.DataFrame({c.name: c.as_series(values[c.name]) for c in dictionary.columns}), dictionary)
        return cohort

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def covariates(self) -> pd.DataFrame:
        return self.frame.drop(columns=[self.dictionary.time, self.dictionary.event])

    @property
    def causes(self) -> int:
        return len(self.dictionary.causes)

    def with_rows(self, frame: pd.DataFrame, dictionary: Dictionary | None = None, measure: bool = True) -> Self:
        """A cohort of other rows with the same types and levels. Its bounds come from those rows alone."""
        dictionary = dictionary or self.dictionary
        other = copy.copy(self)
        columns = tuple(column.measured(frame[column.name]) if measure else column for column in dictionary.columns)
        other._hold(frame, dictionary.changed(columns=columns))
        return other

    def subset(self, rows: Array) -> Self:
        return self.with_rows(self.frame.iloc[rows])

    def split(self, seed: int, fold: int = 0, folds: int = 3) -> tuple[Self, Self]:
        """Training and held-out rows, stratified by event."""
        held = stratified_folds(self.event, folds, random_stream(seed, folds)) == fold
        return self.subset(~held), self.subset(held)

    def _hold(self, frame: pd.DataFrame, dictionary: Dictionary) -> None:
        self.frame = frame[dictionary.names].reset_index(drop=True)
        self.dictionary = dictionary
        self.values = {column.name: column.encode(self.frame[column.name]) for column in dictionary.columns}
        self.time = self.values[dictionary.time]
        self.event = self.values[dictionary.event].astype(int)

    def _read_event(self, name: str, values: pd.Series, stated: Sequence[Level]) -> tuple[pd.Series, Column]:
        if gaps := where(name, values, values.isna(), "Fill in the outcome or remove the row."):
            raise InputError(*gaps)
        self.censoring_codes = censored, *synonyms = censoring_codes(name, values, stated)
        if synonyms:
            values = values.mask(values.isin(synonyms), censored)
            self.notices.append(f"In column {name!r}, {', '.join(map(str, synonyms))} became {censored}.")
        column = describe(name, values, "category")
        causes = [level for level in column.levels if level != censored]
        if not causes:
            raise InputError(
                f"All {len(values)} rows of column {name!r} are censored, so there are no events to learn from."
            )
        counts = values.value_counts().to_dict()
        events = ", ".join(f"{cause} ({counts[cause]} rows)" for cause in causes)
        rest = f"{censored} is censored ({counts[censored]} rows)" if counts.get(censored) else "no row is censored"
        role = "is the event" if len(causes) == 1 else "are competing causes"
        self.notices.append(f"In column {name!r}, {events} {role}, and {rest}.")
        return values, column.changed(levels=(censored, *causes))


def check_shape(names: list[str], rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")
    if len(names) > MAX_COLUMNS:
        raise InputError(f"The table has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
    if not rows:
        raise InputError("The table has a header but no rows.")
    if odd := [name for name in names if not isinstance(name, str)]:
        raise InputError(f"Column names must be text, and {odd[0]!r} is not. Try frame.rename(columns=str).")
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names, start=1):
        places.setdefault(name, []).append(place)
    if repeated := {name: found for name, found in places.items() if len(found) > 1}:
        raise InputError(
            *(
                f"The header {name!r} appears {'twice' if len(found) == 2 else f'{len(found)} times'}, "
                f"as columns {' and '.join(map(str, found))}. Give each its own name."
                for name, found in repeated.items()
            )
        )


def find_column(names: Sequence[str], wanted: str) -> str:
    """The header that `wanted` means, whatever its letter case and spacing."""
    matches = [wanted] if wanted in names else [name for name in names if folded(name) == folded(wanted)]
    if len(matches) != 1:
        raise unknown("column", wanted, names)
    return matches[0]


def outcome_names(names: Sequence[str], time: str | None, event: str | None) -> tuple[str, str]:
    if not time or not event:
        raise InputError("Name the time and event columns, with --time and --event or in the dictionary.")
    time, event = find_column(names, time), find_column(names, event)
    if time == event:
        raise InputError(f"Column {time!r} cannot be both the time and the event.")
    return time, event


def where(name: str, values: pd.Series, wrong: pd.Series, fix: str, shown: int = 5) -> list[str]:
    """A problem that names the column and its first wrong cells, by the index's labels; none if all is well."""
    found = values[np.asarray(wrong.fillna(False), dtype=bool)]
    if found.empty:
        return []
    unit = values.index.name if values.index.name == "line" else "row"
    cells = [
        f"{'is empty' if pd.isna(value) or value == '' else 'holds ' + _shown(value)} on {unit} {label}"
        for label, value in found.head(shown).items()
    ]
    more = f" (and {len(found) - shown} more)" if len(found) > shown else ""
    return [f"Column {name!r} {', '.join(cells)}{more}. {fix}"]


def _shown(value: object) -> str:
    return repr(value[:40]) if isinstance(value, str) else folded(value)


def _unknown_declared(declared: Declaration, frame: pd.DataFrame) -> list[str]:
    present = {folded(name) for name in frame.columns}
    return [
        f"The dictionary does not fit the table. {unknown('column', name, frame.columns)}"
        for name in declared.columns
        if folded(name) not in present
    ]


def _blank_missing(values: pd.Series, entry: DeclaredColumn) -> pd.Series:
    if entry.missing:
        values = values.mask(values.map(folded).isin([folded(code) for code in entry.missing]))
    if values.dtype == object and pd.api.types.infer_dtype(values) in (
        "integer",
        "floating",
        "mixed-integer-float",
        "decimal",
    ):
        values = pd.to_numeric(values)
    return values


def _drop_reason(name: str, values: pd.Series, entry: DeclaredColumn, time: pd.Series | None) -> str | None:
    return "the dictionary says so" if entry.drop else reason_to_drop(name, values, time, keep=entry.drop is False)


def time_problems(name: str, values: pd.Series, all_zero: bool = False) -> list[str]:
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return [f"Column {name!r} must hold the length of follow-up as a number, not {values.dtype} values."]
    problems = where(name, values, values.isna(), "Fill in the time or remove the row.")
    problems += where(name, values, values < 0, "A time cannot be negative: correct it or remove the row.")
    if not problems and not all_zero and not (values > 0).any():
        problems.append(f"Every time in column {name!r} is 0.")
    return problems


def _column_problems(name: str, values: pd.Series, entry: DeclaredColumn) -> list[str]:
    cells = partial(where, name, values)
    numeric = pd.api.types.is_numeric_dtype(values)
    problems = cells(values.abs() > 1e30, "Use a finite number or a gap.") if values.dtype.kind == "f" else []
    if entry.levels:
        stranger = values.notna() & ~values.map(folded).isin([folded(level) for level in entry.levels])
        problems += cells(stranger, "Correct it, or add it to the dictionary's levels or missing codes.")
    if entry.type == "category" or not numeric:
        if entry.type in ("number", "integer"):
            problems.append(f"The dictionary calls column {name!r} a {entry.type}, but it holds {values.dtype} values.")
        elif values.nunique() > MAX_LEVELS:
            problems.append(
                f"Column {name!r} has {values.nunique():,} levels, and the limit is {MAX_LEVELS:,}. "
                "Group them, or drop the column in the dictionary."
            )
        return problems
    if entry.type == "integer":
        problems += cells(values % 1 > 0, "The dictionary calls the column an integer.")
    if entry.min is not None:
        problems += cells(values < entry.min, f"The dictionary's min is {entry.min:g}.")
    if entry.max is not None:
        problems += cells(values > entry.max, f"The dictionary's max is {entry.max:g}.")
    return problems
