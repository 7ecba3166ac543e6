"""A random survival forest (Ishwaran et al. 2008) for each cause, grown by scikit-survival."""

import numpy as np
from pydantic import PositiveInt
from sksurv.ensemble import RandomSurvivalForest
from sksurv.util import Surv

from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.predictors.base import HazardPredictor, interpolate, time_grid


class SurvivalForest(HazardPredictor):
    class Settings(settings.Settings):
        trees: PositiveInt = 100
        max_depth: PositiveInt = 3
        least_leaf: PositiveInt = 3  # Patients.
        bins: PositiveInt = 32  # For times and covariates: the log-rank search costs their product.

    settings_to_share = {"least_leaf": 3 * SMALL_CELL}  # A leaf keeps its own curve.

    settings: Settings
    stored = ["cuts", "times", "forests"]

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        bins = self.settings.bins
        self.cuts = [time_grid(term, bins) for term in x.T]
        self.times = np.union1d(time_grid(time[event > 0], bins // 2), np.linspace(0, time.max(), bins // 2))
        # A row censored inside a bin was at risk for only part of it, so it goes to the nearer edge.
        middles = (self.times[1:] + self.times[:-1]) / 2
        slot = np.where(event > 0, np.searchsorted(self.times, time), np.searchsorted(middles, time))
        self.forests = {}
        for cause in self.seen_causes:
            forest = RandomSurvivalForest(
                self.settings.trees,
                max_depth=self.settings.max_depth,
                min_samples_leaf=self.settings.least_leaf,
                random_state=self.seed,
            )
            forest.fit(self._binned(x), Surv.from_arrays(event == cause, slot))
            reached = np.searchsorted(forest.unique_times_, np.arange(len(self.times)), side="right")
            self.forests[cause] = [
                (
                    tree.feature,
                    tree.threshold,
                    tree.children_left,
                    tree.children_right,
                    np.pad(tree.value[..., 1], ((0, 0), (1, 0)), constant_values=1)[:, reached],
                )
                for tree in (estimator.tree_ for estimator in forest.estimators_)
            ]

    def _binned(self, x: Array) -> Array:
        return np.column_stack([np.searchsorted(cuts, term) for cuts, term in zip(self.cuts, x.T, strict=True)])

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        binned, rows = self._binned(x), np.arange(len(x))
        survival = np.zeros((len(x), len(self.times)))
        for feature, threshold, left, right, curves in self.forests[cause]:
            node = np.zeros(len(x), dtype=int)
            while (inner := left[node] >= 0).any():
                goes_left = binned[rows, np.maximum(feature[node], 0)] <= threshold[node]
                node = np.where(inner, np.where(goes_left, left[node], right[node]), node)
            survival += curves[node] / self.settings.trees
        return -np.log(np.clip(interpolate(survival, self.times, times), 1e-12, 1))
