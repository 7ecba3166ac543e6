"""The real rows, as the search for rules sees them, and the test that a proposed rule must pass."""

from typing import NamedTuple

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, at_most, random_stream

# Chance must have been expected to break a rule this often. So at least as many patients stand behind each, and
# the chance of finding one in error among thousands tried is a few in a hundred.
LEAST_EXPECTED = 12
SLIPS = 0.02  # A rule nearly holds if it is broken at most this often for each time that chance would.
LEAST_ROWS = 20
_MOST_COLUMNS = 100
_SAMPLE = 3_000


class Proposal(NamedTuple):
    text: str
    chance: float  # The share of all rows that would break it if its columns were unrelated.
    slips: float = SLIPS


class Evidence:
    """`values` are a sample of the rows. In a wide table, only the first columns and those with a role are searched."""

    def __init__(self, cohort: Cohort) -> None:
        self.schema = schema = cohort.schema
        self.patients, roles = len(cohort), {schema.time, schema.event, schema.origin, *schema.follow_up}
        searched = [c for place, c in enumerate(schema.columns) if place < _MOST_COLUMNS or c.name in roles]
        rows = at_most(len(cohort), _SAMPLE, random_stream(0))
        self.all_values, self.values = cohort.values, {c.name: cohort.values[c.name][rows] for c in searched}
        self.distinct = {name: np.unique(own[~np.isnan(own)]) for name, own in self.values.items()}
        self.columns: list[Column] = [c for c in searched if len(self.distinct[c.name]) + c.gaps > 1]
        self.numbers = [c for c in self.columns if isinstance(c, Number) and len(self.distinct[c.name]) > 1]
        self.rows = len(rows)

    def is_surprising(self, chance: float | Array) -> Array:
        return np.asarray(chance) * self.patients >= LEAST_EXPECTED

    def matrix(self, columns: list[Column] | list[Number]) -> Array:
        """Of shape (columns, rows)."""
        return np.array([self.values[column.name] for column in columns]).reshape(len(columns), self.rows)
