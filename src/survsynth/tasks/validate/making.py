"""A validation's results, from its plan."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from survsynth.cohort.leakage import giveaways
from survsynth.core.arrays import Array
from survsynth.core.errors import FitError, InputError
from survsynth.core.spec import Spec
from survsynth.predictors.cox import Cox
from survsynth.tasks.names import MODELS
from survsynth.tasks.progress import progress
from survsynth.tasks.rows import Row
from survsynth.tasks.validate.explaining import effect_rows, importance_rows
from survsynth.tasks.validate.plan import Plan
from survsynth.tasks.validate.scoring import group_rows
from survsynth.tasks.validate.trials import Trial, fits_of, run_trial
from survsynth.tasks.validate.verdict import REFERENCE, caveats, choice, summary_table

TABLES = (
    "summary",
    "scores",
    "differences",
    "calibration",
    "decision_curves",
    "hazard_ratios",
    "importance",
    "effects",
)
_CURVED_COVARIATES = 20  # The most important ones get effect curves.


@dataclass(frozen=True, repr=False)
class Validation:
    """Each frame is also a CSV of the same name."""

    best: str | None  # None if no model is shown to predict.
    headline: str
    reason: str
    notices: list[str]
    predictions: dict[str, Array]  # By model, held out, of shape (repeats, patients, causes, horizons).
    summary: pd.DataFrame
    scores: pd.DataFrame
    differences: pd.DataFrame
    calibration: pd.DataFrame
    decision_curves: pd.DataFrame
    hazard_ratios: pd.DataFrame
    importance: pd.DataFrame
    effects: pd.DataFrame

    @property
    def verdict(self) -> str:
        return f"{self.headline}. {self.reason}"

    def __repr__(self) -> str:
        return f"<Validation: {self.verdict}>"


def make_validation(plan: Plan, specs: Mapping[str, Spec], as_saved: bool) -> Validation:
    trials: dict[str, Trial] = {}
    notices, rows = [*giveaways(plan.train), *plan.notices], {name: list[Row]() for name in TABLES}
    with progress(len(specs) * fits_of(plan) + len(plan.groups) + 1) as starting:
        for model, spec in specs.items():
            try:
                trials[model] = run_trial(plan, model, spec, as_saved, partial(starting, f"Fitting {MODELS[model]}"))
            except (FitError, InputError) as error:
                if model == REFERENCE:
                    raise
                notices.append(f"{MODELS[model]} could not be fitted, and is left out: {str(error).rstrip('.')}.")
        risks = {model: trial.risks for model, trial in trials.items()}
        for group in plan.groups:
            starting("Scoring")
            for table, row in group_rows(plan, group, risks):
                rows[table].append(row)
        starting("Explaining")
        peak = np.nan_to_num([trial.importance for trial in trials.values()], nan=-np.inf).max(axis=(0, 2, 3))
        leading = [plan.train.schema.covariates[place] for place in np.argsort(-peak)[:_CURVED_COVARIATES]]
        for model, trial in trials.items():
            predictor = trial.final.predictor
            notices += [f"{MODELS[model]}: {notice}" for notice in predictor.notices]
            explained = {
                "hazard_ratios": predictor.hazard_ratios.to_dict("records") if isinstance(predictor, Cox) else [],
                "importance": importance_rows(plan, trial.importance),
                "effects": effect_rows(plan, trial.final.predict, leading),
            }
            for table, found in explained.items():
                rows[table] += [{"model": model, **row} for row in found]
    tables = {name: pd.DataFrame(own) for name, own in rows.items()} | {"summary": summary_table(plan, risks)}
    best, headline, reason = choice(tables["summary"])
    return Validation(best, headline, reason + caveats(tables["scores"], best), notices, risks, **tables)
