"""A generator and a predictor from outside the package."""

import numpy as np

from survsynth import metrics
from survsynth.extend import Generator, Predictor, Settings


class Uniform(Generator):
    """Each column on its own, evenly over its levels or its range."""

    class Settings(Settings):
        share: float = 1.0

    stored = ["ranges"]

    def _learn(self, cohort):
        self.ranges = {name: np.nanquantile(values, [0.05, 0.95]) for name, values in cohort.values.items()}

    def _draw(self, rows, rng):
        return {
            column.name: rng.choice(column.support, rows)
            if column.discrete
            else self.settings.share * rng.uniform(*self.ranges[column.name], rows)
            for column in self.schema.columns
        }


class Average(Predictor):
    """Everyone gets the cohort's own curves."""

    transient = ["curves"]

    def _learn(self, x, time, event):
        self.curves = [metrics.aalen_johansen(time, event, cause + 1) for cause in range(self.causes)]

    def _incidence(self, x, times):
        return np.tile([curve.at(times) for curve in self.curves], (len(x), 1, 1))
