"""What each row does to the estimated censoring curve, which a standard error of weighted rows must allow for."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.stats.risk_sets import RiskSets


class CensoringMartingale:
    """Each row's censoring less its expected censoring, at the `times` when anyone was censored.

    At a tie, R's prodlim lets events leave first, and cmprsk keeps them at risk.
    """

    def __init__(self, time: Array, event: Array, events_leave_first: bool) -> None:
        self.censored = event == 0
        self.times, self.slot, counts = np.unique(time[self.censored], return_inverse=True, return_counts=True)
        leaving = np.where(self.censored, time, np.nextafter(time, -np.inf)) if events_leave_first else time
        self.sets = RiskSets(self.times, leaving)
        self.at_risk = self.sets.sums()
        self.hazard = counts / self.at_risk

    def integral(self, exposed: Array) -> Array:
        """Each row's share of the error in a weighted sum, of which `exposed` rests on the hazard at each time."""
        each = exposed / self.at_risk
        shares = -self.sets.accrued(each * self.hazard)
        shares[self.censored] += each[self.slot]
        return shares
