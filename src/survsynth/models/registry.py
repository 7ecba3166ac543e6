"""Predictors by name. Each is imported only when it is asked for."""

from collections.abc import Mapping
from typing import Any

from survsynth.core.errors import unknown
from survsynth.estimator import Spec

PREDICTORS = {
    "dmgp": "survsynth.models.dmgp.predictor:DMGP",
    "mgp": "survsynth.models.dmgp.predictor:MGP",
    "cox": "survsynth.models.cox:Cox",
    "fine-gray": "survsynth.models.cox:FineGray",
    "threshold": "survsynth.models.threshold:ThresholdRegression",
    "deephit": "survsynth.models.deephit:DeepHit",
    "xgboost-aft": "survsynth.models.boosted_aft:BoostedAFT",
    "forest": "survsynth.models.forest:SurvivalForest",
    "weibull": "survsynth.models.weibull:WeibullAFT",
    "date": "survsynth.models.date:DATE",
}


def predictor_spec(name: str, options: Mapping[str, Any] | None = None) -> Spec:
    if name not in PREDICTORS:
        raise unknown("model", name, PREDICTORS)
    return Spec.of(PREDICTORS[name], options or {}, f"Options of {name}")


def predictor(name: str, seed: int = 0, **options: Any) -> Any:
    """An unfitted predictor, as in `predictor("dmgp").fit(cohort).incidence(patients, [1, 5])`."""
    return predictor_spec(name, options).build(seed)
