"""`cascade` for several rows a patient, behind the guard."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.checks import check_size
from survsynth.cohort.columns import Category
from survsynth.cohort.conditions import Condition
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.cohort.timeline import first_rows, last_rows
from survsynth.core.errors import FitError, InputError
from survsynth.core.limits import SMALL_CELL
from survsynth.core.spec import Spec
from survsynth.generators.base import Generator
from survsynth.generators.cascade.assembly import Cascade
from survsynth.generators.cascade.histories.assembly import Histories
from survsynth.privacy.guard import LEAST_EVENTS, require_enough
from survsynth.privacy.guarded import Guarded
from survsynth.privacy.history_guard import guarded_histories
from survsynth.rules.conduct import Conduct
from survsynth.rules.finding import MOST_SLIPS, notices_of, rules_of
from survsynth.rules.language import Rule
from survsynth.rules.lookups import Lookup

_GUARDING = 4
_LEAST_WITH_SEVERAL = 15  # Patients with several rows.
_LEAST_BATCH = 2_000
_ROUNDS = 10  # Of drawing again the patients for whom no walk was possible.


class GuardedHistories(Generator):
    """The first row and the end of follow-up are one guarded row. The other rows are walked from it."""

    Settings = Cascade.Settings
    settings: Cascade.Settings
    histories = late_entry = True
    stored = ["first", "walker"]
    transient = ["notices"]

    def sample(self, rows: int, given: Mapping[str, Any] | None = None, seed: int | None = None) -> pd.DataFrame:
        """The rows of `rows` patients, whom the id column numbers from 0."""
        schema, courses = self.schema, self.walker.conduct.courses
        for column, _ in Condition(given or {}, schema).ranges:
            is_outcome = schema.history != "intervals" and column.name in (schema.time, schema.event)
            if not is_outcome and (column.name not in courses or courses[column.name].kind != "fixed"):
                raise InputError(f"Column {column.name!r} changes within a patient, and only a fixed one can be given.")
        check_size(rows * (self.walker.rows_each - 1), len(schema.columns))
        frame = super().sample(rows, given, seed)
        assert schema.id
        return frame.assign(**{schema.id.name: pd.factorize(frame.index)[0]}).reset_index(drop=True)

    def _learn(self, cohort: Cohort) -> None:
        require_enough(cohort)
        if (several := (cohort.timeline.sizes > 1).sum()) < _LEAST_WITH_SEVERAL:
            raise InputError(
                f"Only {several} patients have several rows, and a safe model of histories "
                f"needs {_LEAST_WITH_SEVERAL}. Keep one row for each patient."
            )
        rng, rules, conduct = cohort.secret_stream(self.seed, _GUARDING), rules_of(cohort), Conduct(cohort)
        fixed = {name for name, course in conduct.courses.items() if course.kind == "fixed"}
        firsts, ends_in_events = _first_rows(cohort, rules)
        self.first: Guarded = Guarded.around(Spec.of(Cascade, self.settings.model_dump(), "")).build(self.seed)
        self.first.fit(firsts)
        safe, moved = guarded_histories(cohort, conduct.courses, self.first.schema, rng)
        self.schema = safe.schema
        conduct.recode(cohort.schema, safe.schema)
        varying = [rule for rule in rules if set(rule.columns) - fixed]
        for lookup in (rule for rule in varying if isinstance(rule, Lookup)):
            lookup.forget_all_but(safe.schema)
        self.walker = Histories(safe, ends_in_events, conduct, varying, self.settings.coefficient_noise, rng)
        of_rules = notices_of(self.first.keeper.rules, firsts) if self.first.keeper else []
        own = [notice for notice in self.first.notices if notice not in of_rules]
        self.notices = [
            *conduct.notices,
            *(f"On the first rows: {notice}" for notice in own),
            *moved,
            *notices_of(rules, cohort),
        ]

    def _decoded(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        # Histories are balanced against one another, so a few are taken from a full batch.
        batch, frames, found = max(rows, min(self.rows, _LEAST_BATCH)), [], 0
        for _ in range(_ROUNDS):
            values, patient = self.walker.draw(
                self._first_values(batch if not found else max(2 * (batch - found), 1), rng), rng
            )
            number = found + np.cumsum(first_rows(patient)) - 1
            frames.append(
                pd.DataFrame({c.name: c.as_series(values[c.name]) for c in self.schema.columns}).set_axis(number)
            )
            if (found := found + int(last_rows(patient).sum())) >= batch:
                frame = pd.concat(frames)
                return frame[frame.index < rows]
        raise FitError("the histories cannot keep the cohort's rules; strike rules in a dictionary")

    def _first_values(self, rows: int, rng: np.random.Generator) -> Values:
        """In the codes of the histories' schema."""
        values = self.first.draw(rows, rng)
        for column in self.first.schema.columns:
            if isinstance(column, Category) and (column.name != self.schema.event or self.walker.ends_in_events):
                values[column.name] = self.schema[column.name].encode(column.as_series(values[column.name]))
        return values


def _first_rows(cohort: Cohort, rules: list[Rule]) -> tuple[Cohort, bool]:
    """One row a patient, and whether its event is the last row's.

    Where follow-up seldom ends in an event, it says whether the patient had any, since the model needs one.
    """
    schema, timeline, firsts = cohort.schema, cohort.timeline, cohort.at_first_rows()
    counts = np.bincount(timeline.last_events)[1:]
    ends_in_events = schema.history != "intervals" or counts[counts >= SMALL_CELL].sum() >= LEAST_EVENTS
    if not ends_in_events:
        struck = np.bincount(timeline.patient, timeline.event) > 0
        firsts = firsts.with_rows(firsts.frame.assign(**{schema.event: schema[schema.event].as_series(1.0 * struck)}))
    outcome = {schema.time, schema.event} if schema.history == "intervals" else set()
    kept = [rule for rule in rules if not outcome & set(rule.columns)]
    own = rules_of(firsts) if cohort.declaration.rules is None else []
    slips = {rule.text: rule.broken(firsts.schema, firsts.values).mean() for rule in (*own, *kept)}
    firsts.declaration = cohort.declaration.changed(
        rules=tuple(text for text, share in slips.items() if not share),
        nearly=tuple(text for text, share in slips.items() if 0 < share <= MOST_SLIPS),
    )
    return firsts, bool(ends_in_events)
