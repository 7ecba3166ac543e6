"""How a file wrote a column, beyond its values."""

import numpy as np
import pandas as pd

from survsynth.cohort.labels import Labels
from survsynth.core.settings import Settings


class Notation(Settings):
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
