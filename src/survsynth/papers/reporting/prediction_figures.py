"""The figures of the DMGP study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from survsynth.papers.reporting.prediction_tables import run_means
from survsynth.tasks.names import MODELS, TRUTH
from survsynth.tasks.style import PALETTE, REAL_COLOUR, look, panels


def simulations(rows: pd.DataFrame) -> Figure:
    rows = rows[rows.metric == "c_index"]
    figure, axes = panels(rows.dataset.nunique(), rows.cause.nunique(), 4, 2.5, sharey="row", sharex=True)
    for axis, ((dataset, cause), block) in zip(axes.flat, rows.groupby(["dataset", "cause"]), strict=True):
        methods = block.method.unique()
        for method, shift in zip(methods, np.linspace(-0.3, 0.3, len(methods)), strict=True):
            scores = block[block.method == method].groupby("horizon").value.agg(["mean", "sem"])
            colour, marker = look(method)
            axis.errorbar(
                np.arange(len(scores)) + shift,
                scores["mean"],
                1.96 * scores["sem"],
                color=colour,
                marker=marker,
                markersize=8 if method == TRUTH else 4,
                linestyle="none",
                elinewidth=1,
                label=MODELS[method],
            )
        axis.set_xticks(range(len(scores)), [f"{horizon:g}" for horizon in scores.index])
        axis.set(title=f"{dataset[:1].upper()}{dataset[1:]}, cause {cause}", xlabel="Horizon", ylabel="C-index")
        axis.grid(axis="y", color="#EEEEEE")
        axis.label_outer()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center")
    return figure


def validation(rows: pd.DataFrame) -> Figure:
    means = run_means(rows[rows.metric == "c_index"], "cause").dropna(subset="value")
    datasets, methods = means.dataset.unique(), means.method.unique()
    widths = [means[means.dataset == dataset].cause.nunique() for dataset in datasets]
    figure, (axes,) = panels(1, len(datasets), max(1.4 * np.mean(widths), 5.5 / len(datasets)), 3, width_ratios=widths)
    for axis, dataset in zip(axes, datasets, strict=True):
        block = means[means.dataset == dataset]
        causes = block.cause.unique()
        for method, shift in zip(
            methods, (np.arange(len(methods)) - (len(methods) - 1) / 2) * 0.8 / len(methods), strict=True
        ):
            folds = [block[(block.method == method) & (block.cause == cause)].value for cause in causes]
            axis.boxplot(
                folds,
                positions=np.arange(len(causes)) + shift,
                widths=0.65 / len(methods),
                patch_artist=True,
                boxprops={"facecolor": look(method)[0], "linewidth": 0.5},
                medianprops={"color": "black"},
                whiskerprops={"linewidth": 0.7},
                flierprops={"markersize": 2},
                showcaps=False,
                manage_ticks=False,
            )
        axis.set_xticks(range(len(causes)), [f"Cause {cause}" for cause in causes])
        axis.set(title=dataset, ylabel="C-index" * (axis is axes[0]))
        axis.grid(axis="y", color="#EEEEEE")
    handles = [Patch(color=look(method)[0], label=MODELS[method]) for method in methods]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def patient(curves: pd.DataFrame) -> Figure:
    figure, ((net, *crude),) = panels(1, 1 + curves.cause.nunique(), 2.7, 2.5, sharex=True, sharey=True)
    for colour, axis, (cause, curve) in zip(PALETTE, crude, curves.groupby("cause"), strict=False):
        net.plot(curve.time, curve.net_survival, color=colour, label=f"Cause {cause}")
        axis.plot(curve.time, curve.incidence, color=colour, label="DMGP")
        axis.fill_between(curve.time, curve.lower, curve.upper, color=colour, alpha=0.2, linewidth=0, label="90% band")
        axis.plot(curve.time, curve.truth, color=REAL_COLOUR, linestyle="--", linewidth=1, label="Truth")
        axis.set(xlabel="Time", title=f"Cumulative incidence of cause {cause}")
        axis.legend()
    net.set(xlabel="Time", ylabel="Probability", ylim=(0, 1.02), title="Net survival, were each cause alone")
    net.legend()
    return figure
