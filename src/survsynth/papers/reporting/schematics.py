"""Made-up cohorts that show what each curve metric catches. The numbers on them are computed."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.optimize import brentq

from survsynth.core.arrays import Array
from survsynth.metrics.curves import km_divergence, optimism, short_sightedness
from survsynth.stats.curves import kaplan_meier
from survsynth.tasks.style import BLUE, REAL_COLOUR, panels

_SURVIVALS = (np.arange(400) + 0.5) / 400


def _weibull(scale: float, shape: float = 1, end: float = 10) -> tuple[Array, Array]:
    times = scale * (-np.log(_SURVIVALS)) ** (1 / shape)
    return np.minimum(times, end), (times < end).astype(int)


_REAL = _weibull(7)


def failure_modes(_: pd.DataFrame) -> Figure:
    return _cases(
        {"Over-optimistic": _weibull(16), "Over-pessimistic": _weibull(3.5), "Short-sighted": _weibull(7, end=5)}
    )


def three_metrics(_: pd.DataFrame) -> Figure:
    def balanced(shape: float, end: float) -> tuple[Array, Array]:
        return _weibull(brentq(lambda scale: optimism(_REAL, _weibull(scale, shape, end)), 2, 30), shape, end)

    return _cases(
        {
            "Optimism misses it": balanced(2.5, 7),
            "Short-sightedness misses it": _weibull(16),
            "Both miss it": balanced(2.5, 10),
        }
    )


def _cases(cases: dict[str, tuple[Array, Array]]) -> Figure:
    figure, (axes,) = panels(1, len(cases), 2.6, 2.5, sharey=True)
    for axis, (title, synthetic) in zip(axes, cases.items(), strict=True):
        for outcome, colour, label in ((_REAL, REAL_COLOUR, "Real"), (synthetic, BLUE, "Synthetic")):
            curve = kaplan_meier(*outcome)
            axis.step(np.r_[0, curve.times], np.r_[1, curve.values], where="post", color=colour, label=label)
        scores = {"Optimism": optimism, "Short-sightedness": short_sightedness, "KM divergence": km_divergence}
        text = "\n".join(f"{name} {score(_REAL, synthetic):z.2f}" for name, score in scores.items())
        axis.text(0.98, 0.98, text, transform=axis.transAxes, ha="right", va="top", fontsize=7.5)
        axis.set(title=title, xlabel="Time", ylim=(0, 1.15), yticks=np.linspace(0, 1, 5))
    axes[0].set_ylabel("Survival")
    axes[0].legend(loc="lower left")
    return figure
