"""Whole histories: several walks are offered for each first row, and a balanced choice of the possible ones is kept."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Column, Number, describe
from survsynth.cohort.courses import Course, tallies
from survsynth.cohort.dates import Date
from survsynth.cohort.histories import timeline_of
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.table import Cohort
from survsynth.cohort.timeline import Timeline, first_rows, last_rows
from survsynth.core.arrays import Array, at_most
from survsynth.core.stored import Stored
from survsynth.generators.cascade.histories.steps import Scorer
from survsynth.generators.cascade.histories.targets import Targets
from survsynth.generators.cascade.histories.walk import Walk
from survsynth.rules.conduct import Conduct
from survsynth.rules.keeping import Keeper
from survsynth.rules.language import Rule
from survsynth.stats.balancing import balanced_choice

_MOST_FITTED_ROWS = 60_000  # More cost time, and no longer change the walk.
_BLOCK_ROWS = 40_000  # That are balanced at once. Each block makes up for what the last one missed.
_OFFERED_ROWS, _FEWEST_OFFERS, _MOST_OFFERS = 30_000, 2, 16  # Few patients need more offers each to meet the targets.


class Histories(Stored):
    stored = [
        "schema",
        "conduct",
        "rules",
        "near_rows",
        "keeper",
        "walk",
        "counters",
        "targets",
        "rows_each",
        "ends_in_events",
    ]

    def __init__(
        self,
        cohort: Cohort,
        ends_in_events: bool,
        conduct: Conduct,
        rules: list[Rule],
        noise: float,
        rng: np.random.Generator,
    ) -> None:
        """`cohort` is guarded. Without `ends_in_events`, the event of a first row is ignored and all end censored."""
        schema = self.schema = cohort.schema
        self.conduct, self.rules = conduct, rules
        self.ends_in_events = ends_in_events
        self.rows_each = round(len(cohort.frame) / len(cohort) + 0.5)
        chosen = np.sort(at_most(len(cohort), _MOST_FITTED_ROWS // self.rows_each, rng))
        rows = cohort.timeline.rows_of(chosen)
        patient = np.searchsorted(chosen, cohort.timeline.patient[rows])
        values = {name: own[rows] for name, own in cohort.values.items()}
        self.near_rows = [
            name
            for name, course in conduct.courses.items()
            if course.is_drawn and _goes_with_its_row(schema, name, values, patient)
        ]
        spans = self._spans(values)
        courses = conduct.courses | dict.fromkeys(self.near_rows, Course(kind="free"))
        columns = [(self._as_walked(schema[name], spans[name]), course) for name, course in courses.items()]
        start, stop = spans[schema.start], self._ends(spans)
        if schema.history != "intervals":
            stop = np.where(last_rows(patient), stop, np.roll(start, -1))
        walked = Timeline(patient, start, stop, values[schema.event].astype(int) * (schema.history == "intervals"))
        grid = describe("", pd.Series(start), "number")
        assert isinstance(grid, Number)
        self.walk = Walk(columns, spans, walked, cohort.timeline.last_events[chosen] * ends_in_events, grid.step, rng)
        self.counters = {
            name: Scorer(values[name], patient, True, rng)
            for name, course in conduct.courses.items()
            if course.kind == "counts" and course.tally.startswith("earlier")  # Any other would tell the future.
        }
        self.targets = Targets(*self._terms(values, patient), noise, rng)
        drawn = list(self.walk.drawn)
        mendable = [rule for rule in rules if set(rule.columns) & set(drawn)]
        self.keeper = Keeper(cohort, mendable, rng, drawn) if mendable else None

    def draw(self, first: Values, rng: np.random.Generator) -> tuple[Values, Array]:
        """Rows and their patients, from first rows. A patient for whom no walk was possible is left out."""
        patients = len(first[self.schema.event])
        offers = int(np.clip(_OFFERED_ROWS // (patients * self.rows_each), _FEWEST_OFFERS, _MOST_OFFERS))
        blocks, owners, missed = [], [], np.zeros(1)
        for block in np.array_split(np.arange(patients), -(-patients * self.rows_each // _BLOCK_ROWS)):
            values, offer, possible = self._offers(
                {name: own[block.repeat(offers)] for name, own in first.items()}, rng
            )
            # An impossible offer gives its place to a possible one of the same patient.
            places, possible = np.arange(len(possible)).reshape(-1, offers), possible.reshape(-1, offers)
            places = np.where(possible, places, places[:, :1] + possible.argmax(axis=1, keepdims=True))
            if not len(places := places[possible.any(axis=1)]):
                continue
            features = self.targets.features(*self._terms(values, offer))
            carried = missed if len(missed) == features.shape[1] else np.zeros(features.shape[1])
            choice, missed = balanced_choice(features[places], carried)
            rows = np.isin(offer, places[np.arange(len(places)), choice])
            blocks.append({name: own[rows] for name, own in values.items()})
            owners.append(block[offer[rows] // offers])
        values = {name: np.concatenate([[], *(block[name] for block in blocks)]) for name in self.schema.names}
        return values, np.concatenate([np.empty(0, int), *owners])

    def _offers(self, first: Values, rng: np.random.Generator) -> tuple[Values, Array, Array]:
        """A history for each first row: the rows, whose they are, and which histories are possible."""
        schema, spans = self.schema, self._spans(first)
        drawn, walked = self.walk.draw(
            spans, spans[schema.start], self._ends(spans), first[schema.event] * self.ends_in_events, rng
        )
        patient = walked.patient
        values = {name: own[patient] for name, own in first.items()}
        drawn |= {name: drawn[name] + walked.start for name in self.near_rows} | {schema.start: walked.start}
        if schema.history == "intervals":
            drawn[schema.time] = walked.stop
            ended = values[schema.event] * self.ends_in_events
            values[schema.event] = np.where(last_rows(patient), ended, walked.event)
        values |= {name: self._absolute(name, own, values) for name, own in drawn.items()}
        values |= self._derived(values, patient, rng)
        wrong = [self.keeper.mend(values, rng)] if self.keeper else []
        wrong += [
            *self.conduct.broken(schema, values, patient).values(),
            *(r.broken(schema, values) for r in self.rules),
        ]
        return values, patient, np.bincount(patient, np.any(wrong, axis=0)) == 0

    def _derived(self, values: Values, patient: Array, rng: np.random.Generator) -> Values:
        """The columns that count, lag, or keep step with a count or a time."""
        spans, derived = self._spans(values), {}
        counted = spans | tallies(timeline_of(self.schema, values, patient))
        first = np.flatnonzero(first_rows(patient))[patient]
        for name, course in self.conduct.courses.items():
            if course.kind == "counts":
                derived[name] = counted[course.tally] + course.offset
            elif course.kind == "lags":
                derived[name] = np.where(first_rows(patient), values[name], np.roll(values[course.tally], 1))
            elif course.kind == "follows" and isinstance(column := self.schema[name], Number):
                own = course.rate * (counted[course.tally] - counted[course.tally][first])
                if column.step:  # Birthdays fall anywhere in the year.
                    own = np.floor((own / column.step).round(6) + rng.random(patient[-1] + 1)[patient]) * column.step
                derived[name] = column.rounded(values[name] + own)
        return derived

    def _terms(self, values: Values, patient: Array) -> tuple[Array, Array, Array, Timeline]:
        spans = self._spans(values)
        table = self.walk.table(spans)
        others = np.hstack(
            [*(scorer(values[name]) for name, scorer in self.counters.items()), self.walk.fixed_terms(spans)]
        )
        return (
            self.walk.terms(table),
            np.isnan(table),
            others,
            timeline_of(self.schema, values, patient),
        )

    def _ends(self, spans: Values) -> Array:
        """Where the walks end. A visit's number is no time, so every number must come before that."""
        numbers = self.schema[self.schema.start]
        if self.schema.history == "numbered visits" and isinstance(numbers, Number):
            return spans[self.schema.time] + numbers.high + 1
        return spans[self.schema.time]

    def _spans(self, values: Values) -> Values:
        spans = {name: self.schema.since_origin(name, values) for name in values}
        return spans | {name: spans[name] - spans[self.schema.start] for name in self.near_rows}

    def _absolute(self, name: str, spans: Array, values: Values) -> Array:
        column, origin = self.schema[name], self.schema.origin
        if origin and isinstance(column, Date):
            return column.rounded(spans + values[origin])
        return spans if name in (self.schema.start, self.schema.time) else column.conform(spans)

    @staticmethod
    def _as_walked(column: Column, spans: Array) -> Column:
        return describe(column.name, pd.Series(spans), "number").loosened() if isinstance(column, Date) else column


def _goes_with_its_row(schema: Schema, name: str, values: Values, patient: Array) -> bool:
    """Whether a date, such as that of a visit's blood test, is better walked as days from its row's own."""
    if not (isinstance(schema[name], Date) and isinstance(schema[schema.start], Date)):
        return False
    later = ~first_rows(patient)[1:]
    alone, from_row = (
        np.nansum(np.abs(np.diff(own)[later])) for own in (values[name], values[name] - values[schema.start])
    )
    return bool(from_row < alone)
