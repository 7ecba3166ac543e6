"""The method `private`: margins, a copula and hazards, each known only through noise."""

import math

import numpy as np
from pydantic import Field

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core import settings
from survsynth.core.arrays import random_stream
from survsynth.core.limits import MAX_CELLS, MAX_ROWS
from survsynth.generators.noise import NoisyGenerator, SeededNoise
from survsynth.generators.private.cells import Cells
from survsynth.generators.private.curator import Curator
from survsynth.generators.private.declared_rules import declared_rules, keeping
from survsynth.generators.private.learning import Learning
from survsynth.generators.private.steering import with_outcomes

_NOISE = 3
_LEAST_CROWD, _LARGEST_CROWD = 200, 20_000  # Rows are drawn together, in crowds of this size.


class Private(NoisyGenerator):
    class Settings(settings.Settings):
        epsilon: float = Field(1.0, ge=0.01, le=100)
        delta: float = Field(1e-6, ge=1e-15, le=1e-3)

    settings: Settings
    fits_quickly = only_guaranteed = keeps_rules = True
    stored = ["covariates", "time", "copula", "hazards", "rules"]

    def _learn(self, cohort: Cohort) -> None:
        self.rules = declared_rules(cohort.declaration, self.schema)
        noise = self.noise or SeededNoise(random_stream(self.seed, _NOISE))
        noise.allow(self.settings.epsilon, self.settings.delta)
        self.covariates, self.time = list(map(Cells, self.schema.covariates)), Cells(self.schema.time_column)
        learning = Learning(Curator(cohort, self.covariates, self.time, noise), random_stream(self.seed))
        self.copula, self.hazards = learning.model(self.covariates, self.time, len(self.schema.causes) + 1)
        self.rows = min(round(learning.patients), MAX_ROWS, MAX_CELLS // len(self.schema.columns))

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        return keeping(self.rules, self.schema, self._unruled, rows, rng)

    def _unruled(self, rows: int, rng: np.random.Generator) -> Values:
        crowds = math.ceil(rows / _LARGEST_CROWD)
        parts = [self._crowd(max(math.ceil(rows / crowds), _LEAST_CROWD), rng) for _ in range(crowds)]
        return {name: np.concatenate([part[name] for part in parts])[:rows] for name in self.schema.names}

    def _crowd(self, size: int, rng: np.random.Generator) -> Values:
        drawn = with_outcomes(self.hazards, self.copula.draw(size, rng), rng)
        codes = zip([*self.covariates, self.time], [*drawn.covariates, drawn.time], strict=True)
        values = {cells.column.name: cells.values(own, rng) for cells, own in codes}
        order = rng.permutation(size)
        return {name: own[order] for name, own in (values | {self.schema.event: drawn.event * 1.0}).items()}
