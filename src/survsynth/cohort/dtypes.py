"""Columns of every pandas type, as the few types that a cohort holds."""

import numpy as np
import pandas as pd

from survsynth.core.errors import InputError

EXACT_INTEGERS = 2**53  # Past this, a float changes the last digits.


def plain(values: pd.Series) -> pd.Series:
    """Numbers, text, categories or dates. Whole numbers too long for a float are codes, and become text."""
    if isinstance(values.dtype, pd.ArrowDtype):
        values = _from_arrow(values)
    if values.dtype == object:
        values = _from_objects(values)
    if values.dtype.kind in "iu" and (values.astype(float).abs() >= EXACT_INTEGERS).any():
        return values.astype("string").astype(object).mask(values.isna(), None)
    return values


def unwidened(values: pd.Series) -> pd.Series:
    """Single-precision numbers at the decimals that were typed: 22.2, where widening gives 22.200001."""
    if values.dtype.kind != "f":
        return values
    codes, distinct = pd.factorize(values.to_numpy(float, na_value=np.nan), use_na_sentinel=False)
    with np.errstate(over="ignore"):
        single = distinct.astype(np.float32)
    if np.array_equal(single, distinct, equal_nan=True):
        distinct = np.where(distinct == distinct.round(), distinct, single.astype(str).astype(float))
    return pd.Series(distinct[codes], values.index, name=values.name)


def _from_arrow(values: pd.Series) -> pd.Series:
    import pyarrow

    converted = pyarrow.array(values).to_pandas(integer_object_nulls=True)
    return converted.set_axis(values.index).rename(values.name)


def _from_objects(values: pd.Series) -> pd.Series:
    held = pd.api.types.infer_dtype(values)
    if held == "bytes":
        try:
            return values.str.decode("utf-8")
        except UnicodeDecodeError:
            raise InputError(f"Column {values.name!r} holds bytes that are not UTF-8 text. Drop it.") from None
    if held not in ("integer", "floating", "mixed-integer-float", "decimal"):
        return values
    numbers = values.mask(values.isna(), np.nan).astype(float)
    if held in ("integer", "decimal") and not (numbers.dropna() % 1).any():
        if numbers.abs().max() >= EXACT_INTEGERS:
            return values.map(lambda code: str(int(code)), na_action="ignore")
        return numbers.astype("Int64" if numbers.hasnans else "int64")
    return numbers
