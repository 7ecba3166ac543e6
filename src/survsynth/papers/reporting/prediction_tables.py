"""The tables of the competing-risk predictors."""

import pandas as pd

from survsynth.papers.reporting.tables import Table, summarised
from survsynth.tasks.names import METRICS, MODELS


def run_means(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """One value for each run, over whatever `keys` leaves out."""
    return rows.groupby(["metric", "dataset", "method", "run", *keys], sort=False).value.mean().reset_index()


def overall(rows: pd.DataFrame) -> Table:
    means = run_means(rows).sort_values("metric", key=lambda names: names.map(list(METRICS).index), kind="stable")
    return summarised(means.assign(heading=means.metric.map(lambda name: METRICS[name].label)), MODELS, "Model")


def by_horizon(rows: pd.DataFrame) -> Table:
    rows = rows[rows.metric == "c_index"].copy()
    rows["heading"] = rows.dataset + ", cause " + rows.cause
    place = rows.groupby("dataset").horizon.rank(method="dense").astype(int)
    shared = rows.horizon.groupby(place).nunique().max() == 1
    rows["dataset"] = rows.horizon.map("t = {:g}".format) if shared else place.map("Quartile {} of event times".format)
    return summarised(rows.sort_values("heading", kind="stable"), MODELS, "Model")
