"""One column of the chain: its margin, the terms that later steps see of it, and its own step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from survsynth.cohort.columns import Column, Number
from survsynth.core.arrays import Array
from survsynth.core.limits import MODELLED_LEVELS, SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.classes import ClassStep, shuffled_classes
from survsynth.generators.cascade.numbers import NumberStep
from survsynth.generators.cascade.regressors import Regressors
from survsynth.stats.margins import noisy_counts, safe_bounds, smooth_margin
from survsynth.stats.quantiles import Quantiles

# A heap with this share, and so many times its neighbours' counts, is a state of its own.
_TALL_HEAP, _TOWERS = 0.08, 3
_LEAST_FLAG_VARIANCE = 0.05  # Flags are scaled up only so far, so that a rare level's effect is shrunk more.
_OUTERMOST_SHARE = 1e-3  # Keeps a normal score within about 3.


class ColumnModel(Stored):
    """A row is in one of the column's `states` (a level, a heap or a gap), or else takes one of its other values."""

    stored = ["column", "states", "rare", "scale", "margin", "shares", "flags", "centre", "state_step", "number_step"]
    version = 2

    def __init__(self, column: Column, values: Array, rng: np.random.Generator) -> None:
        self.column = column
        distinct, counts = np.unique(values, return_counts=True)
        own = _own_state(counts, column.discrete, np.isnan(distinct))
        self.states = distinct[own]
        self.rare = (distinct[~own], noisy_counts(counts[~own], rng)) if column.discrete else None
        noisy = noisy_counts(np.bincount(self.state(values)), rng)
        self.shares = noisy / noisy.sum()
        self.scale: Quantiles | None = None
        self.margin: Quantiles | None = None
        if isinstance(column, Number) and (~np.isnan(distinct)).sum() > 2:
            self.scale = _margin(column, values[~np.isnan(values)], rng, 0)
        # An ordered column speaks through its score; of two states, one says it all.
        flagged = np.isnan(self.states) if self.scale and column.discrete else np.ones(len(self.states), dtype=bool)
        self.flags = np.flatnonzero(flagged)[: len(self.shares) - 1 if len(self.shares) <= 2 else None]
        self.centre = 0.0
        self.state_step: ClassStep | None = None
        self.number_step: NumberStep | None = None

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {name: state[name] for name in cls.stored}

    @property
    def width(self) -> int:
        return len(self.flags) + bool(self.scale)

    def state(self, values: Array) -> Array:
        if not len(self.states):
            return np.zeros(len(values), dtype=int)
        place = np.minimum(np.searchsorted(self.states, values), len(self.states) - 1)
        found = self.states[place]
        return np.where((found == values) | (np.isnan(found) & np.isnan(values)), place, len(self.states))

    def write_terms(self, values: Array, into: Array) -> None:
        """Its flags, and then its normal score if it has an order."""
        if len(self.flags):
            shares = self.shares[self.flags, None]
            spread = np.sqrt(np.maximum(shares * (1 - shares), _LEAST_FLAG_VARIANCE))
            into[:, : len(self.flags)] = (((self.state(values) == self.flags[:, None]) - shares) / spread).T
        if self.scale:
            into[:, -1] = np.where(np.isnan(values), 0, normal_scores(self.scale, values)) - self.centre

    def learn(self, regressors: Regressors, earlier: int, values: Array, rng: np.random.Generator) -> None:
        state, blur = self.state(values), regressors.caution.blur
        if len(self.shares) > 1:
            counts = noisy_counts(np.bincount(state), rng, blur) if blur else self.shares * len(values)
            self.state_step = ClassStep(regressors, earlier, state, counts, rng)
        free = state == len(self.states)
        if isinstance(self.column, Number) and not self.column.discrete and free.any():
            same = self.scale and not blur and np.isnan(self.states).all()
            self.margin = self.scale if same else _margin(self.column, values[free], rng, blur, self.states.tolist())
            ordered = np.sort(values[free])
            ranks = np.searchsorted(ordered, values[free]) + np.searchsorted(ordered, values[free], "right")
            self.number_step = NumberStep(regressors, earlier, ndtri(ranks / (2 * len(ordered))), free, rng)
            if blur and self.scale:  # The scale is saved too, and must not undo the blur.
                self.scale = (
                    self.margin
                    if np.isnan(self.states).all()
                    else _margin(self.column, values[~np.isnan(values)], rng, blur)
                )

    def draw(self, x: Array, rng: np.random.Generator, even: bool = True) -> Array:
        """If `even`, the rows stand for all rows, and are made to meet the column's margin."""
        state = (
            self.state_step.draw(_columns(x, self.state_step.terms), rng, even)
            if self.state_step
            else np.zeros(len(x), int)
        )
        values, free = np.r_[self.states, 0][state], state == len(self.states)
        if self.margin and self.number_step and free.any():
            terms = _columns(x, self.number_step.terms)
            values[free] = self.column.conform(
                self.margin(self.number_step.draw(terms if free.all() else terms[free], rng, even))
            )
        elif self.rare and free.any():
            values[free] = self.rare[0][shuffled_classes(self.rare[1], free.sum(), rng)]
        return values


def bounds_for(column: Number, ordered: Array, rng: np.random.Generator) -> tuple[float, float]:
    """The column's own bounds where the guard has drawn them in already, and else new safe ones."""
    low, high = safe_bounds(ordered, column.step, rng)
    return column.low if column.low > ordered[0] else low, column.high if column.high < ordered[-1] else high


def _margin(
    column: Number, values: Array, rng: np.random.Generator, blur: float, holes: Sequence[float] = ()
) -> Quantiles:
    low, high = bounds_for(column, np.sort(values), rng)
    if column.high > np.nanmax([values.max(), *holes]):  # The guard has given it a tail.
        high = column.high
    return smooth_margin(values, column.step, rng, blur, (low, high), holes=holes)


def _columns(x: Array, terms: Array) -> Array:
    """Without a copy, if they are the leading ones."""
    return x[:, : len(terms)] if len(terms) and terms[-1] == len(terms) - 1 else x[:, terms]


def normal_scores(quantiles: Quantiles, values: Array) -> Array:
    return ndtri(np.clip(quantiles.share_below(values), _OUTERMOST_SHARE, 1 - _OUTERMOST_SHARE))


def _own_state(counts: Array, discrete: bool, gap: Array) -> Array:
    """Which distinct values get a state: the commonest levels, or a heap that towers over its neighbours."""
    if discrete:
        return gap | (np.argsort(np.argsort(-counts, kind="stable")) < MODELLED_LEVELS)
    present = np.where(gap, 0, counts)
    neighbours = np.maximum(np.r_[0, present[:-1]], np.r_[present[1:], 0])
    return gap | ((present >= max(_TALL_HEAP * present.sum(), 2 * SMALL_CELL)) & (present > _TOWERS * neighbours))
