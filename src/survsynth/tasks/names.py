"""How metrics and models are named in reports, tables and figures."""

from survsynth.core import plugins
from survsynth.metrics.catalogue import OF_STUDIES, QUALITY
from survsynth.privacy.catalogue import DISCLOSURE

REAL = "real"  # In place of a method: the real training rows.
TRUTH = "truth"  # In place of a model: a simulation's true incidence.

METRICS = {metric.name: metric for metric in (*QUALITY, *DISCLOSURE, *OF_STUDIES)}
MODELS = {
    "dmgp": "DMGP",
    "mgp": "MGP",
    "cox": "Cox",
    "fine-gray": "Fine-Gray",
    "threshold": "Threshold regression",
    "deephit": "DeepHit",
    "xgboost-aft": "XGBoost AFT",
    "forest": "Survival forest",
    "weibull": "Weibull AFT",
    "date": "DATE",
    TRUTH: "True incidence",
    REAL: "Real rows",
} | {name: name for name in plugins.installed("predictors")}
