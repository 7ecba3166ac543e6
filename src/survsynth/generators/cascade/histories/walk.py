"""From a patient's first row to the end of follow-up, one row after another."""

from collections.abc import Iterator

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.courses import Course
from survsynth.cohort.schema import Values
from survsynth.cohort.timeline import Timeline, first_rows, last_rows
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.histories.change import Change
from survsynth.generators.cascade.histories.pace import Move, Pace
from survsynth.generators.cascade.histories.steps import FLAG, Scorer
from survsynth.generators.cascade.histories.walkers import Walkers, joined

_MOST_FIXED_TERMS = 30
_WAIT_TERM = 0  # Its place in `Walkers.context`.


class Walk(Stored):
    """Values are encoded, with dates in days from the origin. A timeline here is of the rows' own starts."""

    stored = ["fixed", "gapped", "kept", "drawn", "endings", "usual_wait", "pace", "changes"]

    def __init__(
        self,
        columns: list[tuple[Column, Course]],
        values: Values,
        timeline: Timeline,
        ending: Array,
        step: float | None,
        rng: np.random.Generator,
    ) -> None:
        """`ending` is the code of each patient's outcome, and `step` the grid of the starts."""
        first = first_rows(timeline.patient)
        self.fixed = {
            column.name: Scorer(values[column.name][first], timeline.patient[first], isinstance(column, Number), rng)
            for column, course in columns
            if course.kind in ("fixed", "follows")
        }
        self.gapped = [name for name in self.fixed if np.isnan(values[name]).any()]
        drawn = [(column, course) for column, course in columns if course.is_drawn]
        self.drawn = {c.name: Scorer(values[c.name], timeline.patient, isinstance(c, Number), rng) for c, _ in drawn}
        self.endings, self.usual_wait = (
            np.unique(ending)[1:],
            float(f"{np.median(np.diff(timeline.start)[~first[1:]]):.2g}"),
        )
        self.kept = self._telling_terms({name: own[first] for name, own in values.items()}, timeline, values)
        at, arrived, rows = self._replayed(values, timeline, ending)
        last = last_rows(timeline.patient)[rows]
        move = Move(~last, timeline.stop[rows], timeline.event[rows], np.roll(timeline.start, -1)[rows])
        self.pace = Pace(self._pace_terms(at), at, move, self.usual_wait, step, rng)
        self.changes: dict[str, Change] = {}
        x, later = self._past_terms(arrived), rows[at.row > 0]
        for place, (column, course) in enumerate(drawn):
            own, before = values[column.name][later], arrived.known[:, place]
            terms = np.c_[x, self._own_terms(arrived, place, x)]
            self.changes[column.name] = Change(column, course, terms, before, own, arrived.patient, rng)
            x = np.c_[x, self.drawn[column.name](own), FLAG * np.isnan(own)]

    def draw(
        self, first: Values, start: Array, end: Array, ending: Array, rng: np.random.Generator
    ) -> tuple[Values, Timeline]:
        """The drawn columns and the timeline, whose last row for each patient has no event yet."""
        at, parts = self._starting(first, start, end, ending), []
        values = {name: first[name] for name in self.drawn}
        while True:
            move = self.pace.draw(self._pace_terms(at), at, rng)
            parts.append(
                (at.patient, at.start, np.where(move.more, move.stop, at.end), move.event * move.more, *values.values())
            )
            if not move.more.any():
                break
            at, values = at.moved(move.start, move.event).rows(move.more), {}
            x = self._past_terms(at)
            for place, (name, change) in enumerate(self.changes.items()):
                values[name] = own = change.draw(np.c_[x, self._own_terms(at, place, x)], at.known[:, place], rng)
                x = np.c_[x, self.drawn[name](own), FLAG * np.isnan(own)]
            at = at.seeing(values, self.terms)
        fields = [np.concatenate(field) for field in zip(*parts, strict=True)]
        order = np.argsort(fields[0], kind="stable")
        patient, start, stop, event, *columns = (field[order] for field in fields)
        return dict(zip(self.drawn, columns, strict=True)), Timeline(patient, start, stop, event.astype(int))

    def terms(self, known: Array) -> Array:
        """Of the drawn columns, from their values in the shape (rows, columns)."""
        return np.hstack(
            [known[:, :0], *(scorer(own) for scorer, own in zip(self.drawn.values(), known.T, strict=True))]
        )

    def fixed_terms(self, first: Values) -> Array:
        return self._all_fixed_terms(first)[:, self.kept]

    def _all_fixed_terms(self, first: Values) -> Array:
        none = np.empty((len(next(iter(first.values()))), 0))
        gaps = (FLAG * np.isnan(first[name])[:, None] for name in self.gapped)
        return np.hstack([none, *(scorer(first[name]) for name, scorer in self.fixed.items()), *gaps])

    def _telling_terms(self, first: Values, timeline: Timeline, values: Values) -> Array:
        """Those of the fixed terms that go most with a patient's events, rows and drawn values."""
        x, known = self._all_fixed_terms(first), self.terms(self.table(values))
        sums = np.array([np.bincount(timeline.patient, own) for own in (timeline.event > 0, *known.T)]).T
        told = np.c_[timeline.sizes, sums[:, 0], sums[:, 1:] / timeline.sizes[:, None]]
        x, told = ((own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9) for own in (x, told))
        return np.sort(np.argsort(-np.abs(x.T @ told).max(axis=1), kind="stable")[:_MOST_FIXED_TERMS])

    def table(self, values: Values) -> Array:
        """The drawn columns, in the shape (rows, columns)."""
        rows = len(next(iter(values.values())))
        return np.array([values[name] for name in self.drawn]).reshape(len(self.drawn), rows).T

    def _starting(self, first: Values, start: Array, end: Array, ending: Array) -> Walkers:
        known, zeros = self.table(first), np.zeros(len(start))
        return Walkers(
            patient=np.arange(len(start)),
            fixed=self.fixed_terms(first),
            ending=FLAG * (ending[:, None] == self.endings),
            end=end,
            began=start,
            start=start,
            wait=zeros + self.usual_wait,
            row=zeros,
            events=zeros,
            struck=zeros > 0,
            known=known,
            gaps=np.isnan(known),
            totals=self.terms(known),
            recent=self.terms(known),
        )

    def _replayed(self, values: Values, timeline: Timeline, ending: Array) -> tuple[Walkers, Walkers, Array]:
        """The real walkers at every row, the same on arriving at each later row, and which rows those are."""

        def steps() -> Iterator[tuple[Walkers, Walkers, Array]]:
            rows, last = np.flatnonzero(first_rows(timeline.patient)), last_rows(timeline.patient)
            at = self._starting(
                {n: own[rows] for n, own in values.items()}, timeline.start[rows], timeline.stop[last], ending
            )
            yield at, at.rows(rows[:0]), rows
            while (more := ~last[rows]).any():
                rows = rows[more] + 1
                arrived = at.rows(more).moved(timeline.start[rows], timeline.event[rows - 1])
                at = arrived.seeing({name: values[name][rows] for name in self.drawn}, self.terms)
                yield at, arrived, rows

        at, arrived, rows = zip(*steps(), strict=True)
        return joined(list(at)), joined(list(arrived)), np.concatenate(rows)

    def _pace_terms(self, at: Walkers) -> Array:
        return np.c_[at.context(self.usual_wait), self.terms(at.known)]

    def _past_terms(self, arrived: Walkers) -> Array:
        return np.c_[self._pace_terms(arrived), FLAG * arrived.gaps]

    def _own_terms(self, arrived: Walkers, place: int, x: Array) -> Array:
        """The patient's level, overall and of late, and the last value, which fades with the wait."""
        scorers = list(self.drawn.values())
        last = scorers[place](arrived.known[:, place])
        start = sum(scorer.width for scorer in scorers[:place])
        own = slice(start, start + last.shape[1])
        level = np.c_[arrived.totals[:, own] / (arrived.row[:, None] + 1), arrived.recent[:, own]]
        return np.c_[level, last * x[:, _WAIT_TERM, None], last * (arrived.row[:, None] == 1)]
