"""The dictionary file that `check` writes and users edit. Whatever it leaves out is inferred."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator

from survsynth.cohort.columns import Kind
from survsynth.cohort.schema import Schema
from survsynth.cohort.spelling import Level, folded
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike
from survsynth.core.settings import Settings

Levels = Annotated[tuple[Level, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v] * bool(v))]

_PREAMBLE = """\
# Edit this file and pass it back with --dictionary. Any key may be left out. For each column:
#   type: number, integer, category or date     levels: the values that a category may hold
#   missing: codes that mean a gap        min, max: values outside these are refused
#   drop: true leaves the column out; false keeps a number that was taken for an identifier
# Every synthetic patient keeps the `rules`, and those that `nearly` all real ones keep. Add or strike any.
"""


class DeclaredColumn(Settings):
    type: Kind | None = None
    levels: Levels = ()
    missing: Levels = ()
    censored: Levels = ()  # For the event of a further endpoint.
    min: float | None = None
    max: float | None = None
    decimals: int | None = None
    scale: Literal["linear", "log"] = "linear"  # Read only under `public`.
    gaps: bool = False  # Read only under `public`.
    drop: bool | None = None

    def level(self, value: Any) -> Any:
        """The declared level that `value` spells, or else `value`."""
        alike = [level for level in self.levels if folded(level) == folded(value)]
        return value if value in alike or not alike else alike[0]

    @property
    def is_whole(self) -> bool:
        """Whether it says all that the column may hold."""
        return bool(self.levels if self.type == "category" else self.type and None not in (self.min, self.max))


class Declaration(Settings):
    time: str | None = None
    event: str | None = None
    censored: Levels = ()
    id: str | None = None
    origin: str | None = None
    entry: str | None = None
    visit: str | None = None
    endpoint: Texts = ()
    rules: Texts | None = None  # None means that they are to be found in the rows.
    nearly: Texts = ()  # Rules that a few real rows break.
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    distinct_patients: bool = False  # The user vouches that no patient has two rows.
    public: bool = False  # The user vouches that no bound or level here was read off the patients.
    columns: dict[str, DeclaredColumn] = {}

    def overruled(self, **given: Any) -> Self:
        """With the arguments of a command or a call in place of the dictionary's own keys."""
        return self.parse(dict(self) | {key: value for key, value in given.items() if value is not None}, "Arguments")

    def column(self, name: str) -> DeclaredColumn:
        alike = (entry for key, entry in self.columns.items() if folded(key) == folded(name))
        return self.columns.get(name) or next(alike, DeclaredColumn())


DictionarySource = Declaration | Mapping[str, Any] | PathLike | None


def read_declaration(source: DictionarySource) -> Declaration:
    if isinstance(source, Mapping):
        return Declaration.parse(source, "The dictionary")
    if source is None or isinstance(source, Declaration):
        return source or Declaration()
    try:
        # The base loader leaves `no`, `01` and `1:30` as typed, where the usual one would convert them.
        content = yaml.load(Path(source).read_bytes(), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None
    return Declaration.parse(content or {}, str(source))


def declaration_text(
    schema: Schema, extras: Mapping[str, Any] = {}, heading: Mapping[str, Any] = {}, preamble: str = _PREAMBLE
) -> str:
    """YAML for a dictionary. `extras` adds keys to a column, or adds a column; `heading` adds top-level keys."""
    columns = {column.name: column.entry() for column in schema.columns}
    for name, keys in extras.items():
        columns[name] = columns.get(name, {}) | keys
    roles: dict[str, Any] = {"id": schema.id and schema.id.name, "origin": schema.origin, "entry": schema.entry}
    roles["visit"] = schema.visit
    roles["endpoint"] = [":".join(filter(None, pair)) for pair in schema.endpoints]
    content = {"time": schema.time, "event": schema.event, "censored": schema[schema.event].levels[0]}
    content |= {key: value for key, value in roles.items() if value} | dict(heading)
    # A rule stands on a line of its own, and a column on one line.
    top = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=math.inf)
    return (
        preamble
        + top
        + yaml.safe_dump({"columns": columns}, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
    )
