"""The public way to make a synthetic cohort."""

import logging
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from survsynth.cohort.schema import Schema
from survsynth.cohort.table import Cohort
from survsynth.core import storage
from survsynth.core.arrays import random_stream
from survsynth.core.errors import InputError, NotFittedError
from survsynth.core.files import PathLike
from survsynth.core.stored import Stored
from survsynth.generators.base import Generator
from survsynth.generators.registry import generator_spec
from survsynth.io.writing import write_table
from survsynth.privacy.guarded import Guarded
from survsynth.privacy.protection import Guarantee, Guard, Protection, fit_protected

log = logging.getLogger("survsynth")


class Synthesizer(Stored):
    """A generator with its protection: the disclosure guard, or a guarantee of differential privacy.

    Args:
        method: The generator's name.
        seed: From 0 to 2**32 - 1. The same seed and cohort give the same rows, except under a guarantee.
        options: The method's settings, such as epsilon and delta for private.

    Attributes:
        notices: How the cohort was read, and what the guard did.
        protection: Its `claim` says what protects the patients.

    >>> synthesizer = Synthesizer(seed=0).fit(cohort)
    >>> women = synthesizer.sample(50, given={"sex": "F"})
    >>> len(women), set(women.sex)
    (50, {'F'})
    >>> synthesizer.save("cohort.model")
    >>> Synthesizer.load("cohort.model").sample(10).equals(synthesizer.sample(10))
    True
    """

    stored = ["method", "seed", "options", "generator", "protection"]
    transient = ["notices"]  # They count the real rows' rare values.

    def __init__(self, method: str = "cascade", seed: int = 0, **options: Any) -> None:
        if not 0 <= seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
        spec = generator_spec(method, options)
        if exposure := spec.kind.exposure(spec.build(seed).settings):
            raise InputError(f"{exposure}.")
        self.method, self.seed, self.options = method, seed, spec.options
        self.generator: Generator | None = None
        self.protection: Protection = Guard()
        self.notices: list[str] = []

    def fit(self, cohort: Cohort) -> Self:
        """Fit to `cohort`, and log the notices."""
        if not isinstance(cohort, Cohort):
            raise InputError("fit takes a Cohort: wrap the table in Cohort(frame, time=..., event=...).")
        spec = generator_spec(self.method, self.options)
        self.generator, self.protection, actions = fit_protected(spec, self.seed, cohort)
        self.notices = [*cohort.notices, *actions]
        for notice in self.notices:
            log.warning(notice)
        return self

    def sample(
        self, rows: int | None = None, given: Mapping[str, Any] | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """Synthetic patients, in the cohort's columns and types.

        Args:
            rows: How many patients; if not given, as many as the cohort had, or the noisy count of the method private.
            given: Only patients with these values: for a column, a value, a list, "LOW..HIGH", or None for a gap.
            seed: The model's own if not given.
        """
        frame = self._fitted.sample(self._fitted.rows if rows is None else rows, given, seed)
        if ids := self.schema.id:
            patient = frame.pop(ids.name).to_numpy() if self.schema.history else np.arange(len(frame))
            new = ids.new(patient[-1] + 1, random_stream(self.seed if seed is None else seed))
            frame.insert(ids.place, ids.name, new.to_numpy()[patient])
        return frame

    def write(self, rows: pd.DataFrame, path: PathLike) -> None:
        """Save sampled `rows` in the notation of the file that was read. The ending of `path` gives the format."""
        write_table(rows, path, self.schema)

    @property
    def schema(self) -> Schema:
        """Of the synthetic rows."""
        return self._fitted.schema

    @property
    def epsilon(self) -> float | None:
        """The privacy loss, if one is guaranteed."""
        return self.protection.epsilon if isinstance(self.protection, Guarantee) else None

    def error_factor(self, rows: int) -> float | None:
        """What to multiply standard errors by, for `rows` synthetic patients. None if no factor is known to hold."""
        return self._fitted.error_factor(rows)

    def require_savable(self) -> None:
        """Refuse a method that needs patients' own data in order to sample."""
        generator = generator_spec(self.method, self.options).build(self.seed)
        if needed := generator.patient_data(generator.settings):
            raise InputError(
                f"This {self.method} model cannot be saved: to sample, it needs {needed}. Use generate instead."
            )

    def save(self, path: PathLike) -> None:
        """Write the model to `path`. It holds no rows, and opens in every later release."""
        self.require_savable()
        if isinstance(self._fitted, Guarded) and self._fitted.real_rows and self._fitted.copies_too_often():
            raise InputError(
                "This model cannot be saved: it copies real rows more often than chance would, and only generate "
                "and release, which have the real rows at hand, can redraw those."
            )
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The model that `save` wrote to `path`."""
        if not isinstance(model := storage.load(path), cls):
            raise InputError(f"{path} is not a saved Synthesizer.")
        model.notices = []
        return model

    @property
    def _fitted(self) -> Generator:
        if self.generator is None:
            raise NotFittedError(self)
        return self.generator
