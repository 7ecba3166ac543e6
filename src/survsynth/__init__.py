"""Synthetic time-to-event cohorts and competing-risk prediction."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `survsynth --help` loads no numerical library.
_HOMES = {
    "Cohort": "survsynth.cohort.table",
    "InputError": "survsynth.core.errors",
    "Synthesizer": "survsynth.generators.synthesizer",
    "evaluate": "survsynth.studies.evaluation",
    "predictor": "survsynth.models.registry",
    "read_cohort": "survsynth.cohort.reading",
}
__all__ = [*_HOMES, "metrics"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("survsynth.metrics")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'survsynth' has no attribute {name!r}")
