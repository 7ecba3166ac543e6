"""What can be wrong with a table's shape, names and cells, in words that name the cause."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from survsynth.cohort.columns import LARGEST_NUMBER
from survsynth.cohort.declaration import Declaration, DeclaredColumn
from survsynth.cohort.pointing import find_column, where
from survsynth.cohort.screening import are_written_dates, is_calendar
from survsynth.cohort.spelling import folded
from survsynth.core.errors import InputError, unknown
from survsynth.core.limits import MAX_CELLS, MAX_COLUMNS, MAX_LEVELS, MAX_ROWS


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"The table has {rows:,} rows of {columns:,} columns, and the limit is {MAX_CELLS:,} cells.")


def check_shape(names: list[str], rows: int) -> None:
    check_size(rows, len(names))
    if not rows:
        raise InputError("The table has a header but no rows.")
    if odd := [name for name in names if not isinstance(name, str)]:
        raise InputError(f"Column names must be text, and {odd[0]!r} is not. Try frame.rename(columns=str).")
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names, start=1):
        places.setdefault(name, []).append(place)
    if repeated := {name: found for name, found in places.items() if len(found) > 1}:
        raise InputError(
            *(
                f"The header {name!r} appears {'twice' if len(found) == 2 else f'{len(found)} times'}, "
                f"as columns {' and '.join(map(str, found))}. Give each its own name."
                for name, found in repeated.items()
            )
        )


def outcome_names(names: Sequence[str], time: str | None, event: str | None) -> tuple[str, str]:
    if not time or not event:
        raise InputError("Name the time and event columns, with --time and --event or in the dictionary.")
    time, event = find_column(names, time), find_column(names, event)
    if time == event:
        raise InputError(f"Column {time!r} cannot be both the time and the event.")
    return time, event


def declaration_problems(declared: Declaration, frame: pd.DataFrame) -> list[str]:
    present = {folded(name) for name in frame.columns}
    return [
        f"The dictionary does not fit the table. {unknown('column', name, frame.columns)}"
        for name in declared.columns
        if folded(name) not in present
    ]


def time_problems(name: str, values: pd.Series, all_zero: bool = False) -> list[str]:
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        held = "dates" if values.dtype.kind == "M" else f"{values.dtype} values"
        fix = " For a date, give --origin." * (held == "dates")
        return [f"Column {name!r} must hold the length of follow-up as a number, not {held}.{fix}"]
    problems = where(name, values, values.isna(), "Fill in the time or remove the row.")
    problems += where(name, values, values < 0, "A time cannot be negative: correct it or remove the row.")
    if not problems and not all_zero and not (values > 0).any():
        problems.append(f"Every time in column {name!r} is 0.")
    return problems if problems or values.empty else _dates_as_times(name, values)


def _dates_as_times(name: str, values: pd.Series) -> list[str]:
    numbers = values.to_numpy(float)
    fix = "That is a date. Name the date of time zero with --origin, or give the length of follow-up."
    if np.ptp(numbers) and is_calendar(name, numbers):
        return where(name, values, values.notna(), fix, shown=1)
    return where(name, values, pd.Series(are_written_dates(numbers) & (numbers > 100 * np.median(numbers))), fix)


def column_problems(name: str, values: pd.Series, entry: DeclaredColumn) -> list[str]:
    cells = partial(where, name, values)
    numeric = pd.api.types.is_numeric_dtype(values)
    problems = cells(values.abs() > LARGEST_NUMBER, "Use a finite number or a gap.") if values.dtype.kind == "f" else []
    if entry.levels:
        stranger = values.notna() & ~values.astype(object).map(folded).isin([folded(level) for level in entry.levels])
        problems += cells(stranger, "Correct it, or add it to the dictionary's levels or missing codes.")
    if entry.type == "category" or not numeric:
        if entry.type in ("number", "integer"):
            problems.append(f"The dictionary calls column {name!r} a {entry.type}, but it holds {values.dtype} values.")
        elif values.nunique() > MAX_LEVELS:
            problems.append(
                f"Column {name!r} has {values.nunique():,} levels, and the limit is {MAX_LEVELS:,}. "
                "Group them, or drop the column in the dictionary."
            )
        return problems
    if entry.type == "integer":
        problems += cells(values % 1 > 0, "The dictionary calls the column an integer.")
    if entry.min is not None:
        problems += cells(values < entry.min, f"The dictionary's min is {entry.min:g}.")
    if entry.max is not None:
        problems += cells(values > entry.max, f"The dictionary's max is {entry.max:g}.")
    return problems
