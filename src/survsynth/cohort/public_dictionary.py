"""A public dictionary: what it must say, and the schema that follows from it alone."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from survsynth.cohort.checks import outcome_names
from survsynth.cohort.columns import LARGEST_NUMBER, Category, Column, Integer, Number
from survsynth.cohort.declaration import Declaration, DeclaredColumn
from survsynth.cohort.dtypes import EXACT_INTEGERS
from survsynth.cohort.events import BLANK, MAX_CAUSES
from survsynth.cohort.schema import Schema
from survsynth.cohort.spelling import folded
from survsynth.core.limits import MAX_LEVELS

_UNPROTECTED_ROLES = {
    "visit": "several rows a patient",
    "entry": "entry times, or several rows a patient",
    "origin": "dates",
    "endpoint": "further endpoints",
    "id": "ids",
}
_MOST_DECIMALS = 10
_UNNAMED = "Unnamed: "  # A column with no header is read only if some row fills it, so it cannot be insisted on.
_PREAMBLE = """\
# Fill this in from the protocol, the data dictionary or common knowledge, never from the rows. It will be published.
# Under `censored`, give the event column's code for censoring. Give each column one of these:
#   {type: integer, min: 18, max: 110}
#   {type: number, min: 0, max: 500, decimals: 1, scale: log}    log suits a number with a long right tail
#   {type: category, levels: [I, II, III]}
#   {drop: true}                                                 for ids, dates and all that is not needed
# Add `gaps: true` where a value may be missing, and `missing: [999]` for codes that mean a gap.
"""


def template(names: Sequence[str], declared: Declaration) -> str:
    """A public dictionary to fill in. It takes nothing from the file but its header."""
    time, event = outcome_names(names, declared.time, declared.event)
    known = {time: {"type": "number", "min": 0}, event: {"type": "category", "levels": []}}
    heading = {"public": True, "time": time, "event": event, "censored": list(declared.censored)}
    heading |= declared.model_dump(mode="json", include={"decimal", "encoding"}, exclude_defaults=True)
    columns = {name: known.get(name, {}) for name in names if not name.startswith(_UNNAMED)}
    # Without its outer braces, a mapping of one column is that column's line.
    lines = (f"  {_yaml({name: entry}, inline=True).strip()[1:-1]}\n" for name, entry in columns.items())
    return _PREAMBLE + _yaml(heading) + "columns:\n" + "".join(lines)


def says_everything(declared: Declaration, names: Sequence[str]) -> bool:
    """Whether a table with this header can be read by the dictionary alone."""
    return declared.public and not public_problems(declared, names)


def public_problems(declared: Declaration, names: Sequence[str]) -> list[str]:
    """What keeps a dictionary from serving a guarantee. No row bears on it."""
    if roles := [
        f"A guarantee cannot yet cover {what}. Remove the role {role}, and give its column drop: true."
        for role, what in _UNPROTECTED_ROLES.items()
        if getattr(declared, role)
    ]:
        return roles
    time, event = outcome_names(names, declared.time, declared.event)
    present = {folded(name) for name in names}
    problems = [
        f"The dictionary describes a column {name!r}, which the table lacks."
        for name, entry in declared.columns.items()
        if folded(name) not in present and not entry.drop
    ]
    for name in dict.fromkeys([*kept_names(declared, names), time, event]):
        problems += (f"Column {name!r} {need}." for need in _needs(declared.column(name)))
    return problems + list(_outcome_problems(declared, time, event))


def kept_names(declared: Declaration, names: Sequence[str]) -> list[str]:
    entries = {name: declared.column(name) for name in names}
    return [name for name, entry in entries.items() if not entry.drop and (entry.type or not name.startswith(_UNNAMED))]


def public_schema(declared: Declaration, names: Sequence[str]) -> Schema:
    """Of a dictionary that says everything."""
    time, event = outcome_names(names, declared.time, declared.event)
    columns = {name: _column(name, declared.column(name)) for name in kept_names(declared, names)}
    censored = declared.column(event).level(declared.censored[0])
    columns[event] = columns[event].changed(levels=(censored, *_causes(declared, event)), gaps=False)
    columns[time] = columns[time].changed(gaps=False)
    return Schema(time=time, event=event, columns=tuple(columns.values()), declared=True)


def _yaml(content: dict[str, Any], inline: bool = False) -> str:
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=math.inf, default_flow_style=inline)


def _needs(entry: DeclaredColumn) -> Iterator[str]:
    bounds = entry.min or 0, entry.max or 0
    if entry.type == "date":
        yield "holds dates, which a guarantee cannot yet cover: give it drop: true"
    elif not entry.is_whole:
        yield "needs a type, and its levels or its min and max"
    elif entry.type == "category":
        if len(set(entry.levels)) < len(entry.levels) or len(entry.levels) > MAX_LEVELS:
            yield f"needs at most {MAX_LEVELS:,} levels, each listed once"
    elif entry.decimals is not None and not 0 <= entry.decimals <= _MOST_DECIMALS:
        yield f"needs decimals from 0 to {_MOST_DECIMALS}"
    elif not -LARGEST_NUMBER <= bounds[0] <= bounds[1] <= LARGEST_NUMBER:
        yield "needs a finite min that is at most its max"
    elif entry.type == "integer" and any(bound % 1 or abs(bound) >= EXACT_INTEGERS for bound in bounds):
        yield "is an integer, and needs a whole min and max of at most 15 digits"


def _outcome_problems(declared: Declaration, time: str, event: str) -> Iterator[str]:
    clock, outcome = declared.column(time), declared.column(event)
    if clock.drop or outcome.drop:
        yield "The dictionary must not drop the time or the event."
    if clock.is_whole and (clock.type == "category" or not 0 <= (clock.min or 0) < (clock.max or 0)):
        yield f"Column {time!r} is the time, so it needs a min of 0 or more, and a greater max."
    if not declared.censored:
        yield "The dictionary must name the censored code."
    elif outcome.is_whole and outcome.type != "category":
        yield f"Column {event!r} is the event, so it needs type: category, and its levels."
    elif outcome.is_whole:
        if not set(map(folded, declared.censored)) <= {BLANK, *map(folded, outcome.levels)}:
            yield f"Column {event!r} needs the censored code among its levels."
        if not 1 <= len(_causes(declared, event)) <= MAX_CAUSES:
            yield f"Column {event!r} needs from 1 to {MAX_CAUSES} levels besides the censored code."


def _causes(declared: Declaration, event: str) -> list[object]:
    return [code for code in declared.column(event).levels if folded(code) not in map(folded, declared.censored)]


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
        scale=entry.scale,
    )
