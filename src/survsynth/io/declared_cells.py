"""Raw cells read by a public dictionary alone, so that no cell's reading depends on any other."""

import numpy as np
import pandas as pd

from survsynth.cohort.clamping import distinct_cells
from survsynth.cohort.declaration import Declaration, DeclaredColumn
from survsynth.cohort.notation import Labels
from survsynth.cohort.pointing import where
from survsynth.cohort.public_dictionary import kept_names
from survsynth.cohort.spelling import folded
from survsynth.io.cells import cleaned, gap_spellings
from survsynth.io.formats import RawTable
from survsynth.io.numerals import Numeral, numeral

_FINEST_DECIMALS = 6


def declared_frame(raw: RawTable, declared: Declaration, notices: list[str]) -> pd.DataFrame:
    """The table, with the kept columns typed. A cell that cannot be read becomes a gap, and `notices` names it."""
    columns = dict(raw.cells.items())
    for name in kept_names(declared, list(columns)):
        entry = declared.column(name)
        if name in raw.labels:
            columns[name] = _as_listed(columns[name], raw.labels[name], entry)
        if entry.type == "category" or columns[name].dtype.kind not in "iuf":
            columns[name] = declared_values(columns[name], entry, declared.decimal or ".", notices)
    return pd.DataFrame(columns)


def declared_values(cells: pd.Series, entry: DeclaredColumn, mark: str, problems: list[str]) -> pd.Series:
    """The typed column. Cells that the entry does not allow are appended to `problems`."""
    (codes, found), gaps = distinct_cells(cells), gap_spellings(entry)
    distinct = [None if folded(cell) in gaps else cell for cell in map(cleaned, found)]
    if entry.type == "category":
        return pd.Series(np.array(distinct, dtype=object)[codes], cells.index)
    numerals = [numeral(cell) for cell in distinct]
    numbers = np.array([_number(own, entry, mark) for own in numerals])
    units = [folded(own.prefix + own.suffix) if own else "" for own in numerals]
    wrong = np.isnan(numbers) & pd.notna(np.array(distinct, dtype=object))
    fix = f"A public dictionary needs a number with the decimal mark {mark!r}, or a missing code: it is a gap."
    problems += where(str(cells.name), cells, pd.Series(wrong[codes]), fix)
    if len({unit for unit, number in zip(units, numbers, strict=True) if not np.isnan(number)}) > 1:
        problems += where(str(cells.name), cells, pd.Series(np.array(units)[codes] != ""), "Use one unit throughout.")
    return pd.Series(numbers[codes], cells.index)


def _as_listed(codes: pd.Series, labels: Labels, entry: DeclaredColumn) -> pd.Series:
    """Each code, or its label where that is what the entry lists."""
    listed = {folded(level) for level in (*entry.levels, *entry.missing)}
    spelled = {code: label for code, label in labels.pairs if folded(label) in listed}
    return codes.astype(object).map(lambda code: spelled.get(code, code), na_action="ignore") if spelled else codes


def _number(found: Numeral | None, entry: DeclaredColumn, mark: str) -> float:
    if not found or mark not in found.readings:
        return np.nan
    if not found.bound:
        return found.readings[mark]
    decimals = 0 if entry.type == "integer" else _FINEST_DECIMALS if entry.decimals is None else entry.decimals
    past = found.readings[mark] + (1 if found.bound == ">" else -1) * 10.0**-decimals
    return float(np.clip(round(past, 10), entry.min, entry.max))
