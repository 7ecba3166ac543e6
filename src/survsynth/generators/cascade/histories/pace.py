"""Whether a history has another row, when, and for an interval whether an event ends it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtr, ndtri

from survsynth.cohort.columns import rounding
from survsynth.core.arrays import Array, nearest
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.generators.cascade.histories.schedule import Schedule
from survsynth.generators.cascade.histories.steps import FLAG, fitted_step
from survsynth.generators.cascade.histories.walkers import Walkers
from survsynth.stats.margins import noisy_counts, safe_bounds, smooth_margin
from survsynth.stats.quantiles import Quantiles
from survsynth.stats.repeated import common_numbers, without_own_heaps

_BEFORE_THE_END, _AT_THE_END = 1, 2  # Where the next row is. 0 means that there is none.
_DETAIL = 2  # Waits have sharper peaks than a measurement.
_ENOUGH_FOR_A_MARGIN = 30
_OUTERMOST_SHARE = 2e-3
_TINY = 1e-7


class Move(NamedTuple):
    """For each walker. All but `more` mean nothing where it is false."""

    more: Array
    stop: Array
    event: Array
    start: Array  # Of the next row. It is past `stop` if the patient was out of view between the two.


class Pace(Stored):
    """A wait is drawn as a share of the waits that would fit before the end, so that every one does."""

    stored = ["step", "schedule", "cell", "margins", "fewest", "most", "more", "place", "event", "pause"]

    def __init__(
        self, x: Array, at: Walkers, move: Move, usual_wait: float, step: float | None, rng: np.random.Generator
    ) -> None:
        """`x` holds the terms of the real walkers `at` every row, and `step` is the grid of the starts."""
        self.step, inner = step, move.more & (move.stop < at.end)
        self.fewest, self.most = safe_bounds(np.sort(at.row[~move.more] + 1.0), 1, rng)
        self.schedule = Schedule(at.start[at.row == 0], move.stop[inner], at.patient[inner], usual_wait, step)
        advance = self.schedule.advance(at.start, move.stop)
        self.cell = rounding(np.unique(advance[inner]))[1] or _TINY  # 1 if every visit is exactly on schedule.
        # The first wait is often a protocol's own.
        kinds = [inner & (at.row == 0), inner & (at.row > 0)]
        apart = min(len(np.unique(at.patient[rows])) for rows in kinds) >= _ENOUGH_FOR_A_MARGIN
        self.margins = [
            _margin(advance[rows], at.patient[rows], self.cell, bool(self.schedule), rng)
            for rows in (kinds if apart else [inner])
        ]
        low, high = self._room(at)
        x = np.c_[x, _room_terms(low, high)]
        fate = np.where(inner, _BEFORE_THE_END, move.more * _AT_THE_END).astype(float)
        free = (at.row + 1 < self.most) & ((at.row + 1 >= self.fewest) | (fate == _AT_THE_END).any())
        self.more = fitted_step(x[free], fate[free], at.patient[free], False, rng) if free.any() else None
        share = rng.uniform(*(self._below(at, advance + side * self.cell / 2) for side in (-1, 1)))
        place = ndtri(np.clip((share - low) / np.maximum(high - low, _TINY), _OUTERMOST_SHARE, 1 - _OUTERMOST_SHARE))
        self.place = fitted_step(x[inner], place[inner], at.patient[inner], True, rng, few_values=False)
        x, who = np.c_[x, share][inner], at.patient[inner]
        self.event = fitted_step(x, move.event[inner].astype(float), who, False, rng)
        self.pause = fitted_step(
            np.c_[x, move.event[inner] > 0], (move.start - move.stop)[inner].round(6), who, True, rng
        )

    def draw(self, x: Array, at: Walkers, rng: np.random.Generator) -> Move:
        low, high = self._room(at)
        x = np.c_[x, _room_terms(low, high)]
        fate = self.more.draw(x, rng, even=False) if self.more else np.zeros(len(x))
        fate = np.where((at.row + 1 < self.fewest) & (fate != _AT_THE_END), _BEFORE_THE_END, fate)
        share = low + (high - low) * ndtr(self.place.draw(x, rng, even=False))
        advance = np.where(at.row == 0, self.margins[0](share), self.margins[-1](share))
        advance = (advance / self.cell).round() * self.cell
        stop = self._on_grid(self.schedule.after(at.start, advance))
        inner = (fate == _BEFORE_THE_END) & (high > low) & (stop > at.start) & (stop < at.end)
        event = np.nan_to_num(self.event.draw(x := np.c_[x, share], rng, even=False))
        start = self._on_grid(stop + np.nan_to_num(self.pause.draw(np.c_[x, event > 0], rng, even=False)))
        start = np.where((start > stop) & (start < at.end), start, stop)
        more = (inner | ((fate == _AT_THE_END) & (at.start < at.end))) & (at.row + 1 < self.most)
        return Move(more, np.where(inner, stop, at.end), event * inner, np.where(inner, start, at.end))

    def _room(self, at: Walkers) -> tuple[Array, Array]:
        """The shares of all waits that would lead to no later than now, and to before the end."""
        now, end = (self.schedule.advance(at.start, time) for time in (at.start, at.end))
        return self._below(at, now + self.cell / 2), self._below(
            at, (np.ceil((end / self.cell).round(3)) - 0.5) * self.cell
        )

    def _below(self, at: Walkers, advance: Array) -> Array:
        first, later = (np.interp(advance, own.knots, own.shares) for own in (self.margins[0], self.margins[-1]))
        return np.where(at.row == 0, first, later)

    def _on_grid(self, times: Array) -> Array:
        return ((times / self.step).round() * self.step).round(6) if self.step else times


def _margin(advances: Array, patient: Array, step: float, planned: bool, rng: np.random.Generator) -> Quantiles:
    """Under a schedule it has a part for the next planned time, one for the time after that, and so on."""
    safe = without_own_heaps((common_numbers(advances, patient, step, rng) / step).round() * step, patient, step, rng)
    slots, counts = np.unique(safe.round() * planned, return_counts=True)
    part = nearest(slots[counts >= min(2 * SMALL_CELL, counts.max())], safe)
    parts = [smooth_margin(safe[part == own], step, rng, detail=_DETAIL) for own in np.unique(part)]
    sizes = noisy_counts(np.unique(part, return_counts=True)[1], rng)
    shares = [start + size * own.shares for start, size, own in zip(sizes.cumsum() - sizes, sizes, parts, strict=True)]
    return Quantiles(np.concatenate(shares) / sizes.sum(), np.concatenate([own.knots for own in parts]))


def _room_terms(low: Array, high: Array) -> Array:
    share = np.clip((high - low) / np.maximum(1 - low, _TINY), _OUTERMOST_SHARE, 1 - _OUTERMOST_SHARE)
    return np.c_[logit(share) / 2, 3 * share, FLAG * (share <= _OUTERMOST_SHARE)]
