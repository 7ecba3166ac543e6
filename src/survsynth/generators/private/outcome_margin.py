"""How many patients end in each way at each time. Hazards are smoothed, and not counts, so a thin tail stays sane."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from survsynth.core.arrays import Array
from survsynth.generators.private.cells import Cells
from survsynth.generators.private.smoothing import Histograms, affordable_bins, cut, matern, renumbered

_BINS_FACTOR = 0.3
# The prior's deviations on a log hazard:
_LEVEL = 2.0  # of its level,
_EARLY = 0.6  # of its slope in log time,
_EVENT_BEND, _EVENT_LENGTH = 1.1, 0.4  # of an event's bends, which have this length in the root of follow-up,
_CENSORING_BEND, _CENSORING_LENGTH = 2.2, 0.25  # of censoring's, which is far less regular,
_JAG, _FIRST_JAG = 0.2, 2.0  # and of each cell by itself.
_NEARLY_ALL = 0.98  # Follow-up is measured against the time by which this share has ended.
_CLOSING = 2.0  # A study closes, so by that time the log hazard of censoring is expected to have risen by this much.


class OutcomeMargin:
    """`shares` has the shape (outcomes, time cells), with censoring first."""

    weight = 2.5  # Against a covariate's 1.

    def __init__(self, cells: Cells, outcomes: int) -> None:
        self.cells, self.histograms = cells, Histograms(outcomes * cells.size)
        self.shares = np.tile(cells.widths / outcomes, (outcomes, 1))

    def bins(self, patients: float, deviation: float, phase: float) -> Array:
        counts = (affordable_bins(patients * own.sum(), deviation, _BINS_FACTOR) for own in self.shares)
        bins = np.array([cut(own, self.cells.widths, n, phase) for own, n in zip(self.shares, counts, strict=True)])
        # Many patients may end on the first day, or be censored on the last.
        if len(self.histograms.counts) == 0:
            bins[:, 0], bins[0, -1] = -1, -2
        return renumbered((bins + 2 + np.arange(len(bins))[:, None] * (bins.max() + 3)).ravel())

    def update(self, patients: float) -> None:
        logits = self.histograms.smoothest(self._link, *self._prior(patients), patients)
        self.shares = self._shares(logits)[0]

    def _prior(self, patients: float) -> tuple[Array, Array]:
        cells, ended = self.cells, np.cumsum(self.shares.sum(axis=0))
        last = min(int(np.searchsorted(ended, _NEARLY_ALL)), cells.size - 1)
        span = cells.edges[last + 1] - cells.edges[0]
        widths = np.diff(cells.edges) / span
        elapsed = np.cumsum(widths) - widths / 2
        early = np.log(np.minimum(elapsed, 1) + 0.01) + 1
        shared = _LEVEL**2 + _EARLY**2 * np.outer(early, early) + _JAG**2 * np.eye(cells.size)
        shared[0, 0] += _FIRST_JAG**2
        event = shared + _EVENT_BEND**2 * matern(np.sqrt(np.minimum(elapsed, 1)) / _EVENT_LENGTH)
        censoring = shared + _CENSORING_BEND**2 * matern(elapsed / _CENSORING_LENGTH)
        mean = np.log(widths * (self.shares.sum(axis=1, keepdims=True) + 1e-4) * 2)
        mean[0] += _CLOSING * (np.minimum(elapsed**4, 2) - 0.25)
        mean, covariance = mean.ravel(), block_diag(censoring, *[event] * (len(self.shares) - 1))
        self.histograms.free_heaps(np.arange(len(self.shares)) * cells.size, mean, covariance, patients)
        return mean, covariance

    def _shares(self, logits: Array) -> tuple[Array, Array]:
        """With the chance of each outcome in each cell, for those at risk. Whoever outlasts the last is censored."""
        chances = softmax(np.vstack([logits.reshape(self.shares.shape), np.zeros(self.cells.size)]), axis=0)
        at_risk = np.r_[1, np.cumprod(chances[-1])]
        shares = chances[:-1] * at_risk[:-1]
        shares[0, -1] += at_risk[-1]
        return shares, chances[:-1]

    def _link(self, logits: Array, members: Array) -> tuple[Array, Callable[[], Array]]:
        shares, chances = self._shares(logits)

        def derivatives() -> Array:
            parts = members.reshape(-1, *shares.shape) * shares
            from_then_on = np.cumsum(parts.sum(axis=1)[:, ::-1], axis=1)[:, ::-1]
            parts[:, 0, -1] *= chances[0, -1] / (1 - chances[1:, -1].sum() + 1e-300)  # Less those who outlast it.
            return (parts - chances * from_then_on[:, None]).reshape(len(members), -1)

        return members @ shares.ravel(), derivatives
