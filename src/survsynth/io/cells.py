"""Raw cells to typed columns."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.columns import rounding
from survsynth.cohort.declaration import DeclaredColumn
from survsynth.cohort.dtypes import EXACT_INTEGERS
from survsynth.cohort.notation import Notation
from survsynth.cohort.pointing import where
from survsynth.cohort.screening import header_identifies
from survsynth.cohort.spelling import folded, tidy
from survsynth.core.arrays import Array
from survsynth.core.limits import FEW_VALUES, SMALL_CELL
from survsynth.io.numerals import Numeral, numeral
from survsynth.io.writing import unquoted

_GAPS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", ".", "\\n", "#null!"}
# Among numbers these can only be gaps. Among words, "None" or "-" may be a real level.
_GAPS_AMONG_NUMBERS = {
    "none",
    "unknown",
    "unk",
    "missing",
    "-",
    "--",
    "–",
    "—",
    "?",
    "nd",
    "n.a.",
    "n.d.",
    "not done",
    "not recorded",
}
_PLAIN = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d+)?\n)*", re.ASCII)
_LONG_WHOLE = re.compile(r"-?\d{16,}")


class RawColumn:
    """One column's distinct cells. `typed` appends to `problems` and `notices` rather than raising."""

    def __init__(self, name: str, cells: pd.Series, entry: DeclaredColumn) -> None:
        self.name, self.cells, self.entry = name, cells, entry
        self.problems: list[str] = []
        self.notices: list[str] = []
        self.notation = Notation()
        self.codes, found = pd.factorize(cells.to_numpy(dtype=object), use_na_sentinel=False)
        self.counts = np.bincount(self.codes)
        self.plain = None if entry.missing else _plain_numbers(found)
        self.distinct = [cleaned(cell) for cell in found] if self.plain is None else list(found)
        self.numerals: list[Numeral | None] = []
        if self.plain is None:
            gaps = gap_spellings(entry)
            self.gap = np.array([folded(cell) in gaps for cell in self.distinct])
            self.numerals = [None if gap else numeral(cell) for cell, gap in zip(self.distinct, self.gap, strict=True)]

    def decimal_marks(self) -> set[str]:
        """The marks that this column, if it is one of numbers, proves the file to use."""
        if self.plain is not None:
            return {"."} if any(isinstance(cell, str) and "." in cell for cell in self.distinct) else set()
        found = [number for number in self.numerals if number]
        return (
            {mark for n in found if len(n.readings) == 1 for mark in n.readings}
            if 2 * len(found) > (~self.gap).sum()
            else set()
        )

    def typed(self, file_mark: str | None) -> pd.Series:
        if self.plain is not None:
            return self._series(self.plain)
        if self._is_numeric():
            return self._series(self._numbers(file_mark))
        self._keep_region_codes()
        self._note_gaps()
        return pd.Series(self._levels()[self.codes], self.cells.index, dtype=object)

    def _is_numeric(self) -> bool:
        numbers = [number for number in self.numerals if number]
        blank = self.gap | np.array([folded(cell) in _GAPS_AMONG_NUMBERS for cell in self.distinct])
        words = int((~blank).sum()) - len(numbers)
        codes = any(number.width for number in numbers)
        decorated = any(number.bound or number.suffix.strip() not in ("", "%") for number in numbers)
        if self.entry.type in ("number", "integer"):
            numeric = True
        elif self.entry.type == "date" or any(isinstance(cell, str) and _is_long_code(cell) for cell in self.distinct):
            numeric = False
        elif self.entry.type == "category" or len(numbers) <= FEW_VALUES:
            # Among few codes, "None" is as likely a level as a gap, and a level loses nothing.
            numeric = not (words or codes or decorated or any(folded(cell) == "none" for cell in self.distinct))
            numeric &= bool(numbers) or bool(self.gap.all())
        else:
            numeric = len(numbers) > words and not (codes and all(n.readings.get(".", 0.5) % 1 == 0 for n in numbers))
            numeric &= not ((words or decorated) and header_identifies(self.name))
        if numeric:
            self.gap = blank
        return numeric

    def _numbers(self, file_mark: str | None) -> Array:
        own = self.decimal_marks()
        mark = own.pop() if len(own) == 1 else file_mark
        self._refuse(
            [not (number or gap) for number, gap in zip(self.numerals, self.gap, strict=True)],
            "The column is one of numbers: correct the cell, or list it under missing in a dictionary.",
        )
        if mark is None or len(own) > 1:
            self._refuse(
                [bool(number and number.ambiguous) for number in self.numerals],
                "That could be a decimal or a thousands separator: give --decimal . or --decimal , to say which.",
            )
        values = np.array(
            [n.readings.get(mark or ".", next(iter(n.readings.values()))) if n else np.nan for n in self.numerals]
        )
        units = Counter((n.prefix, n.suffix) for n in self.numerals if n and n.prefix + n.suffix)
        prefix, suffix = units.most_common(1)[0][0] if units else ("", "")
        bare = sum(bool(n and not n.prefix + n.suffix) for n in self.numerals)
        # A unit on a few cells only may be another unit than that of the rest.
        expected = {"", folded(prefix + suffix)} if units.total() > bare else {""}
        self._refuse(
            [bool(n and folded(n.prefix + n.suffix) not in expected) for n in self.numerals],
            "The other cells do not have that unit. Use one unit throughout.",
        )
        below, above = (self._limit(values, bound) for bound in "<>")
        self.notation = Notation(
            prefix=prefix,
            suffix=suffix,
            width=max((n.width for n in self.numerals if n), default=0),
            below=below,
            above=above,
        )
        self._note_gaps()
        # A refused cell gets a harmless value, so that the checks that follow report only their own problems.
        return np.where(np.isnan(values) & ~self.gap, np.abs(np.nan_to_num(values)).max() or 1, values)

    def _limit(self, values: Array, bound: str) -> float | None:
        """Put the cells beyond a detection limit one rounding step past it."""
        beyond = np.array([bool(number and number.bound == bound) for number in self.numerals])
        if not beyond.any():
            return None
        limit, side = float(values[beyond][0]), 1 if bound == ">" else -1
        if np.ptp(values[beyond]) or (side * (values[~beyond] - limit) > 0).any():
            self._refuse(
                list(beyond),
                "Other cells lie past that limit. Use one limit, or list it under missing in a dictionary.",
            )
            return None
        decimals = rounding(np.unique(values[~np.isnan(values)]))[0]
        values[beyond] = round(limit + side * 10.0 ** -(6 if decimals is None else decimals), 10)
        self.notices.append(
            f"Column {self.name!r} is read as a number, with its {self.counts[beyond].sum()} cells of "
            f"'{bound}{limit:g}' "
            "just past that limit; they are written back the same way."
        )
        return limit

    def _levels(self) -> Array:
        """Spellings that differ only in case become the commonest, unless case is all that tells the levels apart."""
        text = [folded(cell) if isinstance(cell, int | float) else cell for cell in self.distinct]
        declared = {str(level) for level in self.entry.levels}
        totals: Counter[Any] = Counter()
        for cell, count, gap in zip(text, self.counts, self.gap, strict=True):
            totals[cell] += 0 if gap else count
        usual: dict[str, Any] = {}
        for cell in sorted(+totals, key=lambda cell: (cell not in declared, -totals[cell], str(cell))):
            usual.setdefault(folded(cell), cell)
        genotypes = len(usual) == 1 and sum(count >= SMALL_CELL for count in totals.values()) > 1
        spelled = {cell: cell if genotypes or cell in declared else usual[folded(cell)] for cell in +totals}
        if merged := sum(cell != level for cell, level in spelled.items()):
            self.notices.append(
                f"In column {self.name!r}, {merged} spellings that differ only in letter case were merged."
            )
        return np.array(
            [None if gap else spelled[cell] for cell, gap in zip(text, self.gap, strict=True)], dtype=object
        )

    def _series(self, values: Array) -> pd.Series:
        series, present = pd.Series(values[self.codes], self.cells.index), values[~np.isnan(values)]
        if len(present) and (np.abs(present) < EXACT_INTEGERS).all() and not (present % 1).any():
            return series.astype("int64" if len(present) == len(values) else "Int64")
        return series

    def _keep_region_codes(self) -> None:
        """Where gaps are empty cells, a common NA among short capitals such as EU is a level."""
        spellings = [cell for cell, gap in zip(self.distinct, self.gap, strict=True) if gap]
        levels = [str(cell) for cell, gap in zip(self.distinct, self.gap, strict=True) if not gap]
        if {"", "NA"} <= set(spellings) and all(level.isupper() for level in levels) and not self.entry.missing:
            self.gap &= np.array([cell != "NA" for cell in self.distinct])

    def _note_gaps(self) -> None:
        """The commonest spelling of a gap is the one that is written back."""
        declared = {folded(code) for code in self.entry.missing}
        spellings: Counter[str] = Counter()
        for cell, count, gap in zip(self.distinct, self.counts, self.gap, strict=True):
            if gap and folded(cell) not in declared:
                spellings[str(cell)] += count
        if spellings:
            self.notation = self.notation.changed(gap=spellings.most_common(1)[0][0])
        if tokens := sorted({str(cell) for cell, gap in zip(self.distinct, self.gap, strict=True) if gap} - {""}):
            self.notices.append(f"In column {self.name!r}, {' and '.join(map(repr, tokens))} is read as a gap.")

    def _refuse(self, wrong: list[bool], fix: str) -> None:
        self.problems += where(self.name, self.cells, pd.Series(np.array(wrong)[self.codes]), fix)


def gap_spellings(entry: DeclaredColumn) -> set[str]:
    usual = _GAPS | _GAPS_AMONG_NUMBERS if entry.type in ("number", "integer") else _GAPS
    return (usual - {folded(level) for level in entry.levels}) | {folded(code) for code in entry.missing}


def _is_long_code(cell: str) -> bool:
    return bool(_LONG_WHOLE.fullmatch(cell)) and abs(int(cell[:30])) >= EXACT_INTEGERS


def _plain_numbers(cells: Array) -> Array | None:
    """The common case in one step. Cells that all look like 1.234 are left for the decimal mark to settle."""
    filled = cells != ""
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        return None
    joined = "\n".join(cells[filled]) + "\n"
    if not _PLAIN.fullmatch(joined) or joined.count("\n") != filled.sum():
        return None
    if "." in joined and not re.search(r"\.(\d\d?|\d{4,})\n|(^|\n)-?(0|\d{4,})\.", joined):
        return None
    return np.where(filled, cells, "nan").astype(float)


def cleaned(cell: Any) -> Any:
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if not isinstance(cell, str):
        return "" if np.ndim(cell) == 0 and pd.isna(cell) else cell
    text = tidy(cell)
    if text[:2] == '="' and text[-1] == '"':  # How an export makes Excel keep leading zeros.
        return text[2:-1]
    return text[1:] if text[:1] == "'" and text[1:].isdigit() else unquoted(text)
