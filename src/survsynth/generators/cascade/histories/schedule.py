"""The times at which a protocol wants its patients seen, such as at 6 and 12 months and then yearly."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.stats.margins import LEAST_HEAP

_WINDOW = 0.15  # Of the usual wait. A visit this near its planned time is on time.
_TOWERS = 2.5  # Over the visits in as much time on both sides.
_ON_TIME = 0.5  # The share of all visits, for there to be a schedule.
_MOST_SLOTS = 500
_FURTHER_SLOTS, _FAR = 20, 1e6  # The last wait is planned again so often, and the clock then runs on evenly.
_LEEWAY_SLOTS = 0.25


class Schedule(Stored):
    """A clock on which the planned times are the whole numbers. Without a schedule it is the time itself."""

    stored = ["times", "slots"]

    def __init__(self, firsts: Array, later: Array, patient: Array, usual_wait: float, step: float | None) -> None:
        """`firsts` are the times of the patients' first rows, and `later` those of the others."""
        order, began = np.argsort(later, kind="stable"), _typical(firsts, step)
        later, patient, tried = later[order], patient[order], np.unique(later)
        window = _WINDOW * np.clip(tried - began, 0, usual_wait)  # The first visits may follow one another closely.
        left, right = np.searchsorted(later, tried - window), np.searchsorted(later, tried + window, "right")
        around = np.searchsorted(later, tried + 3 * window, "right") - np.searchsorted(later, tried - 3 * window)
        counts = (right - left) * (right - left > _TOWERS * (around - (right - left)) / 2) * (window > 0)
        planned, misses = [began], [np.empty(0)]
        while len(planned) < _MOST_SLOTS and counts[best := counts.argmax()] >= LEAST_HEAP:
            near = slice(left[best], right[best])
            if len(np.unique(patient[near])) >= LEAST_HEAP:
                planned.append(_typical(later[near], step))
                misses.append(later[near] - planned[-1])
            counts[np.abs(tried - tried[best]) <= 3 * window[best]] = 0
        self.times, self.slots, missed = np.empty(0), np.empty(0), np.concatenate(misses)
        if len(missed) >= _ON_TIME * len(later):
            self._set_clock(np.unique(planned), float(f"{2 * missed.std():.2g}"))

    def __bool__(self) -> bool:
        return bool(len(self.times))

    def _set_clock(self, planned: Array, leeway: float) -> None:
        """The `leeway` around a planned time takes up as much of the clock, however long the waits on its two sides."""
        waits = np.diff(planned)
        planned = np.r_[planned, planned[-1] + waits[-1] * np.arange(1, _FURTHER_SLOTS + 1)]
        sides = np.array([-1, 0, 1] if 0 < leeway < waits.min() * _LEEWAY_SLOTS else [0])
        times = (planned[:, None] + leeway * sides).ravel()
        slots = (np.arange(len(planned))[:, None] + _LEEWAY_SLOTS * sides).ravel()
        self.times = np.r_[times[0] - _FAR * waits[0], times, times[-1] + _FAR * waits[-1]]
        self.slots = np.r_[slots[0] - _FAR, slots, slots[-1] + _FAR]

    def advance(self, start: Array, then: Array) -> Array:
        """From the planned time nearest to `start`, so that a late visit does not delay all that follow."""
        if not self:
            return (then - start).round(6)
        return (np.interp(then, self.times, self.slots) - self._slot(start)).round(6)

    def after(self, start: Array, advance: Array) -> Array:
        return np.interp(self._slot(start) + advance, self.slots, self.times) if self else start + advance

    def _slot(self, times: Array) -> Array:
        return np.interp(times, self.times, self.slots).round()


def _typical(times: Array, step: float | None) -> float:
    """The time that most of them share, or else their mean."""
    middle = np.median(times)
    if (times == middle).mean() > 0.5:
        return float(middle)
    return float(round(times.mean() / step) * step if step else times.mean())
