"""Predictions as a tidy table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Column
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.predictors.base import Predictor

_DECIMALS = 8


def prediction_table(model: Predictor, rows: pd.DataFrame, horizons: Array, ids: pd.Series | None) -> pd.DataFrame:
    """A line for each row, cause and horizon, with a 90% band if the model has one."""
    curves = {"incidence": model.incidence(rows, horizons)}
    if hasattr(model, "bands"):
        curves["lower"], curves["upper"] = model.bands(rows, horizons)
    keys = pd.MultiIndex.from_product(
        [range(len(rows)), model.schema.causes, horizons], names=["row", "cause", "horizon"]
    )
    table = pd.DataFrame({name: curve.ravel().round(_DECIMALS) for name, curve in curves.items()}, keys).reset_index()
    if ids is not None:
        if ids.name in table:
            raise InputError(f"The predictions have a column {ids.name!r} of their own. Rename the id column.")
        table.insert(0, str(ids.name), np.asarray(ids)[table.row])
    return table


def new_gap_notices(columns: Sequence[Column], rows: pd.DataFrame) -> list[str]:
    return [
        f"Column {column.name!r} has gaps only in the new rows; they count as its median or commonest level."
        for column in columns
        if not column.gaps and rows[column.name].isna().any()
    ]
