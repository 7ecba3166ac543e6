"""Proportional hazards: cause-specific (Cox 1972) and subdistribution (Fine and Gray 1999)."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.predictors.base import HazardPredictor
from survsynth.stats.curves import Curve
from survsynth.stats.partial_likelihood import PartialLikelihood, relative_risk
from survsynth.stats.risk_sets import Endpoint


class Cox(HazardPredictor):
    class Settings(settings.Settings):
        ties: Literal["efron", "breslow"] = "efron"
        ridge: PositiveFloat = 1e-6

    grid_size = 512
    subdistribution = False

    settings: Settings
    stored = ["fits"]
    late_entry = True

    @property
    def coefficients(self) -> pd.DataFrame:
        """Log hazard ratios in the covariates' own units, with a column for each cause."""
        by_cause = {self.schema.causes[cause - 1]: fit[0] / self.design.scale for cause, fit in self.fits.items()}
        return pd.DataFrame(by_cause, index=self.design.labels)

    def _learn_endpoint(self, x: Array, endpoint: Endpoint) -> None:
        self.fits = {}
        efron = self.settings.ties == "efron"
        for cause in self.seen_causes:
            likelihood = PartialLikelihood(x, endpoint, cause, efron=efron, subdistribution=self.subdistribution)
            estimate = likelihood.fit(self.settings.ridge)
            self.fits[cause] = (estimate.coefficients, estimate.baseline.times, estimate.baseline.values)

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        coefficients, event_times, baseline = self.fits[cause]
        return np.outer(relative_risk(x @ coefficients), Curve(event_times, baseline, 0.0).at(times))


class FineGray(Cox):
    """Matches `cmprsk::crr`. Each cause is fitted alone, so a very high-risk patient's causes may sum past 1."""

    class Settings(Cox.Settings):
        ties: Literal["efron", "breslow"] = "breslow"

    subdistribution = True

    late_entry = False

    def _incidence(self, x: Array, times: Array) -> Array:
        incidence = np.zeros((len(x), self.causes, len(times)))
        for cause in self.seen_causes:
            incidence[:, cause - 1] = -np.expm1(-self._cumulative_hazard(x, times, cause))
        return incidence
