"""The least preparation that synthcity needs, and the way back from it."""

import numpy as np
import pandas as pd

from survsynth.cohort.table import Cohort


def for_synthcity(train: Cohort) -> pd.DataFrame:
    """Levels become codes, a gap becomes the median and a flag, and a time of 0 becomes half the least other."""
    table = {"time": np.maximum(train.time, train.time[train.time > 0].min() / 2), "event": train.event}
    for place, column in enumerate(train.dictionary.covariates):
        values = train.values[column.name]
        gap = np.isnan(values)
        filler = 0 if gap.all() else np.quantile(values[~gap], 0.5, method="lower")
        table[f"x{place}"] = np.where(gap, filler, values).astype(float if column.kind == "number" else int)
        if gap.any():
            table[f"gap{place}"] = gap.astype(int)
    return pd.DataFrame(table)


def from_synthcity(table: pd.DataFrame, train: Cohort) -> pd.DataFrame:
    dictionary = train.dictionary
    values = {dictionary.time: table["time"].to_numpy(float), dictionary.event: table["event"].to_numpy(float)}
    for place, column in enumerate(dictionary.covariates):
        values[column.name] = np.where(table.get(f"gap{place}", 0) > 0.5, np.nan, table[f"x{place}"])
    return dictionary.decode(values)
