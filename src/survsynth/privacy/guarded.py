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
from survsynth.privacy.guard import blurred, guarded

_GUARDING = 2


class Guarded(Generator):
    """Fits the inner generator to the guarded cohort, and redraws rows that copy a unique real row too often."""

    class Settings(settings.Settings):
        inner: tuple[str, dict[str, Any]]

    settings: Settings
    late_entry = True  # The inner generator decides.
    stored = ["inner"]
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
        return super().restore(state | {"settings": {"inner": spec}, "schema": inner.schema})

    def error_factor(self, rows: int) -> float | None:
        return self.inner.error_factor(rows)

    def copies_too_often(self) -> bool:
        """Whether the inner generator needs the redrawing, which a saved model cannot do."""
        assert self.real_rows
        rows = max(min(self.rows, 20_000), 2_000)
        copies, allowed = (
            self._copied(self.inner.draw(rows, random_stream(self.seed, _GUARDING))).sum(),
            rows * self.real_rows.chance,
        )
        pairs = self.rows * self.real_rows.chance / 2
        # The chance rate is itself estimated, from the pairs of equal rows.
        return bool(copies > allowed + 3 * np.sqrt(allowed + 1) + 6 * rows / self.rows * np.sqrt(pairs + 1))

    def _learn(self, cohort: Cohort) -> None:
        rng, spec = cohort.secret_stream(self.seed, _GUARDING), Spec(*self.settings.inner)
        safe, self.notices = guarded(cohort, rng)
        self.real_rows = UniqueRows(fingerprints(list(safe.values.values())))
        self.inner: Generator = spec.build(self.seed).fit(safe if spec.kind.smooths_and_blurs else blurred(safe, rng))
        self.schema = self.inner.schema

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        values = self.inner.draw(rows, rng)
        if not self.real_rows:
            return values
        excess = np.flatnonzero(self._copied(values))[int(rows * self.real_rows.chance) :]
        for _ in range(20):
            if not len(excess):
                return values
            fresh = self.inner.draw(max(min(100 * len(excess), rows), 1_000), rng)
            # A stand-in with the same outcome keeps the event rate.
            usable, event = ~self._copied(fresh), self.schema.event
            for code in np.unique(values[event][excess]):
                wanted, offered = excess[values[event][excess] == code], np.flatnonzero(usable & (fresh[event] == code))
                wanted, offered = wanted[: len(offered)], offered[: len(wanted)]
                for name, column in values.items():
                    column[wanted] = fresh[name][offered]
                excess = np.setdiff1d(excess, wanted)
        raise FitError("the generator keeps copying real rows; try another method")

    def _copied(self, values: Values) -> Array:
        assert self.real_rows
        return self.real_rows.copied_by(fingerprints(list(values.values())))
