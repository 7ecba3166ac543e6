"""Columns that follow-up reveals, such as a relapse and its time. They are drawn given the covariates and the outcome."""

import numpy as np
from scipy.special import ndtri

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.covariates import CovariateChain
from survsynth.stats.margins import smooth_margin
from survsynth.stats.risk_sets import Endpoint

_OUTERMOST_SHARE = 1e-3


class LaterChain(Stored):
    stored = ["clock", "causes", "chain"]

    def __init__(self, cohort: Cohort, covariate_terms: Array, rng: np.random.Generator) -> None:
        schema, endpoint = cohort.schema, Endpoint(cohort.timeline.stop, cohort.timeline.event)
        self.clock, self.causes = smooth_margin(endpoint.time, schema.time_column.step, rng), cohort.causes
        columns = [schema[name] for name in schema.follow_up]
        self.chain = CovariateChain(cohort, columns, self._known(covariate_terms, endpoint), rng)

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

    def _known(self, covariate_terms: Array, endpoint: Endpoint) -> Array:
        """The time may bear on a column in a curve, and differently for each outcome."""
        time = ndtri(np.clip(self.clock.share_below(endpoint.time), _OUTERMOST_SHARE, 1 - _OUTERMOST_SHARE))[:, None]
        flags = 2.0 * (endpoint.event[:, None] == np.arange(1, self.causes + 1))
        return np.c_[covariate_terms, time, np.abs(time), flags, flags * time]
