"""One codec for each type of column: the passage between a user's values and a float array, in which a gap is NaN."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from survsynth.cohort.notation import Notation
from survsynth.cohort.spelling import Level, folded
from survsynth.core.arrays import Array, nearest
from survsynth.core.errors import InputError, unknown
from survsynth.core.limits import FEW_VALUES, SMALL_CELL
from survsynth.core.settings import Record

Kind = Literal["number", "integer", "category", "date"]
LARGEST_NUMBER = 1e30  # Its square is still finite in single precision's sums.
_MAX_DECIMALS = 10


class Column(Record):
    """What one column may hold, and how its file wrote it."""

    kind: ClassVar[Kind]  # Its name in a dictionary.

    name: str
    dtype: str
    levels: tuple[Level, ...] = ()
    gaps: bool = False
    notation: Notation = Notation()

    @property
    def discrete(self) -> bool:
        """A category, or a number that takes only a few values."""
        return bool(self.levels)

    @property
    def support(self) -> Array:
        """The encoded value of each of the `levels`."""
        raise NotImplementedError

    def encode(self, values: pd.Series) -> Array:
        raise NotImplementedError

    def conform(self, values: Array) -> Array:
        """The nearest encoded values that this column may hold."""
        return values

    def as_series(self, values: Array) -> pd.Series:
        raise NotImplementedError

    def decode(self, values: Array) -> pd.Series:
        """Back to the user's type, levels, bounds and rounding."""
        return self.as_series(self.conform(values))

    def measured(self, values: pd.Series) -> Self:
        """This column with the bounds, rounding and gaps of `values`. A category keeps its levels."""
        return self.changed(gaps=bool(values.isna().any()))

    def loosened(self) -> Self:
        """This column with round bounds, since the exact ones may each be one patient's value."""
        return self

    def respelled(self, values: pd.Series) -> pd.Series:
        """Another table's values, as this column would hold them."""
        raise NotImplementedError

    def admitting(self, others: Iterable[pd.Series]) -> Self:
        """This column, able to encode other tables' values too."""
        return self

    def strangers(self, values: pd.Series) -> pd.Series:
        """Which values it cannot encode."""
        raise NotImplementedError

    def span(self, wanted: Any) -> tuple[float, float]:
        """The least and greatest encoded value that a user's value or range stands for."""
        raise NotImplementedError

    def entry(self) -> dict[str, Any]:
        """Its keys in a dictionary file."""
        raise NotImplementedError

    def text(self, values: pd.Series) -> pd.Series:
        """Cells of a text file, for values of a numeric dtype."""
        raise NotImplementedError

    def _dtype_for(self, values: Array) -> str:
        """NumPy's integers and booleans cannot hold a gap."""
        if not np.isnan(values).any():
            return self.dtype
        return "boolean" if self.dtype == "bool" else "Int64" if self.dtype.startswith(("int", "uint")) else self.dtype


class Category(Column):
    """Encoded as the index of its level."""

    kind = "category"

    ordered: bool = False

    @property
    def discrete(self) -> bool:
        return True

    @property
    def support(self) -> Array:
        return np.arange(len(self.levels), dtype=float)

    def encode(self, values: pd.Series) -> Array:
        codes, seen = pd.factorize(values)
        index = {level: code for code, level in enumerate(self.levels)}
        if strangers := [value for value in seen.tolist() if value not in index]:
            raise InputError(f"Column {self.name!r} holds {strangers[0]!r}, which is not one of its levels.")
        return np.array([*(index[value] for value in seen.tolist()), np.nan], dtype=float)[codes]

    def as_series(self, values: Array) -> pd.Series:
        codes = np.nan_to_num(values, nan=-1).astype(int)
        levels = pd.Series(pd.Categorical.from_codes(codes, pd.Index(self.levels), ordered=self.ordered))
        return levels if self.dtype == "category" else levels.astype(object).astype(self._dtype_for(values))

    def respelled(self, values: pd.Series) -> pd.Series:
        labels, known = self.notation.labels, set(self.levels)
        spellings = {folded(spelling): pair[labels.shown] for pair in labels.pairs for spelling in pair}
        spellings |= {folded(level): level for level in self.levels}
        codes, seen = pd.factorize(values)
        levels = [value if value in known else spellings.get(folded(value), value) for value in seen.tolist()]
        return pd.Series(np.array([*levels, None], dtype=object)[codes], values.index)

    def admitting(self, others: Iterable[pd.Series]) -> Self:
        seen = (level for values in others for level in values.dropna().unique())
        return self.changed(levels=tuple(dict.fromkeys([*self.levels, *seen])))

    def strangers(self, values: pd.Series) -> pd.Series:
        return values.notna() & ~values.isin(self.levels)

    def span(self, wanted: Any) -> tuple[float, float]:
        level = self.respelled(pd.Series([wanted], dtype=object))[0]
        if level not in self.levels:
            raise unknown(f"{self.name} level", wanted, map(str, self.levels))
        return self.levels.index(level), self.levels.index(level)

    def entry(self) -> dict[str, Any]:
        return {"type": self.kind, "levels": list(self.levels)}

    def text(self, values: pd.Series) -> pd.Series:
        return self.notation.text(values, 0 if (values.dropna() % 1 == 0).all() else None)


class Number(Column):
    """Encoded as itself."""

    kind: ClassVar[Kind] = "number"

    low: float = 0
    high: float = 0
    decimals: int | None = None
    step: float | None = None
    scale: Literal["linear", "log"] = "linear"  # As a public dictionary declared it.

    @property
    def support(self) -> Array:
        return np.array(self.levels, dtype=float)

    def encode(self, values: pd.Series) -> Array:
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isnan(numbers), np.nan, numbers)  # R's NA is a NaN that makes arithmetic warn.

    def conform(self, values: Array) -> Array:
        if self.levels:
            return np.where(np.isnan(values), np.nan, self.support[nearest(self.support, values)])
        return np.clip(self.rounded(values), self.low, self.high) + 0.0  # Adding zero turns -0.0 into 0.0.

    def rounded(self, values: Array) -> Array:
        if not self.step or self.decimals is None:
            return values
        return np.round(np.round(values / self.step) * self.step, self.decimals)

    def as_series(self, values: Array) -> pd.Series:
        return pd.Series(values).astype(self._dtype_for(values))

    def measured(self, values: pd.Series) -> Self:
        if values.isna().all():
            return self.changed(gaps=True, levels=(), low=0, high=0)
        present = values.dropna().to_numpy(dtype="float32" if self.dtype.lower() == "float32" else float)
        distinct = np.unique(present)
        decimals, step = rounding(distinct)
        few = len(distinct) <= min(FEW_VALUES, max(len(present) // SMALL_CELL, 1))
        bounded = self.changed(low=float(distinct[0]), high=float(distinct[-1]), gaps=len(present) < len(values))
        return bounded.changed(levels=tuple(distinct.tolist()) if few else (), decimals=decimals, step=step)

    def loosened(self) -> Self:
        if self.discrete or self.high == self.low:
            return self
        digits = -int(np.floor(np.log10((self.high - self.low) / 2)))
        grid = 10.0**-digits
        low, high = round((np.ceil(self.low / grid) - 1) * grid, digits), round((self.high // grid + 1) * grid, digits)
        return self.changed(low=float(max(low, 0) if self.low >= 0 else low), high=float(high))

    def respelled(self, values: pd.Series) -> pd.Series:
        if not pd.api.types.is_numeric_dtype(values) and values.notna().any():
            raise InputError(f"Column {self.name!r} must hold numbers, as it does in the training rows.")
        return values

    def strangers(self, values: pd.Series) -> pd.Series:
        return values.astype(float).abs() > LARGEST_NUMBER

    def span(self, wanted: Any) -> tuple[float, float]:
        low, dots, high = str(self.notation.labels.spelled(wanted)).partition("..")
        try:
            return (float(low or "-inf"), float(high or "inf")) if dots else (float(low), float(low))
        except ValueError:
            raise InputError(
                f"Column {self.name!r} takes a number or a range such as 50..60, not {wanted!r}."
            ) from None

    def entry(self) -> dict[str, Any]:
        return {"type": self.kind, "min": float(self.low), "max": float(self.high)}

    def text(self, values: pd.Series) -> pd.Series:
        return self.notation.text(values, self.decimals)

    def shown(self, value: float, decimals: int) -> str:
        """An encoded value, for a reader."""
        return f"{value:.{decimals}f}"


class Integer(Number):
    kind = "integer"

    def entry(self) -> dict[str, Any]:
        return {"type": self.kind, "min": int(self.low), "max": int(self.high)}


CODECS: dict[Kind, type[Column]] = {"category": Category, "number": Number, "integer": Integer}


def describe(name: str, values: pd.Series, kind: Kind | None = None) -> Column:
    """Infer a column's entry from its values."""
    column = CODECS[kind or _infer_kind(values)](name=name, dtype=str(values.dtype))
    if not isinstance(column, Category):
        return column.measured(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = values.cat.remove_unused_categories().cat.categories.tolist()
        column = column.changed(ordered=bool(values.cat.ordered))
    else:
        levels = sorted(values.dropna().drop_duplicates().tolist(), key=lambda level: (isinstance(level, str), level))
    return column.changed(levels=tuple(levels)).measured(values)


def _infer_kind(values: pd.Series) -> Kind:
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return "category"
    distinct = np.unique(values.dropna().to_numpy(dtype=float))
    if not len(distinct) or (distinct % 1).any():
        return "number"
    if 3 <= len(distinct) <= FEW_VALUES:
        # Codes such as 1, 2, 3, 99: one jump dwarfs the others, and the far value is too common for an outlier.
        jumps = np.diff(distinct)
        at_ends = min((values == distinct[0]).sum(), (values == distinct[-1]).sum())
        if jumps.max() > 5 * (jumps.sum() - jumps.max()) and at_ends >= SMALL_CELL:
            return "category"
    return "integer"


def rounding(distinct: Array) -> tuple[int | None, float | None]:
    """The decimals that the values use, and the step of their grid (6 for visits at 6, 12, 18, ...)."""
    for decimals in range(_MAX_DECIMALS + 1):
        if np.abs(distinct).max() * 10.0**decimals > 2**52:
            break
        if (np.round(distinct.astype(float), decimals).astype(distinct.dtype) == distinct).all():
            units = np.round(distinct.astype(float) * 10.0**decimals).astype(np.int64)
            return decimals, max(int(np.gcd.reduce(units)), 1) / 10**decimals
    return None, None
