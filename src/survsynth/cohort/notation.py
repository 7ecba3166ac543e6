"""How a file wrote a column, beyond its values."""

from typing import Any, Self

import numpy as np
import pandas as pd

from survsynth.cohort.spelling import Level, folded
from survsynth.core.errors import InputError
from survsynth.core.settings import Record


class Labels(Record):
    """Value labels, as (code, label) in the order of the codes. A user may give either spelling of a value."""

    pairs: tuple[tuple[Level, str], ...] = ()
    shown: bool = False  # Whether the column holds the labels, as a category does, or the codes.

    def spelled(self, given: Any) -> Any:
        """A code or a label, as the column holds it. Any other value comes back as it is."""
        meant = [pair for pair in self.pairs if folded(given) in map(folded, pair)]
        if len(meant) > 1:
            raise InputError(f"{given} is one value's code and another's label. Give the other spelling of it.")
        return meant[0][self.shown] if meant else given

    def among(self, values: set[Any]) -> Self:
        return self.changed(pairs=tuple(pair for pair in self.pairs if pair[self.shown] in values))


class Notation(Record):
    prefix: str = ""
    suffix: str = ""
    width: int = 0  # For leading zeros.
    below: float | None = None  # A value under this is written as "<below".
    above: float | None = None
    gap: str = ""
    labels: Labels = Labels()

    @property
    def decorates(self) -> bool:
        """Whether its numbers can only be written as text."""
        return bool(self.unit or self.width or self.below is not None or self.above is not None)

    @property
    def unit(self) -> str:
        return (self.prefix + self.suffix).strip()

    def text(self, values: pd.Series, decimals: int | None) -> pd.Series:
        codes, distinct = pd.factorize(values)
        cells = [self._cell(value, decimals) for value in distinct.tolist()]
        return pd.Series(np.array([*cells, self.gap], dtype=object)[codes], values.index)

    def _cell(self, value: float, decimals: int | None) -> str:
        if self.below is not None and value < self.below:
            return f"<{self.below:g}{self.suffix}"
        if self.above is not None and value > self.above:
            return f">{self.above:g}{self.suffix}"
        digits = repr(value) if decimals is None else f"{value:0{self.width or ''}.{decimals}f}"
        return f"{self.prefix}{digits}{self.suffix}"
