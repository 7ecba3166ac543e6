"""Columns that follow-up reveals, such as a relapse and its time. They are drawn given the rest of the patient."""

import numpy as np
from scipy.special import ndtri

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.covariates import CovariateChain
from survsynth.stats.margins import noisy_counts, smooth_margin
from survsynth.stats.risk_sets import Endpoint

_OUTERMOST_SHARE = 1e-3
_WITHIN_FOLLOW_UP = 0.95  # The share of a column's values, for it to be the time of a further event.
_BAND_EDGES = (0.2, 0.4, 0.6, 0.8, 0.92)  # Quantiles of those times. The few late events move the curve most.
_EVENTS_A_BAND = 8


class LaterChain(Stored):
    stored = ["clock", "causes", "chain", "rates"]

    def __init__(self, cohort: Cohort, covariate_terms: Array, rng: np.random.Generator) -> None:
        schema, endpoint = cohort.schema, Endpoint(cohort.timeline.stop, cohort.timeline.event)
        self.clock, self.causes = smooth_margin(endpoint.time, schema.time_column.step, rng), cohort.causes
        columns = [schema[name] for name in schema.follow_up]
        self.chain = CovariateChain(cohort, columns, self._known(covariate_terms, endpoint), rng)
        self.rates: dict[str, tuple[Array, Array, Array]] = {}  # The bands' edges, and the rate and count in each.
        for column in (column for column in columns if column.gaps and not column.discrete):
            own = cohort.values[column.name]
            times = own[~np.isnan(own)]
            if len(times) > 3 * _EVENTS_A_BAND and (
                (own >= 0) & (own <= endpoint.time)
            ).sum() > _WITHIN_FOLLOW_UP * len(times):
                shares = np.array([s for s in _BAND_EDGES if min(s, 1 - s) * len(times) >= _EVENTS_A_BAND])
                edges = np.unique(np.r_[-np.inf, smooth_margin(times, None, rng)(shares), np.inf])
                events, exposure = (part.sum(axis=0) for part in _in_bands(own, endpoint, edges))
                counts = noisy_counts(events + 0.5, rng)
                self.rates[column.name] = edges, counts / (exposure + 1e-9), counts / len(own)

    @property
    def score_terms(self) -> Array:
        return self.chain.score_terms[self.chain.starts[0] :]

    def terms(self, values: Values) -> Array:
        """Of its own columns alone."""
        rows, start = len(next(iter(values.values()))), self.chain.starts[0]
        return self.chain.terms(values, np.zeros((rows, start)))[:, start:]

    def draw(self, covariate_terms: Array, endpoint: Endpoint, rng: np.random.Generator) -> tuple[Values, Array]:
        values, x = self.chain.draw(self._known(covariate_terms, endpoint), rng)
        return values, x[:, self.chain.starts[0] :]

    def curve_residuals(self, values: Values, endpoint: Endpoint) -> list[Array]:
        """Features of about unit variance, whose means are 0 among rows that give each further event its rates."""
        blocks = []
        for name, (edges, rates, shares) in self.rates.items():
            events, exposure = _in_bands(values[name], endpoint, edges)
            blocks.append((events - rates * exposure) / np.sqrt(shares))
        return blocks

    def _known(self, covariate_terms: Array, endpoint: Endpoint) -> Array:
        """The time may bear on a column in a curve, and differently for each outcome."""
        time = ndtri(np.clip(self.clock.share_below(endpoint.time), _OUTERMOST_SHARE, 1 - _OUTERMOST_SHARE))[:, None]
        flags = 2.0 * (endpoint.event[:, None] == np.arange(1, self.causes + 1))
        return np.c_[covariate_terms, time, np.abs(time), flags, flags * time]


def _in_bands(own: Array, endpoint: Endpoint, edges: Array) -> tuple[Array, Array]:
    """Each patient's further events and time at risk in each band, and last their main events and time after one.

    A gap in `own` means no further event.
    """
    end, struck = np.fmin(own, endpoint.time)[:, None], ~np.isnan(own)[:, None]
    events = np.c_[struck & (end > edges[:-1]) & (end <= edges[1:]), struck[:, 0] & (endpoint.event > 0)]
    exposure = np.c_[np.diff(np.clip(edges, 0, np.maximum(end, 0)), axis=1), endpoint.time - end[:, 0]]
    return 1.0 * events, exposure
