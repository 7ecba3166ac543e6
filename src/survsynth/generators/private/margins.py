"""Each covariate's distribution, from rounds of histograms whose bins follow what earlier rounds found."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from survsynth.cohort.columns import Number
from survsynth.core.arrays import Array
from survsynth.generators.private.cells import Cells
from survsynth.generators.private.smoothing import Histograms, affordable_bins, cut, matern, renumbered

_FEW_CELLS = 16  # A number with no more values is not smoothed.
_BINS_FACTOR = 0.5
# The prior on the log density is centred on Student's, with these degrees of freedom on each scale. Its deviations:
_TAIL_FREEDOM = {"linear": 30, "log": 4}
_TILT = 0.5  # of a shift or a stretch of that curve,
_BEND, _BEND_LENGTH = 1.6, 1.2  # of smooth bends, which are so many standard deviations long,
_JAG = 0.25  # and of each cell by itself.


class Margin:
    """`shares` has one for each cell, and last for a gap."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.histograms = cells, Histograms(cells.size + 1)
        self.is_smooth = isinstance(cells.column, Number) and cells.size > _FEW_CELLS
        self.shares = np.r_[cells.widths, 0]

    @property
    def weight(self) -> float:
        """Its noise is in inverse proportion to this."""
        return min((self.cells.size + self.cells.column.gaps) / _FEW_CELLS, 1) ** 0.25

    def bins(self, patients: float, deviation: float, phase: float) -> Array:
        size = self.cells.size
        bins = np.arange(size + 1)
        if self.is_smooth:
            count = affordable_bins(patients, deviation, _BINS_FACTOR)
            bins[1 : size - 1] = size + 1 + cut(self.shares[1 : size - 1], self.cells.widths[1:-1], count, phase)
        if not self.cells.column.gaps:
            bins[size] = bins[0]
        return renumbered(bins)

    def update(self, patients: float) -> None:
        size, gaps = self.cells.size, self.cells.column.gaps
        if not gaps:
            self.histograms.members[:, size] = 0
        if not self.is_smooth:
            counts = self.histograms.alone(np.arange(size + gaps))[0]
            self.shares = np.r_[_nearest_shares(counts / patients), [0] * (not gaps)]
            return
        mean, covariance = self._prior(patients)
        self.shares = softmax(self.histograms.smoothest(_softmax_link, mean, covariance, patients))

    def _prior(self, patients: float) -> tuple[Array, Array]:
        """Of the log shares. It is laid around the bulk as last estimated, so that loose bounds cost little."""
        cells, size = self.cells, self.cells.size
        inner = self.shares[1 : size - 1] + 1e-12
        centre = np.average(cells.places[1:-1], weights=inner)
        spread = np.sqrt(np.average((cells.places[1:-1] - centre) ** 2 + cells.widths[1:-1] ** 2, weights=inner))
        z = (cells.places - centre) / spread
        freedom = _TAIL_FREEDOM[getattr(cells.column, "scale", "linear")]
        bell = -(freedom + 1) / 2 * np.log1p(z**2 / freedom)
        mean = np.r_[np.log(softmax(bell + np.log(cells.widths)) + 1e-300), -np.inf]
        covariance = np.zeros((size + 1, size + 1))
        covariance[:size, :size] = _BEND**2 * matern(z / _BEND_LENGTH) + _JAG**2 * np.eye(size)
        covariance[:size, :size] += _TILT**2 * (np.outer(bell, bell) + np.outer(z, z))
        bounds_and_gap, has_gaps = np.array([0, size - 1, size]), np.array([False, False, cells.column.gaps])
        self.histograms.free_heaps(bounds_and_gap, mean, covariance, patients, sure=has_gaps)
        return mean, covariance


def _softmax_link(logits: Array, members: Array) -> tuple[Array, Callable[[], Array]]:
    shares = softmax(logits)
    binned = members @ shares
    return binned, lambda: (members - binned[:, None]) * shares


def _nearest_shares(noisy: Array) -> Array:
    """The nearest vector that sums to 1 and is nowhere negative."""
    ordered = np.sort(noisy)[::-1]
    cuts = (np.cumsum(ordered) - 1) / np.arange(1, len(noisy) + 1)
    return np.maximum(noisy - cuts[ordered > cuts][-1], 0)
