"""Events less those expected with no covariates. Their product with a term is its log-rank score."""

import numpy as np
from numpy.polynomial.legendre import legvander

from survsynth.core.arrays import Array
from survsynth.stats.risk_sets import Endpoint, RiskSets


def martingale_residuals(endpoint: Endpoint, cause: int, degree: int = 0) -> Array:
    """Of shape (rows, degree + 1). Column k weights time by the kth Legendre polynomial of the events' rank."""
    struck = endpoint.event == cause
    times, slot, events = np.unique(endpoint.time[struck], return_inverse=True, return_counts=True)
    residuals = np.zeros((len(struck), degree + 1))
    if len(times):
        sets = RiskSets(times, endpoint.time, endpoint.entry)
        weights = legvander((2 * np.cumsum(events) - events) / events.sum() - 1, degree)
        residuals[struck], hazard = weights[slot], events / np.maximum(sets.sums(), 1)
        residuals -= np.column_stack([sets.accrued(hazard * weight) for weight in weights.T])
    return residuals
