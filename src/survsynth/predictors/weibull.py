"""A Weibull accelerated failure time model for each cause, fitted by lifelines."""

import numpy as np
import pandas as pd
from lifelines import WeibullAFTFitter
from lifelines.exceptions import ConvergenceError

from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.core.errors import FitError
from survsynth.predictors.base import HazardPredictor, least_positive


class WeibullAFT(HazardPredictor):
    class Settings(settings.Settings):
        penalizer: float = 1e-4  # Table 7 has none, but collinear levels (AIDS has some) then have no maximum.

    settings: Settings
    stored = ["floor", "unit", "fits"]

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        self.floor, self.unit = least_positive(time), float(time.mean())
        names = [f"x{place}" for place in range(x.shape[1])]
        rows = pd.DataFrame(x, columns=names).assign(time=np.maximum(time, self.floor) / self.unit)
        self.fits = {}
        for cause in self.seen_causes:
            try:
                model = WeibullAFTFitter(penalizer=self.settings.penalizer)
                found = model.fit(rows.assign(event=event == cause), "time", "event").params_
            except ConvergenceError as error:
                raise FitError("the likelihood did not converge") from error
            scale, shape = found["lambda_"], np.exp(found["rho_"]["Intercept"])
            self.fits[cause] = (scale[names].to_numpy(), scale["Intercept"], shape)

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        slopes, intercept, shape = self.fits[cause]
        log_ratio = np.log(np.maximum(times, self.floor) / self.unit) - (x @ slopes + intercept)[:, None]
        return np.exp(np.minimum(shape * log_ratio, 50))
