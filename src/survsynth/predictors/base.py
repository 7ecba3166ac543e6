"""The predictor: one abstraction for any number of causes."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from survsynth.cohort.design import Design
from survsynth.cohort.estimator import Estimator
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import FitError, InputError
from survsynth.stats.risk_sets import Endpoint

Covariates: TypeAlias = pd.DataFrame | Mapping[str, Array]


class Predictor(Estimator):
    """A subclass declares its `Settings` and its `stored` attributes, and writes `_learn` and `_incidence`."""

    chunk_rows = 2_000

    # For a model that is to be saved: the settings under which no part of it stands for one patient,
    # and whether those settings leave no event time in it, so that it may learn from the exact times.
    settings_to_share: ClassVar[dict[str, Any]] = {}
    forgets_times: ClassVar[bool] = False

    stored = ["design", "causes"]
    transient = ["announces"]
    announces = False  # Whether a fit logs its notices. Studies, which fit by the hundred, leave it off.

    @property
    def notices(self) -> list[str]:
        """What a reader of the fitted model must know, such as an estimate that had to be penalised."""
        return []

    def incidence(self, covariates: Covariates, times: ArrayLike) -> Array:
        """Cumulative incidence, of shape (rows, causes, times). It never falls, and sums over causes to at most 1.

        Args:
            covariates: A row for each patient, with the columns that the model was fitted with.
            times: The horizons, in the time column's unit.
        """
        return self._in_chunks(self._incidence, covariates, times)

    def _fit(self, cohort: Cohort) -> None:
        if not cohort.endpoint().event.any():
            raise FitError("there are no events")
        self.design = Design(cohort)
        if not len(self.design):
            raise FitError("no covariate varies")
        self.causes = cohort.causes
        self._learn_endpoint(self.design(cohort.values), cohort.endpoint())
        for notice in self.notices if self.announces else ():
            logging.getLogger("survsynth").warning(notice)

    def _in_chunks(self, compute: Callable[[Array, Array], Array], covariates: Covariates, times: ArrayLike) -> Array:
        times = np.atleast_1d(np.asarray(times, dtype=float))
        if not (np.isfinite(times) & (times >= 0)).all():
            raise InputError("Horizons must be finite and not negative.")
        x = self.design(covariates)
        with threadpool_limits(1):
            chunks = [compute(x[start : start + self.chunk_rows], times) for start in range(0, len(x), self.chunk_rows)]
        return np.concatenate(chunks)

    def _learn_endpoint(self, x: Array, endpoint: Endpoint) -> None:
        """A predictor that declares `late_entry` overrides this. The rest need only `_learn`."""
        self._learn(x, endpoint.time, endpoint.event)

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        raise NotImplementedError

    def _incidence(self, x: Array, times: Array) -> Array:
        raise NotImplementedError


class HazardPredictor(Predictor):
    """A predictor that models each cause's hazard. A cause with no training events has none."""

    grid_size = 128

    stored = ["seen_causes", "grid"]

    def _fit(self, cohort: Cohort) -> None:
        endpoint = cohort.endpoint()
        self.seen_causes = [int(cause) for cause in np.unique(endpoint.event) if cause]
        self.grid = time_grid(endpoint.event_times, self.grid_size)
        super()._fit(cohort)

    def _incidence(self, x: Array, times: Array) -> Array:
        knots = self._knots(times)
        hazards = np.zeros((len(x), self.causes, len(knots)))
        for cause in self.seen_causes:
            hazards[:, cause - 1] = self._cumulative_hazard(x, knots, cause)
        return incidence_from_hazards(hazards)[..., np.searchsorted(knots, times)]

    def _knots(self, times: Array) -> Array:
        """Causes compete step by step, so they need a grid; a single cause needs none."""
        return np.union1d(times, self.grid[self.grid < times.max()] if self.causes > 1 else [])

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        raise NotImplementedError


def time_grid(times: Array, size: int) -> Array:
    """Every distinct time, or `size` quantiles if there are more."""
    distinct = np.unique(times)
    if len(distinct) <= size:
        return distinct
    return np.unique(np.quantile(times, np.linspace(0, 1, size), method="nearest"))


def incidence_from_hazards(cumulative: Array) -> Array:
    """Share each step's fall in survival among the causes by their hazards. Shapes are (..., causes, times)."""
    steps = np.maximum(np.diff(np.minimum(cumulative, 1e6), prepend=0), 0)
    total = steps.sum(axis=-2, keepdims=True)
    fall = -np.diff(np.exp(-np.cumsum(total, axis=-1)), prepend=1)
    return np.cumsum(fall * steps / np.maximum(total, 1e-30), axis=-1)


def least_positive(time: Array) -> float:
    """Half the shortest positive time: what a model on log time reads a time of 0 as."""
    return float(time[time > 0].min() / 2) if time.any() else 1.0


def interpolate(curves: Array, knots: Array, times: Array) -> Array:
    """Curves known at `knots` on their last axis, read linearly at `times` and held flat past the end."""
    position = np.interp(times, knots, np.arange(len(knots)))
    below = position.astype(int)
    lower, upper = curves[..., below], curves[..., np.minimum(below + 1, len(knots) - 1)]
    return lower + (position - below) * (upper - lower)
