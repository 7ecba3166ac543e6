"""The smooth shares that best explain noisy histograms."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from survsynth.core.arrays import Array
from survsynth.generators.private.curator import Noisy

# Maps parameters and a matrix of (bins, cells) to each bin's share, and to a function that gives its derivatives.
Link = Callable[[Array, Array], tuple[Array, Callable[[], Array]]]
_LEAST_BINS = 4
_STEPS, _HALVINGS, _TOLERANCE = 25, 10, 0.02
_HEAP_Z = 3.5  # A cell holds a heap if its own count is so many deviations above 0.
_HEAP_DEVIATION = 2  # Of the prior on a heap's logit.
_ROUGHNESS = 0.01  # No count is matched more closely than a Poisson count with this share of its variance.


class Histograms:
    """All that has been released of one column, in whatever bins."""

    def __init__(self, cells: int) -> None:
        self.members, self.counts, self.variances = np.zeros((0, cells)), np.zeros(0), np.zeros(0)

    def add(self, bins: Array, noisy: Noisy) -> None:
        self.members = np.vstack([self.members, np.arange(len(noisy.values))[:, None] == bins])
        self.counts = np.r_[self.counts, noisy.values]
        self.variances = np.r_[self.variances, np.full(len(noisy.values), noisy.deviation**2)]

    def alone(self, cells: Array) -> tuple[Array, Array]:
        """The count of each cell and its deviation, from the bins that hold it and no other."""
        precisions = self.members[:, cells].T * (self.members.sum(axis=1) == 1) / self.variances
        total = precisions.sum(axis=1) + 1e-30
        return precisions @ self.counts / total, total**-0.5

    def free_heaps(
        self, cells: Array, mean: Array, covariance: Array, patients: float, sure: Array | bool = False
    ) -> None:
        """Change a prior on logits, so that those of `cells` that are `sure` or hold a heap owe nothing to the rest."""
        counts, deviations = self.alone(cells)
        is_heap = (counts > _HEAP_Z * deviations) | sure
        shares = np.minimum(np.maximum(counts, deviations / 10) / patients, 0.99)
        heaps = cells[is_heap]
        mean[heaps], covariance[heaps], covariance[:, heaps] = logit(shares[is_heap]), 0, 0
        covariance[heaps, heaps] = _HEAP_DEVIATION**2

    def smoothest(self, link: Link, mean: Array, covariance: Array, patients: float) -> Array:
        """The posterior mode of parameters with a Gaussian prior, by Gauss-Newton steps."""
        observed = self.counts / patients
        variances = (self.variances + _ROUGHNESS * np.abs(self.counts)) / patients**2

        def loss(weights: Array) -> float:
            shift = covariance @ weights
            return float(weights @ shift + ((link(mean + shift, self.members)[0] - observed) ** 2 / variances).sum())

        weights = np.zeros(len(mean))
        least = loss(weights)
        for _ in range(_STEPS):
            shift = covariance @ weights
            shares, derivatives = link(mean + shift, self.members)
            slopes = derivatives()
            system = slopes @ covariance @ slopes.T + np.diag(variances)
            step = slopes.T @ np.linalg.solve(system, observed - shares + slopes @ shift) - weights
            trials = (weights + step / 2**halvings for halvings in range(_HALVINGS))
            weights, found = next(((w, own) for w in trials if (own := loss(w)) < least), (weights, least))
            if least - found < _TOLERANCE:
                break
            least = found
        return mean + covariance @ weights


def matern(places: Array) -> Array:
    """The correlation of a curve with one derivative, at places measured in its length scale."""
    distance = np.sqrt(3) * np.abs(places[:, None] - places)
    return (1 + distance) * np.exp(-distance)


def cut(shares: Array, widths: Array, bins: int, phase: float) -> Array:
    """A bin for each cell. Bins are even in the root of the density, so tails get more of them than quantiles give."""
    mass = np.sqrt(shares * widths) + 1e-12
    return np.floor((np.cumsum(mass) - mass / 2) / mass.sum() * bins + phase).astype(int)


def affordable_bins(patients: float, deviation: float, factor: float) -> int:
    """More bins show more of a shape, but put more noise into every sum of them."""
    return int(max(factor * (patients / deviation) ** (2 / 3), _LEAST_BINS))


def renumbered(bins: Array) -> Array:
    return np.unique(bins, return_inverse=True)[1]
