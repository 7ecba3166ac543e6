"""The checks that a release must pass."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from survsynth.cohort.courses import courses_of
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.privacy.attacks import Attacks, Scores
from survsynth.privacy.nearness import Risk, excess
from survsynth.privacy.whole_histories import flattened, patterns

Z = 2.576  # 99% intervals, since many checks are made at once.
_ALONE_Z = 4.5  # For one trial among several to overrule them. With few patients held out, its figures have long tails.
FALSE_POSITIVES = 0.01
_TARGETS = 20_000


class Limit(NamedTuple):
    title: str
    meaning: str
    limit: float
    by_estimate: bool = False  # Whether the estimate fails it, or only an interval that is wholly above the limit.
    harmless: float | None = None  # No interval can show that a risk is nil, so a limit near 0 passes below this.


def _rules_of(test: str, how: str) -> dict[str, Limit]:
    title = f"{test.capitalize()} test"
    return {
        f"{test}_auc": Limit(f"{title}, AUC", f"How well members are told by {how}. 0.5 is not at all.", 0.65, True),
        f"{test}_found": Limit(
            f"{title}, members found", "Share of members that it finds while accusing 1% of others.", 0.05, True
        ),
    }


LIMITS = {
    "exact_copies": Limit(
        "Copied rows",
        "Share of synthetic rows equal to a row that one patient alone holds, above chance.",
        0,
        harmless=0.02,
    ),
    "shadowed": Limit(
        "Near copies",
        "Share of patients with a synthetic row four times nearer than any other patient, above chance.",
        0.002,
        harmless=0.02,
    ),
    "shadowed_outliers": Limit(
        "Near copies of outliers", "The same, among the 5% of patients who are least like anyone else.", 0, harmless=0.1
    ),
    "near_copy_excess": Limit(
        "Very close rows",
        "Share of patients with a synthetic row as close as the closest 1% of held-out patients have, above that 1%.",
        0.02,
    ),
    "distance_auc": Limit(
        "Distance test, AUC", "How well members are told by closeness to a synthetic row. 0.5 is not at all.", 0.55
    ),
    **_rules_of("spacing", "synthetic values that bunch around their own"),
    **_rules_of("likelihood", "being likely under a model of the synthetic rows"),
    **_rules_of("ratio", "being likelier under that model than under one of other real patients"),
    "date_pairs": Limit(
        "Real pairs of dates",
        "Share of patients whose origin and earliest date, such as birth, are in one synthetic row, above chance.",
        0,
        harmless=0.02,
    ),
    "visit_patterns": Limit(
        "Real patterns of times",
        "The same as near copies, on the rows' times alone, among patients with four rows or more.",
        0.002,
        harmless=0.03,
    ),
    "attribute_advantage": Limit(
        "Attribute inference",
        "How much more often a hidden value is guessed right for training than for held-out patients.",
        0.05,
    ),
}


class Check(NamedTuple):
    rule: Limit
    risk: Risk

    @property
    def interval(self) -> tuple[float, float]:
        return self.risk.value - Z * self.risk.error, self.risk.value + Z * self.risk.error

    @property
    def failed(self) -> bool:
        return (self.risk.value if self.rule.by_estimate else self.interval[0]) > self.rule.limit

    @property
    def result(self) -> Literal["failed", "passed", "inconclusive"]:
        clear = self.interval[1] <= (self.rule.harmless or self.rule.limit)
        return "failed" if self.failed else "passed" if clear else "inconclusive"


class Trial(NamedTuple):
    """One fit of the generator. The cohorts share a schema, and `held` marks the patients that it left out."""

    train: Cohort
    held_out: Cohort
    synthetic: Cohort
    held: Array


class _Findings(NamedTuple):
    risks: dict[str, Risk]
    scores: dict[str, Scores]
    patients: Scores  # Whose scores they are.


def audit(trials: Iterable[Trial], seed: int, targets: int = _TARGETS) -> dict[str, Check]:
    """The checks over all the trials. The first holds the rows to be written, and a clear leak in it alone also fails.

    A patient who is in some trials and out of another is compared with themself, which gives a small cohort its power.
    """
    with threadpool_limits(1):
        findings = [_attack(trial, seed, targets) for trial in trials]
    pooled, written = _risks(findings), _risks(findings[:1])
    return {
        name: Check(rule, own if (own := written[name]).value - _ALONE_Z * own.error > rule.limit else pooled[name])
        for name, rule in LIMITS.items()
        if name in pooled
    }


def _attack(trial: Trial, seed: int, targets: int) -> _Findings:
    risks: dict[str, Risk] = {}
    if trial.train.schema.history:
        courses, tables = courses_of(trial.train), trial[:3]
        risks |= _copied_patterns(trial, seed, targets)
        train, held_out, synthetic = (flattened(table, courses) for table in tables)
        trial = Trial(train, held_out, synthetic, trial.held)
    attacks = Attacks(trial.train, trial.held_out, seed, targets)
    scores = attacks.membership(trial.synthetic)
    risks |= attacks.shadows(scores["distance"], len(trial.synthetic)) | {
        "exact_copies": attacks.exact_copies(trial.synthetic),
        "attribute_advantage": attacks.attribute_inference(trial.synthetic),
    }
    patients = Scores(np.flatnonzero(~trial.held)[attacks.member_rows], np.flatnonzero(trial.held)[attacks.other_rows])
    if repeated := attacks.date_pairs(trial.synthetic):
        risks["date_pairs"] = excess(*repeated)
    return _Findings(risks, scores, patients)


def _copied_patterns(trial: Trial, seed: int, targets: int) -> dict[str, Risk]:
    train, held_out, synthetic = (patterns(table) for table in trial[:3])
    if not (train and held_out and synthetic):
        return {}
    attacks = Attacks(train, held_out, seed, targets)
    return {"visit_patterns": attacks.shadows(attacks.nearness(synthetic), len(synthetic))["shadowed"]}


def _risks(findings: list[_Findings]) -> dict[str, Risk]:
    risks = {}
    for name in findings[0].risks:
        values, errors = np.transpose([found.risks[name] for found in findings if name in found.risks])
        # Their chance rates are estimates whose bias no trial averages out, so the error stays one trial's.
        risks[name] = Risk(float(values.mean()), float(errors.mean()))
    patients = _joined([found.patients for found in findings])
    for test in findings[0].scores:
        ranks = _joined([_as_ranks(own.scores[test]) for own in findings])
        area = _gain(ranks, patients)
        accused = max(int(FALSE_POSITIVES * (len(ranks.others) + 1)), 1)
        threshold = np.sort(ranks.others)[-accused]
        unsure = np.sqrt(accused + 1) / len(ranks.others)  # The threshold rests on only so many patients.
        if test == "distance":  # Where many rows tie at no distance, those that reach the threshold count.
            close = _gain(Scores(*(own >= threshold for own in ranks)), patients)
            risks["near_copy_excess"] = Risk(close.value, float(np.hypot(close.error, unsure)))
        found = Scores(*(own > threshold for own in ranks))
        risks[f"{test}_auc"] = Risk(0.5 + area.value, area.error)
        risks[f"{test}_found"] = Risk(
            float(found.members.mean()), float(np.hypot(_gain(found, patients).error, unsure))
        )
    return risks


def _as_ranks(scores: Scores) -> Scores:
    """From 0 to 1, so that trials can be pooled. The members' mean rank exceeds the others' by the AUC less a half."""
    ranks = rankdata(np.r_[scores.members, scores.others])
    return Scores(*np.split(ranks / len(ranks), [len(scores.members)]))


def _joined(parts: list[Scores]) -> Scores:
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def _gain(values: Scores, patients: Scores) -> Risk:
    """The members' mean less the others', with an error that takes each patient as one unit."""
    size, centre = max(map(np.max, patients)) + 1, np.concatenate(values).mean()
    inside, outside = (
        np.bincount(who, own - centre, size) / len(own) for own, who in zip(values, patients, strict=True)
    )
    value = (inside - outside).sum()
    return Risk(float(value), float(np.sqrt(np.square(inside - outside - value / size).sum() + size**-2.0)))
