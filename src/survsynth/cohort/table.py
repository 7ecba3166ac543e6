"""The cohort: a table whose outcome has been checked once, here."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from survsynth.cohort.checks import (
    check_shape,
    column_problems,
    declaration_problems,
    find_column,
    outcome_names,
    time_problems,
    where,
)
from survsynth.cohort.columns import Column, describe
from survsynth.cohort.declaration import Declaration, DeclaredColumn, DictionarySource, read_declaration
from survsynth.cohort.dtypes import plain
from survsynth.cohort.events import censoring_codes
from survsynth.cohort.notation import Notation
from survsynth.cohort.repeats import repeat_problems
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.screening import holds_lists, reason_to_drop
from survsynth.cohort.spelling import Level, folded
from survsynth.cohort.timeline import Timeline
from survsynth.core.arrays import Array, random_stream, stratified_folds
from survsynth.core.errors import InputError
from survsynth.stats.risk_sets import Endpoint


class Source(NamedTuple):
    name: str = "a table in memory"
    sha256: str = "no file was read"


class Cohort:
    """Patients: what is known of each, and a timeline that ends in censoring or in one of K causes.

    Identifiers, free text, dates and copies of the time are left out. A table whose patients repeat is refused.

    Args:
        frame: One row a patient.
        time: The column with the length of follow-up.
        event: The column that says how follow-up ended.
        censored: The event value or values that mean censored, where the column does not settle it.
        dictionary: A dictionary's file, or its content as a mapping. The other arguments overrule it.

    Attributes:
        frame: The columns that were kept, in the user's terms.
        dropped: Why each of the others was left out.
        notices: How the table was read.
        schema: The columns' types and roles.

    >>> table = pd.DataFrame({"age": [61, 70, 55], "days": [30, 45, 12], "status": ["dead", "alive", "dead"]})
    >>> cohort = Cohort(table, time="days", event="status")
    >>> len(cohort), cohort.event
    (3, array([1, 0, 1]))
    """

    source = Source()
    schema: Schema

    def __init__(
        self,
        frame: pd.DataFrame,
        time: str | None = None,
        event: str | None = None,
        *,
        censored: Level | Sequence[Level] | None = None,
        dictionary: DictionarySource = None,
    ) -> None:
        self.declaration = declared = read_declaration(dictionary).overruled(time=time, event=event, censored=censored)
        check_shape(list(frame.columns), len(frame))
        self.dropped: dict[str, str] = {}
        self.notices: list[str] = []
        series = {name: _blank_missing(frame[name], declared.column(name)) for name in frame.columns}
        schema = self._described(series, declaration_problems(declared, frame))
        self._hold(table := pd.DataFrame(series), schema)
        self.require_distinct(table)
        self.notices += [
            f"Column {name!r} is empty, and stays so." for name in self.frame if self.frame[name].isna().all()
        ]
        if (covariates := len(schema.covariates)) > len(self):
            self.notices.append(
                f"The {covariates} covariates exceed the {len(self)} rows, so their joint pattern is poorly known."
            )

    @classmethod
    def from_values(cls, schema: Schema, values: Values) -> Self:
        """A cohort from the `schema` and `values` of one that has been checked."""
        cohort = cls.__new__(cls)
        cohort.declaration, cohort.dropped, cohort.notices = Declaration(), {}, []
        cohort.censoring_codes = [schema[schema.event].levels[0]]
        cohort._hold(pd.DataFrame({c.name: c.as_series(values[c.name]) for c in schema.columns}), schema)  # noqa: SLF001
        return cohort

    def __len__(self) -> int:
        return self.timeline.patients

    def endpoint(self, name: str | None = None) -> Endpoint:
        """The times, events and entry times that predictors and metrics take. `name` is the time's column."""
        if name is not None:
            find_column([self.schema.time], name)
        return self.timeline.endpoint()

    @property
    def time(self) -> Array:
        """The time of `endpoint()`."""
        return self.endpoint().time

    @property
    def event(self) -> Array:
        """The event of `endpoint()`: 0 for censored, then 1..K."""
        return self.endpoint().event

    @property
    def covariates(self) -> pd.DataFrame:
        return self.frame[[column.name for column in self.schema.covariates]]

    @property
    def causes(self) -> int:
        return len(self.schema.causes)

    def require_distinct(self, table: pd.DataFrame) -> None:
        """Refuse patients who repeat. `table` is the cohort's rows, with any columns that were left out."""
        if self.declaration.distinct_patients:
            return
        others, (time, event, _) = table.drop(columns=[self.schema.time, self.schema.event]), self.endpoint()
        if problems := repeat_problems(others, time, event, self.dropped):
            raise InputError(*problems)

    def with_rows(self, frame: pd.DataFrame, schema: Schema | None = None) -> Self:
        """A cohort of other rows with the same types and levels. Unless declared, its bounds are those rows' own."""
        schema = schema or self.schema
        if not schema.declared:
            schema = schema.with_columns(column.measured(frame[column.name]) for column in schema.columns)
        other = copy.copy(self)
        other._hold(frame, schema)  # noqa: SLF001
        return other

    def note(self, notation: Mapping[str, Notation]) -> None:
        """Record how the file wrote each column."""
        self.schema = self.schema.with_columns(c.changed(notation=notation[c.name]) for c in self.schema.columns)

    def subset(self, patients: Array) -> Self:
        """The patients that a mask or a list of numbers picks."""
        return self.with_rows(self.frame.iloc[self.timeline.rows_of(patients)])

    def split(self, seed: int, fold: int = 0, folds: int = 3) -> tuple[Self, Self]:
        """Training and held-out patients, stratified by event. Under a public dictionary no value bears on the split.

        Args:
            seed: Decides the folds.
            fold: The fold that is held out, from 0.
            folds: How many there are.
        """
        held = self.folds(seed, folds) == fold
        return self.subset(~held), self.subset(held)

    def folds(self, seed: int, folds: int) -> Array:
        """Each patient's fold in `split`."""
        strata = self.timeline.last_events * (not self.declaration.public)
        return stratified_folds(strata, folds, random_stream(seed, folds))

    def secret_stream(self, seed: int, purpose: int) -> np.random.Generator:
        """Random numbers that depend on every value, so that knowing the seed does not let anyone undo them."""
        content = hashlib.sha256()
        for values in self.values.values():
            content.update(np.nan_to_num(values + 0.0, nan=np.inf).astype("<f8").tobytes())
        return random_stream(seed, purpose, int.from_bytes(content.digest()))

    def _hold(self, frame: pd.DataFrame, schema: Schema) -> None:
        self.frame = frame[schema.names].reset_index(drop=True)
        self.schema = schema
        self.values = {column.name: column.encode(self.frame[column.name]) for column in schema.columns}
        self.timeline = Timeline.one_interval_each(self.values[schema.time], self.values[schema.event].astype(int))

    def _described(self, series: dict[str, pd.Series], problems: list[str]) -> Schema:
        """Check and type every column. All that is wrong is refused at once, after the `problems` found so far."""
        declared, columns = self.declaration, []
        time, event = outcome_names(list(series), declared.time, declared.event)
        wrong_times = time_problems(time, series[time])
        follow_up = None if wrong_times else series[time].astype(float)
        problems += wrong_times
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
            elif name != time:
                columns.append(describe(name, values, entry.type))
            elif not wrong_times:
                columns.append(describe(name, values, "number" if (values % 1).any() else "integer"))
        if problems:
            raise InputError(*problems)
        return Schema(time=time, event=event, columns=tuple(columns))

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
