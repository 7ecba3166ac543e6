"""Threshold regression (Lee and Whitmore 2006): a cause strikes when its Wiener process first hits zero.

As in R's threg, the log of the starting level and the drift are linear in the covariates, and the variance is 1.
"""

import math

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.special import log_ndtr

from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.predictors.base import HazardPredictor, least_positive


class ThresholdRegression(HazardPredictor):
    class Settings(settings.Settings):
        ridge: float = 0.01

    settings: Settings
    stored = ["floor", "unit", "weights"]

    def parameters(self, cause: int = 1) -> pd.DataFrame:
        """The coefficients of the log starting level and of the drift, in the units of the data."""
        weights = self.weights[cause].copy()
        weights[1:] /= self.design.scale[:, None]
        weights[0] -= self.design.centre @ weights[1:]
        weights[0, 0] += math.log(self.unit) / 2
        weights[:, 1] /= math.sqrt(self.unit)
        return pd.DataFrame(weights, index=["intercept", *self.design.labels], columns=["log_level", "drift"])

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        self.floor, self.unit = least_positive(time), float(time.mean())
        self.weights = {cause: self._maximise(x, time, event == cause) for cause in self.seen_causes}

    def _maximise(self, x: Array, time: Array, struck: Array) -> Array:
        scaled, hit = self._scaled(time), torch.from_numpy(struck)

        def loss(flat: Array) -> tuple[float, Array]:
            weights = torch.tensor(flat.reshape(-1, 2), requires_grad=True)
            level, drift = _process(x, weights)
            log_likelihood = _log_density(level[hit], drift[hit], scaled[hit]).sum()
            log_likelihood = log_likelihood + _log_survival(level[~hit], drift[~hit], scaled[~hit]).sum()
            total = (self.settings.ridge * weights[1:].square().sum() / 2 - log_likelihood) / struck.sum()
            return total.item(), torch.autograd.grad(total, weights)[0].numpy().ravel()

        start = np.zeros((x.shape[1] + 1, 2))
        start[0, 0] = -np.log(np.mean(1 / scaled.numpy()[struck])) / 2  # The best level where there is no drift.
        return minimize(loss, start.ravel(), jac=True, method="L-BFGS-B").x.reshape(-1, 2)

    def _scaled(self, time: Array) -> Tensor:
        return torch.from_numpy(np.maximum(time, self.floor) / self.unit)

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        level, drift = _process(x, torch.from_numpy(self.weights[cause]))
        return -_log_survival(level[:, None], drift[:, None], self._scaled(times)).numpy()


def _process(x: Array, weights: Tensor) -> tuple[Tensor, Tensor]:
    log_level, drift = (weights[0] + torch.from_numpy(x) @ weights[1:]).T
    return log_level.clamp(-15, 10).exp(), drift


def _log_density(level: Tensor, drift: Tensor, time: Tensor) -> Tensor:
    return level.log() - torch.log(2 * math.pi * time**3) / 2 - (level + drift * time) ** 2 / (2 * time)


def _log_survival(level: Tensor, drift: Tensor, time: Tensor) -> Tensor:
    above = log_ndtr((drift * time + level) / time.sqrt())
    reflected = log_ndtr((drift * time - level) / time.sqrt()) - 2 * level * drift
    return above + torch.log(-torch.expm1((reflected - above).clamp(max=-1e-12)))
