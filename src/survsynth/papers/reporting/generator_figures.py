"""The figures of the generator studies."""

import math
import textwrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from survsynth.tasks.names import METRICS, MODELS
from survsynth.tasks.style import GREY, REAL_COLOUR, look, panels

_MOST_COLUMNS = 6
_DASHES: Any = ("-", "--", ":", "-.")


def maps_and_curves(points: pd.DataFrame, labels: dict[str, str]) -> Figure:
    bands = math.ceil(len(labels) / _MOST_COLUMNS)
    columns = math.ceil(len(labels) / bands)
    figure, axes = panels(2 * bands, columns)
    for place, (method, label) in enumerate(labels.items()):
        above, below = axes[place // columns * 2 :, place % columns][:2]
        own = points[points.method == method]
        for rows, dots in own[own["view"] == "map"].groupby("rows"):
            above.scatter(
                dots.x, dots.y, 5, REAL_COLOUR if rows == "real" else look(method)[0], alpha=0.55, linewidths=0
            )
        _frame_the_bulk(above, own[own["view"] == "map"])
        above.set(title=textwrap.fill(label, 26), xticks=[], yticks=[], ylabel="t-SNE" * (place % columns == 0))
        above.spines[:].set(visible=True, color="#CCCCCC")
        _survival(below, own, method, place % columns == 0)
        if place:
            below.sharey(axes[1, 0])
    _scale(axes[1, 0], points[points.method.isin(labels)])
    for place in range(len(labels), bands * columns):
        for unused in axes[-2:, place % columns]:
            unused.set_axis_off()
    return _finished(figure, points.dataset.iloc[0], "Synthetic (in the method's colour)")


def curves(points: pd.DataFrame, labels: dict[str, str], second: str = "Synthetic (in the method's colour)") -> Figure:
    datasets = points.dataset.unique()
    figure, axes = panels(
        len(datasets), len(labels), sharey="row", sharex="row", height=1.9 if len(datasets) > 1 else 2.2
    )
    for row, dataset in zip(axes, datasets, strict=True):
        shown = points[(points.dataset == dataset) & points.method.isin(labels)]
        for axis, (method, label) in zip(row, labels.items(), strict=True):
            _survival(axis, shown[shown.method == method], method, axis is row[0])
            axis.set_title(textwrap.fill(label, 26) * (dataset == datasets[0]))
        row[0].set_ylabel(f"{dataset}\nSurvival")
        _scale(row[0], shown)
    return _finished(figure, "", second)


def predicted_times(points: pd.DataFrame) -> Figure:
    return curves(
        points, {name: MODELS[name] for name in points.method.unique()}, "Predicted times (in the model's colour)"
    )


def incidence(points: pd.DataFrame, labels: dict[str, str]) -> Figure:
    points = points[points["view"] == "incidence"]
    datasets = list(points.dataset.unique()) or [""]
    figure, axes = panels(len(labels), len(datasets), 2.6, 1.35, sharey="col", sharex="col")
    for column, dataset in zip(axes.T, datasets, strict=True):
        causes = list(points[points.dataset == dataset].cause.unique())
        for axis, (method, label) in zip(column, labels.items(), strict=True):
            for (rows, cause), curve in points[(points.dataset == dataset) & (points.method == method)].groupby(
                ["rows", "cause"]
            ):
                colour = REAL_COLOUR if rows == "real" else look(method)[0]
                axis.step(
                    curve.x,
                    curve.y,
                    where="post",
                    color=colour,
                    linestyle=_DASHES[causes.index(cause) % 4],
                    linewidth=1.1,
                )
            axis.set_ylabel(textwrap.fill(label, 16) * (dataset == datasets[0]))
        column[0].set_title(dataset)
        column[-1].set_xlabel("Time")
    figure.supylabel("Cumulative incidence")
    count = min(points.groupby("dataset").cause.nunique().max(), 4) if len(points) else 0
    lines = [Line2D([], [], color=GREY, linestyle=_DASHES[place], label=f"Cause {place + 1}") for place in range(count)]
    return _finished(figure, "", "Synthetic (in colour)", lines)


def utility_and_privacy(rows: pd.DataFrame, labels: dict[str, str]) -> Figure:
    utilities = ("coefficient_shift", "detection_auc")
    means = rows.pivot_table("value", ["method", "dataset"], "metric").reindex(columns=[*utilities, "membership_auc"])
    figure, (axes,) = panels(1, 2, 4.3, 3.2, sharex=True)
    for axis, metric in zip(axes, utilities, strict=True):
        axis.axvline(0.5, color="#CCCCCC", linewidth=0.8, zorder=0)
        for method in (name for name in labels if name in means.index):
            (colour, marker), own = look(method), means.loc[method]
            axis.scatter(own.membership_auc, own[metric], 14, colour, marker=marker, alpha=0.45, linewidths=0)
            axis.scatter(
                own.membership_auc.mean(),
                own[metric].mean(),
                75,
                colour,
                marker=marker,
                edgecolors="white",
                linewidths=0.6,
                label=labels[method],
                zorder=3,
            )
        axis.set(
            xlabel="Membership AUC of the strongest test (0.5 is no leak)",
            ylabel=f"{METRICS[metric].label} (lower is better)",
        )
    axes[0].set_ylim(bottom=0)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def _frame_the_bulk(axis: Any, dots: pd.DataFrame) -> None:
    """t-SNE sometimes flings one point so far that the rest would be a blot."""
    for values, set_limits in ((dots.x, axis.set_xlim), (dots.y, axis.set_ylim)):
        low, high = values.quantile([0.005, 0.995])
        if high > low:
            set_limits(low - 0.1 * (high - low), high + 0.1 * (high - low))


def _survival(axis: Any, points: pd.DataFrame, method: str, labelled: bool) -> None:
    drawn = points[points["view"] == "survival"]
    for rows, curve in drawn.groupby("rows"):
        style = {"color": REAL_COLOUR} if rows == "real" else {"color": look(method)[0], "linewidth": 1.2}
        axis.step(curve.x, curve.y, where="post", **style)
    if "synthetic" not in set(drawn.rows):
        axis.text(0.5, 0.5, "fit failed", transform=axis.transAxes, ha="center")
    axis.set(xlabel="Time", ylabel="Survival" * labelled)
    axis.xaxis.set_major_locator(MaxNLocator(3))


def _scale(axis: Any, points: pd.DataFrame) -> None:
    """A curve that plunges at its last row must not flatten all the others."""
    lowest = points[points["view"] == "survival"].groupby(["method", "rows"]).y.quantile(0.02).min()
    span = max(1 - lowest, 0.05) if pd.notna(lowest) else 1
    axis.set_ylim(max(1 - 1.1 * span, -0.02), 1 + 0.04 * span)


def _finished(figure: Figure, title: str, second: str, more: list[Line2D] | None = None) -> Figure:
    lines = [
        Line2D([], [], color=REAL_COLOUR, label="Real"),
        Line2D([], [], color=look("")[0], label=second),
        *(more or []),
    ]
    figure.legend(handles=lines, loc="outside lower center", ncols=len(lines))
    if title:
        figure.suptitle(title)
    return figure
