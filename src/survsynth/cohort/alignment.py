"""Other rows, such as test or synthetic ones, in a cohort's own terms."""

from collections.abc import Sequence

import pandas as pd

from survsynth.cohort.checks import find_column, time_problems, where
from survsynth.cohort.declaration import folded
from survsynth.cohort.dictionary import Column
from survsynth.cohort.dtypes import plain
from survsynth.cohort.notation import Notation
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError


def aligned(frame: pd.DataFrame, cohort: Cohort, columns: Sequence[Column]) -> pd.DataFrame:
    """`columns` of `frame` under the cohort's names, with each level spelled as the cohort spells it."""
    result = {}
    for column in columns:
        values = plain(frame[find_column(list(frame.columns), column.name)])
        if column.kind == "category":
            labels = cohort.notation.get(column.name, Notation()).labels
            spellings = {folded(spelling): pair[labels.shown] for pair in labels.pairs for spelling in pair}
            spellings |= {folded(level): level for level in column.levels}
            if column.name == cohort.dictionary.event:
                spellings |= {folded(code): column.levels[0] for code in cohort.censoring_codes}
            known = set(column.levels)
            respelled = {
                value: value if value in known else spellings.get(folded(value), value)
                for value in values.dropna().unique()
            }
            values = pd.Series([respelled.get(value) for value in values.tolist()], values.index, dtype=object)
        elif not pd.api.types.is_numeric_dtype(values) and values.notna().any():
            raise InputError(f"Column {column.name!r} must hold numbers, as it does in the training rows.")
        elif problems := where(column.name, values, values.astype(float).abs() > 1e30, "Use a finite number or a gap."):
            raise InputError(*problems)
        result[column.name] = values
    return pd.DataFrame(result, frame.index)


def unknown_levels(frame: pd.DataFrame, columns: Sequence[Column], fix: str) -> list[str]:
    strangers = {c.name: frame[c.name].notna() & ~frame[c.name].isin(c.levels) for c in columns if c.kind == "category"}
    return [problem for name, wrong in strangers.items() for problem in where(name, frame[name], wrong, fix)]


def on_one_dictionary(cohort: Cohort, *others: pd.DataFrame | Cohort) -> list[Cohort]:
    """The cohort and the other tables, with one set of levels, so that their codes mean the same."""
    dictionary = cohort.dictionary
    frames = [
        aligned(other.frame if isinstance(other, Cohort) else other, cohort, dictionary.columns) for other in others
    ]
    for frame in frames:
        event = frame[dictionary.event]
        problems = time_problems(dictionary.time, frame[dictionary.time], all_zero=True)
        problems += where(
            event.name, event, ~event.isin(dictionary[event.name].levels), "The training rows have no such outcome."
        )
        if problems or frame.empty:
            raise InputError(*problems or ["A table has no rows."])
    columns = []
    for column in dictionary.columns:
        if column.kind == "category":
            seen = (level for frame in frames for level in frame[column.name].dropna().unique())
            column = column.changed(levels=tuple(dict.fromkeys([*column.levels, *seen])))
        columns.append(column)
    shared = dictionary.changed(columns=tuple(columns))
    return [cohort.with_rows(frame, shared) for frame in (cohort.frame, *frames)]
