"""The cohort: a table whose outcome has been checked once, here."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from survsynth.cohort.checks import check_shape, column_problems, declaration_problems, time_problems
from survsynth.cohort.clamping import clamped
from survsynth.cohort.columns import Column, describe
from survsynth.cohort.dates import Date, date_columns
from survsynth.cohort.declaration import Declaration, DeclaredColumn, DictionarySource, read_declaration
from survsynth.cohort.dtypes import plain
from survsynth.cohort.events import event_column
from survsynth.cohort.histories import are_numbered, history_problems, order_of, timeline_of
from survsynth.cohort.identifiers import Identifier
from survsynth.cohort.notation import Notation
from survsynth.cohort.pointing import find_column
from survsynth.cohort.public_dictionary import says_everything
from survsynth.cohort.repeats import repeat_problems
from survsynth.cohort.roles import Roles, id_problems, timing_problems
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.screening import HOLDS_DATES, IDENTIFIES, RESTATES_TIME, holds_lists, reason_to_drop
from survsynth.cohort.spelling import Level, folded
from survsynth.cohort.timeline import Timeline, first_rows, last_rows
from survsynth.core.arrays import Array, random_stream, stratified_folds
from survsynth.core.errors import InputError
from survsynth.stats.risk_sets import Endpoint

_TO_KEEP = {
    HOLDS_DATES: " To keep dates, name the date of time zero with --origin.",
    IDENTIFIES: " If it names the patient, --id gives the copy new ids.",
}


class Source(NamedTuple):
    name: str = "a table in memory"
    sha256: str = "no file was read"


class Cohort:
    """Patients: what is known of each, and a timeline that ends in censoring or in one of K causes.

    Identifiers, free text and, unless there is an `origin`, dates are left out.

    Args:
        frame: One row a patient or, with `id` and either `visit` or `entry`, several.
        time: The column with the length of follow-up.
        event: The column that says how follow-up ended.
        censored: The event value or values that mean censored, where the column does not settle it.
        dictionary: A dictionary's file, or its content as a mapping. The other arguments overrule it.
        id: The column that names the patient. Synthetic patients get new ids of the same look.
        origin: The column with the date of time zero. Dates are then kept, and `time` may be one.
        entry: The column that says when a row came under observation: late entry, or an interval's start.
        visit: With `id`, the column that says when a row was measured. Its patient's time and event repeat on each.
        endpoint: Further events, each as "TIME:EVENT", or as "TIME" if that column is empty where there was none.

    Attributes:
        frame: The columns that were kept, in the user's terms. In a history, the patients are numbered from 0.
        dropped: Why each of the others was left out.
        notices: How the table was read.
        schema: The columns' types and roles.

    >>> table = pd.DataFrame({"age": [61, 70, 55], "days": [30, 45, 12], "status": ["dead", "alive", "dead"]})
    >>> cohort = Cohort(table, time="days", event="status")
    >>> len(cohort), cohort.event
    (3, array([1, 0, 1]))
    """

    source = Source()
    repeats: Sequence[str] = ()  # Signs of repeated patients, where a public dictionary kept them from being refused.
    schema: Schema
    timeline: Timeline

    def __init__(
        self,
        frame: pd.DataFrame,
        time: str | None = None,
        event: str | None = None,
        *,
        censored: Level | Sequence[Level] | None = None,
        dictionary: DictionarySource = None,
        id: str | None = None,
        origin: str | None = None,
        entry: str | None = None,
        visit: str | None = None,
        endpoint: str | Sequence[str] | None = None,
    ) -> None:
        self.declaration = declared = read_declaration(dictionary).overruled(
            time=time, event=event, censored=censored, id=id, origin=origin, entry=entry, visit=visit, endpoint=endpoint
        )
        check_shape(list(frame.columns), len(frame))
        self.dropped: dict[str, str] = {}
        self.notices: list[str] = []
        if says_everything(declared, list(frame.columns)):
            self._hold_clamped(frame)
            return
        series = {name: blank_missing(frame[name], declared.column(name)) for name in frame.columns}
        schema = self._described(series, declaration_problems(declared, frame))
        table = pd.DataFrame(series)
        self._hold(table := table.iloc[order_of(table, schema)[0]] if schema.history else table, schema)
        if schema.history == "visits" and are_numbered(schema, self.values, self.timeline.patient):
            self._hold(table, schema := schema.changed(history="numbered visits"))
        problems = timing_problems(schema, self.values, table)
        if schema.history and schema.id and not problems:
            problems = history_problems(schema, self.values, self.timeline.patient, table[schema.id.name])
        if problems:
            raise InputError(*problems)
        self.lines = table.index
        self.at_first_rows().require_distinct(table[first_rows(self.timeline.patient)])
        if schema.history:
            self.notices.append(f"The {len(table):,} rows are the {schema.history} of {len(self):,} patients.")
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
        main, events = self.timeline.endpoint(), dict(self.schema.endpoints)
        if name is None or (name := find_column([self.schema.time, *events], name)) == self.schema.time:
            return main
        time, event = self.schema.since_origin(name, self.values), events[name]
        struck = self.values[event] if event else ~np.isnan(time)
        time = np.where(np.isnan(time), main.time, time)
        if main.entry is None:
            return Endpoint(time, struck.astype(int))
        return Endpoint(time, struck.astype(int) * (main.entry < time), np.minimum(main.entry, time))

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
        dates = [column.name for column in self.schema.columns if isinstance(column, Date)]
        others = table.drop(columns=[self.schema.time, self.schema.event, *dates])
        (time, event, _), ids = self.endpoint(), {self.schema.id.name: IDENTIFIES} if self.schema.id else {}
        if problems := repeat_problems(others, time, event, self.dropped | ids):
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
        frame, ids = self.frame.iloc[self.timeline.rows_of(patients)], self.schema.id
        if self.schema.history and ids:  # A patient who is picked twice counts as two.
            sizes = self.timeline.sizes[patients]
            frame = frame.assign(**{ids.name: np.arange(len(sizes)).repeat(sizes)})
        return self.with_rows(frame)

    def at_first_rows(self, until_first_event: bool = False) -> Self:
        """One row a patient: the first values, with the end of follow-up or else with the first event."""
        schema, (patient, _, _, event) = self.schema, self.timeline
        if not schema.history:
            return self
        first, ends = first_rows(patient), np.flatnonzero(last_rows(patient) | (until_first_event & (event > 0)))
        outcome = self.frame[[schema.time, schema.event]].iloc[ends[first_rows(patient[ends])]]
        frame = self.frame[first].assign(**{name: own.array for name, own in outcome.items()})
        is_late = schema.entry and np.ptp(schema.since_origin(schema.entry, self.values)[first]) > 0
        later = [name for name in (schema.visit, None if is_late else schema.entry) if name]
        roles = {"history": None, "visit": None, "entry": schema.entry if is_late else None}
        return self.with_rows(frame, schema.changed(**roles, later=(*schema.later, *later)))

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
        order, patient = order_of(frame, schema) if schema.history else (slice(None), None)
        self.frame = frame[schema.names].iloc[order].reset_index(drop=True)
        self.schema = schema
        self.values = {column.name: column.encode(self.frame[column.name]) for column in schema.columns}
        self.lines = self.frame.index  # How messages name the rows.
        if schema.id and patient is not None:
            self.frame[schema.id.name] = patient
            self.timeline = timeline_of(schema, self.values, patient)
            return
        time, entry = (schema.since_origin(name, self.values) if name else None for name in (schema.time, schema.entry))
        assert time is not None
        self.timeline = Timeline.one_interval_each(time, self.values[schema.event].astype(int), entry)

    def _hold_clamped(self, frame: pd.DataFrame) -> None:
        """Under a public dictionary nothing that a row holds is refused, since a refusal would tell of that row."""
        table, schema = clamped(frame, self.declaration, self.notices)
        self._hold(table, schema)
        self.lines, self.censoring_codes = table.index, list(self.declaration.censored)
        self.dropped = {name: "the dictionary says so" for name in frame if name not in table}
        try:
            self.require_distinct(table.assign(**{name: frame[name].astype(str).array for name in self.dropped}))
        except InputError as error:
            self.repeats = error.problems
            self.notices += [*error.problems, "A guarantee covers one row, so it is weaker for a patient with several."]
        except Exception as error:  # Whatever it is, it came from the rows, so it must not stop a guaranteed release.
            self.repeats = [f"The rows could not be checked for repeated patients: {error}"]
            self.notices += self.repeats

    def _described(self, series: dict[str, pd.Series], problems: list[str]) -> Schema:
        """Check and type every column. All that is wrong is refused at once, after the `problems` found so far."""
        declared, roles = self.declaration, Roles.of(self.declaration, list(series))
        dated, restating = self._screen(series, roles)
        if roles.time not in dated:
            problems += time_problems(roles.time, series[roles.time])
        columns: dict[str, Column] = {}
        for name in (name for name in series if name not in (*self.dropped, *dated, roles.id)):
            try:
                series[name], columns[name] = self._typed(name, series[name], roles)
            except InputError as error:
                problems += error.problems
        try:
            columns |= date_columns({name: series[name] for name in dated}, declared.date_order)
        except InputError as error:
            problems += error.problems
        if problems := problems + (id_problems(roles, series[roles.id]) if roles.id else []):
            raise InputError(*dict.fromkeys(problems))
        kept = [name for name in series if name in columns or name == roles.id]
        return Schema(
            time=roles.time,
            event=roles.event,
            id=Identifier.like(roles.id, kept.index(roles.id), series[roles.id].drop_duplicates())
            if roles.id
            else None,
            origin=roles.origin,
            entry=roles.entry,
            visit=roles.visit,
            history=None if not roles.id or series[roles.id].is_unique else "visits" if roles.visit else "intervals",
            endpoints=roles.endpoints,
            columns=tuple(columns[name] for name in series if name in columns),
            later=tuple(restating),
        )

    def _screen(self, series: dict[str, pd.Series], roles: Roles) -> tuple[list[str], list[str]]:
        """Drop what no model may see. Returns the dates that are kept, and the columns that restate the time."""
        time, dated, restating = series[roles.time], [], []
        follow_up = None if time_problems(roles.time, time) else time.astype(float)
        # A record number is common among a patient's own rows, and is known by its being rare among patients.
        patient = pd.factorize(series[roles.id])[0] if roles.id and not series[roles.id].is_unique else None
        for name, values in series.items():
            entry = self.declaration.column(name)
            if name in roles.names:
                is_date = name in roles.clocks and reason_to_drop(name, values, None) == HOLDS_DATES
                dated += [name] * bool(roles.origin and (name == roles.origin or is_date))
            elif (reason := _drop_reason(name, values, entry, follow_up, patient)) == RESTATES_TIME:
                restating.append(name)
                self.notices.append(f"Column {name!r} duplicates the time column. It is kept, but predicts nothing.")
            elif reason == HOLDS_DATES and roles.origin:
                dated.append(name)
            elif reason:
                self.dropped[name] = reason
                self.notices.append(f"Column {name!r} was dropped: {reason}.{_TO_KEEP.get(reason, '')}")
        return dated, restating

    def _typed(self, name: str, values: pd.Series, roles: Roles) -> tuple[pd.Series, Column]:
        if name == roles.event:
            values, column, self.censoring_codes = event_column(name, values, self.declaration, self.notices)
            return values, column
        if name in (event for _, event in roles.endpoints):
            # The dictionary's censoring code is the main event's, and serves here only if this column holds it.
            shared = tuple(
                code for code in self.declaration.censored if folded(code) in set(map(folded, values.unique()))
            )
            stated = self.declaration.column(name).censored or shared
            return event_column(name, values, self.declaration.changed(censored=stated), self.notices)[:2]
        entry = self.declaration.column(name)
        times = values.dropna().abs() if name == roles.visit and values.dtype.kind in "if" else values.dropna()
        if name in roles.clocks and (problems := time_problems(name, times, all_zero=True)):
            raise InputError(*problems)
        if problems := column_problems(name, values, entry):
            raise InputError(*problems)
        if name in roles.clocks:
            return values, describe(name, values, "number" if (values.dropna() % 1).any() else "integer")
        return values, describe(name, values, entry.type)


def blank_missing(values: pd.Series, entry: DeclaredColumn) -> pd.Series:
    if entry.drop:
        return values.astype(str).mask(values.isna()) if holds_lists(values) else values
    if entry.missing:
        values = values.mask(values.astype(object).map(folded).isin([folded(code) for code in entry.missing]))
    return plain(values)


def _drop_reason(
    name: str, values: pd.Series, entry: DeclaredColumn, time: pd.Series | None, patient: Array | None
) -> str | None:
    if entry.drop:
        return "the dictionary says so"
    if entry.type == "date":
        return HOLDS_DATES
    if (reason := reason_to_drop(name, values, time, keep=entry.drop is False)) or patient is None:
        return reason
    again = pd.DataFrame({"patient": patient, "value": values.array}).duplicated().to_numpy()
    return reason_to_drop(name, values[~again], None, keep=entry.drop is False)
