"""The cohort: a table whose outcome has been checked once, here."""

import copy
from collections.abc import Sequence
from typing import Self

import pandas as pd

from survsynth.cohort.checks import (
    check_shape,
    column_problems,
    declaration_problems,
    outcome_names,
    time_problems,
    where,
)
from survsynth.cohort.declaration import Declaration, DeclaredColumn, DictionarySource, folded, read_declaration
from survsynth.cohort.dictionary import Column, Dictionary, Level, describe
from survsynth.cohort.dtypes import plain
from survsynth.cohort.events import censoring_codes
from survsynth.cohort.notation import Notation
from survsynth.cohort.repeats import repeat_problems
from survsynth.cohort.screening import holds_lists, reason_to_drop
from survsynth.core.arrays import Array, random_stream, stratified_folds
from survsynth.core.errors import InputError


class Cohort:
    """One row a patient: covariates, a time, and an event that is censoring or one of K causes.

    Identifiers, free text, dates and copies of the time are left out; `dropped` says which and why.
    `frame` is in the user's terms. `time`, `event` (0 for censored, then 1..K) and `values` are arrays.
    """

    sha256 = ""  # Of the file that was read, if any.

    def __init__(
        self,
        frame: pd.DataFrame,
        time: str | None = None,
        event: str | None = None,
        *,
        censored: Level | Sequence[Level] | None = None,
        dictionary: DictionarySource = None,
    ) -> None:
        self.declaration = declared = read_declaration(dictionary).overruled(censored=censored)
        check_shape(list(frame.columns), len(frame))
        time, event = outcome_names(list(frame.columns), time or declared.time, event or declared.event)
        self.dropped: dict[str, str] = {}
        self.notices: list[str] = []
        self.notation: dict[str, Notation] = {}
        problems = declaration_problems(declared, frame)
        series = {name: _blank_missing(frame[name], declared.column(name)) for name in frame.columns}
        wrong_times = time_problems(time, series[time])
        follow_up = None if wrong_times else series[time].astype(float)
        problems += wrong_times
        columns = []
        for name, values in series.items():
            entry = declared.column(name)
            if name == event:
                try:
                    series[name], column = self._read_event(name, values, declared.censored)
                    columns.append(column)
                except InputError as error:
                    problems += error.problems
            elif name != time and (reason := _drop_reason(name, values, entry, follow_up, declared.public)):
                self.dropped[name] = reason
                self.notices.append(f"Column {name!r} was dropped: {reason}.")
            elif found := column_problems(name, values, entry):
                problems += found
            else:
                columns.append(describe(name, values, "number" if name == time else entry.type))
        if problems:
            raise InputError(*problems)
        columns = [c.changed(kind="integer") if c.name == time and c.decimals == 0 else c for c in columns]
        self._hold(pd.DataFrame(series), Dictionary(time=time, event=event, columns=tuple(columns)))
        self.require_distinct(pd.DataFrame(series))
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

    def require_distinct(self, table: pd.DataFrame) -> None:
        """Refuse patients who repeat. `table` is the cohort's rows, with any columns that were left out."""
        others = table.drop(columns=[self.dictionary.time, self.dictionary.event])
        if not self.declaration.distinct_patients and (
            problems := repeat_problems(others, self.time, self.event, self.dropped)
        ):
            raise InputError(*problems)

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
        """Training and held-out rows, stratified by event. Under a public dictionary no value bears on the split."""
        held = stratified_folds(self.event * (not self.declaration.public), folds, random_stream(seed, folds)) == fold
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
        if self.declaration.public and stated and not values.map(folded).isin(list(map(folded, stated))).any():
            self.censoring_codes = [stated[0]]  # A public dictionary holds whether or not anyone is censored.
        else:
            self.censoring_codes = censoring_codes(name, values, stated)
        censored, *synonyms = self.censoring_codes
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
        if not self.declaration.public:  # There the dictionary has said it all, and the counts are what it protects.
            self.notices.append(f"In column {name!r}, {events} {role}, and {rest}.")
        return values, column.changed(levels=(censored, *causes))


def _blank_missing(values: pd.Series, entry: DeclaredColumn) -> pd.Series:
    if entry.drop:
        return values.astype(str).mask(values.isna()) if holds_lists(values) else values
    if entry.missing:
        values = values.mask(values.astype(object).map(folded).isin([folded(code) for code in entry.missing]))
    return plain(values)


def _drop_reason(
    name: str, values: pd.Series, entry: DeclaredColumn, time: pd.Series | None, public: bool
) -> str | None:
    if entry.drop:
        return "the dictionary says so"
    return None if public and entry.levels else reason_to_drop(name, values, time, keep=entry.drop is False)
