"""Outcomes drawn from their own distribution, then dealt to the rows by hazard.

This is the permutational algorithm of Sylvestre and Abrahamowicz (2008). The synthetic Kaplan-Meier and
Aalen-Johansen curves depend only on the first step, so a poor hazard model cannot bend them.
"""

import numpy as np

from survsynth.cohort.design import Design
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, apportion
from survsynth.core.stored import Stored
from survsynth.generators.cascade.closing import Closing
from survsynth.generators.cascade.hazards import Hazard
from survsynth.metrics.hazard_ratios import RIDGE
from survsynth.stats.partial_likelihood import PartialLikelihood, relative_risk
from survsynth.stats.quantiles import Quantiles, even_shares
from survsynth.stats.risk_sets import Endpoint

_INTERVALS = 40
_STEERING_ROUNDS = 6


class OutcomeModel(Stored):
    stored = ["design", "time_column", "counts", "times", "closing", "hazards"]

    def __init__(self, cohort: Cohort, rng: np.random.Generator) -> None:
        self.design, self.time_column = Design(cohort), cohort.schema.time_column
        time, event, _ = cohort.endpoint()
        x, self.counts = self.design(cohort.values), np.bincount(event)
        # Censoring comes last, because at a tie events leave first.
        codes = [int(code) for code in np.roll(np.arange(len(self.counts)), -1) if self.counts[code]]
        self.times = {code: Quantiles(time[event == code]) for code in codes}
        self.closing = Closing.find(x, time, event == 0)
        # Where the study's end explains censoring, it takes the place of a hazard model.
        self.hazards = {code: Hazard(x, time, event == code, rng) for code in codes if code or not self.closing}

    def draw(self, values: Values, rows: int, noise: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """`noise` is the spread left in the Cox coefficients, as a share of a bootstrap's."""
        x, counts = self.design(values or {"": np.zeros(rows)}), apportion(self.counts, rows, rng)
        times = {
            code: self.time_column.conform(curve(even_shares(counts[code], rng))) for code, curve in self.times.items()
        }
        limits = self.closing.limits(x) if self.closing else np.full(rows, np.inf)
        log_risks = {code: hazard.log_risks(x) for code, hazard in self.hazards.items()}
        clocks = {code: rng.exponential(size=rows) for code in times}
        scale = self.counts.sum() / rows
        steered = {
            code: h for code, h in self.hazards.items() if code and h.covariance_root is not None and counts[code]
        }
        targets = {
            code: h.coefficients + noise * np.sqrt(scale) * h.covariance_root @ _on_sphere(x.shape[1], rng)
            for code, h in steered.items()
        }
        pushes = {code: np.zeros(rows) for code in log_risks}
        # Newton's method on the dealt outcomes. The clocks stay fixed, so each round only corrects the last.
        best, least_miss = None, np.inf
        for _ in range(_STEERING_ROUNDS):
            risks = {code: relative_risk(log_risks[code] + pushes[code]) for code in log_risks}
            time, event = self._deal(times, risks, clocks, limits)
            miss = 0.0
            for code, target in targets.items():
                found = PartialLikelihood(x, Endpoint(time, event), code).fit(
                    RIDGE / scale, target, tolerance=0.01 * len(target)
                )
                error = found.coefficients - target
                pushes[code] -= np.clip(x @ error, -2, 2)
                miss += np.mean((error / found.standard_errors) ** 2)
            if miss < least_miss:
                best, least_miss = (time, event), miss
            if miss <= 0.03 * len(targets):
                break
        assert best
        return best

    def _deal(
        self, times: dict[int, Array], risks: dict[int, Array], clocks: dict[int, Array], limits: Array
    ) -> tuple[Array, Array]:
        """Interval by interval, each outcome goes to the row at risk whose clock for it runs out next."""
        rows, clocks = len(limits), {code: clock.copy() for code, clock in clocks.items()}
        time, event, at_risk = np.empty(rows), np.empty(rows, dtype=int), np.arange(rows)
        shares = np.linspace(0, 1, _INTERVALS + 1)[1:]
        edges = np.unique(
            np.concatenate([np.quantile(t, shares[1::2], method="lower") for t in times.values() if len(t)])
        )
        for start, end in zip(np.r_[-np.inf, edges], edges, strict=False):
            for code, pool in times.items():
                due = pool[np.searchsorted(pool, start, "right") : np.searchsorted(pool, end, "right")]
                if not len(due):
                    continue
                if self.closing and not code:
                    risk = self.closing.rate(limits[at_risk] - due[len(due) // 2])
                else:
                    risk = risks[code][np.searchsorted(self.hazards[code].cuts, due[len(due) // 2])][at_risk]
                wait = clocks[code][at_risk] / risk
                chosen = np.argpartition(wait, len(due) - 1)[: len(due)]
                chosen = chosen[np.argsort(wait[chosen], kind="stable")]
                clocks[code][at_risk] -= wait[chosen[-1]] * risk
                time[at_risk[chosen]], event[at_risk[chosen]] = due, code
                at_risk = np.delete(at_risk, chosen)
        step = self.time_column.step or 1e-12
        return np.minimum(
            time, np.floor(limits.clip(self.time_column.low, self.time_column.high) / step + 1e-6) * step
        ), event


def _on_sphere(size: int, rng: np.random.Generator) -> Array:
    """Noise of unit variance whose total size is never unlucky."""
    normal = rng.normal(size=size)
    return normal / np.sqrt(np.mean(normal**2))
