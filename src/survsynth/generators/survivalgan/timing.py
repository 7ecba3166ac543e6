"""The time regressor, T(x, S(x, t_1), ..., S(x, t_100), E), on a survival function of any kind."""

from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from survsynth.cohort.design import Design
from survsynth.cohort.estimator import Estimator
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream, stratified_folds
from survsynth.core.settings import Settings
from survsynth.core.spec import Spec
from survsynth.predictors.base import least_positive
from survsynth.predictors.registry import predictor_spec
from survsynth.stats.quantiles import LocalQuantiles, block_quantiles
from survsynth.stats.trees import Trees, table


class Timing(Settings):
    time: Literal["sampled", "point"] = "sampled"
    survival: str = "deephit"
    survival_options: dict[str, Any] = {}
    horizons: PositiveInt = 100
    rounds: PositiveInt = 200
    depth: PositiveInt = 5


class TimeRegressor(Estimator):
    """XGBoost on log time. `point` returns its prediction, as in the paper.

    `sampled` draws from the times of training rows with the same event and a similar out-of-fold prediction.
    """

    Settings = Timing

    settings: Timing
    stored = ["design", "horizons", "trees", "spreads"]

    @classmethod
    def part_specs(cls, settings: Timing) -> dict[str, Spec]:
        return {"survival": predictor_spec(settings.survival, settings.survival_options)}

    def _fit(self, cohort: Cohort) -> None:
        self.design, (time, event, _) = Design(cohort), cohort.endpoint()
        self.spreads: dict[int, LocalQuantiles] = {}
        self.horizons = np.linspace(time.min(), time.max(), self.settings.horizons)
        features = self._features(cohort.values, event)
        target = np.log(np.maximum(time, least_positive(time)))
        # Table 6's DART booster drops no trees at its default rate, so the plain booster gives the same model.
        parameters: dict[str, float] = {"max_depth": self.settings.depth, "max_bin": 64, "seed": self.seed}
        if self.settings.time == "point":
            self.trees = [Trees.grow(parameters, self.settings.rounds, table(features, label=target))]
            return
        parameters |= {"learning_rate": 0.15, "min_child_weight": 10, "colsample_bytree": 0.5}
        fold = stratified_folds(event, 3, random_stream(self.seed))
        self.trees, predicted = [], np.empty(len(cohort))
        for held in (fold == number for number in range(3)):
            training, judged = (table(features[rows], label=target[rows]) for rows in (~held, held))
            self.trees.append(Trees.grow(parameters, self.settings.rounds, training, judged))
            predicted[held] = self.trees[-1](features[held])
        self.spreads = {
            int(code): LocalQuantiles(predicted[event == code], time[event == code], block_quantiles)
            for code in np.unique(event)
        }

    def times(self, values: Values, event: Array, rng: np.random.Generator) -> Array:
        features = self._features(values, event)
        chosen = rng.integers(len(self.trees), size=len(event))
        predicted = np.choose(chosen, [trees(features) for trees in self.trees])
        if self.settings.time == "point":
            return np.exp(predicted)
        times = np.empty(len(event))
        for code, spread in self.spreads.items():
            times[event == code] = spread.draw(predicted[event == code], rng)
        return times

    def _features(self, values: Values, event: Array) -> Array:
        incidence = self.parts["survival"].incidence(values, self.horizons).astype(np.float32)
        # With competing causes, the curve of the row's own cause says more than survival from all of them.
        own = np.where(event[:, None] > 0, incidence[np.arange(len(event)), event - 1], incidence.sum(axis=1))
        return np.c_[self.design(values).astype(np.float32), 1 - own, event.astype(np.float32)]
