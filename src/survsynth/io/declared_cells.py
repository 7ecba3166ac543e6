"""Raw cells read by a public dictionary alone, so that no cell's reading depends on any other."""

from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.declaration import DeclaredColumn
from survsynth.cohort.pointing import where
from survsynth.cohort.spelling import folded
from survsynth.io.cells import cleaned, gap_spellings
from survsynth.io.numerals import numeral

_FINEST_DECIMALS = 6


def declared_values(cells: pd.Series, entry: DeclaredColumn, mark: str, problems: list[str]) -> pd.Series:
    """The typed column. Cells that the entry does not allow are appended to `problems`."""
    codes, found = pd.factorize(cells.to_numpy(dtype=object), use_na_sentinel=False)
    gaps = gap_spellings(entry)
    distinct = [None if folded(cell) in gaps else cell for cell in map(cleaned, found)]
    if entry.type == "category":
        levels = [None if cell is None else entry.level(cell) for cell in distinct]
        return pd.Series(np.array(levels, dtype=object)[codes], cells.index)
    numbers = np.array([np.nan if cell is None else _number(cell, entry, mark) for cell in distinct])
    units = [folded(n.prefix + n.suffix) if (n := numeral(cell)) else "" for cell in distinct]
    wrong = np.isnan(numbers) & pd.notna(np.array(distinct, dtype=object))
    fix = f"A public dictionary needs a number with the decimal mark {mark!r}, or one of its missing codes."
    problems += where(str(cells.name), cells, pd.Series(wrong[codes]), fix)
    if len({unit for unit, number in zip(units, numbers, strict=True) if not np.isnan(number)}) > 1:
        problems += where(str(cells.name), cells, pd.Series(np.array(units)[codes] != ""), "Use one unit throughout.")
    return pd.Series(np.where(wrong, entry.max or 0, numbers)[codes], cells.index)


def _number(cell: Any, entry: DeclaredColumn, mark: str) -> float:
    if not (found := numeral(cell)) or mark not in found.readings:
        return np.nan
    if not found.bound:
        return found.readings[mark]
    decimals = 0 if entry.type == "integer" else _FINEST_DECIMALS if entry.decimals is None else entry.decimals
    past = found.readings[mark] + (1 if found.bound == ">" else -1) * 10.0**-decimals
    return float(np.clip(round(past, 10), entry.min, entry.max))
