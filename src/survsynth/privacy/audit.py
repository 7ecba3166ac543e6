"""The checks that a release must pass."""

from typing import NamedTuple

from threadpoolctl import threadpool_limits

from survsynth.cohort.table import Cohort
from survsynth.privacy.attacks import Attacks
from survsynth.privacy.nearness import Risk

Z = 2.576  # 99% intervals, since six checks are made at once.


class Rule(NamedTuple):
    title: str
    meaning: str
    limit: float


RULES = {
    "exact_copies": Rule(
        "Copied rows", "Share of synthetic rows equal to a row that one patient alone holds, above chance.", 0
    ),
    "shadowed": Rule(
        "Near copies",
        "Share of patients with a synthetic row four times nearer than any other patient, above chance.",
        0.002,
    ),
    "shadowed_outliers": Rule(
        "Near copies of outliers", "The same, among the 5% of patients who are least like anyone else.", 0
    ),
    "near_copy_excess": Rule(
        "Very close rows",
        "Share of patients with a synthetic row as close as the closest 1% of held-out patients have, above that 1%.",
        0.02,
    ),
    "membership_auc": Rule(
        "Membership inference",
        "How well closeness to a synthetic row reveals who was in the training rows. 0.5 is not at all.",
        0.55,
    ),
    "attribute_advantage": Rule(
        "Attribute inference",
        "How much more often a hidden value is guessed right for training than for held-out patients.",
        0.05,
    ),
}


class Check(NamedTuple):
    rule: Rule
    risk: Risk

    @property
    def interval(self) -> tuple[float, float]:
        return self.risk.value - Z * self.risk.error, self.risk.value + Z * self.risk.error

    @property
    def failed(self) -> bool:
        return self.interval[0] > self.rule.limit


def audit(train: Cohort, held_out: Cohort, seed: int, *tables: Cohort) -> list[dict[str, Check]]:
    """The checks of each table. One fails when its whole interval lies above its limit.

    The cohorts must share one dictionary.
    """
    with threadpool_limits(1):
        attacks = Attacks(train, held_out, seed, targets=20_000)
        found = [{"exact_copies": attacks.exact_copies(t)} | attacks.inference(t, with_shadows=True) for t in tables]
    return [{name: Check(rule, risks[name]) for name, rule in RULES.items()} for risks in found]
