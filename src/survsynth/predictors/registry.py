"""Predictors by name. Each is imported only when it is asked for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from survsynth.core import plugins
from survsynth.core.errors import unknown
from survsynth.core.spec import Spec

if TYPE_CHECKING:
    from survsynth.predictors.base import Predictor
    from survsynth.predictors.cox import Cox
    from survsynth.predictors.dmgp.predictor import DMGP

PREDICTORS = {
    "dmgp": "survsynth.predictors.dmgp.predictor:DMGP",
    "mgp": "survsynth.predictors.dmgp.predictor:MGP",
    "cox": "survsynth.predictors.cox:Cox",
    "fine-gray": "survsynth.predictors.cox:FineGray",
    "threshold": "survsynth.predictors.threshold:ThresholdRegression",
    "deephit": "survsynth.predictors.deephit:DeepHit",
    "xgboost-aft": "survsynth.predictors.boosted_aft:BoostedAFT",
    "forest": "survsynth.predictors.forest:SurvivalForest",
    "weibull": "survsynth.predictors.weibull:WeibullAFT",
    "date": "survsynth.predictors.date:DATE",
}


def predictor_names() -> list[str]:
    """Ours, then those of outside packages."""
    return list(PREDICTORS | plugins.installed("predictors"))


def predictor_spec(name: str, options: Mapping[str, Any] | None = None) -> Spec:
    if not (path := PREDICTORS.get(name) or plugins.installed("predictors").get(name)):
        raise unknown("model", name, predictor_names())
    return Spec.of(path, options or {}, f"Options of {name}")


@overload
def predictor(name: Literal["dmgp", "mgp"], seed: int = 0, **options: Any) -> "DMGP": ...
@overload
def predictor(name: Literal["cox", "fine-gray"], seed: int = 0, **options: Any) -> "Cox": ...
@overload
def predictor(name: str, seed: int = 0, **options: Any) -> "Predictor": ...
def predictor(name: str, seed: int = 0, **options: Any) -> "Predictor":
    """An unfitted predictor of each cause's cumulative incidence.

    Args:
        name: "dmgp", "mgp", "cox", "fine-gray", "threshold", "deephit", or another that `survsynth risk --help` lists.
        seed: The same seed and cohort give the same model.
        options: The model's settings.

    >>> model = predictor("cox").fit(cohort)
    >>> model.incidence(cohort.covariates[:5], [180, 365]).shape  # Patients, causes, times.
    (5, 3, 2)
    """
    model = predictor_spec(name, options).build(seed)
    model.announces = True
    return model
