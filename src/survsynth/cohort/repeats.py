"""Whether a table's rows are distinct patients, judged by its values.

Rows of one patient are far more alike than chance allows. So each row is compared with the rows that are linked to it,
by the same time or by an interval that starts where its own ends, and with as many rows whose time is merely next to
that. Between distinct patients the two comparisons come out alike, whatever the centres, arms and rounding.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from survsynth.cohort.screening import names_a_patient
from survsynth.core.arrays import Array, at_most, random_stream
from survsynth.core.limits import FEW_VALUES, SMALL_CELL

_MOST_COLUMNS = 60  # Ids, ages and visit times come before a block of genes.
_MOST_PROBES = 3_000
_MOST_PAIRS = 400_000
# By how many nats a match must beat the best one by chance. The first finds plain repeats that are everywhere, and
# the last a few among rich rows, where chance matches hide them from the first.
_MARGINS = (3.0, 6.0, 12.0)
_LEAST_WINS = 10
_WINS_FOR_EACH_LOSS = 4
_USUALLY = 0.85  # The share of pairs that must agree on a column for it to count as fixed.
# How often two patients may share the fixed columns by chance. Units made in batches also fail in batches, so a coarse
# match, such as age and sex, counts only if it is widespread.
_EXACT, _TELLING, _WIDESPREAD = 0.005, 0.05, 0.4
_FOLLOWS_TIME = 0.9  # The share of the time's variance past which columns only restate it.
_ADVICE = (
    "The guard and the audit would count one patient as several. Name the patient with --id, and with --visit or "
    "--entry when each row holds, or keep one row for each. "
    "If every row is a different patient, put distinct_patients: true in the dictionary."
)


class _Pairs(NamedTuple):
    first: Array
    second: Array


def repeat_problems(frame: pd.DataFrame, time: Array, event: Array, dropped: Mapping[str, str]) -> list[str]:
    """`frame` holds every column but the time and the event, and `dropped` the reasons for those that are left out."""
    table = _Table(frame, time, dropped)
    finding = next(table.findings(event), None) if table.names else None
    return [f"Patients repeat: {finding}. {_ADVICE}"] if finding else []


class _Table:
    def __init__(self, frame: pd.DataFrame, time: Array, dropped: Mapping[str, str]) -> None:
        # A date may only restate the time, and two rows with one time then share it.
        usable = [name for name in frame if not dropped.get(name, "").endswith(("dates", "lists"))]
        self.names = sorted(usable, key=lambda name: name not in dropped)[:_MOST_COLUMNS]
        self.time, self.index, self.dropped = time, frame.index, dropped
        self.numbers = {name: _finite(frame[name]) for name in self.names if frame[name].dtype.kind in "iuf"}
        self.codes = np.empty((len(frame), len(self.names)), np.int32)
        self.surprise = np.empty(self.codes.shape, np.float32)  # Of another row holding the same value.
        self.levels = np.empty(len(self.names), int)
        for place, name in enumerate(self.names):
            codes = pd.factorize(frame[name])[0] + 1
            counts = np.bincount(codes)
            telling = (codes > 0) & (self.numbers.get(name, np.nan) != time)
            self.codes[:, place], self.levels[place] = codes, len(counts) - 1
            self.surprise[:, place] = telling * np.log(len(frame) / counts[codes])

    def findings(self, event: Array) -> Iterator[str]:
        everyone = np.arange(len(event))
        outcome = event * (len(event) + 1.0) + pd.factorize(self.time, sort=True)[0]
        struck, censored = everyone[event > 0], everyone[event == 0]
        # Twins and classmates leave a study on one day, but do not have their events on one.
        if pairs := self._clear_matches(struck, outcome, struck, outcome):
            yield self._told("groups of rows share their time and event", pairs)
        for name, start, stop in self._intervals():
            later = everyone[(start > np.nanmin(start)) & (start < stop)]
            if pairs := self._clear_matches(later, start, everyone, stop, without=name):
                yield self._told(f"rows start, by {name!r}, where another row ends", pairs)
        if (pairs := self._clear_matches(censored, outcome, censored, outcome)) and self._are_stacked(pairs):
            yield self._told("groups of rows share their time and event", pairs)
        for place, name in enumerate(self.names):
            if pairs := self._lone_histories(place, outcome):
                yield self._told(f"{SMALL_CELL} rows or more share their time and event", pairs)
            if names_a_patient(name) and (pairs := self._alike_under_one_id(place)):
                yield self._told("rows with one identifier are alike in other columns too", pairs)

    def _intervals(self) -> Iterator[tuple[str, Array, Array]]:
        """Each column that could be an interval's start, with the starts and stops that it would give."""
        sample = at_most(len(self.time), _MOST_PROBES, random_stream(0))
        for name, start in self.numbers.items():
            if np.isnan(start).mean() > 0.5 or not _varies(start):
                continue
            stops = [self.time] * bool(np.mean(start <= self.time) > _USUALLY)
            # The time may be the interval's length. Every patient's first one then starts at zero.
            stops += [start + self.time] * bool(np.nanmin(start) == 0)
            for stop in stops:
                for lag in (0, 1) if not np.nan_to_num(start[sample] % 1).any() else (0,):
                    starts, ends = (start - lag).round(6), stop.round(6)
                    later = starts[sample][start[sample] > np.nanmin(start)]
                    if np.isin(later, ends).sum() >= _LEAST_WINS:
                        yield name, starts, ends

    def _clear_matches(
        self, rows: Array, row_keys: Array, others: Array, other_keys: Array, without: str = ""
    ) -> _Pairs | None:
        """Pairs with equal keys that are more alike than pairs with neighbouring keys, if such pairs abound."""
        others = others[np.argsort(other_keys[others], kind="stable")]
        probes = random_stream(0).permutation(rows)[:_MOST_PROBES]
        first, last = (np.searchsorted(other_keys[others], row_keys[probes], side) for side in ("left", "right"))
        sizes = last - first
        usable = (sizes > (row_keys is other_keys)) & (2 * sizes <= len(others))
        usable &= np.cumsum(sizes * usable) <= _MOST_PAIRS
        if usable.sum() < _LEAST_WINS:
            return None
        probes, first, sizes = probes[usable], first[usable], sizes[usable]
        owner = np.repeat(np.arange(len(probes)), sizes)
        linked = first[owner] + np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
        beside = linked + np.where(first + 2 * sizes <= len(others), sizes, -sizes)[owner]
        columns = self._apart_from_time(rows, without)
        itself = others[linked] == probes[owner]
        likeness, by_chance = (
            np.where(itself | (others[at] == probes[owner]), 0, self._likeness(probes[owner], others[at], columns))
            for at in (linked, beside)
        )
        best = np.lexsort((likeness, owner))[np.cumsum(sizes) - 1]
        lead = likeness[best] - np.maximum.reduceat(by_chance, np.cumsum(sizes) - sizes)
        for margin in _MARGINS:
            wins = lead > margin
            if wins.sum() >= _LEAST_WINS + _WINS_FOR_EACH_LOSS * (lead < -margin).sum():
                pairs = _Pairs(probes[wins], others[linked[best[wins]]])
                limit = _TELLING if wins.mean() > _WIDESPREAD else _EXACT
                # A column may give the time in these rows alone, as the entry does for those who reach the close.
                fixed = self._fixed(pairs) & columns & self._apart_from_time(pairs.first, without)
                if self._chance_of_sharing(fixed) < limit:
                    return pairs
        return None

    def _likeness(self, first: Array, second: Array, columns: Array) -> Array:
        return ((self.codes[first] == self.codes[second]) * self.surprise[first]) @ columns.astype(np.float32)

    def _apart_from_time(self, rows: Array, without: str) -> Array:
        """A mask of the columns, less those that give the time, as the ages at entry and at exit do together."""
        rows = rows[at_most(len(rows), _MOST_PROBES, random_stream(0))]
        names = [name for name in self.numbers if name != without and _varies(self.numbers[name][rows])]
        apart, time = np.array([name != without for name in self.names]), self.time[rows] - self.time[rows].mean()
        while names and len(rows) > 2 * len(names) and time.any():
            x = np.column_stack([self.numbers[name][rows] for name in names])
            x = np.nan_to_num((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0))
            slopes = np.linalg.lstsq(x, time)[0]
            if np.var(time - x @ slopes) > (1 - _FOLLOWS_TIME) * time.var():
                break
            apart[self.names.index(names.pop(np.abs(slopes).argmax()))] = False
        return apart

    def _agreement(self, pairs: _Pairs) -> Array:
        return (self.codes[pairs.first] == self.codes[pairs.second]).mean(axis=0)

    def _fixed(self, pairs: _Pairs) -> Array:
        return self._agreement(pairs) >= _USUALLY

    def _chance_of_sharing(self, columns: Array) -> float:
        """That two rows picked at random agree on all these columns."""
        sample = self.codes[at_most(len(self.codes), _MOST_PROBES, random_stream(0))][:, columns]
        counts = np.unique(sample, axis=0, return_counts=True)[1]
        return float(counts @ (counts - 1) / (len(sample) * (len(sample) - 1)))

    def _are_stacked(self, pairs: _Pairs) -> bool:
        """Whether the rows differ only in what numbers them: the endpoint, the visit, or the row itself."""
        numbering = (self.levels <= FEW_VALUES) | np.array([name in self.dropped for name in self.names])
        return bool((self._fixed(pairs) | (numbering & (self._agreement(pairs) <= 1 - _USUALLY))).all())

    def _lone_histories(self, place: int, outcome: Array) -> _Pairs | None:
        """Rows enough to pass the guard, with one outcome, and with a value that is otherwise one row's own."""
        codes = self.codes[:, place]
        counts = np.bincount(codes)
        rows = np.flatnonzero((counts[codes] >= SMALL_CELL) & (self.surprise[:, place] > 0))
        if (counts[1:] == 1).sum() < 0.5 * len(codes) or not len(rows):
            return None
        groups = pd.Series(outcome[rows]).groupby(codes[rows])
        rows = rows[groups.transform("min") == groups.transform("max")]
        pairs = _neighbours(rows, codes)
        if not len(rows):
            return None
        # All who entered on one day leave at the study's close with one time, but they share nothing else.
        others = self._fixed(pairs) & self._apart_from_time(np.flatnonzero(outcome < len(codes)), "")
        return pairs if self._chance_of_sharing(others) < _EXACT else None

    def _alike_under_one_id(self, place: int) -> _Pairs | None:
        """Numbers that start again in each centre also repeat, but on rows that are no more alike than any two."""
        codes = self.codes[:, place]
        pairs = _neighbours(np.flatnonzero(codes), codes)
        if not len(pairs.first) or self.levels[place] <= FEW_VALUES:
            return None
        rng, others = random_stream(0), np.arange(len(self.names)) != place
        chosen = at_most(len(pairs.first), _MOST_PROBES, rng)
        likeness = self._likeness(pairs.first[chosen], pairs.second[chosen], others)
        by_chance = self._likeness(*_neighbours(rng.permutation(len(codes))[:_MOST_PROBES], 0 * codes), others)
        gain = likeness.mean() - by_chance.mean()
        return pairs if gain > max(by_chance.mean() / 2, 4 * by_chance.std() / np.sqrt(len(chosen))) else None

    def _told(self, how: str, pairs: _Pairs) -> str:
        fixed = np.flatnonzero(self._fixed(pairs) & (self.levels > 1))
        named = [repr(self.names[place]) for place in fixed[np.argsort(-self.levels[fixed], kind="stable")][:4]]
        earliest = np.minimum(*pairs).argmin()
        first, second = self.index[np.sort([pairs.first[earliest], pairs.second[earliest]])]
        unit = "lines" if self.index.name == "line" else "rows"
        return f"{how}, as {unit} {first} and {second} do, and {', '.join(named)} repeat{'s' * (len(named) < 2)} there"


def _finite(values: pd.Series) -> Array:
    numbers = values.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)  # R's NA is a NaN that makes arithmetic warn.


def _varies(numbers: Array) -> bool:
    return bool(len(numbers) and np.fmax.reduce(numbers) > np.fmin.reduce(numbers))


def _neighbours(rows: Array, codes: Array) -> _Pairs:
    """Each row with the next one that has its code."""
    rows = rows[np.argsort(codes[rows], kind="stable")]
    same = codes[rows[1:]] == codes[rows[:-1]]
    return _Pairs(rows[:-1][same], rows[1:][same])
