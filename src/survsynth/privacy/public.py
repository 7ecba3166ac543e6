"""A cohort described by its declaration alone, as a guarantee of differential privacy requires."""

import numpy as np
import pandas as pd

from survsynth.cohort.alignment import strangers
from survsynth.cohort.columns import Category, Column, Integer, Number
from survsynth.cohort.declaration import DeclaredColumn
from survsynth.cohort.spelling import folded
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError


def as_declared(cohort: Cohort) -> Cohort:
    """The same rows under a dictionary in which no bound, level, rounding or gap was read off them."""
    declared, schema = cohort.declaration, cohort.schema
    problems = [f"Column {name!r} needs drop: true." for name in cohort.dropped if not declared.column(name).drop]
    if schema.id or schema.origin or schema.entry or schema.endpoints or declared.rules or declared.nearly:
        raise InputError(
            "Under a guarantee, privbayes cannot keep rules, ids, dates, entry times or further endpoints."
        )
    if not declared.censored:
        problems.append("The dictionary must name the censored code.")
    for name in schema.names:
        entry = declared.column(name)
        if not entry.is_whole or (name == schema.event and entry.type != "category"):
            problems.append(f"Column {name!r} needs a type, and its levels or its min and max.")
        elif cohort.frame[name].isna().any() and not entry.gaps:
            problems.append(f"Column {name!r} needs gaps: true.")
    if problems:
        raise InputError("The dictionary says public: true, so it must declare everything.", *problems)
    columns = {name: _column(name, declared.column(name)) for name in schema.names}
    causes = [code for code in columns[schema.event].levels if folded(code) not in map(folded, declared.censored)]
    outcomes = (declared.censored[0], *causes)
    columns[schema.event] = columns[schema.event].changed(levels=outcomes)
    frame = pd.DataFrame({name: _respelled(cohort.frame[name], declared.column(name)) for name in columns})
    frame[schema.event] = frame[schema.event].mask(cohort.endpoint().event == 0, outcomes[0])
    if problems := strangers(frame, list(columns.values()), "Add it to the dictionary's levels."):
        raise InputError(*problems)
    return cohort.with_rows(frame, schema.with_columns(columns.values()).changed(declared=True))


def _column(name: str, entry: DeclaredColumn) -> Column:
    if entry.type == "category":
        return Category(name=name, dtype="object", levels=entry.levels, gaps=entry.gaps)
    decimals = 0 if entry.type == "integer" else entry.decimals
    return (Integer if entry.type == "integer" else Number)(
        name=name,
        dtype="Int64" if entry.type == "integer" else "float64",
        low=entry.min or 0,
        high=entry.max or 0,
        decimals=decimals,
        step=None if decimals is None else 10.0**-decimals,
        gaps=entry.gaps,
    )


def _respelled(values: pd.Series, entry: DeclaredColumn) -> pd.Series:
    if entry.type != "category":
        return values
    codes, distinct = pd.factorize(values)
    return pd.Series(np.array([*map(entry.level, distinct.tolist()), None], dtype=object)[codes])
