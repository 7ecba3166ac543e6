"""A table forced into its public dictionary. Each row is changed by what it holds itself, and none is refused."""

from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.declaration import Declaration, DeclaredColumn
from survsynth.cohort.events import BLANK
from survsynth.cohort.pointing import where
from survsynth.cohort.public_dictionary import public_schema
from survsynth.cohort.schema import Schema
from survsynth.cohort.spelling import folded
from survsynth.core.arrays import Array


def clamped(frame: pd.DataFrame, declared: Declaration, notices: list[str]) -> tuple[pd.DataFrame, Schema]:
    """The kept columns, and their schema as measured. `notices` gets the cells that were changed."""
    schema = public_schema(declared, list(frame.columns))
    values = {
        column.name: _covariate(frame[column.name], column, declared.column(column.name), notices)
        for column in schema.covariates
    }
    values[schema.time], values[schema.event] = _outcome(frame, schema, declared, notices)
    table = pd.DataFrame({c.name: c.as_series(values[c.name]) for c in schema.columns}).set_axis(frame.index)
    return table, schema.with_columns(c.measured(table[c.name]) for c in schema.columns).changed(declared=False)


def distinct_cells(cells: pd.Series) -> tuple[Array, list[Any]]:
    """Each cell's place among the distinct ones.

    Pandas takes True for 1, -0.0 for 0 and text for what precedes a NUL, so that one row would decide how others read.
    """
    places: dict[Any, int] = {}
    comparable = (cell if type(cell) is str else _comparable(cell) for cell in cells.tolist())
    return np.array([places.setdefault(cell, len(places)) for cell in comparable], dtype=int), list(places)


def _comparable(cell: Any) -> Any:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, bool) or not isinstance(cell, Real | Decimal):
        return str(cell)
    if isinstance(cell, Integral):
        return int(cell)
    return int(number) if (number := float(cell)).is_integer() else number


def _covariate(cells: pd.Series, column: Column, entry: DeclaredColumn, notices: list[str]) -> Array:
    values, is_gap = _read(cells, entry)
    if isinstance(column, Number):
        is_outside = (values < column.low) | (values > column.high)
        notices += _noted(cells, is_outside, f"It was clamped to the range {column.low:g} to {column.high:g}.")
        values = _within(values, column)
    wrong = np.isnan(values) & ~(is_gap & column.gaps)
    if column.gaps:
        notices += _noted(cells, wrong, "The dictionary does not allow that, so it became a gap.")
        return values
    if isinstance(column, Number):
        is_geometric = column.scale == "log" and column.low > 0
        middle = np.sqrt(column.low * column.high) if is_geometric else (column.low + column.high) / 2
        shown = filler = column.conform(np.array(middle)).item()
    else:
        shown, filler = column.levels[0], 0
    notices += _noted(cells, wrong, f"The dictionary allows neither that nor a gap, so it became {shown}.")
    return np.where(wrong, filler, values)


def _outcome(frame: pd.DataFrame, schema: Schema, declared: Declaration, notices: list[str]) -> tuple[Array, Array]:
    clock, entry = schema.time_column, declared.column(schema.event)
    time, (level, is_gap) = _read(frame[clock.name], declared.column(clock.name))[0], _read(frame[schema.event], entry)
    codes = [schema.causes.index(code) + 1 if code in schema.causes else 0 for code in entry.levels]
    event = np.array([*codes, 0], dtype=float)[np.nan_to_num(level, nan=-1).astype(int)]
    unknown = np.isnan(level) & ~(is_gap & (BLANK in declared.censored))
    notices += _noted(frame[schema.event], unknown, "The dictionary has no such outcome, so it counts as censored.")
    notices += _noted(frame[clock.name], np.isnan(time), f"The patient counts as censored at {clock.low:g}.")
    notices += _noted(frame[clock.name], time > clock.high, f"The patient counts as censored at {clock.high:g}.")
    notices += _noted(frame[clock.name], time < clock.low, f"It was raised to {clock.low:g}.")
    return _within(np.where(np.isnan(time), clock.low, time), clock), np.where(time <= clock.high, event, 0)


def _read(cells: pd.Series, entry: DeclaredColumn) -> tuple[Array, Array]:
    """Each cell as a number or as its level's place, or else NaN; and which cells are gaps."""
    if entry.type != "category" and cells.dtype.kind in "iuf":
        numbers = cells.to_numpy(float, na_value=np.nan)
        is_gap = np.isnan(numbers) | np.isin(numbers, [_number(code) for code in entry.missing])
        return np.where(is_gap, np.nan, numbers), is_gap
    codes, distinct = distinct_cells(cells)
    missing = set(map(folded, entry.missing))
    is_gap = np.array([cell is None or folded(cell) in missing for cell in distinct])
    if entry.type == "category":
        exact = {str(level): place for place, level in enumerate(entry.levels)}
        alike = {folded(level): place for place, level in reversed(list(enumerate(entry.levels)))}
        found = [
            exact[cell] if cell in exact else alike.get(folded(cell), np.nan)  # Levels may differ by case alone.
            for cell in distinct
        ]
    else:
        found = [_number(cell) for cell in distinct]
    return np.where(is_gap, np.nan, found)[codes], is_gap[codes]


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _within(values: Array, column: Number) -> Array:
    inside = np.clip(values, column.low, column.high)
    return inside.round() if column.kind == "integer" else inside


def _noted(cells: pd.Series, changed: Array, action: str) -> list[str]:
    if not changed.any():
        return []
    spelled = cells[changed].map(_comparable)
    return where(str(cells.name), spelled, pd.Series(True, spelled.index), action, shown=1)
