"""New patients' rows, read as the training rows were."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category
from survsynth.cohort.declaration import Declaration, DeclaredColumn
from survsynth.cohort.schema import Schema
from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError
from survsynth.core.files import PathLike
from survsynth.io.reading import read_like


class Patients(NamedTuple):
    covariates: pd.DataFrame
    ids: pd.Series | None


def template(schema: Schema, declared: Declaration) -> Cohort:
    """A cohort without patients, for the functions that read other rows in a cohort's terms."""
    empty = Cohort.from_values(schema, {name: np.empty(0) for name in schema.names})
    empty.declaration = declared
    return empty


def read_patients(path: PathLike, schema: Schema, declared: Declaration, id: str | None) -> Patients:
    """The file must have the column `id`. Without one, the `declared` id is carried if the file has it."""
    if id is None and declared.id:
        try:
            return read_patients(path, schema, declared, declared.id)
        except InputError:
            pass  # If anything but the id is wrong, it is refused again below.
    if id is None:
        return Patients(read_like(path, template(schema, declared), covariates_only=True), None)
    if id in schema.names:
        raise InputError(f"Column {id!r} is one that the model was fitted with, so it cannot be the id.")
    # A dropped column is left as the file wrote it, so that 007 stays 007.
    as_written = declared.changed(columns=declared.columns | {id: DeclaredColumn(drop=True)})
    with_id = schema.changed(columns=(*schema.columns, Category(name=id, dtype="object")))
    rows = read_like(path, template(with_id, as_written), covariates_only=True)
    return Patients(rows.drop(columns=id), rows[id])
