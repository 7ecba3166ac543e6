"""The table and the figure of whole histories."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from survsynth.papers.reporting.tables import Table, summarised
from survsynth.tasks.names import METRICS, MODELS, REAL
from survsynth.tasks.style import REAL_COLOUR, look, panels

_LABELS = {REAL: MODELS[REAL], "cascade": "cascade", "bootstrap": "Bootstrap of patients (control)"}
_CURVES = {
    "mean_events": ("Mean count of events", "Time"),
    "rows_a_patient": ("Share of patients", "Rows"),
    "persistence": ("Mean rank correlation", "Rows apart"),
}


def table(rows: pd.DataFrame) -> Table:
    scores = rows[~rows.metric.isin(_CURVES)]
    # A cohort with no changing number has no persistence, and that is no failure.
    scores = scores[scores.groupby(["metric", "dataset"]).value.transform("count") > 0]
    by_metric = pd.concat(block for _, block in scores.groupby("metric", sort=False))
    return summarised(by_metric.assign(heading=[METRICS[name].label for name in by_metric.metric]), _LABELS)


def figure(rows: pd.DataFrame) -> Figure:
    rows = rows[(rows.run == rows.run.iloc[0]) & rows.metric.isin(_CURVES)].astype({"x": float})
    datasets = rows.dataset.unique()
    drawn, axes = panels(len(_CURVES), len(datasets))
    for (metric, (up, along)), line in zip(_CURVES.items(), axes, strict=True):
        for dataset, axis in zip(datasets, line, strict=True):
            points = rows[(rows.dataset == dataset) & (rows.metric == metric)]
            for method, label in _LABELS.items():
                own, colour = points[points.method == method], REAL_COLOUR if method == REAL else look(method)[0]
                axis.plot(own.x, own.value, color=colour, label=label, linestyle="-" if method == REAL else "--")
            axis.set(title=dataset * (metric == "mean_events"), xlabel=along, ylabel=up * (dataset == datasets[0]))
            axis.xaxis.set_major_locator(MaxNLocator(4, integer=metric != "mean_events"))
            axis.set_visible(bool(points.value.notna().any()))
    drawn.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(_LABELS))
    return drawn
