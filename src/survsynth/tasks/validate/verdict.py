"""Which model to use. One score decides, fixed in advance: the Brier gain, summed over the causes and horizons."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from survsynth.core.arrays import Array
from survsynth.metrics.influence import Score
from survsynth.tasks.names import MODELS
from survsynth.tasks.validate.intervals import pooled
from survsynth.tasks.validate.plan import EVERYONE, Plan
from survsynth.tasks.validate.scoring import gain

REFERENCE = "cox"
LEAST_LEAD = 0.005  # Of Brier gain. Models that all but agree can differ by less, and yet significantly.


def summary_table(plan: Plan, risks: Mapping[str, Array]) -> pd.DataFrame:
    """Each model's gain, and its lead over Cox. The intervals hold for all the models at once, by Bonferroni's rule."""
    outcomes = plan.everyone.items()
    null = _total(outcome.null_brier() for _, outcome in outcomes)
    gains = {
        model: [gain(_total(own.brier(risk[:, *cell]) for cell, own in outcomes), null) for risk in repeats]
        for model, repeats in risks.items()
    }
    rows = []
    for model, own in gains.items():
        leads = [score.minus(other) for score, other in zip(own, gains[REFERENCE], strict=True)]
        row: dict[str, object] = {"model": model}
        for name, scores, compared in (("gain", own, len(gains)), ("lead", leads, max(len(gains) - 1, 1))):
            found = pooled(scores, plan.folds).interval(z=-ndtri(0.025 / compared))
            row |= {name: found["estimate"], f"{name}_lower": found["lower"], f"{name}_upper": found["upper"]}
        rows.append(row)
    return pd.DataFrame(rows)


def choice(summary: pd.DataFrame) -> tuple[str | None, str, str]:
    """The model to use, if any; a headline; and the reason."""
    models = summary.set_index("model").sort_values("gain", ascending=False, kind="stable")
    models["beats_cox"] = (models.lead_lower > 0) & (models.lead >= LEAST_LEAD)
    useful, rivals = models[models.gain_lower > 0], models.drop(REFERENCE)

    def figure(model: str, name: str) -> str:
        estimate, lower, upper = 100 * models.loc[model, [name, f"{name}_lower", f"{name}_upper"]]
        shown = f"{estimate:z.1f}%" if name == "gain" else f"{estimate:+z.1f} points"
        return f"{shown} (95% interval {lower:z.1f} to {upper:z.1f})"

    if useful.empty:
        top = models.index[0]
        return (
            None,
            "Use none of these models: none is shown to predict better than giving everyone the same risk",
            f"The best, {MODELS[top]}, has a Brier gain of {figure(top, 'gain')}."
            + (" No model beats Cox." if len(rivals) and not rivals.beats_cox.any() else ""),
        )
    ahead = useful[useful.beats_cox]
    best = ahead.index[0] if len(ahead) else REFERENCE if REFERENCE in useful.index else useful.index[0]
    reason = f"Its Brier gain over giving everyone the same risk is {figure(best, 'gain')}."
    if best != REFERENCE:
        why = "it beats Cox" if len(ahead) else "no model clearly beats Cox, but Cox is not shown to predict at all"
        return best, f"Use {MODELS[best]}: {why}", f"{reason} Its lead over Cox is {figure(best, 'lead')}."
    if rivals.empty:
        return best, "Use Cox: it predicts, and no other model was compared", reason
    top = rivals.index[0]
    return (
        best,
        "Use Cox: no model beats it",
        f"{reason} The best other, {MODELS[top]}, differs from it by {figure(top, 'lead')}.",
    )


def caveats(scores: pd.DataFrame, model: str | None) -> str:
    """Where the chosen model falls short, which a sum over the causes and horizons can hide."""
    own = scores[(scores.model == model) & (scores.group == EVERYONE) & (scores.events > 0)]
    gains, ratios = (own[own.metric == metric] for metric in ("brier_gain", "observed_expected"))
    shortfalls = {
        "It is not shown to gain": gains[~(gains.lower > 0)],
        "Its risks are too low": ratios[ratios.lower > 1],
        "Its risks are too high": ratios[ratios.upper < 1],
    }
    sentences = []
    for wording, cells in shortfalls.items():
        horizons = cells.groupby("cause", sort=False).horizon
        if places := [f"cause {cause} by {', '.join(map(str, times))}" for cause, times in horizons]:
            sentences.append(f" {wording} for {'; '.join(places)}.")
    return "".join(sentences)


def _total(scores: Iterable[Score]) -> Score:
    values, influences = zip(*scores, strict=True)
    return Score(sum(values), np.sum(influences, axis=0))
