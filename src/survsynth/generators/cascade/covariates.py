"""The covariates, drawn one after another."""

import numpy as np
from scipy.special import ndtri

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.classes import ClassStep, shuffled_classes
from survsynth.generators.cascade.formula import Formula
from survsynth.generators.cascade.numbers import NumberStep
from survsynth.stats.quantiles import Quantiles
from survsynth.stats.ridge import RidgePath

_MOST_STATES = 60


class ColumnModel(Stored):
    """A row is in one of the column's `states` (a level, a heap or a gap), or else takes one of its other values."""

    stored = [
        "column",
        "discrete",
        "states",
        "others",
        "rare",
        "scale",
        "margin",
        "shares",
        "flags",
        "centre",
        "state_step",
        "number_step",
    ]
    number_step: NumberStep | None = None

    def __init__(self, column: Column, values: Array) -> None:
        self.column, self.discrete = column, column.discrete
        distinct, counts = np.unique(values, return_counts=True)
        own = _own_state(counts, self.discrete, np.isnan(distinct))
        self.states, self.others = distinct[own], bool((~own).any())
        self.rare = (distinct[~own], counts[~own]) if self.discrete else None
        present = values[~np.isnan(values)]
        self.scale = Quantiles(present) if isinstance(column, Number) and len(np.unique(present)) > 2 else None
        self.margin = (
            Quantiles(values[self.state(values) == len(self.states)]) if self.others and not self.discrete else None
        )
        self.shares = np.bincount(self.state(values)) / len(values)
        # An ordered column speaks through its score; of two states, one says it all.
        flagged = np.isnan(self.states) if self.scale and self.discrete else np.ones(len(self.states), dtype=bool)
        self.flags = np.flatnonzero(flagged)[: len(self.shares) - 1 if len(self.shares) <= 2 else None]
        self.centre = self._scores(values).mean() if self.scale else 0.0

    def state(self, values: Array) -> Array:
        place = np.minimum(np.searchsorted(self.states, values), max(len(self.states) - 1, 0))
        found = np.r_[self.states, np.inf][place]
        return np.where((found == values) | (np.isnan(found) & np.isnan(values)), place, len(self.states))

    def terms(self, values: Array) -> Array:
        """What later steps see of this column, centred on the training rows."""
        shares = self.shares[self.flags]
        # Flags are scaled up only so far, so that a rare level's effect is shrunk more.
        flags = ((self.state(values)[:, None] == self.flags) - shares) / np.sqrt(
            np.maximum(shares * (1 - shares), 0.05)
        )
        return np.c_[flags, self._scores(values) - self.centre] if self.scale else flags

    def learn(self, path: RidgePath, terms: int, values: Array, rng: np.random.Generator) -> None:
        state = self.state(values)
        self.state_step = ClassStep(path, terms, state, rng) if len(self.shares) > 1 else None
        if self.margin:
            free = state == len(self.states)
            self.number_step = NumberStep(path, terms, _normal_scores(self.margin, values[free]), free, rng)

    def draw(self, x: Array, rng: np.random.Generator) -> Array:
        state = self.state_step.draw(x, rng) if self.state_step else np.zeros(len(x), dtype=int)
        values, free = np.r_[self.states, 0][state], state == len(self.states)
        if self.margin and self.number_step and free.any():
            values[free] = self.column.conform(self.margin(self.number_step.draw(x if free.all() else x[free], rng)))
        elif self.rare and free.any():
            values[free] = self.rare[0][shuffled_classes(self.rare[1], free.sum(), rng)]
        return values

    def _scores(self, values: Array) -> Array:
        assert self.scale
        return np.nan_to_num(_normal_scores(self.scale, values))


class CovariateChain(Stored):
    stored = ["columns", "starts", "formulas"]

    def __init__(self, cohort: Cohort, rng: np.random.Generator) -> None:
        self.columns = _ordered(
            [ColumnModel(c, cohort.values[c.name]) for c in cohort.schema.covariates], cohort.values
        )
        blocks = [model.terms(cohort.values[model.column.name]) for model in self.columns]
        self.starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        path = RidgePath(np.asfortranarray(np.column_stack([np.empty((len(cohort), 0)), *blocks])))
        self.formulas: dict[str, Formula] = {}
        numbers: list[Number] = []
        for model, start in zip(self.columns, self.starts, strict=False):
            column = model.column
            model.learn(path, int(start), cohort.values[column.name], rng)
            if isinstance(column, Number):
                if model.scale and (formula := Formula.find(column, numbers, cohort.values, rng)):
                    self.formulas[column.name] = formula
                numbers.append(column)

    def draw(self, rows: int, rng: np.random.Generator) -> Values:
        x = np.empty((rows, self.starts[-1]), order="F")
        values: Values = {}
        for model, start, stop in zip(self.columns, self.starts, self.starts[1:], strict=False):
            name, drawn = model.column.name, model.draw(x[:, :start], rng)
            values[name] = self.formulas[name].overrule(drawn, values, rng) if name in self.formulas else drawn
            x[:, start:stop] = model.terms(values[name])
        return values


def _normal_scores(quantiles: Quantiles, values: Array) -> Array:
    return ndtri(np.clip(quantiles.share_below(values), 1e-3, 1 - 1e-3))


def _own_state(counts: Array, discrete: bool, gap: Array) -> Array:
    """Which distinct values get a state: the commonest levels, or a heap that towers over its neighbours."""
    if discrete:
        return gap | (np.argsort(np.argsort(-counts, kind="stable")) < _MOST_STATES)
    present = np.where(gap, 0, counts)
    neighbours = np.maximum(np.r_[0, present[:-1]], np.r_[present[1:], 0])
    return gap | ((present >= max(0.08 * present.sum(), 2 * SMALL_CELL)) & (present > 3 * neighbours))


def _ordered(models: list[ColumnModel], values: Values) -> list[ColumnModel]:
    """Discrete columns first, but for a banding of a number, which can only be exact if it follows that number."""
    numbers = [model.column.name for model in models if not model.discrete][:100]

    def is_banding(model: ColumnModel) -> bool:
        own = values[model.column.name][:3_000]
        for name in numbers:
            number = values[name][:3_000]
            rows = np.flatnonzero(~np.isnan(number + own))
            bands = own[rows[np.argsort(number[rows], kind="stable")]]
            if len(rows) > 30 and 0 < np.count_nonzero(np.diff(bands)) < len(np.unique(bands)):
                return True
        return False

    return sorted(models, key=lambda model: 1 if not model.discrete else 2 * is_banding(model))
