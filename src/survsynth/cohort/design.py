"""Covariates as a numeric matrix for regression."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Column
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.core.limits import MAX_LEVELS
from survsynth.core.stored import Stored


class Design(Stored):
    """Standardised terms: a number with its gaps at the median, each level but the commonest, and gap flags.

    Terms that are constant in the training rows are left out. For distances, `every_level` keeps the
    commonest level too and leaves indicators as 0 or 1, so that a rare level does not outweigh the rest.
    Levels past the `most_levels` commonest get no term.
    """

    stored = ["columns", "terms", "labels", "centre", "scale"]

    def __init__(
        self,
        cohort: Cohort,
        columns: Sequence[Column] | None = None,
        every_level: bool = False,
        most_levels: int = MAX_LEVELS,
    ) -> None:
        self.columns = list(cohort.schema.covariates if columns is None else columns)
        self.terms: list[tuple[str, str, float]] = []  # (column, "number", fill), (column, "level", code), or a gap
        self.labels: list[str] = []
        for column in self.columns:
            self._add_terms(column, cohort.values[column.name], every_level, most_levels)
        raw = self._raw(cohort.values)
        scaled = np.array([role == "number" or not every_level for _, role, _ in self.terms], dtype=bool)
        self.centre = np.where(scaled, raw.mean(axis=0), 0)
        self.scale = np.where(scaled, raw.std(axis=0), 1)

    def __len__(self) -> int:
        return len(self.terms)

    def __call__(self, rows: pd.DataFrame | Mapping[str, Array]) -> Array:
        """The matrix for a frame in the user's terms, or for encoded values such as `cohort.values`."""
        if not isinstance(rows, pd.DataFrame):
            matrix = self._raw(rows)
            matrix -= self.centre
            matrix /= self.scale
            return matrix
        if absent := [column.name for column in self.columns if column.name not in rows]:
            raise InputError(f"The rows lack the column {absent[0]!r}, which the model was fitted with.")
        return self(
            {column.name: column.encode(rows[column.name]) for column in self.columns} or {"": np.zeros(len(rows))}
        )

    def coarsen(self) -> None:
        """Round the constants, which are exact counts and one patient's value, coarsely for each term's spread."""
        grids = 10.0 ** np.floor(np.log10(self.scale / 3))
        self.scale, self.centre = (np.round(values / grids) * grids for values in (self.scale, self.centre))
        self.terms = [
            (name, role, round(constant / grid) * grid if role == "number" else constant)
            for (name, role, constant), grid in zip(self.terms, grids.tolist(), strict=True)
        ]

    def _add_terms(self, column: Column, values: Array, every_level: bool, most_levels: int) -> None:
        gap = np.isnan(values)
        if gap.all():
            return
        distinct, counts = np.unique(values[~gap], return_counts=True)
        if len(distinct) > 1 and isinstance(column, Category):
            for code in np.sort(distinct[np.argsort(-counts, kind="stable")[int(not every_level) : most_levels]]):
                self.terms.append((column.name, "level", float(code)))
                self.labels.append(f"{column.name} = {column.levels[int(code)]}")
        elif len(distinct) > 1:
            self.terms.append((column.name, "number", float(np.median(values[~gap]))))
            self.labels.append(column.name)
        if gap.any():
            self.terms.append((column.name, "gap", 0))
            self.labels.append(f"{column.name} missing")

    def _raw(self, values: Mapping[str, Array]) -> Array:
        matrix = np.empty((len(self.terms), len(next(iter(values.values())))))
        for term, (name, role, constant) in zip(matrix, self.terms, strict=True):
            gap = np.isnan(values[name])
            if role == "number":
                term[:] = np.where(gap, constant, values[name])
            else:
                term[:] = gap if role == "gap" else values[name] == constant
        return matrix.T
