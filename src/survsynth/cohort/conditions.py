"""A subgroup, named by its values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.checks import find_column
from survsynth.cohort.declaration import folded
from survsynth.cohort.dictionary import Column, Dictionary
from survsynth.cohort.notation import Notation
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError, unknown

MIN_SUPPORT = 10


class Condition:
    """For each column a value, a list of values, or for numbers an inclusive range written "LOW..HIGH".

    An empty value, or None, asks for a gap.
    """

    def __init__(self, given: Mapping[str, Any], dictionary: Dictionary, notation: Mapping[str, Notation] = {}) -> None:
        self.text = " and ".join(f"{name}={value}" for name, value in given.items())
        self.ranges = []
        for name, wanted in given.items():
            column = dictionary[find_column(dictionary.names, name)]
            choices = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            own = notation.get(column.name, Notation())
            self.ranges.append((column, [_range(column, own.labels.spelled(choice), own.gap) for choice in choices]))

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


def _range(column: Column, wanted: Any, gap: str) -> tuple[float, float]:
    if pd.isna(wanted) or wanted in ("", gap):
        return np.nan, np.nan
    if column.kind == "category":
        spellings = [folded(level) for level in column.levels]
        if folded(wanted) not in spellings:
            raise unknown(f"{column.name} level", wanted, map(str, column.levels))
        code = column.levels.index(wanted) if wanted in column.levels else spellings.index(folded(wanted))
        return code, code
    low, dots, high = str(wanted).partition("..")
    try:
        return (float(low or "-inf"), float(high or "inf")) if dots else (float(low), float(low))
    except ValueError:
        raise InputError(f"Column {column.name!r} takes a number or a range such as 50..60, not {wanted!r}.") from None
