"""A log-normal accelerated failure time model on boosted trees (Barnwal et al. 2022), one for each cause."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import log_ndtr

from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.predictors.base import HazardPredictor, least_positive
from survsynth.stats.trees import Trees, table


class BoostedAFT(HazardPredictor):
    class Settings(settings.Settings):
        rounds: PositiveInt = 100
        max_depth: PositiveInt = 8
        learning_rate: PositiveFloat = 0.05
        min_child_weight: float = 50
        subsample: float = 0.5
        colsample_bynode: float = 0.5
        aft_loss_distribution_scale: PositiveFloat = 1.0

    settings: Settings
    stored = ["floor", "trees"]

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        self.floor = least_positive(time)
        time = np.maximum(time, self.floor)
        parameters = self.settings.model_dump(exclude={"rounds"}) | {"objective": "survival:aft", "seed": self.seed}
        self.trees = {}
        for cause in self.seen_causes:
            rows = table(x, label_lower_bound=time, label_upper_bound=np.where(event == cause, time, np.inf))
            # Starting from the middle of the times makes the fit the same in days as in years.
            start = {"base_score": float(np.median(time))}
            self.trees[cause] = Trees.grow(parameters | start, self.settings.rounds, rows)

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        gap = self.trees[cause](x)[:, None] - np.log(np.maximum(times, self.floor))
        return -log_ndtr(gap / self.settings.aft_loss_distribution_scale)
