"""The studies' control: real rows drawn with replacement. It shows sampling noise alone, and no privacy."""

import numpy as np

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.generators.base import Generator


class Bootstrap(Generator):
    needs = "the real rows themselves"

    stored = ["values"]

    def _learn(self, cohort: Cohort) -> None:
        self.values = cohort.values

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        chosen = rng.integers(self.rows, size=rows)
        return {name: values[chosen] for name, values in self.values.items()}
