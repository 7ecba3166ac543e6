"""Dates: how a file wrote them, and their codec."""

import datetime
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Column, Kind, Number
from survsynth.cohort.pointing import where
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError

DateOrder = Literal["dmy", "mdy"]
_SECONDS_A_DAY = 86_400
_CLOCKS = ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S", "T%H:%M:%SZ", ":%H:%M:%S")
_PLAIN = (
    *(f"%Y{mark}%m{mark}%d" for mark in ("-", "/", ".", "")),
    *(f"%d{mark}{month}{mark}%Y" for mark in ("-", " ", "", "/") for month in ("%b", "%B")),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%Y-%m", "%Y%m", "%m/%Y", "%b %Y", "%b-%Y"),
)
_BY_ORDER = {
    "dmy": [f"%d{mark}%m{mark}%Y" for mark in ("/", ".", "-", "")],
    "mdy": [f"%m{mark}%d{mark}%Y" for mark in ("/", ".", "-", "")],
}
_TRIED = 30  # Cells by which a format is chosen. It must then read them all.
_EPOCH = np.datetime64(0, "s")


class Date(Number):
    """Encoded as days since 1970. The user's cells are text or whole numbers in `format`, or else true dates."""

    kind: ClassVar[Kind] = "date"

    format: str = ""
    monthly: bool = False
    unpadded: bool = False  # As in 1/2/2020.
    letters: Literal["title", "upper", "lower"] = "title"

    def encode(self, values: pd.Series) -> Array:
        return _days(values, self.format)

    def rounded(self, values: Array) -> Array:
        if not self.monthly:
            return np.round(values / (self.step or 1)) * (self.step or 1)
        first = as_moments(values + 14).astype("datetime64[M]")
        return (first.astype("datetime64[s]") - _EPOCH) / np.timedelta64(1, "D")

    def as_series(self, values: Array) -> pd.Series:
        if not self.format:
            return pd.Series(as_moments(values))
        codes, distinct = pd.factorize(values)
        cells = pd.Series(as_moments(distinct)).dt.strftime(self.format).astype(object)
        if self.unpadded:
            cells = cells.str.replace(r"(?<![\d:])0(?=\d\b)(?!\d:)", "", regex=True)
        if self.letters != "title":
            cells = getattr(cells.str, self.letters)()
        series = pd.Series(np.r_[cells.to_numpy(), [None]][codes])
        is_number = self.dtype.lower().startswith(("int", "uint", "float"))
        return pd.to_numeric(series).astype(self._dtype_for(values)) if is_number else series

    def measured(self, values: pd.Series) -> Self:
        days = self.encode(values)
        present = days[~np.isnan(days)]
        if not len(present):
            return self.changed(gaps=True)
        seconds = np.round(present * _SECONDS_A_DAY)
        unit = next(unit for unit in (_SECONDS_A_DAY, 60, 1) if not (seconds % unit).any())
        bounds = {"low": float(present.min()), "high": float(present.max())}
        return self.changed(**bounds, step=unit / _SECONDS_A_DAY, decimals=0, gaps=len(present) < len(days))

    def respelled(self, values: pd.Series) -> pd.Series:
        days = _days(values, self.format)
        if np.isnan(days[values.notna().to_numpy()]).any():  # Another file may hold true dates, or write them as ISO.
            days = _days(values, "ISO8601")
        if problems := where(self.name, values, values.notna() & np.isnan(days), "Write it as the training rows do."):
            raise InputError(*problems)
        return self.as_series(days).set_axis(values.index)

    def strangers(self, values: pd.Series) -> pd.Series:
        return values.notna() & np.isnan(self.encode(values))

    def span(self, wanted: Any) -> tuple[float, float]:
        low, dots, high = str(wanted).partition("..")
        days = self.encode(self.respelled(pd.Series([low or None, (high if dots else low) or None], dtype=object)))
        return float(np.nan_to_num(days[0], nan=-np.inf)), float(np.nan_to_num(days[1], nan=np.inf))

    def entry(self) -> dict[str, Any]:
        return {"type": self.kind}

    def text(self, values: pd.Series) -> pd.Series:
        return self.notation.text(values, 0)

    def shown(self, value: float, decimals: int) -> str:
        return str(as_moments(np.array([value]))[0].astype("datetime64[D]"))


def as_moments(days: Array) -> Array:
    return _EPOCH + np.round(days * _SECONDS_A_DAY).astype("timedelta64[s]")


def date_order_of(columns: Iterable[Column]) -> dict[str, Any]:
    """The dictionary's key, if any of these columns needs it."""
    formats = [column.format for column in columns if isinstance(column, Date)]
    orders = [order for order, own in _BY_ORDER.items() if any(written.startswith(tuple(own)) for written in formats)]
    return {"date_order": orders[0]} if orders else {}


def date_columns(table: Mapping[str, pd.Series], order: DateOrder | None) -> dict[str, Date]:
    """The codec of each column. One column that shows the order of day and month settles it for the others."""
    readings = {name: _readings(name, values) for name, values in table.items()}
    proven = {next(iter(found)) for found in readings.values() if len(found) == 1} - {None}
    order = order or (proven.pop() if len(proven) == 1 else None)
    columns = {}
    for name, found in readings.items():
        if len(found) > 1 and not order:
            raise InputError(
                f"In column {name!r}, a date such as {table[name].dropna().iloc[0]} could have its day or its month "
                "first. Say which in the dictionary, with date_order: dmy or date_order: mdy."
            )
        columns[name] = _described(name, table[name], found[order] if len(found) > 1 else next(iter(found.values())))
    return columns


def _readings(name: str, values: pd.Series) -> dict[Any, str]:
    """The formats that read every cell, by the order of day and month that each assumes, if it assumes one."""
    cells = values.dropna().drop_duplicates()
    if cells.empty or values.dtype.kind == "M" or all(isinstance(cell, datetime.date) for cell in cells):
        return {None: ""}
    found: dict[Any, str] = {}
    tried, best = cells.sample(min(len(cells), _TRIED), random_state=0), np.ones(len(values), dtype=bool)
    families: dict[Any, Any] = {None: _PLAIN, **_BY_ORDER}
    clocks = _CLOCKS if ":" in "".join(map(str, tried)) else _CLOCKS[:1]
    for order, formats in families.items():
        for written in map("".join, product(formats, clocks)):
            if np.isnan(_days(tried, written)).mean() < 1 and order not in found and None not in found:
                wrong = values.notna().to_numpy() & np.isnan(_days(values, written))
                best = wrong if wrong.sum() < best.sum() else best
                found |= {} if wrong.any() else {order: written}
    if not found:
        fix = "Write every date of the column in one way, with a year of four digits, or drop it in the dictionary."
        raise InputError(*where(name, values, values.notna() & best, fix))
    return found


def _described(name: str, values: pd.Series, written: str) -> Date:
    cells = " ".join(_as_text(values.dropna().drop_duplicates().head(1_000), written)) if written else ""
    has_names = bool(re.search("%[bB]", written))
    letters: Any = "upper" if has_names and cells.isupper() else "lower" if has_names and cells.islower() else "title"
    unpadded = bool(re.search(r"(?<![\d:])\d(?![\d:])", cells))
    days = _days(values, written)
    firsts = as_moments(days[~np.isnan(days)])
    monthly = bool(len(firsts)) and bool((firsts == firsts.astype("datetime64[M]")).all())
    dtype = str(values.dtype) if written else "datetime64[s]"
    return Date(name=name, dtype=dtype, format=written, monthly=monthly, unpadded=unpadded, letters=letters).measured(
        values
    )


def _as_text(cells: pd.Series, written: str) -> pd.Series:
    if cells.dtype.kind not in "iuf":
        return cells.astype(str)
    return cells.astype("int64").astype(str).str.zfill(len("DDMMYYYY") if written.endswith("%Y") else 0)


def _days(values: pd.Series, written: str) -> Array:
    """NaN for a gap, and for a cell that the format does not read."""
    codes, distinct = pd.factorize(values)
    cells = pd.Series(distinct)
    if not written or cells.dtype.kind == "M":
        moments = pd.to_datetime(cells, errors="coerce")
    else:
        text = _as_text(cells, written)
        moments = pd.to_datetime(text, format=written, errors="coerce")
        if re.fullmatch("(%[Ymd])+", written):  # With no separators, only the length tells 201511 from 2015-1-1.
            moments = moments.where(text.str.len() == len(written) + 2)
    days = (moments.dt.tz_localize(None).to_numpy("datetime64[s]") - _EPOCH) / np.timedelta64(1, "D")
    return np.r_[days, np.nan][codes]
