"""The least preparation that synthcity needs, and the way back from it."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Number
from survsynth.cohort.table import Cohort


def for_synthcity(train: Cohort) -> pd.DataFrame:
    """Levels become codes, a gap becomes the median and a flag, and a time of 0 becomes half the least other."""
    time, event, _ = train.endpoint()
    table = {"time": np.maximum(time, time[time > 0].min() / 2), "event": event}
    for place, column in enumerate(train.schema.covariates):
        values = train.values[column.name]
        gap = np.isnan(values)
        filler = 0 if gap.all() else np.quantile(values[~gap], 0.5, method="lower")
        table[f"x{place}"] = np.where(gap, filler, values).astype(float if type(column) is Number else int)
        if gap.any():
            table[f"gap{place}"] = gap.astype(int)
    return pd.DataFrame(table)


def from_synthcity(table: pd.DataFrame, train: Cohort) -> pd.DataFrame:
    schema = train.schema
    values = {schema.time: table["time"].to_numpy(float), schema.event: table["event"].to_numpy(float)}
    for place, column in enumerate(schema.covariates):
        values[column.name] = np.where(table.get(f"gap{place}", 0) > 0.5, np.nan, table[f"x{place}"])
    return schema.decode(values)
