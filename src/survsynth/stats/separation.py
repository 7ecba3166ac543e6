"""A finite estimate where the partial likelihood has no maximum, as when no patient of some level has an event."""

from typing import NamedTuple

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.errors import FitError
from survsynth.stats.partial_likelihood import Estimate, PartialLikelihood

# Of a log hazard ratio. It puts 95% of the prior between ratios of 1/40 and 40.
PRIOR_SPREAD = 1.88
_FIRMEST = 10**8  # Times that prior's weight.
_REAL_PENALTY = 1e-3  # A ridge this large is a choice to penalise, and keeps every estimate finite by itself.
_STILL_DRIFTING = 0.05  # A Newton step this long, in log hazard across a term's range, is no rounding error.
_HELD_BY_RIDGE = 1e-3  # The share of the ridge's own variance past which the rows say nothing of a term.


class FiniteFit(NamedTuple):
    estimate: Estimate
    penalised: Array  # Which terms got the prior.
    collinear: Array  # Which terms the rows cannot tell from the others.


def finite_fit(likelihood: PartialLikelihood, ridge: float) -> FiniteFit:
    """The maximum, with a weak normal prior on just those standardised terms that would run off to infinity."""
    terms, is_nominal = likelihood.x.T, ridge < _REAL_PENALTY
    low, high = terms.min(axis=1), terms.max(axis=1)
    penalised, ridges = np.zeros(len(terms), dtype=bool), np.full(len(terms), ridge)
    firmness = 1
    while firmness <= _FIRMEST:
        with np.errstate(all="ignore"):  # On the way to infinity, a step may leave a risk set with no weight.
            estimate = likelihood.fit(ridges)
            covariance = np.linalg.inv(estimate.information)
            # The step that Newton's method would take without a nominal ridge is all but nil at a true maximum.
            drift = covariance @ (likelihood.score(estimate.coefficients) * ~penalised) * is_nominal
        runaway = ~penalised & (np.abs(drift) * (high - low) > _STILL_DRIFTING)
        if estimate.converged and not runaway.any():
            collinear = is_nominal & (np.diag(covariance) * ridge > _HELD_BY_RIDGE)
            return FiniteFit(
                likelihood.estimate_at(estimate.coefficients + drift, estimate.information), penalised, collinear
            )
        if penalised.all():  # A term that all but orders the times needs more, or its risks overflow.
            firmness *= 10
        penalised |= runaway if runaway.any() else True
        # The prior is on the contrast between a term's two values, or else across two standard deviations.
        two_valued = ((terms == low[:, None]) | (terms == high[:, None])).all(axis=1)
        ridges = ridge + firmness * penalised * (np.where(two_valued, high - low, 2) / PRIOR_SPREAD) ** 2
    raise FitError("the likelihood did not converge, even with a penalty")
