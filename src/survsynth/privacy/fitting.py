"""A generator for a cohort of either shape, with its protection."""

from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError
from survsynth.core.spec import Spec
from survsynth.generators.base import Generator
from survsynth.privacy.protection import Guard, Protection, fit_protected


def fit_any(spec: Spec, seed: int, cohort: Cohort) -> tuple[Generator, Protection, list[str]]:
    if not cohort.schema.history:
        return fit_protected(spec, seed, cohort)
    from survsynth.privacy.guarded_histories import GuardedHistories  # It loads cascade, which other methods need not.

    if spec.kind.Settings is not GuardedHistories.Settings:
        raise InputError("Only cascade can model several rows a patient. Use it, or keep one row for each.")
    generator = GuardedHistories(GuardedHistories.Settings(**spec.options), seed).fit(cohort)
    return generator, Guard(), generator.notices
