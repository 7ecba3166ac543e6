"""A cohort described by its declaration alone, as a guarantee of differential privacy requires."""

import pandas as pd

from survsynth.cohort.declaration import DeclaredColumn, folded
from survsynth.cohort.dictionary import Column
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError


def as_declared(cohort: Cohort) -> Cohort:
    """The same rows under a dictionary in which no bound, level, rounding or gap was read off them."""
    declared, dictionary = cohort.declaration, cohort.dictionary
    problems = [f"Column {name!r} needs drop: true." for name in cohort.dropped if not declared.column(name).drop]
    if not declared.censored:
        problems.append("The dictionary must name the censored code.")
    for name in dictionary.names:
        entry = declared.column(name)
        if not (entry.levels if entry.type == "category" else entry.type and None not in (entry.min, entry.max)):
            problems.append(f"Column {name!r} needs a type, and its levels or its min and max.")
        elif cohort.frame[name].isna().any() and not entry.gaps:
            problems.append(f"Column {name!r} needs gaps: true.")
    if problems:
        raise InputError("The dictionary says public: true, so it must declare everything.", *problems)
    columns = {name: _column(name, declared.column(name)) for name in dictionary.names}
    causes = [code for code in columns[dictionary.event].levels if folded(code) not in map(folded, declared.censored)]
    columns[dictionary.event] = columns[dictionary.event].changed(
        kind="category", levels=(declared.censored[0], *causes)
    )
    frame = pd.DataFrame({name: _respelled(cohort.frame[name], column) for name, column in columns.items()})
    return cohort.with_rows(frame, dictionary.changed(columns=tuple(columns.values())), measure=False)


def _column(name: str, entry: DeclaredColumn) -> Column:
    if entry.type == "category":
        return Column(name=name, kind="category", dtype="object", levels=entry.levels, gaps=entry.gaps)
    decimals = 0 if entry.type == "integer" else entry.decimals
    return Column(
        name=name,
        kind=entry.type or "number",
        dtype="Int64" if entry.type == "integer" else "float64",
        low=entry.min or 0,
        high=entry.max or 0,
        decimals=decimals,
        step=None if decimals is None else 10.0**-decimals,
        gaps=entry.gaps,
    )


def _respelled(values: pd.Series, column: Column) -> pd.Series:
    spellings = {folded(level): level for level in column.levels}
    return (
        values.astype(object).map(lambda value: spellings[folded(value)], na_action="ignore") if spellings else values
    )
