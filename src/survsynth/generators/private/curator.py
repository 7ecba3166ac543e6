"""The only code that holds the real rows. Every number that leaves it has been through the noise.

Each release is a sum over patients. A patient's part is a vector of whole numbers that depends on their own row alone,
and is at most SENSITIVITY long. So adding or removing one patient moves the sum by that much at most, and exactly: the
sums stay below 2**53, where floating point does not round.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.generators.calibration import SENSITIVITY
from survsynth.generators.noise import Noise
from survsynth.generators.private.cells import Cells
from survsynth.generators.private.rows import Rows, shortened

_BLOCK = 5_000  # Rows at a time.
_FACTOR = math.isqrt(SENSITIVITY)  # Two vectors of this length have an outer product of length SENSITIVITY.
# The products above the diagonal hold at most half of an outer square's squared length.
_SQUARED_FACTOR = math.isqrt(math.isqrt(2 * SENSITIVITY**2))


class Noisy(NamedTuple):
    values: Array
    deviation: float  # Of the noise on each.


class Curator:
    """Each method spends `share` of the budget. The functions given to it must treat each row by itself."""

    def __init__(self, cohort: Cohort, covariates: Sequence[Cells], time: Cells, noise: Noise) -> None:
        codes = np.empty((len(covariates), len(cohort)), dtype=np.int16)
        for place, cells in enumerate(covariates):
            codes[place] = cells.codes(cohort.values[cells.column.name])
        event = cohort.values[cohort.schema.event].astype(int)
        self._rows = Rows(codes, time.codes(cohort.values[time.column.name]), event)
        self._time_cells, self._noise = time.size, noise

    def count(self, share: float) -> Noisy:
        return self._released(np.array([len(self._rows.event) * SENSITIVITY]), SENSITIVITY, share)

    def histograms(self, bins: Sequence[Array], weights: Array, share: float) -> list[Noisy]:
        """`bins` gives the bin of each code of each covariate, and last of each event and time cell.

        A patient adds a histogram's unit to one of its bins, and the units together are SENSITIVITY long.
        """
        units = _whole(weights[None] / np.linalg.norm(weights), SENSITIVITY)[0].astype(np.int64)
        codes = [*self._rows.covariates, self._rows.event * self._time_cells + self._rows.time]
        counts = [np.bincount(own[code], minlength=own.max() + 1) for own, code in zip(bins, codes, strict=True)]
        sums = np.concatenate([count * unit for count, unit in zip(counts, units, strict=True)])
        noisy, deviation = self._released(sums, 1, share)
        parts = np.split(noisy, np.cumsum([len(count) for count in counts])[:-1])
        return [Noisy(part / unit, deviation / unit) for part, unit in zip(parts, units, strict=True)]

    def pair_sums(self, terms: Callable[[Array], Array], share: float) -> Noisy:
        """For each pair of terms, the sum of their product. `terms` maps covariates to vectors, cut to length 1."""
        vectors = (_whole(terms(rows.covariates), _SQUARED_FACTOR) for rows in self._blocks())
        sums = np.sum([vector.T @ vector for vector in vectors], axis=0)
        return self._released(sums[np.triu_indices(len(sums), 1)], _SQUARED_FACTOR**2, share)

    def score_sums(self, factors: Callable[[Rows], tuple[Array, Array]], share: float) -> Noisy:
        """The sum of the outer products of two vectors for each patient, each cut to length 1."""
        pairs = (factors(rows) for rows in self._blocks())
        sums = np.sum([_whole(left, _FACTOR).T @ _whole(right, _FACTOR) for left, right in pairs], axis=0)
        return self._released(sums, _FACTOR**2, share)

    def _released(self, sums: Array, unit: int, share: float) -> Noisy:
        noisy, deviation = self._noise.gaussian(sums.astype(np.int64).ravel(), share)
        return Noisy(noisy.reshape(sums.shape) / unit, deviation / unit)

    def _blocks(self) -> Iterator[Rows]:
        for start in range(0, max(len(self._rows.event), 1), _BLOCK):
            yield Rows(*(part[..., start : start + _BLOCK] for part in self._rows))


def _whole(vectors: Array, length: int) -> Array:
    """Vectors of length at most 1, as whole numbers of at most `length`. One short of it allows for rounding."""
    return np.trunc(shortened(np.nan_to_num(vectors, nan=0, posinf=0, neginf=0)) * (length - 1))
