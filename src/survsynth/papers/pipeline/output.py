"""One table or figure: what makes it, and from which files."""

from typing import Any, NamedTuple


class Output(NamedTuple):
    maker: str  # A function in survsynth.papers.reporting, as "module:name".
    caption: str
    inputs: list[str]
    options: dict[str, Any]
