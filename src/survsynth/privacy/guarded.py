"""The disclosure guard, as a step around any generator."""

from typing import Any, Self

import numpy as np

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core import settings
from survsynth.core.arrays import Array, random_stream
from survsynth.core.errors import FitError
from survsynth.core.spec import Spec
from survsynth.generators.base import Generator
from survsynth.privacy.copies import UniqueRows, fingerprints
from survsynth.privacy.guard import blurred, guarded, require_enough
from survsynth.rules.finding import notices_of, rules_of
from survsynth.rules.keeping import Keeper

_GUARDING = 2
_CROWD, _SPARES, _REDRAWS = 1_000, 10, 20


class Guarded(Generator):
    """Fits the inner generator to the guarded cohort, keeps its rules, and redraws rows that copy real ones."""

    class Settings(settings.Settings):
        inner: tuple[str, dict[str, Any]]

    settings: Settings
    late_entry = True  # The rules keep it for an inner generator that knows nothing of it.
    stored = ["inner", "keeper"]
    version = 2
    # A fingerprint lets anyone test whether a patient was in the cohort, and the notices count its rare values.
    transient = ["real_rows", "notices"]
    real_rows: UniqueRows | None = None

    @classmethod
    def around(cls, inner: Spec) -> Spec:
        return Spec.of(cls, {"inner": inner}, "guard")

    @classmethod
    def inner_specs(cls, settings: Settings) -> list[Spec]:
        return [Spec(*settings.inner)]

    def export(self) -> dict[str, Any]:
        return super().export() | {"settings": None}  # They name a class by its path, which may change.

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        inner = state["inner"]
        spec = Spec.of(type(inner), inner.settings.model_dump(), "")
        return super().restore(state | {"settings": {"inner": spec}, "schema": (state["keeper"] or inner).schema})

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"keeper": None}

    def error_factor(self, rows: int) -> float | None:
        return self.inner.error_factor(rows)

    def copies_too_often(self) -> bool:
        """Whether the inner generator needs the redrawing, which a saved model cannot do."""
        assert self.real_rows
        rows = max(min(self.rows, 20_000), 2_000)
        copies, allowed = (
            self._copied(self._possible(rows, random_stream(self.seed, _GUARDING))[0]).sum(),
            rows * self.real_rows.chance,
        )
        pairs = self.rows * self.real_rows.chance / 2
        # The chance rate is itself estimated, from the pairs of equal rows.
        return bool(copies > allowed + 3 * np.sqrt(allowed + 1) + 6 * rows / self.rows * np.sqrt(pairs + 1))

    def _learn(self, cohort: Cohort) -> None:
        rng, spec = cohort.secret_stream(self.seed, _GUARDING), Spec(*self.settings.inner)
        require_enough(cohort)
        rules = rules_of(cohort)
        self.keeper = Keeper(cohort, rules, rng) if rules or cohort.schema.origin or cohort.schema.follow_up else None
        safe, self.notices = guarded(self.keeper.modelled(cohort, spec.kind.late_entry) if self.keeper else cohort, rng)
        self.notices += notices_of(rules, cohort)
        self.inner: Generator = spec.build(self.seed).fit(safe if spec.kind.smooths_and_blurs else blurred(safe, rng))
        if self.keeper:
            self.keeper.settle(cohort, self.inner.schema, rng)
        self.schema = self.keeper.schema if self.keeper else self.inner.schema
        # A level that the guard has hidden cannot be copied, and is a gap here.
        real = [c.encode(cohort.frame[c.name].mask(c.strangers(cohort.frame[c.name]))) for c in self.schema.columns]
        self.real_rows = UniqueRows(fingerprints(real))

    def _possible(self, rows: int, rng: np.random.Generator) -> tuple[Values, Array]:
        """Rows, and which of them break a rule still."""
        if not self.keeper:
            return self.inner.draw(rows, rng), np.zeros(rows, dtype=bool)
        # Rows are mended by swapping values, which takes a crowd.
        values, wrong = self.keeper.restored(
            self.inner.draw(max(rows, min(self.rows, _CROWD)), rng), self.inner.schema, rng
        )
        return {name: column[:rows] for name, column in values.items()}, wrong[:rows]

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        values, wrong = self._possible(rows, rng)
        allowed = int(rows * self.real_rows.chance) if self.real_rows else 0
        excess = np.union1d(np.flatnonzero(self._copied(values) & ~wrong)[allowed:], np.flatnonzero(wrong))
        for _ in range(_REDRAWS):
            if not len(excess):
                return values
            fresh, wrong = self._possible(max(min(_SPARES * len(excess), rows), _CROWD), rng)
            # A stand-in with the same outcome keeps the event rate, and one with a like time keeps the curves.
            usable, event, time = ~wrong & ~self._copied(fresh), self.schema.event, self.schema.time
            for code in np.unique(values[event][excess]):
                wanted, offered = excess[values[event][excess] == code], np.flatnonzero(usable & (fresh[event] == code))
                wanted = wanted[: len(offered)]
                chosen = offered[
                    _matched(
                        self.schema.since_origin(time, values)[wanted], self.schema.since_origin(time, fresh)[offered]
                    )
                ]
                for name, column in values.items():
                    column[wanted] = fresh[name][chosen]
                excess = np.setdiff1d(excess, wanted)
        if wrong.mean() > 0.5:
            raise FitError(
                "the generator cannot keep the cohort's rules; try another method, or strike rules in a dictionary"
            )
        raise FitError("the generator keeps copying real rows; try another method")

    def _copied(self, values: Values) -> Array:
        columns = [values[name] for name in self.schema.names]
        return (
            self.real_rows.copied_by(fingerprints(columns)) if self.real_rows else np.zeros(len(columns[0]), dtype=bool)
        )


def _matched(wanted: Array, offered: Array) -> Array:
    """For each wanted value, the place of an offered one near it. No place is used twice."""
    order, by_size = np.argsort(offered, kind="stable"), np.argsort(wanted, kind="stable")
    steps = np.arange(len(wanted))
    lead = np.maximum.accumulate(np.searchsorted(offered[order], wanted[by_size]) - steps) if len(wanted) else steps
    return order[np.minimum(lead, len(offered) - len(wanted)) + steps][np.argsort(by_size)]
