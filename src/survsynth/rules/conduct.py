"""What every real history of a cohort keeps to from one row to the next, and which other histories do not."""

import numpy as np

from survsynth.cohort.courses import courses_of, last_known, tallies
from survsynth.cohort.histories import changes, faults, timeline_of
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.table import Cohort
from survsynth.cohort.timeline import first_rows, last_rows
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored

_SAID = {
    "fixed": "fixed for a patient",
    "counts": "counting rows or events",
    "follows": "keeping step with the rows or the time",
    "lags": "repeating another from the row before",
    "rises": "only rising",
    "falls": "only falling",
    "onward": "never going back",
}
_LISTED = 8


class Conduct(Stored):
    """Each column's course, and the `habits` that the intervals have."""

    stored = ["courses", "habits"]

    def __init__(self, cohort: Cohort) -> None:
        self.courses = courses_of(cohort)
        lapses = self._lapses(cohort.schema, cohort.values, cohort.timeline.patient)
        self.habits = [text for text, rows in lapses.items() if not rows.any()]

    @property
    def notices(self) -> list[str]:
        by_kind = {kind: [repr(n) for n, own in self.courses.items() if own.kind == kind] for kind in _SAID}
        return [
            f"Columns {_SAID[kind]}: {', '.join(names[:_LISTED])}{', and more' * (len(names) > _LISTED)}."
            for kind, names in by_kind.items()
            if names
        ]

    def recode(self, old: Schema, new: Schema) -> None:
        """Follow the guard, which has hidden some levels and renumbered the rest."""
        for name, course in self.courses.items():
            codes = {
                old[name].levels.index(own): code
                for code, own in enumerate(new[name].levels)
                if own in old[name].levels
            }
            moves = tuple((codes[a], codes[b]) for a, b in course.moves if a in codes and b in codes)
            self.courses[name] = course.changed(moves=moves)
        hidden = [_ends(old.event, cause) for cause in old.causes if cause not in new.causes]
        self.habits = [habit for habit in self.habits if habit not in hidden]

    def broken(self, schema: Schema, values: Values, patient: Array) -> dict[str, Array]:
        """For each thing that a history must keep to, the rows that do not."""
        found = {
            "rows are in order and within follow-up": np.any([f.rows for f in faults(schema, values, patient)], axis=0)
        }
        lapses, counted = self._lapses(schema, values, patient), tallies(timeline_of(schema, values, patient))
        for name, course in self.courses.items():
            own, text = values[name], f"{name} is {_SAID.get(course.kind)}"
            if course.kind == "fixed":
                found[text] = changes(own, patient)
            elif course.kind == "counts":
                found[text] = own != counted[course.tally] + course.offset
            elif course.kind == "lags":
                earlier = np.roll(values[course.tally], 1)
                found[text] = ~first_rows(patient) & ~np.isclose(own, earlier, rtol=0, equal_nan=True)
            elif course.kind not in ("free", "follows"):
                found[text] = course.forbids(last_known(own, patient), own)
        return found | {text: lapses[text] for text in self.habits}

    def _lapses(self, schema: Schema, values: Values, patient: Array) -> dict[str, Array]:
        if schema.history != "intervals":
            return {}
        start, stop, event = (values[name] for name in (schema.start, schema.time, schema.event))
        later, last = ~first_rows(patient), last_rows(patient)
        moved = [changes(values[name], patient) for name, course in self.courses.items() if course.is_drawn]
        causes = enumerate(schema.causes, start=1)
        return {
            "an interval has a length": start >= stop,
            "an interval starts where the last one ended": later & (start > np.roll(stop, 1)),
            "only an event starts a new interval": ~last & (event == 0),
            "only an event or a change starts a new interval": later & ~np.any([np.roll(event, 1) > 0, *moved], axis=0),
            **{_ends(schema.event, cause): ~last & (event == code) for code, cause in causes},
        }


def _ends(event: str, cause: object) -> str:
    return f"nothing follows {event} = {cause}"
