"""Synthetic time-to-event cohorts and competing-risk prediction."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Cohort",
    "InputError",
    "RiskModel",
    "Synthesizer",
    "evaluate",
    "metrics",
    "predictor",
    "read_cohort",
    "release",
    "validate",
]

if TYPE_CHECKING:
    from survsynth import metrics
    from survsynth.cohort.table import Cohort
    from survsynth.core.errors import InputError
    from survsynth.io.reading import read_cohort
    from survsynth.predictors.registry import predictor
    from survsynth.tasks.evaluate import evaluate
    from survsynth.tasks.release.handover import release
    from survsynth.tasks.risk.model import RiskModel
    from survsynth.tasks.synthesize import Synthesizer
    from survsynth.tasks.validate.handover import validate
else:
    # Imported on first use, so that `survsynth --help` loads no numerical library.
    _HOMES = {
        "Cohort": "cohort.table",
        "InputError": "core.errors",
        "RiskModel": "tasks.risk.model",
        "Synthesizer": "tasks.synthesize",
        "evaluate": "tasks.evaluate",
        "predictor": "predictors.registry",
        "read_cohort": "io.reading",
        "release": "tasks.release.handover",
        "validate": "tasks.validate.handover",
    }

    def __getattr__(name):
        if name == "metrics":
            return import_module("survsynth.metrics")
        if name in _HOMES:
            return getattr(import_module(f"survsynth.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'survsynth' has no attribute {name!r}")

    def __dir__():
        return __all__
