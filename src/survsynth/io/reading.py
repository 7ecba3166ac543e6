"""A user's file to a cohort. It gives what a clean file would, or says why it cannot."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from survsynth.cohort.alignment import aligned
from survsynth.cohort.declaration import Declaration, DeclaredColumn, DictionarySource, read_declaration
from survsynth.cohort.notation import Labels, Notation
from survsynth.cohort.pointing import find_column
from survsynth.cohort.public_dictionary import says_everything
from survsynth.cohort.roles import Roles
from survsynth.cohort.schema import Schema
from survsynth.cohort.screening import holds_lists, looks_like_date
from survsynth.cohort.spelling import Level, folded
from survsynth.cohort.table import Cohort, Source, blank_missing
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike
from survsynth.io.cells import RawColumn
from survsynth.io.declared_cells import declared_frame
from survsynth.io.formats import RawTable, raw_table
from survsynth.io.labels import labelled, translated

_DATE_SAMPLE = 200


class _Table(NamedTuple):
    frame: pd.DataFrame
    notation: dict[str, Notation]
    problems: list[str]


def read_cohort(
    path: PathLike,
    time: str | None = None,
    event: str | None = None,
    *,
    censored: Level | Sequence[Level] | None = None,
    dictionary: DictionarySource = None,
    decimal: str | None = None,
    encoding: str | None = None,
    id: str | None = None,
    origin: str | None = None,
    entry: str | None = None,
    visit: str | None = None,
    endpoint: str | Sequence[str] | None = None,
) -> Cohort:
    """Read CSV, TSV, Excel, Parquet, Stata, SAS or SPSS. An `InputError` lists every problem found.

    Args:
        path: The file. Its ending gives its format, and any other ending means text.
        time: The column with the length of follow-up.
        event: The column that says how follow-up ended.
        censored: The event value or values that mean censored, where the column does not settle it.
        dictionary: A dictionary's file, or its content as a mapping. The other arguments overrule it.
        decimal: The decimal mark, "." or ",", where the file leaves it open.
        encoding: The code page of a file that is not Unicode, such as "cp1250".
        id: The column that names the patient. Synthetic patients get new ids of the same look.
        origin: The column with the date of time zero. Dates are then kept, and `time` may be one.
        entry: The column that says when a row came under observation: late entry, or an interval's start.
        visit: With `id`, the column that says when a row was measured. Its patient's time and event repeat on each.
        endpoint: Further events, each as "TIME:EVENT", or as "TIME" if that column is empty where there was none.

    >>> cohort = read_cohort("cohort.csv", time="days", event="status")
    >>> len(cohort), cohort.causes
    (300, 3)
    """
    roles = {"id": id, "origin": origin, "entry": entry, "visit": visit, "endpoint": endpoint}
    declared = read_declaration(dictionary).overruled(
        time=time, event=event, censored=censored, decimal=decimal, encoding=encoding, **roles
    )
    return cohort_in(path, declared)


def cohort_in(
    path: PathLike, declared: Declaration, complete: Callable[[pd.DataFrame, Declaration], Declaration] | None = None
) -> Cohort:
    """`complete` may add roles to the dictionary, from the table as it reads without them."""
    notices: list[str] = []
    levels = {folded(level) for entry in declared.columns.values() for level in entry.levels}
    raw = raw_table(Path(path), [declared.time or "", declared.event or ""], notices, declared.encoding, levels)
    if says_everything(declared, list(raw.cells.columns)):
        cohort = Cohort(declared_frame(raw, declared, notices), dictionary=declared)
        cohort.notices[:0], cohort.source = notices, Source(Path(path).name, raw.sha256)
        return cohort
    entries = {name: declared.column(name) for name in raw.cells.columns}
    if complete:
        declared = complete(_typed(raw, entries, declared, []).frame, declared)
    roles = Roles.of(declared, list(entries))
    time, event = roles.time, roles.event
    for name in roles.clocks:
        is_date = roles.origin and any(map(looks_like_date, raw.cells[name].head(_DATE_SAMPLE)))
        entries[name] = entries[name].changed(type="date" if is_date else "number")
    for name in filter(None, (event, *(event for _, event in roles.endpoints))):
        entries[name] = entries[name].changed(type="category")
    table = _typed(raw, {name: entry for name, entry in entries.items() if name != roles.id}, declared, notices)
    if roles.id:  # Only its look matters, and typing a value for each patient is slow.
        ids = raw.cells[roles.id]
        table.frame.insert(list(entries).index(roles.id), roles.id, ids.mask(ids == ""))
    if table.notation[time].below or table.notation[time].above:
        table.problems.append(
            f"Column {time!r} holds times with < or >. Give each time as a number, and censoring in {event!r}."
        )
    if table.problems and not roles.origin and looks_like_date(raw.cells[time].iloc[0]):
        table.problems.append(f"If {time!r} is a date, name the date of time zero with --origin.")
    try:
        cohort = Cohort(table.frame, time, event, dictionary=_in_held_spellings(declared, table, event))
    except InputError as error:
        raise InputError(*table.problems, *error.problems) from None
    if table.problems:
        raise InputError(*table.problems)
    cohort.note(table.notation)
    cohort.notices[:0] = notices
    cohort.source = Source(Path(path).name, raw.sha256)
    return cohort


def read_like(path: PathLike, cohort: Cohort, covariates_only: bool = False) -> pd.DataFrame:
    """Another file's rows in the columns, types and spellings of `cohort`. Its other columns are ignored."""
    columns, declared = (
        cohort.schema.covariates if covariates_only else cohort.schema.columns,
        cohort.declaration,
    )
    levels, notices = {folded(level) for column in columns for level in column.levels}, list[str]()
    raw = raw_table(Path(path), [column.name for column in columns], notices, declared.encoding, levels)
    for notice in notices:
        logging.getLogger("survsynth").warning(f"{path}: {notice}")
    kinds = {folded(column.name): column.kind for column in columns}
    entries = {
        name: declared.column(name).changed(type=kinds[folded(name)]) for name in raw.cells if folded(name) in kinds
    }
    try:
        table = _typed(raw, entries, declared, [])
        if problems := table.problems + _unit_problems(table.notation, cohort.schema):
            raise InputError(*problems)
        held = {name: translated(entry, table.notation[name].labels) for name, entry in entries.items()}
        blanked = {name: blank_missing(table.frame[name], entry) for name, entry in held.items()}
        if cohort.schema.history and (ids := cohort.schema.id) and not covariates_only:
            blanked[ids.name] = raw.cells[find_column(list(raw.cells), ids.name)].replace("", None)
        return aligned(pd.DataFrame(blanked, table.frame.index), cohort, columns)
    except InputError as error:
        raise InputError(*(f"{path}: {problem}" for problem in error.problems)) from None


def _in_held_spellings(declared: Declaration, table: _Table, event: str) -> Declaration:
    """The dictionary with each code or label as its column holds it."""
    labels = {folded(name): notation.labels for name, notation in table.notation.items()}
    columns = {name: translated(entry, labels.get(folded(name), Labels())) for name, entry in declared.columns.items()}
    censored = tuple(map(labels[folded(event)].spelled, declared.censored))
    if not table.frame[event].isin(censored).any():
        censored = declared.censored  # A labelled 0 that no row holds still says that nobody is censored.
    return declared.changed(columns=columns, censored=censored)


def _unit_problems(found: dict[str, Notation], trained: Schema) -> list[str]:
    units = {folded(column.name): column.notation.unit for column in trained.columns}
    return [
        f"Column {name!r} is in {notation.unit}, and in the training rows it is in {unit}. Use one unit throughout."
        for name, notation in found.items()
        if notation.unit and (unit := units.get(folded(name))) and folded(unit) != folded(notation.unit)
    ]


def _typed(raw: RawTable, entries: dict[str, DeclaredColumn], declared: Declaration, notices: list[str]) -> _Table:
    values = {name: raw.cells[name] for name in entries}
    notation, problems, columns = dict.fromkeys(entries, Notation()), list[str](), []
    for name, entry in entries.items():
        if name in raw.labels:
            values[name], labels = labelled(values[name], raw.labels[name], entry)
            notation[name] = Notation(labels=labels)
        elif entry.drop or not pd.api.types.is_string_dtype(values[name].dtype) or holds_lists(values[name]):
            continue
        else:
            columns.append(RawColumn(name, values[name], entry))
    mark = declared.decimal or _decimal_mark(columns, raw.delimiter)
    for column in columns:
        values[column.name], notation[column.name] = column.typed(mark), column.notation
        notices += column.notices
        problems += column.problems
    return _Table(pd.DataFrame(values, raw.cells.index), notation, problems)


def _decimal_mark(columns: list[RawColumn], delimiter: str | None) -> str | None:
    if marks := set().union(*(column.decimal_marks() for column in columns)):
        return marks.pop() if len(marks) == 1 else None
    commas = any("," in str(cell) for column in columns if any(column.numerals) for cell in column.distinct)
    return None if commas or delimiter == ";" else "."  # Where commas part the cells, 1.234 is a decimal.
