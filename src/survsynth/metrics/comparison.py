"""A synthetic table beside the real rows that it was made from, and real rows that its generator never saw."""

from collections.abc import Callable
from typing import Any, TypeVar

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import FitError

Result = TypeVar("Result")


class Comparison:
    """The cohorts must share one schema. Histories stand in `whole`, and elsewhere as first rows and first events."""

    def __init__(self, real: Cohort, synthetic: Cohort, unseen: Cohort, seed: int) -> None:
        self.whole, self.seed = (real, synthetic, unseen), seed
        self.real, self.synthetic, self.unseen = (table.at_first_rows(until_first_event=True) for table in self.whole)
        self.endpoints = self.real.endpoint(), self.synthetic.endpoint()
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
