"""A synthetic table beside the real rows that it was made from, and real rows that its generator never saw."""

from collections.abc import Callable
from typing import Any, TypeVar

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import FitError

Result = TypeVar("Result")


class Comparison:
    """The cohorts must share one schema."""

    def __init__(self, real: Cohort, synthetic: Cohort, unseen: Cohort, seed: int) -> None:
        self.real, self.synthetic, self.unseen, self.seed = real, synthetic, unseen, seed
        self.endpoints = real.endpoint(), synthetic.endpoint()
        self._results: dict[Any, Any] = {}

    def once(self, compute: Callable[["Comparison"], Result]) -> Result:
        """Work that several metrics share."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]

    def covariate_matrices(self) -> tuple[Array, Array]:
        design = Design(self.real, every_level=True)
        if not len(design):
            raise FitError("no covariate varies")
        return design(self.real.values), design(self.synthetic.values)
