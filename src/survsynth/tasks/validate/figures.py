"""The report's figures, as SVG, from the tables that are written beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from survsynth.cohort.columns import Column
from survsynth.cohort.dates import Date
from survsynth.tasks.names import MODELS
from survsynth.tasks.style import GREY, PALETTE, REAL_COLOUR, look, picture, shortened
from survsynth.tasks.validate.scoring import TREAT_ALL, TREAT_NONE

Looks = dict[str, dict[str, Any]]  # By model, the keywords that draw it.
_GUIDE, _STRIPE = "#BBBBBB", "#F3F3F3"


def looks_of(models: Sequence[str]) -> Looks:
    """A model keeps its usual colour unless an earlier one has it."""
    looks: Looks = {}
    for model in models:
        (colour, marker), taken = look(model), [own["color"] for own in looks.values()]
        colour = next((own for own in (colour, *PALETTE, REAL_COLOUR) if own not in taken), colour)
        looks[model] = {"color": colour, "marker": marker, "markersize": 3.5, "label": MODELS[model]}
    return looks


def calibration_plot(points: pd.DataFrame, looks: Looks) -> str:
    figure, axis = _panel(3.2)
    top = min(1.08 * max(np.nanmax(points[["predicted", "upper"]].to_numpy()), 0.01), 1)
    axis.plot([0, top], [0, top], color=_GUIDE, linewidth=0.8)
    for model, own in points.groupby("model", sort=False):
        axis.vlines(own.predicted, own.lower, own.upper, looks[model]["color"], linewidth=0.8, alpha=0.45)
        axis.plot(own.predicted, own.observed, linewidth=0.9, **looks[model])
    axis.set(xlabel="Predicted risk", ylabel="Observed incidence", xlim=(0, top), ylim=(0, top))
    _in_percent(axis.xaxis, axis.yaxis)
    return _with_legend(figure)


def decision_plot(curves: pd.DataFrame, looks: Looks) -> str:
    figure, axis = _panel(3.2)
    rules = {
        TREAT_ALL: {"color": GREY, "linestyle": "--", "linewidth": 1, "label": "Treat all"},
        TREAT_NONE: {"color": REAL_COLOUR, "linewidth": 0.8, "label": "Treat none"},
    }
    for model, own in curves.groupby("model", sort=False):
        axis.plot(own.threshold, own.net_benefit, **rules.get(model) or looks[model] | {"markevery": 0.15})
    top = max(curves.net_benefit.fillna(0).max(), 0.001)
    axis.set(xlabel="Risk at which to treat", ylabel="Net benefit", ylim=(-0.15 * top, 1.08 * top))
    axis.set_xlim(0, curves.threshold.max())
    _in_percent(axis.xaxis)
    return _with_legend(figure)


def importance_plot(losses: pd.DataFrame, names: Sequence[str], looks: Looks) -> str:
    figure, axis = _panel(1.1 + 0.28 * len(names))
    for place in range(0, len(names), 2):
        axis.axhspan(place - 0.5, place + 0.5, color=_STRIPE, linewidth=0)
    axis.axvline(0, color=_GUIDE, linewidth=0.8)
    for (model, own), shift in zip(losses.groupby("model", sort=False), _shifts(len(looks)), strict=True):
        axis.plot(
            100 * own.set_index("covariate").importance[names], np.arange(len(names)) + shift, ls="", **looks[model]
        )
    axis.set_yticks(range(len(names)), map(shortened, names))
    axis.set(xlabel="Points of Brier gain lost by shuffling", ylim=(len(names) - 0.5, -0.5))
    return _with_legend(figure)


def effect_plot(effects: pd.DataFrame, columns: Sequence[Column], looks: Looks) -> str:
    """Two covariates abreast, on one scale."""
    rows, abreast = (len(columns) + 1) // 2, min(len(columns), 2)
    figure = Figure((3.9, 0.7 + 1.5 * rows))
    axes = figure.subplots(rows, abreast, squeeze=False, sharey=True).ravel()
    for axis, column in zip(axes, columns, strict=False):
        curves = effects[effects.covariate == column.name].groupby("model", sort=False)
        for (model, own), shift in zip(curves, _shifts(len(curves)), strict=True):
            if column.discrete:
                axis.plot(np.arange(len(own)) + shift, own.incidence, linestyle="", **looks[model])
                slant = {"rotation": 45, "ha": "right"} if own.value.str.len().sum() > 16 else {}
                axis.set_xticks(range(len(own)), [shortened(value, 14, 1) for value in own.value], **slant)
                axis.set_xlim(-0.5, len(own) - 0.5)
            elif isinstance(column, Date):
                axis.plot(
                    1970 + own.value.to_numpy("datetime64[D]").astype(float) / 365.25, own.incidence, **looks[model]
                )
                axis.ticklabel_format(axis="x", useOffset=False)
            else:
                axis.plot(own.value.astype(float), own.incidence, markevery=0.3, **looks[model])
            if not column.discrete:
                axis.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_xlabel(shortened(column.name, 22))
    for axis in axes[len(columns) :]:
        axis.remove()
    axes[0].set_ylim(bottom=0)
    _in_percent(axes[0].yaxis)
    figure.supylabel("Mean predicted risk", fontsize="medium")
    return _with_legend(figure)


def _panel(height: float) -> tuple[Figure, Any]:
    figure = Figure((3.9, height))
    return figure, figure.subplots()


def _shifts(count: int) -> list[float]:
    return [0.5 * ((place + 0.5) / count - 0.5) for place in range(count)]


def _in_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def _with_legend(figure: Figure) -> str:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = 2 if max(map(len, labels)) > 12 or len(labels) == 4 else 3
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, columnspacing=1.2)
    return picture(figure)
