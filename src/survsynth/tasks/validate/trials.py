"""One model's fits. All that a model learns, the filling of gaps included, it learns from its training rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.spec import Spec
from survsynth.predictors.base import Predictor
from survsynth.tasks.risk.model import RiskModel
from survsynth.tasks.validate.explaining import Predict, shuffling_losses
from survsynth.tasks.validate.plan import Plan


class Fitted(NamedTuple):
    predictor: Predictor
    predict: Predict


class Trial(NamedTuple):
    risks: Array  # Of shape (repeats, patients, causes, horizons), each from a model that had not seen the patient.
    importance: Array  # Of shape (covariates, causes, horizons).
    final: Fitted  # To all the training rows.


def fits_of(plan: Plan) -> int:
    return 1 + plan.repeats * (plan.folds or 0)


def run_trial(plan: Plan, name: str, spec: Spec, as_saved: bool, starting: Callable[[], None]) -> Trial:
    def fit(cohort: Cohort) -> Fitted:
        starting()
        if as_saved:
            model = RiskModel(name, plan.seed, **spec.options).fit(cohort, quietly=True)
            return Fitted(
                model.predictor, lambda values: model.incidence_of_encoded(values, cohort.schema, plan.horizons)
            )
        predictor = spec.build(plan.seed).fit(cohort)
        return Fitted(predictor, lambda values: predictor.incidence(values, plan.horizons))

    final = fit(plan.train)
    risks = np.empty((*plan.fold_of.shape, plan.train.causes, len(plan.horizons)))
    losses = []
    for repeat, fold_of in enumerate(plan.fold_of):
        for fold in np.unique(fold_of):
            held = np.flatnonzero(fold_of == fold)
            fitted = fit(plan.train.subset(fold_of != fold)) if plan.folds else final
            values: Values = {column: own[held] for column, own in plan.scored.values.items()}
            risks[repeat, held] = fitted.predict(values)
            if repeat == 0:
                losses.append(shuffling_losses(plan, fitted.predict, held, risks[0]))
    return Trial(risks, np.mean(losses, axis=0), final)
