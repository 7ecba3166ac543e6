"""A model of version 1, whose margins followed every few patients and ended at the real extremes, made smooth."""

from typing import Any

import numpy as np

from survsynth.cohort.columns import Number
from survsynth.core.arrays import Array, random_stream
from survsynth.generators.cascade.hazards import on_sphere
from survsynth.generators.cascade.outcome import time_margins
from survsynth.stats.margins import noisy_counts, safe_bounds, smooth_margin
from survsynth.stats.quantiles import Quantiles
from survsynth.stats.risk_sets import Endpoint


def without_lone_extremes(state: dict[str, Any]) -> dict[str, Any]:
    """Each margin is fitted again, to values that are evenly spread over the old one."""
    chain, outcome, rows = state["covariates"], state["outcome"], state["rows"]
    exact = np.concatenate([margin.knots for margin in outcome.times.values()])
    rng = random_stream(state["seed"], *np.frombuffer(exact.tobytes(), "<u4").tolist())  # Unknown once they are gone.
    for model in chain.columns:
        _smooth_column(model, rows, rng)
        if formula := chain.formulas.get(model.column.name):
            formula.column = model.column
            formula.errors = smooth_margin(model.column.rounded(_spread(formula.errors, rows)), model.column.step, rng)
    times = [outcome.time_column.conform(_spread(curve, outcome.counts[code])) for code, curve in outcome.times.items()]
    endpoint = Endpoint(np.concatenate(times), np.repeat(list(outcome.times), list(map(len, times))))
    outcome.time_column = _drawn_in(outcome.time_column, endpoint.time, rng)
    outcome.times, outcome.counts = time_margins(endpoint, outcome.time_column, rng), noisy_counts(outcome.counts, rng)
    for hazard in outcome.hazards.values():
        if hazard.covariance_root is not None:  # This noise used to be added to each sample.
            error = hazard.covariance_root @ on_sphere(len(hazard.coefficients), rng)
            hazard.coefficients = hazard.coefficients + state["settings"]["coefficient_noise"] * error
    columns = [outcome.time_column, *(model.column for model in chain.columns)]
    schema = state["schema"].with_columns(c.changed(notation=state["schema"][c.name].notation) for c in columns)
    outcome.design.columns = schema.covariates
    return state | {"schema": schema}


def _smooth_column(model: Any, rows: int, rng: np.random.Generator) -> None:
    if model.state_step:
        model.state_step.counts = noisy_counts(model.state_step.counts, rng)
    if not model.margin:
        return
    free = model.column.conform(_spread(model.margin, model.shares[-1] * rows))
    heaps = model.states.repeat(np.round(model.shares[: len(model.states)] * rows).astype(int))
    present = np.r_[free, heaps[~np.isnan(heaps)]]
    model.column = column = _drawn_in(model.column, present, rng)
    low, high = safe_bounds(free, column.step, rng)
    model.margin = smooth_margin(free, column.step, rng, bounds=(max(low, column.low), min(high, column.high)))
    if model.scale:
        model.scale = smooth_margin(present, column.step, rng, bounds=(column.low, column.high))


def _spread(margin: Quantiles, rows: float) -> Array:
    return margin((np.arange(round(rows)) + 0.5) / round(rows))


def _drawn_in(column: Number, values: Array, rng: np.random.Generator) -> Number:
    low, high = (column.low, column.high) if column.discrete else safe_bounds(np.sort(values), column.step, rng)
    return column.changed(low=low, high=high)
