"""A release: hold rows out, fit, sample, and audit the very rows that will be handed over."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.columns import Column
from survsynth.cohort.leakage import giveaways
from survsynth.cohort.pointing import find_column
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.generators.registry import generator_spec
from survsynth.predictors.registry import predictor_spec
from survsynth.privacy.audit import Check, Limit, Trial, audit
from survsynth.privacy.guard import require_enough
from survsynth.privacy.nearness import Risk
from survsynth.privacy.protection import Protection, fit_protected
from survsynth.rules.finding import breaches, impossible, rules_of
from survsynth.rules.language import Rule
from survsynth.tasks.downstream import BEST, downstream_rows, horizons_of
from survsynth.tasks.evaluate import as_frame, beside_real
from survsynth.tasks.synthesize import Synthesizer

LEAST_AUDITED = 100
_FOLDS = 5
# A threshold that accuses 1% needs a few patients above it, so a small cohort is dealt out again.
_LEAST_HELD_OUT = 500
_ENOUGH_HELD_OUT = 3_000  # With so many, every interval is narrow enough to decide, and no more folds are fitted.
_CONTROL_TARGETS = 3_000  # A copy of the real rows fails by a wide margin, which few patients show.
_MODELS = {"cox": {"ridge": 5}, "xgboost-aft": {"min_child_weight": 10, "max_depth": 3}}
_MOST_GROUPS = 12
_IMPOSSIBLE = Limit("Impossible patients", "Synthetic patients who break a rule that every real one keeps.", 0)


class RuleCount(NamedTuple):
    """How many patients break a rule."""

    text: str
    real: int
    synthetic: int


class Release(NamedTuple):
    """What `release` made and found. If it is `blocked`, nothing but the report was written."""

    synthesizer: Synthesizer
    rows: pd.DataFrame  # As they are written.
    train: Cohort
    synthetic: Cohort
    held_out: Cohort | None  # None under a guarantee, which fits to every row and runs no checks.
    checks: dict[str, Check]
    controls: dict[str, Check]  # The same checks on a copy of the training rows.
    notices: list[str]
    trials: int
    rules: list[RuleCount]

    @property
    def verdict(self) -> str:
        """One of blocked, guaranteed, inconclusive and passed."""
        if not self.protection.needs_audit:
            return "guaranteed"
        return "blocked" if self.failures else "inconclusive" if self.undecided else "passed"

    @property
    def undecided(self) -> list[Check]:
        return [check for check in self.checks.values() if check.result == "inconclusive"]

    @property
    def error_factor(self) -> float | None:
        """What users must multiply their standard errors by, if a simulation of the method supports any factor."""
        return self.synthesizer.error_factor(len(self.synthetic))

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks.values() if check.failed]

    @property
    def protection(self) -> Protection:
        return self.synthesizer.protection.in_a_release()

    @property
    def blocked(self) -> bool:
        return self.verdict == "blocked"

    def downstream(self) -> pd.DataFrame:
        """Scores on the held-out rows of models trained on the synthetic rows (`value`) and on the real ones."""
        if self.held_out is None:
            return pd.DataFrame()
        specs = {name: predictor_spec(name, options) for name, options in _MODELS.items()}
        rows = downstream_rows(self.synthetic, {"": self.held_out}, horizons_of(self.train), specs, 0)
        scores = beside_real(as_frame(rows), self.train, self.held_out, specs, 0)
        return scores[scores.model != BEST]


def make_release(cohort: Cohort, synthesizer: Synthesizer, rows: int) -> Release:
    require_enough(cohort)
    if cohort.declaration.rules or cohort.declaration.nearly:
        rules_of(cohort)  # A declared rule is refused by the file's own lines, and whichever patients are held out.
    if (fewer := min(len(cohort), rows)) < LEAST_AUDITED:
        raise InputError(f"An audit needs at least {LEAST_AUDITED} real and synthetic patients, and there are {fewer}.")
    fold = cohort.folds(synthesizer.seed, _FOLDS)
    train = cohort.subset(fold != 0)
    frame = synthesizer.fit(train).sample(rows)
    train, synthetic, held_out = on_one_schema(train, frame, cohort.subset(fold == 0))
    written = Trial(train, held_out, synthetic, fold == 0)
    further = list(_further_folds(cohort, synthesizer))
    rehearsals = (_rehearsal(cohort, held, synthesizer, rows) for held in further)
    checks = audit(itertools.chain([written], rehearsals), synthesizer.seed)
    rules = [] if synthesizer.schema.declared else rules_of(train)
    controls = audit([written._replace(synthetic=train)], synthesizer.seed, _CONTROL_TARGETS)
    counts = rule_counts(rules, train, synthetic)
    if rules or train.schema.history:
        checks["impossible"], controls["impossible"] = (
            Check(_IMPOSSIBLE, Risk(float(impossible(rules, table, like=train).sum()), 0))
            for table in (synthetic, train)
        )
    notices = [*synthesizer.notices, *giveaways(cohort.at_first_rows())]
    return Release(synthesizer, frame, train, synthetic, held_out, checks, controls, notices, 1 + len(further), counts)


def rule_counts(rules: list[Rule], train: Cohort, synthetic: Cohort) -> list[RuleCount]:
    real, made = (breaches(rules, table, like=train) for table in (train, synthetic))
    return [RuleCount(text, int(real[text].sum()), int(made[text].sum())) for text in real]


def _further_folds(cohort: Cohort, synthesizer: Synthesizer) -> Iterator[Array]:
    """Masks of the patients to hold out in each trial after the first."""
    quick = generator_spec(synthesizer.method, synthesizer.options).kind.fits_quickly
    rounds = math.ceil(_LEAST_HELD_OUT / len(cohort)) if quick else 1
    for trial in range(1, min(math.ceil(_ENOUGH_HELD_OUT * _FOLDS / len(cohort)), _FOLDS * rounds)):
        yield cohort.folds(synthesizer.seed + trial // _FOLDS, _FOLDS) == trial % _FOLDS


def _rehearsal(cohort: Cohort, held: Array, synthesizer: Synthesizer, rows: int) -> Trial:
    """The same method, fitted without other patients. Its rows are only attacked."""
    train, spec = cohort.subset(~held), generator_spec(synthesizer.method, synthesizer.options)
    frame = fit_protected(spec, synthesizer.seed, train)[0].sample(rows)
    train, synthetic, held_out = on_one_schema(train, frame, cohort.subset(held))
    return Trial(train, held_out, synthetic, held)


def grouping_column(cohort: Cohort, name: str | None) -> Column | None:
    """The named covariate, or else the first with a few levels."""
    covariates = {column.name: column for column in cohort.schema.covariates}
    if name is None:
        return next((column for column in covariates.values() if 2 <= len(column.levels) <= 4), None)
    column = covariates[find_column(list(covariates), name)]
    if len(column.levels) > _MOST_GROUPS:
        raise InputError(
            f"Column {column.name!r} has {len(column.levels)} levels, and --group takes up to {_MOST_GROUPS}."
        )
    return column
