"""Outcomes drawn from their own distribution, then dealt to the rows by hazard.

This is the permutational algorithm of Sylvestre and Abrahamowicz (2008). The synthetic Kaplan-Meier and
Aalen-Johansen curves depend only on the first step, so a poor hazard model cannot bend them.
"""

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, apportion
from survsynth.core.limits import MODELLED_LEVELS, SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.closing import Closing
from survsynth.generators.cascade.column import bounds_for
from survsynth.generators.cascade.hazards import Hazard
from survsynth.metrics.hazard_ratios import RIDGE
from survsynth.stats.margins import noisy_counts, smooth_margin, tail_end
from survsynth.stats.partial_likelihood import PartialLikelihood, relative_risk
from survsynth.stats.quantiles import Quantiles, even_shares
from survsynth.stats.risk_sets import Endpoint

_INTERVALS = 20  # For each kind of outcome. Within one, the hazards are taken as constant.
_TIME_DETAIL = 2  # Curves are what users look at first, so times get more pieces than a covariate.


class OutcomeModel(Stored):
    stored = ["design", "time_column", "counts", "times", "closing", "hazards"]

    def __init__(self, cohort: Cohort, columns: list[Column], noise: float, rng: np.random.Generator) -> None:
        """The hazards depend on `columns`, with `noise` standard errors added to their slopes."""
        self.design, self.time_column = Design(cohort, columns, most_levels=MODELLED_LEVELS), cohort.schema.time_column
        self.design.coarsen()
        # Entry times are drawn after the outcome, so the outcome is dealt as if everyone were followed from the start.
        x, endpoint = self.design(cohort.values), Endpoint(cohort.timeline.stop, cohort.timeline.event)
        self.counts = noisy_counts(np.bincount(endpoint.event), rng)
        self.times = time_margins(endpoint, self.time_column, rng)
        self.closing = Closing.find(x, endpoint.time, endpoint.event == 0, rng)
        # Where the study's end explains censoring, it takes the place of a hazard model.
        self.hazards = {
            code: Hazard(x, endpoint._replace(event=1 * (endpoint.event == code)), code > 0, noise, rng)
            for code in self.times
            if code or not self.closing
        }

    def steer_with_entry(self, cohort: Cohort, noise: float, rng: np.random.Generator) -> None:
        """Steer to the Cox model that an analyst would fit, which does allow for late entry."""
        x, endpoint = self.design(cohort.values), cohort.endpoint()
        for code, hazard in self.hazards.items():
            if code and (endpoint.event == code).any():
                allowing = Hazard(x, endpoint._replace(event=1 * (endpoint.event == code)), True, noise, rng)
                hazard.coefficients, hazard.covariance_root = allowing.coefficients, allowing.covariance_root

    def outcomes(self, rows: int, rng: np.random.Generator) -> Endpoint:
        """By kind, and rising within each."""
        counts = apportion(self.counts, rows, rng)
        times = [self.time_column.conform(curve(even_shares(counts[code], rng))) for code, curve in self.times.items()]
        return Endpoint(np.concatenate(times), np.repeat(list(self.times), list(map(len, times))))

    def deal(self, outcomes: Endpoint, x: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """For each of the outcomes, the row of `x` that gets it, and its time, which the study's close may cut short.

        Interval by interval, each outcome goes to the row at risk whose clock for it runs out next.
        """
        limits = self.closing.limits(x) if self.closing else np.full(len(x), np.inf)
        risks = {code: relative_risk(hazard.log_risks(x)) for code, hazard in self.hazards.items()}
        places = {code: own for code in self.times if len(own := np.flatnonzero(outcomes.event == code))}
        clocks = {code: rng.exponential(size=len(x)) for code in places}
        edges = np.unique(
            [outcomes.time[own[np.linspace(0, len(own) - 1, _INTERVALS + 1).astype(int)]] for own in places.values()]
        )
        due_by = {
            code: np.split(own, np.searchsorted(outcomes.time[own], edges, "right")) for code, own in places.items()
        }
        holder, at_risk = np.empty(len(x), dtype=int), np.arange(len(x))
        for interval in range(len(edges)):
            for code, due in ((code, own[interval]) for code, own in due_by.items() if len(own[interval])):
                middle = outcomes.time[due[len(due) // 2]]
                if self.closing and not code:
                    risk = self.closing.rate(limits[at_risk] - middle)
                else:
                    risk = risks[code][np.searchsorted(self.hazards[code].cuts, middle)][at_risk]
                wait = clocks[code][at_risk] / risk
                chosen = np.argpartition(wait, len(due) - 1)[: len(due)]
                chosen = chosen[np.argsort(wait[chosen], kind="stable")]
                clocks[code][at_risk] -= wait[chosen[-1]] * risk
                holder[due], at_risk = at_risk[chosen], np.delete(at_risk, chosen)
        step = self.time_column.step or 1e-12
        latest = np.floor(limits.clip(self.time_column.low, self.time_column.high) / step + 1e-6) * step
        return holder, np.minimum(outcomes.time, latest[holder])

    def cox_residuals(self, x: Array, endpoint: Endpoint) -> Array:
        """Features of unit variance, whose means are 0 among rows that give the model's Cox coefficients."""
        patients, blocks = self.counts.sum(), [np.empty((len(x), 0))]
        for code, hazard in self.hazards.items():
            if code and hazard.covariance_root is not None and (endpoint.event == code).any():
                residuals = PartialLikelihood(x, endpoint, code).score_residuals(hazard.coefficients)
                blocks.append((residuals - RIDGE * hazard.coefficients / patients) @ hazard.covariance_root)
        return np.hstack(blocks) * np.sqrt(patients)


def time_margins(endpoint: Endpoint, column: Number, rng: np.random.Generator) -> dict[int, Quantiles]:
    """By outcome. Censoring comes last, because at a tie events leave first."""
    margins, order = {}, np.argsort(endpoint.time, kind="stable")
    longest = bounds_for(column, endpoint.time[order], rng)[1]
    for code in sorted(np.unique(endpoint.event).tolist(), key=lambda code: code == 0):
        times = np.sort(endpoint.time[endpoint.event == code])
        low, high = bounds_for(column, times, rng)
        high = tail_end(times, high) if code else high
        # If the last patient to leave had an event, the curve would fall to zero where the real one does not.
        outlast = code == 0 and (endpoint.event[order[-SMALL_CELL:]] == 0).any()
        margins[code] = smooth_margin(
            times, column.step, rng, 0, (low, longest if outlast else min(high, longest)), _TIME_DETAIL
        )
    return margins
