"""A risk model that can be handed to others."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from survsynth.cohort.alignment import aligned
from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.declaration import Declaration, DeclaredColumn
from survsynth.cohort.pointing import find_column, where
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.table import Cohort, blank_missing
from survsynth.core import storage
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError, NotFittedError
from survsynth.core.files import PathLike
from survsynth.core.limits import SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.predictors.base import Predictor
from survsynth.predictors.registry import predictor_spec
from survsynth.tasks.horizons import checked_horizons
from survsynth.tasks.risk.blunting import POOLED, blunted
from survsynth.tasks.risk.predictions import new_gap_notices, prediction_table
from survsynth.tasks.risk.reading import read_patients, template

LEAST_PATIENTS = 30


class RiskModel(Stored):
    """A predictor that can be saved, with all that is needed to read new rows and nothing that is one patient's own.

    It learns from a copy of the cohort in which every level, number and time is shared by five patients or more,
    so its risks differ a little from those of `predictor`. They are the same before saving and after loading.

    Args:
        name: Any that `predictor` takes.
        seed: The same seed and cohort give the same model.
        options: The model's settings.

    Attributes:
        predictor: The fitted predictor, with its `hazard_ratios` or `relevance`.
        longest: The last horizon that it can predict for.

    >>> RiskModel("cox").fit(cohort).save("cox.model")
    >>> model = RiskModel.load("cox.model")
    >>> model.incidence(cohort.covariates[:5], [180, 365]).shape  # Patients, causes, times.
    (5, 3, 2)
    >>> list(model.predict("cohort.csv", [365]))
    ['row', 'cause', 'horizon', 'incidence']
    """

    stored = ["name", "seed", "options", "fitted", "longest", "stand_ins", "reading"]

    def __init__(self, name: str, seed: int = 0, **options: Any) -> None:
        if not 0 <= seed < 2**32:
            raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
        spec = predictor_spec(name, options)
        at_least = {key: max(least, spec.options[key]) for key, least in spec.kind.settings_to_share.items()}
        self.name, self.seed, self.options = name, seed, spec.options | at_least
        self.fitted: Predictor | None = None

    @property
    def predictor(self) -> Predictor:
        if self.fitted is None:
            raise NotFittedError(self)
        return self.fitted

    def fit(self, cohort: Cohort, quietly: bool = False) -> Self:
        """Fit to `cohort` and, unless `quietly`, log what had to be made coarser."""
        if not isinstance(cohort, Cohort):
            raise InputError("fit takes a Cohort: wrap the table in Cohort(frame, time=..., event=...).")
        if cohort.schema.history:  # The coarser copy would pass each row off as a patient.
            raise InputError("A risk model cannot take several rows a patient. Keep one row for each.")
        if len(cohort) < LEAST_PATIENTS:
            raise InputError(f"The cohort has {len(cohort)} rows, and a saved model needs at least {LEAST_PATIENTS}.")
        model: Predictor = predictor_spec(self.name, self.options).build(self.seed)
        safe, notices = blunted(cohort, exact_times=model.forgets_times)
        self.fitted, self.longest = model.fit(safe), float(safe.time.max())
        covariates, declared = safe.schema.covariates, cohort.declaration
        self.stand_ins = {
            column.name: POOLED if POOLED in column.levels else safe.frame[column.name].value_counts().idxmax()
            for column in covariates
            if isinstance(column, Category)
        }
        # A dictionary's bounds and levels may have been read off the patients, so only its codes for a gap are kept.
        self.reading: dict[str, Any] = {
            "id": cohort.schema.id and cohort.schema.id.name,
            "decimal": declared.decimal,
            "encoding": declared.encoding,
            "missing": {column.name: declared.column(column.name).missing for column in covariates},
        }
        _tell([] if quietly else [*notices, *model.notices])
        return self

    def incidence(self, covariates: pd.DataFrame, times: ArrayLike) -> Array:
        """Cumulative incidence, of shape (rows, causes, times).

        Args:
            covariates: A row for each patient.
            times: The horizons, in the time column's unit.
        """
        return self.predictor.incidence(self._checked(covariates), self._horizons(times))

    def predict(
        self,
        patients: pd.DataFrame | PathLike,
        horizons: ArrayLike,
        *,
        id: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """The table that `survsynth predict` writes.

        Args:
            patients: A frame, or a file of any format that `read_cohort` reads.
            horizons: In the time column's unit.
            id: A column to carry through. That of the training rows is carried if it is there.
            decimal: The file's decimal mark, if not that of the training file.
            encoding: The file's code page, if not that of the training file.
        """
        schema = self.predictor.schema
        times, declared = self._horizons(horizons), self._declared.overruled(decimal=decimal, encoding=encoding)
        if isinstance(patients, pd.DataFrame):
            id = find_column(list(patients), id) if id else declared.id if declared.id in patients else None
            rows, ids = patients, patients[id] if id else None
        else:
            rows, ids = read_patients(patients, schema, declared, id)
        return prediction_table(self.predictor, self._checked(rows), times, ids)

    def incidence_of_encoded(self, values: Values, schema: Schema, times: Array) -> Array:
        """For rows encoded by the `schema` of the training cohort. Nothing is checked or logged."""
        rows = {c.name: schema[c.name].as_series(values[c.name]) for c in self.predictor.schema.covariates}
        return self.predictor.incidence(self._within_reach(pd.DataFrame(rows)), times)

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, which must be new. It opens in every later release."""
        require_new(path)
        if self.fitted is None:
            raise NotFittedError(self)
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The model that `save` wrote to `path`."""
        if not isinstance(model := storage.load(path), cls):
            raise InputError(f"{path} is not a saved risk model. If it is a generator, use sample.")
        return model

    @property
    def _declared(self) -> Declaration:
        columns = {name: DeclaredColumn(missing=codes) for name, codes in self.reading["missing"].items()}
        return Declaration(**{key: self.reading[key] for key in ("id", "decimal", "encoding")}, columns=columns)

    def _horizons(self, times: ArrayLike) -> Array:
        return checked_horizons(times, self.longest, "the follow-up that the saved model keeps")

    def _checked(self, frame: pd.DataFrame) -> pd.DataFrame:
        schema, declared = self.predictor.schema, self._declared
        if not isinstance(frame, pd.DataFrame) or not len(frame):
            raise InputError("The new patients must be a table with at least one row.")
        names = {find_column(list(frame), column.name): column.name for column in schema.covariates}
        blanked = {own: blank_missing(frame[name], declared.column(own)) for name, own in names.items()}
        rows = aligned(pd.DataFrame(blanked), template(schema, declared), schema.covariates)
        for column in schema.covariates:
            _tell(self._surprises(column, rows[column.name]))
        _tell(new_gap_notices(schema.covariates, rows))
        return self._within_reach(rows)

    def _surprises(self, column: Column, values: pd.Series) -> list[str]:
        if isinstance(column, Number):
            numbers = column.encode(values)
            # Some patients always lie a little outside. One who is far outside may be in another unit.
            far = pd.Series(np.abs(numbers - (column.low + column.high) / 2) > 1.5 * (column.high - column.low))
            return where(column.name, values, far, "That is far outside the model's range, and counts as its end.")
        # The model cannot tell a rare level from a wrong one. Where most are unknown, they are coded otherwise.
        unknown, stand_in = column.strangers(values), self.stand_ins[column.name]
        lacks = f"The model has no such level, or fewer than {SMALL_CELL} training rows had it"
        if stand_in != POOLED and 2 * unknown.sum() > values.notna().sum():
            raise InputError(*where(column.name, values, unknown, f"{lacks}. Correct it, or leave the cell empty."))
        return where(column.name, values, unknown, f"{lacks}; it counts as {stand_in!r}.")

    def _within_reach(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rare levels and extreme numbers, as the training rows' own were treated."""
        reached = {}
        for column in self.predictor.schema.covariates:
            values = rows[column.name]
            if isinstance(column, Number):
                reached[column.name] = column.as_series(np.clip(column.encode(values), column.low, column.high)).array
            else:
                reached[column.name] = (
                    values.astype(object).mask(column.strangers(values), self.stand_ins[column.name]).array
                )
        return pd.DataFrame(reached)


def require_new(path: PathLike) -> None:
    if Path(path).exists():
        raise InputError(f"{path} exists, and a saved model never replaces a file. Remove it, or choose a new name.")


def _tell(notices: Iterable[str]) -> None:
    for notice in notices:
        logging.getLogger("survsynth").warning(notice)
