"""What users' type checkers see. mypy checks this file, and fails on an `ignore` that has nothing to ignore."""

from typing import assert_type

import survsynth
from survsynth.cohort.table import Cohort
from survsynth.generators.baselines.privbayes import PrivBayes
from survsynth.predictors.base import Predictor
from survsynth.predictors.dmgp.predictor import DMGP


def use(name: str) -> None:
    cohort = assert_type(survsynth.read_cohort("cohort.csv"), Cohort)
    assert_type(survsynth.Synthesizer().fit(cohort).epsilon, float | None)
    assert_type(survsynth.predictor("dmgp").fit(cohort), DMGP)
    assert_type(survsynth.predictor(name), Predictor)
    assert_type(survsynth.release(cohort, "out").blocked, bool)
    assert_type(survsynth.validate(cohort, ["cox"], [365]).best, str | None)
    assert_type(survsynth.RiskModel.load("model").fit(cohort).longest, float)
    survsynth.Synthesizer().smaple()  # type: ignore[attr-defined]
    survsynth.Cohort(cohort.frame, time=3)  # type: ignore[arg-type]
    survsynth.predictor("cox").bands()  # type: ignore[attr-defined]
    print(PrivBayes().settings.usefulnesss)  # type: ignore[attr-defined]
