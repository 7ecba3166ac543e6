"""From a score in each repeat of a cross-validation to one estimate and its interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from survsynth.metrics.hazard_ratios import Z95
from survsynth.metrics.influence import Score


class Pooled(NamedTuple):
    estimate: float
    standard_error: float

    def interval(self, low: float = -np.inf, high: float = np.inf, z: float = Z95) -> dict[str, float]:
        lower, upper = np.clip(self.estimate + z * self.standard_error * np.array([-1, 1]), low, high)
        return self._between(lower, upper)

    def ratio_interval(self) -> dict[str, float]:
        """Even on the log scale."""
        spread = np.exp(Z95 * self.standard_error / self.estimate) if self.estimate else np.nan
        return self._between(self.estimate / spread, self.estimate * spread)

    def share_interval(self, patients: int) -> dict[str, float]:
        """Wilson's, at the number of uncensored patients that would give this error. It has width even at 0."""
        share = self.estimate
        spread = max(share * (1 - share), 0)
        pull = Z95**2 * max(self.standard_error**2 / spread if spread > 1e-9 else 0, 1 / patients)
        centre, half = share + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
        return self._between((centre - half) / (1 + pull), (centre + half) / (1 + pull))

    def _between(self, lower: float, upper: float) -> dict[str, float]:
        return {"estimate": self.estimate, "lower": lower, "upper": upper, "standard_error": self.standard_error}


def pooled(repeats: Sequence[Score], folds: int | None) -> Pooled:
    """In cross-validation each patient is scored and also trains the others' models, and the error counts both.

    Two patients in different folds each sway the other's prediction, so the variance that comes from a model's own
    unsteadiness counts twice, and the usual error counts it once. The repeats show how large that part is: models
    that each lack one fold vary by 1 / (folds - 1) of it. It cannot exceed the whole, which one repeat has to assume.
    """
    influence = np.array([score.influence for score in repeats])
    variance = influence.mean(axis=0).var(ddof=1)
    if folds:
        unsteady = (folds - 1) * influence.var(axis=0, ddof=1).mean() if len(repeats) > 1 else np.inf
        variance += min(unsteady, variance)
    return Pooled(float(np.mean([score.value for score in repeats])), float(np.sqrt(variance / influence.shape[1])))
