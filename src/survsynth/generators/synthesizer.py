"""The public way to make a synthetic cohort."""

import logging
from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from survsynth.cohort.conditions import Condition
from survsynth.cohort.dictionary import Dictionary
from survsynth.cohort.guard import common_notation
from survsynth.cohort.public import as_declared
from survsynth.cohort.table import Cohort
from survsynth.cohort.writing import write_table
from survsynth.core import storage
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike
from survsynth.generators.guarded import Guarded
from survsynth.generators.registry import generator_spec

log = logging.getLogger("survsynth")


class Synthesizer(storage.Stored):
    """A generator behind the disclosure guard. Further keywords are the method's options.

    `notices` says how the cohort was read and what the guard did. `epsilon` is the privacy loss if one is claimed.
    """

    def __init__(self, method: str = "cascade", seed: int = 0, **options: Any) -> None:
        if not 0 <= seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
        self.method, self.seed, self.options = method, seed, generator_spec(method, options).options
        self.generator: Any = None
        self.notices: list[str] = []
        self.epsilon: float | None = None

    def fit(self, cohort: Cohort) -> Self:
        if not isinstance(cohort, Cohort):
            raise InputError("fit takes a Cohort: wrap the table in Cohort(frame, time=..., event=...).")
        private = self.method == "privbayes" and cohort.declaration.public
        if private:
            # The guard reads the rows without noise, and so would void the guarantee.
            spec = generator_spec(self.method, self.options | {"secure": True})
            self.generator = spec.build(self.seed).fit(as_declared(cohort))
            self.epsilon, self.notation = self.generator.spent, {}
            actions = [
                f"The synthetic rows and the saved model are differentially private with epsilon = {self.epsilon:.4g}; "
                "the row count is public. Nothing else is covered: these messages, and whether a file is refused, "
                "depend on the real rows, so keep them private."
            ]
        else:
            self.generator = Guarded.around(generator_spec(self.method, self.options)).build(self.seed).fit(cohort)
            self.epsilon, self.notation, actions = None, common_notation(cohort), list(self.generator.notices)
            if self.method == "privbayes":
                actions.append("No epsilon is claimed: that needs a full dictionary that says public: true.")
        self.notices = [*cohort.notices, *actions]
        for notice in self.notices:
            log.warning(notice)
        return self

    def sample(
        self, rows: int | None = None, given: Mapping[str, Any] | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """As many rows as the cohort had, unless told. `given` maps a column to a value, a list or "LOW..HIGH"."""
        condition = Condition(given, self._fitted.dictionary, self.notation) if given else None
        return self._fitted.sample(self._fitted.rows if rows is None else rows, condition, seed)

    def write(self, rows: pd.DataFrame, path: PathLike) -> None:
        """Save sampled rows in the notation of the file that was read."""
        write_table(rows, path, self._fitted.dictionary, self.notation)

    @property
    def dictionary(self) -> Dictionary:
        return self._fitted.dictionary

    def require_savable(self) -> None:
        generator = generator_spec(self.method, self.options).build(self.seed)
        if needed := generator.patient_data(generator.settings):
            raise InputError(
                f"This {self.method} model cannot be saved: to sample, it needs {needed}. Use generate instead."
            )

    def save(self, path: PathLike) -> None:
        self.require_savable()
        if getattr(self._fitted, "real_rows", None) and self.generator.copies_too_often():
            raise InputError(
                "This model cannot be saved: it copies real rows more often than chance would, and only generate "
                "and release, which have the real rows at hand, can redraw those."
            )
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        if not isinstance(model := storage.load(path), cls):
            raise InputError(f"{path} is not a saved Synthesizer.")
        return model

    def export(self) -> dict[str, Any]:
        return vars(self) | {"notices": []}  # They count the real rows' rare values.

    @property
    def _fitted(self) -> Any:
        if self.generator is None:
            raise InputError("Call fit(cohort) first.")
        return self.generator
