"""Plain functions on arrays. Events are coded 0 for censored and 1..K for the causes."""

from survsynth.metrics.curves import incidence_gap, km_divergence, optimism, short_sightedness
from survsynth.metrics.prediction import brier_score, calibration, cause_specific_concordance, time_dependent_auc
from survsynth.stats.curves import aalen_johansen, kaplan_meier

__all__ = [
    "aalen_johansen",
    "brier_score",
    "calibration",
    "cause_specific_concordance",
    "incidence_gap",
    "kaplan_meier",
    "km_divergence",
    "optimism",
    "short_sightedness",
    "time_dependent_auc",
]
