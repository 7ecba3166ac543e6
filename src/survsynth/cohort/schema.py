"""What a cohort's columns are, and which of them have roles."""

from collections.abc import Iterable, Mapping
from typing import Self

import pandas as pd

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.spelling import Level
from survsynth.core.arrays import Array
from survsynth.core.settings import Record

Values = dict[str, Array]  # Encoded columns by name.


class Schema(Record):
    """The columns in the user's order. The event column's levels are the censoring code, then the causes."""

    time: str
    event: str
    columns: tuple[Column, ...]
    declared: bool = False  # True if it came from a public dictionary, and nothing in it was read off the patients.

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def covariates(self) -> list[Column]:
        return [column for column in self.columns if column.name not in (self.time, self.event)]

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
