"""A subgroup, named by its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Column
from survsynth.cohort.pointing import find_column
from survsynth.cohort.schema import Schema
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError

MIN_SUPPORT = 10


class Condition:
    """For each column a value, a list of values, or for numbers an inclusive range written "LOW..HIGH".

    An empty value, or None, asks for a gap.
    """

    def __init__(self, given: Mapping[str, Any], schema: Schema) -> None:
        self.text = " and ".join(f"{name}={value}" for name, value in given.items())
        self.ranges = []
        for name, wanted in given.items():
            column = schema[find_column(schema.names, name)]
            choices = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            self.ranges.append((column, [_span(column, choice) for choice in choices]))

    def __str__(self) -> str:
        return f"The condition {self.text}"

    def holds(self, frame: pd.DataFrame) -> Array:
        holds = np.ones(len(frame), dtype=bool)
        for column, ranges in self.ranges:
            values = column.encode(frame[column.name])
            met = [np.isnan(values) if np.isnan(low) else (values >= low) & (values <= high) for low, high in ranges]
            holds &= np.any(met, axis=0)
        return holds

    def require_support(self, training_rows: float, least: float = MIN_SUPPORT) -> None:
        if training_rows < least:
            raise InputError(f"{self} is met by fewer than {MIN_SUPPORT} training rows, too few to sample. Widen it.")


def _span(column: Column, wanted: Any) -> tuple[float, float]:
    return (np.nan, np.nan) if pd.isna(wanted) or wanted in ("", column.notation.gap) else column.span(wanted)
