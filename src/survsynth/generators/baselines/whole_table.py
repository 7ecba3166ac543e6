"""The base of the neural baselines, which treat time and event as two more columns."""

import numpy as np

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream
from survsynth.generators.base import Generator
from survsynth.neural.encoder import TabularEncoder
from survsynth.neural.layout import Encoded, GeneratorTraining
from survsynth.neural.networks import seeded


class WholeTableGenerator(Generator):
    settings: GeneratorTraining
    stored = ["encoder"]

    def _learn(self, cohort: Cohort) -> None:
        rng = random_stream(self.seed)
        self.encoder = TabularEncoder(cohort.schema.columns, cohort.values, self.settings.max_modes, rng)
        with seeded(self.seed):
            encoded = self.encoder.encode(cohort.values, rng)
            self.losses = np.array(self._train(encoded, self.settings.split(cohort.endpoint().event, rng), rng))

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        return self.encoder.decode(*self._generate(rows, rng))

    def _train(self, encoded: Encoded, split: tuple[Array, Array], rng: np.random.Generator) -> list[float]:
        raise NotImplementedError

    def _generate(self, rows: int, rng: np.random.Generator) -> Encoded:
        raise NotImplementedError
