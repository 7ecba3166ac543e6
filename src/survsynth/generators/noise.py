"""Generators that read the rows only through noise, and so can come with a guarantee."""

from typing import Protocol, Self

import numpy as np

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.generators.base import Generator
from survsynth.generators.calibration import least_deviation


class Noise(Protocol):
    def laplace(self, values: Array, sensitivity: float, epsilon: float) -> Array: ...

    def select(self, scores: Array, sensitivity: float, epsilon: float) -> int: ...

    def allow(self, epsilon: float, delta: float) -> None:
        """Set the budget of which `gaussian` spends shares."""

    def gaussian(self, sums: Array, share: float) -> tuple[Array, float]:
        """The noisy sums, and the deviation of the noise."""


class NoisyGenerator(Generator):
    """It takes bounds and levels from the schema, and all else through `noise`, or through `SeededNoise` if none."""

    only_guaranteed = False  # True if users may not run it behind the guard, without a public dictionary.
    keeps_rules = False  # True if it keeps a dictionary's rules by itself, without the guard.
    transient = ["noise"]
    noise: Noise | None = None

    def fit_through(self, noise: Noise, cohort: Cohort) -> Self:
        self.noise = noise
        return self.fit(cohort)


class SeededNoise:
    """As much noise as a guarantee takes, but reproducible, and therefore private for nobody."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.spent = rng, 0.0

    def laplace(self, values: Array, sensitivity: float, epsilon: float) -> Array:
        self.spent += epsilon
        return values + self.rng.laplace(scale=sensitivity / epsilon, size=values.shape)

    def select(self, scores: Array, sensitivity: float, epsilon: float) -> int:
        """The exponential mechanism."""
        self.spent += epsilon
        return int(np.argmax(scores + self.rng.gumbel(scale=2 * sensitivity / epsilon, size=len(scores))))

    def allow(self, epsilon: float, delta: float) -> None:
        self.deviation = least_deviation(epsilon, delta)

    def gaussian(self, sums: Array, share: float) -> tuple[Array, float]:
        deviation = self.deviation / share**0.5
        return sums + self.rng.normal(scale=deviation, size=len(sums)), deviation
