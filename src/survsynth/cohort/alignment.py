"""Other rows, such as test or synthetic ones, in a cohort's own terms."""

from collections.abc import Sequence

import pandas as pd

from survsynth.cohort.checks import time_problems
from survsynth.cohort.columns import Column, Number
from survsynth.cohort.dates import Date
from survsynth.cohort.dtypes import plain
from survsynth.cohort.events import BLANK
from survsynth.cohort.pointing import find_column, where
from survsynth.cohort.spelling import folded
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError


def aligned(frame: pd.DataFrame, cohort: Cohort, columns: Sequence[Column]) -> pd.DataFrame:
    """`columns` of `frame` under the cohort's names, with each level spelled as the cohort spells it."""
    result = {}
    for column in columns:
        values = column.respelled(plain(frame[find_column(list(frame.columns), column.name)]))
        if column.name == cohort.schema.event:
            synonyms = values.map(lambda value: BLANK if pd.isna(value) else folded(value)).isin(
                [folded(code) for code in cohort.censoring_codes]
            )
            values = values.mask(synonyms, column.levels[0])
        result[column.name] = values
    if (ids := cohort.schema.id) and cohort.schema.history and cohort.schema.time in result:
        result[ids.name] = own = frame[find_column(list(frame.columns), ids.name)]
        if problems := where(ids.name, own, own.isna(), "Every patient needs an id."):
            raise InputError(*problems)
    table = pd.DataFrame(result, frame.index)
    if problems := strangers(table, [c for c in columns if isinstance(c, Number)], "Use a finite number or a gap."):
        raise InputError(*problems)
    return table


def strangers(frame: pd.DataFrame, columns: Sequence[Column], fix: str) -> list[str]:
    """A problem for each column that cannot encode some of the frame's values."""
    return [problem for c in columns for problem in where(c.name, frame[c.name], c.strangers(frame[c.name]), fix)]


def on_one_schema(cohort: Cohort, *others: pd.DataFrame | Cohort) -> list[Cohort]:
    """The cohort and the other tables, with one set of levels, so that their codes mean the same."""
    schema = cohort.schema
    frames = [aligned(other.frame if isinstance(other, Cohort) else other, cohort, schema.columns) for other in others]
    for frame in frames:
        event = frame[schema.event]
        time = frame[schema.time]
        is_date = isinstance(schema.time_column, Date)
        problems = (
            where(time.name, time, time.isna(), "Fill it in.") if is_date else time_problems(time.name, time, True)
        )
        problems += where(
            event.name, event, ~event.isin(schema[event.name].levels), "The training rows have no such outcome."
        )
        if problems or frame.empty:
            raise InputError(*problems or ["A table has no rows."])
    shared = schema.with_columns(c.admitting(frame[c.name] for frame in frames) for c in schema.columns)
    return [cohort.with_rows(frame, shared) for frame in (cohort.frame, *frames)]
