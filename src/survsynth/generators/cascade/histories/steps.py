"""The two small parts of a walk: a value as terms, and a value drawn from terms."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Number, describe
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.caution import Caution
from survsynth.generators.cascade.column import ColumnModel, normal_scores
from survsynth.generators.cascade.regressors import Regressors
from survsynth.stats.margins import smooth_margin
from survsynth.stats.repeated import common_levels, common_numbers, without_own_heaps

_MOST_FLAGS = 12  # Of one column's levels.
FLAG = 2.0  # Gives an even split the variance of a normal score.


class Scorer(Stored):
    """A number as its normal score, and a category as flags. A gap is 0 in each."""

    stored = ["scale", "levels"]

    def __init__(self, values: Array, patient: Array, is_number: bool, rng: np.random.Generator) -> None:
        present = values[~np.isnan(values)]
        distinct, counts = np.unique(present, return_counts=True)
        column = describe("", pd.Series(distinct), "number")
        assert isinstance(column, Number)
        self.scale = None
        if is_number and len(distinct) > 2 and len(np.unique(patient[~np.isnan(values)])) >= SMALL_CELL:
            who = patient[~np.isnan(values)]
            spread = without_own_heaps(
                column.rounded(common_numbers(present, who, column.step, rng)), who, column.step, rng
            )
            self.scale = smooth_margin(spread, column.step, rng)
        self.levels = distinct[np.argsort(-counts, kind="stable")[1 : 0 if self.scale else 1 + _MOST_FLAGS]]

    @property
    def width(self) -> int:
        return 1 if self.scale else len(self.levels)

    def __call__(self, values: Array) -> Array:
        if self.scale:
            return np.where(np.isnan(values), 0, normal_scores(self.scale, values))[:, None]
        return FLAG * (values[:, None] == self.levels)


def fitted_step(
    x: Array, values: Array, patient: Array, is_number: bool, rng: np.random.Generator, few_values: bool = True
) -> ColumnModel:
    """A model of `values` given the terms `x`. Without `few_values`, a number is smooth however few it takes."""
    column = describe("", pd.Series(values), "number")
    assert isinstance(column, Number)
    if is_number and not (column.discrete and few_values):
        values = column.rounded(common_numbers(values, patient, column.step, rng))
        values = without_own_heaps(values, patient, column.step, rng)
    else:
        values = common_levels(values, patient, is_number, rng)
    column = column.measured(pd.Series(values))
    # A category's codes stand for themselves, so its levels only need to be as many.
    model = ColumnModel(column if is_number else Category(name="", dtype="object"), values, rng)
    varied = np.flatnonzero(np.ptp(x, axis=0) > 0)
    caution = Caution.for_shape(len(x), min(len(varied), len(x)))._replace(distinct=False)
    model.learn(Regressors(x[:, varied], caution, rng), len(varied), values, rng)
    for step in (model.state_step, model.number_step):
        if step:
            step.terms = varied[step.terms]
    return model
