"""`cascade`, put together."""

import numpy as np
from pydantic import NonNegativeFloat

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core import settings
from survsynth.core.arrays import random_stream
from survsynth.generators.base import Generator
from survsynth.generators.cascade.covariates import CovariateChain
from survsynth.generators.cascade.outcome import OutcomeModel

_LEAST_BATCH = 5_000


class Cascade(Generator):
    class Settings(settings.Settings):
        # At 0 the synthetic hazard ratios would be the real ones, but the variance correction that every other
        # analysis of the file needs would then make their intervals far too wide.
        coefficient_noise: NonNegativeFloat = 0.7

    settings: Settings
    stored = ["covariates", "outcome"]

    def _learn(self, cohort: Cohort) -> None:
        rng = random_stream(self.seed)
        self.covariates, self.outcome = CovariateChain(cohort, rng), OutcomeModel(cohort, rng)

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        # Rows are balanced against one another, so a few are taken from a full batch.
        batch = max(rows, min(self.rows, _LEAST_BATCH))
        values = self.covariates.draw(batch, rng)
        time, event = self.outcome.draw(values, batch, self.settings.coefficient_noise, rng)
        values |= {self.schema.time: time, self.schema.event: event}
        kept = rng.permutation(batch)[:rows]
        return {name: column[kept] for name, column in values.items()}
