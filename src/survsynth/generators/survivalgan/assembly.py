"""SurvivalGAN's parts put together. Every ablation and variant is a choice of options here."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.spec import Spec
from survsynth.generators.base import Generator
from survsynth.generators.survivalgan.conditional import Conditioning
from survsynth.generators.survivalgan.timing import TimeRegressor, Timing
from survsynth.predictors.registry import predictor_spec

_COVARIATE_MODELS = {
    "gan": "survsynth.generators.survivalgan.networks:ConditionalGAN",
    "vae": "survsynth.generators.survivalgan.networks:ConditionalVAE",
    "gmm": "survsynth.generators.survivalgan.mixture:ConditionalMixture",
}
_DATE = "survsynth.predictors.date:DATETimes"


class SurvivalGAN(Generator):
    class Settings(Conditioning, Timing):
        covariates: Literal["gan", "vae", "gmm"] = "gan"
        covariate_options: dict[str, Any] = {}
        time_model: Literal["regressor", "date"] = "regressor"
        date_options: dict[str, Any] = {}
        censoring_network: bool = False

    assembled = True

    settings: Settings

    @classmethod
    def part_specs(cls, settings: Settings) -> dict[str, Spec]:
        conditioning = settings.model_dump(include=set(Conditioning.model_fields))
        covariates = _COVARIATE_MODELS[settings.covariates]
        specs = {"covariates": Spec.of(covariates, conditioning | settings.covariate_options, "covariate_options")}
        if settings.time_model == "date":
            specs["time"] = Spec.of(_DATE, settings.date_options, "date_options")
        else:
            specs["time"] = Spec.of(TimeRegressor, settings.model_dump(include=set(Timing.model_fields)), "time")
        if settings.censoring_network:
            specs["event"] = Spec.of("survsynth.generators.survivalgan.censoring:CensoringNetwork", {}, "")
        return specs

    @classmethod
    def with_training(cls, options: dict[str, Any], training: Mapping[str, Any]) -> dict[str, Any]:
        kinds = {
            "covariate_options": _COVARIATE_MODELS[options["covariates"]],
            "survival_options": predictor_spec(options["survival"]).path,
            "date_options": _DATE,
        }
        return options | {key: Spec(path, {}).kind.with_training(options[key], training) for key, path in kinds.items()}

    @classmethod
    def exposure(cls, settings: Settings) -> str | None:
        if cls.part_specs(settings)["covariates"].options["condition"] == "all":
            return (
                "condition=all gives the generator the levels of real patients, and it learns to repeat them. "
                "Leave that option out, or name a few columns in condition_on"
            )
        return None

    @classmethod
    def patient_data(cls, settings: Settings) -> str | None:
        if settings.time == "point" and settings.time_model == "regressor":
            return "a time regressor that reproduces each patient's time"
        return None

    def _learn(self, cohort: Cohort) -> None:
        """The parts have done all the learning."""

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        values = self.parts["covariates"].draw(rows, rng)
        if "event" in self.parts:
            values[self.schema.event] = self.parts["event"].events(values)
        values[self.schema.time] = self.parts["time"].times(values, values[self.schema.event].astype(int), rng)
        return values
