"""The held-out predictions, as rows of scores, differences, calibration points and decision curves."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from survsynth.core.arrays import Array, random_stream
from survsynth.metrics.influence import AtHorizon, FollowUp, Score
from survsynth.metrics.prediction import risk_groups
from survsynth.tasks.rows import Row
from survsynth.tasks.validate.intervals import Pooled, pooled
from survsynth.tasks.validate.plan import FEW_EVENTS, Plan

SCORES = {
    "c_index": "C-index",
    "auc": "AUC",
    "brier": "Brier score",
    "brier_gain": "Brier gain",
    "observed_expected": "Observed / expected",
}
COMPARED = ("c_index", "auc", "brier", "brier_gain")
TREAT_ALL, TREAT_NONE = "treat all", "treat none"
_RISK_GROUPS = (3, 10)
_BREAKING_TIES = 4


def gain(brier: Score, null: Score) -> Score:
    """The share of the null model's Brier score that a model saves: the index of prediction accuracy."""
    return null.minus(brier).over(null)


def scores_of(outcome: AtHorizon, risk: Array, folds: Array) -> dict[str, Score]:
    brier = outcome.brier(risk)
    return {
        "c_index": outcome.concordance(risk, folds),
        "auc": outcome.auc(risk, folds),
        "brier": brier,
        "brier_gain": gain(brier, outcome.null_brier()),
        "observed_expected": outcome.observed_over_expected(risk),
    }


def group_rows(plan: Plan, group: str, risks: Mapping[str, Array]) -> Iterator[tuple[str, Row]]:
    """Each row with the name of its table. A group has its own censoring weights and its own null model."""
    rows = plan.groups[group]
    for (cause, place), outcome in plan.outcomes(rows).items():
        keys = {"group": group, **plan.keys(cause, place)}
        own = {model: risk[:, rows, cause, place] for model, risk in risks.items()}
        scores = {
            model: [scores_of(outcome, *pair) for pair in zip(repeats, plan.fold_of[:, rows], strict=True)]
            for model, repeats in own.items()
        }
        tables = {
            "scores": _score_rows(outcome, scores, plan.folds),
            "differences": _difference_rows(scores, plan.folds),
            "calibration": _calibration_rows(outcome, own, plan.seed),
            "decision_curves": _decision_rows(outcome, own),
        }
        yield from ((table, keys | row) for table, found in tables.items() for row in found)


def _score_rows(outcome: AtHorizon, scores: Mapping[str, list[dict[str, Score]]], folds: int | None) -> Iterator[Row]:
    counts = {"patients": len(outcome.case), "events": int(outcome.case.sum())}
    for model, repeats in scores.items():
        for metric in SCORES:
            found = pooled([repeat[metric] for repeat in repeats], folds)
            if metric == "observed_expected":
                interval = found.ratio_interval()
            else:
                interval = found.interval(-np.inf if metric == "brier_gain" else 0, 1)
            yield {"model": model, "metric": metric} | interval | counts


def _difference_rows(scores: Mapping[str, list[dict[str, Score]]], folds: int | None) -> Iterator[Row]:
    for reference, model in combinations(scores, 2):
        for metric in COMPARED:
            pairs = zip(scores[model], scores[reference], strict=True)
            found = pooled([own[metric].minus(other[metric]) for own, other in pairs], folds)
            p_value = 2 * ndtr(-abs(found.estimate) / found.standard_error) if found.standard_error else np.nan
            yield {"model": model, "reference": reference, "metric": metric} | found.interval() | {"p_value": p_value}


def _calibration_rows(outcome: AtHorizon, risks: Mapping[str, Array], seed: int) -> Iterator[Row]:
    """Each repeat groups the patients afresh, and its points are averaged with those of the others."""
    time, event = outcome.follow_up.time, outcome.follow_up.event
    count = min(int(np.clip(outcome.case.sum() // FEW_EVENTS, *_RISK_GROUPS)), len(time) // 2)
    # A file may be sorted by outcome, and must not sort patients of equal risk.
    shuffled = random_stream(seed, _BREAKING_TIES).permutation(len(time))

    def point(risk: Array, rows: Array) -> tuple[float, ...]:
        observed = AtHorizon(FollowUp(time[rows], event[rows]), outcome.cause, outcome.horizon).incidence()
        return len(rows), risk[rows].mean(), observed.value, observed.standard_error

    for model, repeats in risks.items():
        points = [[point(risk, shuffled[rows]) for rows in risk_groups(risk[shuffled], count)] for risk in repeats]
        for number, (patients, predicted, *observed) in enumerate(np.mean(points, axis=0), start=1):
            interval = Pooled(*observed).share_interval(patients)
            row = {"model": model, "risk_group": number, "patients": int(patients), "predicted": predicted}
            yield row | {"observed": interval["estimate"], "lower": interval["lower"], "upper": interval["upper"]}


def _decision_rows(outcome: AtHorizon, risks: Mapping[str, Array]) -> Iterator[Row]:
    """The thresholds run as far as the risks do: in hundredths, or in thousandths for a rare cause."""
    highest = np.clip(max(np.quantile(repeats, 0.99) for repeats in risks.values()), 0.01, 0.95)
    parts = 100 if highest > 0.15 else 1_000
    thresholds = np.arange(1, np.ceil(highest * parts) + 1) / parts
    rules = {TREAT_ALL: np.ones((1, len(outcome.case))), TREAT_NONE: np.zeros((1, len(outcome.case)))}
    for model, repeats in {**risks, **rules}.items():
        benefits = np.mean([outcome.net_benefit(risk, thresholds) for risk in repeats], axis=0)
        for threshold, benefit in zip(thresholds, benefits, strict=True):
            yield {"model": model, "threshold": threshold, "net_benefit": benefit}
