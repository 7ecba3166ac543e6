"""The table and the figure of quality against epsilon."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from survsynth.papers.reporting.tables import Table, summarised
from survsynth.tasks.names import METRICS, MODELS, REAL
from survsynth.tasks.style import REAL_COLOUR, look, panels

_TITLES = {
    "c_index": "C-index of a Cox model",
    "coefficient_shift": "Coefficient shift, in SEs",
    "km_divergence": "KM divergence",
    "detection_auc": "Detection AUC",
}
_FLOORS = {"coefficient_shift": 0, "km_divergence": 0, "detection_auc": 0.5}


def table(rows: pd.DataFrame, labels: dict[str, str]) -> Table:
    names = [
        REAL if method == REAL else f"{labels[method]}, epsilon {float(epsilon):g}"
        for method, epsilon in zip(rows.method, rows.epsilon, strict=True)
    ]
    rows = rows.assign(method=names, heading=rows.metric.map(lambda name: METRICS[name].label))
    summary = summarised(pd.concat(rows[rows.metric == name] for name in _TITLES), {REAL: MODELS[REAL]})
    # The greatest epsilon would always be best.
    note = summary.note.replace(" Bold is best, controls aside.", "")
    return Table(summary.numbers.drop(columns="best"), summary.cells, note=note)


def figure(rows: pd.DataFrame, labels: dict[str, str]) -> Figure:
    datasets, synthetic = rows.dataset.unique(), rows[rows.method != REAL].astype({"epsilon": float})
    epsilons = sorted(synthetic.epsilon.unique())
    drawn, axes = panels(len(datasets), len(_TITLES), sharex=True)
    for dataset, line in zip(datasets, axes, strict=True):
        line[0].set_ylabel(dataset)
        real = rows[(rows.dataset == dataset) & (rows.method == REAL)].value.mean()
        line[0].axhline(real, color=REAL_COLOUR, linewidth=0.8, linestyle="--", label=MODELS[REAL])
        for (metric, title), axis in zip(_TITLES.items(), line, strict=True):
            scores = synthetic[(synthetic.dataset == dataset) & (synthetic.metric == metric)]
            for method, label in labels.items():
                runs, (colour, marker) = scores[scores.method == method].groupby("epsilon").value, look(method)
                axis.plot(runs.mean(), color=colour, marker=marker, markersize=3.5, label=label)
                axis.fill_between(runs.min().index, runs.min(), runs.max(), color=colour, alpha=0.15, linewidth=0)
            axis.set(xscale="log", title=title * (dataset == datasets[0]), xlabel="ε" * (dataset == datasets[-1]))
            axis.set_xticks(epsilons, [f"{epsilon:g}" for epsilon in epsilons])
            axis.xaxis.set_minor_locator(NullLocator())
            if metric in _FLOORS:
                axis.set_ylim(bottom=min(_FLOORS[metric], scores.value.min()))
    drawn.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(labels) + 1)
    return drawn
