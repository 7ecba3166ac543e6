"""What histories are balanced on: rows and events over time, waits, persistence, and the Cox model of current values.

Each feature is a sum over a patient's rows, less a noisy real mean, so that it is 0 on average in a faithful cohort.
"""

import numpy as np

from survsynth.cohort.timeline import Timeline, first_rows, last_rows
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.hazards import on_sphere, two_digits
from survsynth.metrics.hazard_ratios import RIDGE
from survsynth.stats.martingales import martingale_residuals
from survsynth.stats.partial_likelihood import PartialLikelihood

_BANDS = 4  # Of time, each with as many events.
_WAIT_SHARES = (0.03, 0.25, 0.75, 0.95)  # Where the waits between rows are cut into bands.
_RECURRENCES = (1, 2, 4)  # The shares of patients with so many keep their differences in rate.
_MOST_TERMS = 40
_LEAST_EVENTS, _EVENTS_A_TERM = 10, 2
_NOISE = 0.4  # On each real mean, in standard errors.
_COX_WEIGHT, _COUNT_WEIGHT = 1.5, 3.0  # Against 1 for the others.


class Targets(Stored):
    stored = ["edges", "waits", "rates", "scale", "terms", "models", "patients"]

    def __init__(
        self, drawn: Array, gaps: Array, fixed: Array, timeline: Timeline, noise: float, rng: np.random.Generator
    ) -> None:
        """Rows' terms of the drawn and of the fixed columns, and where the drawn ones have gaps."""
        self.patients, endpoint = timeline.patients, timeline.endpoint()
        inner = np.quantile(endpoint.event_times, np.arange(1, _BANDS) / _BANDS)
        self.edges = np.unique([-np.inf, *two_digits(inner), np.inf])
        waits = (timeline.stop - timeline.start)[~last_rows(timeline.patient)]
        self.waits = np.unique(two_digits(np.quantile(waits, _WAIT_SHARES)))
        sums, weights = self._sums(drawn, gaps, fixed, timeline)
        self.rates = sums.sum(axis=0) / (weights.sum(axis=0) + 1e-9)
        spread = (sums - self.rates * weights).std(axis=0)
        error = spread * np.sqrt(self.patients) / (weights.sum(axis=0) + 1e-9)
        self.rates += _NOISE * error * rng.normal(size=len(error))
        self.scale = np.where(spread > 1e-6, two_digits(spread), np.inf)
        self.scale[:2] /= _COUNT_WEIGHT
        x, counts = np.c_[drawn, fixed], np.bincount(endpoint.event)[1:]
        self.terms = np.flatnonzero(np.ptp(x, axis=0) > 0)[: min(_MOST_TERMS, counts.sum() // _EVENTS_A_TERM)]
        self.models: dict[int, tuple[Array, Array]] = {}  # By cause: coefficients, and the root of their covariance.
        for cause in (
            (np.flatnonzero(counts >= max(_LEAST_EVENTS, len(self.terms))) + 1).tolist() if len(self.terms) else ()
        ):
            estimate = PartialLikelihood(x[:, self.terms], endpoint, cause).fit(RIDGE, tolerance=1e-3)
            root = np.linalg.cholesky(np.linalg.inv(estimate.information))
            self.models[cause] = estimate.coefficients + noise * root @ on_sphere(len(root), rng), root

    def features(self, drawn: Array, gaps: Array, fixed: Array, timeline: Timeline) -> Array:
        """Of shape (patients, features)."""
        sums, weights = self._sums(drawn, gaps, fixed, timeline)
        blocks, endpoint = [(sums - self.rates * weights) / self.scale], timeline.endpoint()
        for cause, (coefficients, root) in self.models.items():
            if (endpoint.event == cause).any():
                residuals = PartialLikelihood(np.c_[drawn, fixed][:, self.terms], endpoint, cause).score_residuals(
                    coefficients
                )
                own = _by_patient(residuals, timeline) - RIDGE * coefficients / self.patients
                blocks.append(_COX_WEIGHT * np.sqrt(self.patients) * own @ root)
        return np.hstack(blocks, dtype=np.float32)

    def _sums(self, drawn: Array, gaps: Array, fixed: Array, timeline: Timeline) -> tuple[Array, Array]:
        """For each patient, what is counted, and what it is counted against."""
        patient, start, stop, event = timeline
        first, last, struck = first_rows(patient), last_rows(patient), event > 0
        exposure = np.diff(np.clip(self.edges, start[:, None], stop[:, None]), axis=1)
        band = np.searchsorted(self.edges[1:-1], stop)[:, None] == np.arange(exposure.shape[1])
        inner = struck & ~last  # The last row's event is the first model's.
        values = np.c_[drawn, drawn**2, (drawn - np.roll(drawn, 1, axis=0)) ** 2, gaps]
        endpoint = timeline.endpoint()
        surprise = martingale_residuals(endpoint._replace(event=1 * (endpoint.event > 0)), 1)
        pairs = [
            (
                np.c_[~last, inner, first[:, None] & (np.bincount(patient, inner)[patient, None] >= _RECURRENCES)],
                first[:, None],
            ),
            (band * ~last[:, None], exposure),
            (band * inner[:, None], exposure),
            (((stop - start)[:, None] > self.waits) & ~last[:, None], ~last[:, None]),
            (np.c_[drawn, fixed][:, :_MOST_TERMS] * surprise, first[:, None]),  # For each term's crude hazard ratio.
            ((fixed - fixed[first].mean(axis=0)) * ~last[:, None], first[:, None]),  # Who has more rows.
            (values * ~first[:, None], ~first[:, None]),
        ]
        counted = [_by_patient(own, timeline) for own, _ in pairs]
        against = [
            np.broadcast_to(_by_patient(own, timeline), like.shape)
            for (_, own), like in zip(pairs, counted, strict=True)
        ]
        return np.hstack(counted), np.hstack(against)


def _by_patient(rows: Array, timeline: Timeline) -> Array:
    return np.add.reduceat(rows, np.flatnonzero(first_rows(timeline.patient)), dtype=float)
