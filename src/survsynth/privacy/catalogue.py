"""The attacks, as metrics."""

from survsynth.cohort.courses import courses_of
from survsynth.metrics.catalogue import Metric, one_of
from survsynth.metrics.comparison import Comparison
from survsynth.privacy.attacks import Attacks
from survsynth.privacy.nearness import membership_auc, near_copy_excess
from survsynth.privacy.whole_histories import flattened


def _attacks(c: Comparison) -> dict[str, float]:
    real, synthetic, unseen = c.whole
    if real.schema.history:
        courses = courses_of(real)
        real, synthetic, unseen = (flattened(table, courses) for table in c.whole)
    attacks = Attacks(real, unseen, c.seed)
    scores = attacks.membership(synthetic)
    areas = {f"{name}_auc": membership_auc(-own.members, -own.others).value for name, own in scores.items()}
    return areas | {
        "membership_auc": max(areas.values()),
        "near_copy_excess": near_copy_excess(-scores["distance"].members, -scores["distance"].others).value,
        "attribute_advantage": attacks.attribute_inference(synthetic).value,
        "exact_copy_excess": attacks.exact_copies(synthetic).value,
    }


def _attack(name: str, label: str, ideal: float, *more_tables: str) -> Metric:
    return Metric(name, label, ideal, one_of(_attacks, name), ("privacy", *more_tables))


DISCLOSURE = [
    _attack("membership_auc", "Membership AUC, strongest test", 0.5, "competing-fidelity"),
    *(
        _attack(f"{test}_auc", f"Membership AUC, {test}", 0.5)
        for test in ("distance", "spacing", "likelihood", "ratio")
    ),
    _attack("near_copy_excess", "Near-copy excess", 0),
    _attack("attribute_advantage", "Attribute-inference advantage", 0),
    _attack("exact_copy_excess", "Exact-copy excess", 0),
]
