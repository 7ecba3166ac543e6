"""Generators that read the rows only through noise, and so can come with a guarantee."""

from typing import Protocol, Self

import numpy as np

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.generators.base import Generator


class Noise(Protocol):
    spent: float

    def laplace(self, values: Array, sensitivity: float, epsilon: float) -> Array: ...

    def select(self, scores: Array, sensitivity: float, epsilon: float) -> int: ...


class NoisyGenerator(Generator):
    """It takes bounds and levels from the schema, and all else through `noise`, or through `SeededNoise` if none."""

    transient = ["noise"]
    noise: Noise | None = None

    def fit_through(self, noise: Noise, cohort: Cohort) -> Self:
        self.noise = noise
        return self.fit(cohort)


class SeededNoise:
    """Reproducible, and therefore private for nobody."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.spent = rng, 0.0

    def laplace(self, values: Array, sensitivity: float, epsilon: float) -> Array:
        self.spent += epsilon
        return values + self.rng.laplace(scale=sensitivity / epsilon, size=values.shape)

    def select(self, scores: Array, sensitivity: float, epsilon: float) -> int:
        """The exponential mechanism."""
        self.spent += epsilon
        return int(np.argmax(scores + self.rng.gumbel(scale=2 * sensitivity / epsilon, size=len(scores))))
