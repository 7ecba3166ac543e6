"""The generator: fit to a cohort, then sample rows in its columns, types, levels, rounding and gaps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from survsynth.cohort.checks import check_size
from survsynth.cohort.conditions import MIN_SUPPORT, Condition
from survsynth.cohort.estimator import Estimator
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import random_stream
from survsynth.core.errors import InputError
from survsynth.core.limits import MAX_ROWS

_SAMPLING = 1
_MAX_TRIED = 20_000_000


class Generator(Estimator):
    """A subclass declares its `Settings` and its `stored` attributes, and writes `_learn` and `_draw`."""

    needs: str | None = None
    fits_quickly = False  # True if an audit can afford to fit it dozens of times.
    smooths_and_blurs = (
        False  # True if it keeps exact values and counts out of itself. The guard does that for the rest.
    )
    stored = ["rows"]

    @classmethod
    def patient_data(cls, settings: Any) -> str | None:
        """What per-patient data a model with these settings needs in order to sample, if any."""
        return cls.needs

    @classmethod
    def exposure(cls, settings: Any) -> str | None:
        """How these settings put real patients in the rows, if they do. Only studies may then use them."""
        return None

    def sample(self, rows: int, given: Mapping[str, Any] | None = None, seed: int | None = None) -> pd.DataFrame:
        """Exactly `rows` rows; the same seed gives the same ones. `Condition` describes `given`."""
        if not 1 <= rows <= MAX_ROWS:
            raise InputError(f"The number of rows must be from 1 to {MAX_ROWS:,}, not {rows:,}.")
        check_size(rows, len(self.schema.columns))
        rng = random_stream(self.seed if seed is None else seed, _SAMPLING)
        with threadpool_limits(1):
            if given:
                return self._sample_given(rows, Condition(given, self.schema), rng)
            return self._decoded(rows, rng)

    def error_factor(self, rows: int) -> float | None:
        """What standard errors from `rows` synthetic rows must be multiplied by, if simulation supports any factor."""
        return None

    def draw(self, rows: int, rng: np.random.Generator) -> Values:
        """Encoded rows, as the schema allows them."""
        values = self._draw(rows, rng)
        return {column.name: column.conform(values[column.name]) for column in self.schema.columns}

    def _fit(self, cohort: Cohort) -> None:
        self.rows = len(cohort)
        self._learn(cohort)

    def _decoded(self, rows: int, rng: np.random.Generator) -> pd.DataFrame:
        """The index numbers the patients from 0, in order."""
        return self.schema.decode(self._draw(rows, rng))

    def _sample_given(self, rows: int, condition: Condition, rng: np.random.Generator) -> pd.DataFrame:
        """Rejection gives every generator's exact conditional distribution, whichever columns are given."""
        kept, found, tried = [], 0, 0
        size = max(min(10 * self.rows, 100_000), self.rows)
        while found < rows:
            batch = self._decoded(size, rng)
            batch = batch[condition.holds(batch)]
            patient, seen = pd.factorize(batch.index)
            kept.append(batch.set_axis(found + patient))
            found, tried = found + len(seen), tried + size
            if len(kept) == 1:
                # Half the limit: the model's estimate of a subgroup's size is only rough.
                condition.require_support(found / tried * self.rows, MIN_SUPPORT / 2)
            if rows / found * tried > _MAX_TRIED:
                raise InputError(f"{condition} is too rare to give {rows:,} rows. Ask for fewer.")
        frame = pd.concat(kept)
        return frame[frame.index < rows]

    def _learn(self, cohort: Cohort) -> None:
        raise NotImplementedError

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        raise NotImplementedError
