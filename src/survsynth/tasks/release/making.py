"""A release: hold rows out, fit, sample, and audit the very rows that will be handed over."""

from typing import NamedTuple

import pandas as pd

from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.checks import find_column
from survsynth.cohort.columns import Column
from survsynth.cohort.leakage import giveaways
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError
from survsynth.metrics.prediction import evaluation_horizons
from survsynth.predictors.registry import predictor_spec
from survsynth.privacy.audit import Check, audit
from survsynth.privacy.guard import require_enough
from survsynth.privacy.protection import Protection
from survsynth.tasks.downstream import BEST, downstream_rows
from survsynth.tasks.evaluate import as_frame, beside_real
from survsynth.tasks.synthesize import Synthesizer

LEAST_AUDITED = 100
_FOLDS = 5
_MODELS = {"cox": {"ridge": 5}, "xgboost-aft": {"min_child_weight": 10, "max_depth": 3}}
_MOST_GROUPS = 12


class Release(NamedTuple):
    """What `release` made and found. If it is `blocked`, nothing but the report was written."""

    synthesizer: Synthesizer
    rows: pd.DataFrame  # As they are written.
    train: Cohort
    synthetic: Cohort
    held_out: Cohort
    checks: dict[str, Check]
    controls: dict[str, Check]  # The same checks on a copy of the training rows.
    notices: list[str]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks.values() if check.failed]

    @property
    def protection(self) -> Protection:
        return self.synthesizer.protection.in_a_release()

    @property
    def blocked(self) -> bool:
        return bool(self.failures) and self.protection.needs_audit

    def downstream(self) -> pd.DataFrame:
        """Scores on the held-out rows of models trained on the synthetic rows (`value`) and on the real ones."""
        specs = {name: predictor_spec(name, options) for name, options in _MODELS.items()}
        rows = downstream_rows(
            self.synthetic, {"": self.held_out}, evaluation_horizons(self.train.endpoint().time), specs, 0
        )
        scores = beside_real(as_frame(rows), self.train, self.held_out, specs, 0)
        return scores[scores.model != BEST]


def make_release(cohort: Cohort, synthesizer: Synthesizer, rows: int) -> Release:
    require_enough(cohort)
    if min(len(cohort), rows) < LEAST_AUDITED:
        raise InputError(
            f"An audit needs at least {LEAST_AUDITED} real and synthetic rows, and there are {min(len(cohort), rows)}."
        )
    train, held_out = cohort.split(synthesizer.seed, folds=_FOLDS)
    frame = synthesizer.fit(train).sample(rows)
    train, synthetic, held_out = on_one_schema(train, frame, held_out)
    checks, controls = audit(train, held_out, synthesizer.seed, synthetic, train)
    return Release(
        synthesizer, frame, train, synthetic, held_out, checks, controls, [*synthesizer.notices, *giveaways(cohort)]
    )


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
