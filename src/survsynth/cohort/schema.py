"""What a cohort's columns are, and which of them have roles."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

import pandas as pd

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.dates import Date
from survsynth.cohort.identifiers import Identifier
from survsynth.cohort.spelling import Level
from survsynth.core.arrays import Array
from survsynth.core.settings import Record

Values = dict[str, Array]  # Encoded columns by name.


class Schema(Record):
    """The columns in the user's order. The event column's levels are the censoring code, then the causes."""

    time: str
    event: str
    columns: tuple[Column, ...]
    id: Identifier | None = None  # It is not among the columns: a cohort keeps no real id.
    origin: str | None = None
    entry: str | None = None
    visit: str | None = None
    history: Literal["visits", "numbered visits", "intervals"] | None = None  # If a patient may have several rows.
    endpoints: tuple[tuple[str, str | None], ...] = ()  # The time's and the event's column of each further one.
    later: tuple[str, ...] = ()  # Other columns that are known only once follow-up has ended.
    declared: bool = False  # True if it came from a public dictionary, and nothing in it was read off the patients.

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def covariates(self) -> list[Column]:
        """What is known of a patient at the start."""
        outcomes = {self.time, self.event, *self.follow_up}
        return [column for column in self.columns if column.name not in outcomes]

    @property
    def follow_up(self) -> list[str]:
        """The columns, besides the time and the event, that describe follow-up."""
        named = {self.entry, self.visit, *self.later, *(name for pair in self.endpoints for name in pair)}
        return [name for name in self.names if name in named]

    @property
    def start(self) -> str:
        """In a history, the column that says from when a row holds."""
        name = self.visit or self.entry
        assert name
        return name

    def since_origin(self, name: str, values: Mapping[str, Array]) -> Array:
        """A date as days from the origin, and any other column as it is."""
        is_span = self.origin and name != self.origin and isinstance(self[name], Date)
        return (values[name] - values[self.origin]).round(6) if self.origin and is_span else values[name]

    @property
    def causes(self) -> tuple[Level, ...]:
        return self[self.event].levels[1:]

    @property
    def time_column(self) -> Number:
        column = self[self.time]
        assert isinstance(column, Number)
        return column

    def with_columns(self, changed: Iterable[Column]) -> Self:
        by_name = {column.name: column for column in changed}
        return self.changed(columns=tuple(by_name.get(column.name, column) for column in self.columns))

    def decode(self, values: Mapping[str, Array]) -> pd.DataFrame:
        return pd.DataFrame({column.name: column.decode(values[column.name]) for column in self.columns})
