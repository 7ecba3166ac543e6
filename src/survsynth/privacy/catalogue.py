"""The attacks, as metrics."""

from survsynth.metrics.catalogue import Metric, one_of
from survsynth.metrics.comparison import Comparison
from survsynth.privacy.attacks import Attacks


def _attacks(c: Comparison) -> dict[str, float]:
    attacks = Attacks(c.real, c.unseen, c.seed)
    risks = attacks.inference(c.synthetic) | {"exact_copy_excess": attacks.exact_copies(c.synthetic)}
    return {name: risk.value for name, risk in risks.items()}


def _attack(name: str, label: str, ideal: float, *more_tables: str) -> Metric:
    return Metric(name, label, ideal, one_of(_attacks, name), ("privacy", *more_tables))


DISCLOSURE = [
    _attack("membership_auc", "Membership AUC", 0.5, "competing-fidelity"),
    _attack("near_copy_excess", "Near-copy excess", 0),
    _attack("attribute_advantage", "Attribute-inference advantage", 0),
    _attack("exact_copy_excess", "Exact-copy excess", 0),
]
