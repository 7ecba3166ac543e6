"""`survsynth risk` and `predict`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from survsynth.cli.arguments import cohort_of, options_of, protect_inputs, tell
from survsynth.cohort.alignment import strangers
from survsynth.cohort.leakage import giveaways
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.io.writing import check_writable, write_table
from survsynth.predictors.registry import predictor
from survsynth.tasks.horizons import checked_horizons
from survsynth.tasks.risk.model import RiskModel, require_new
from survsynth.tasks.risk.predictions import new_gap_notices, prediction_table
from survsynth.tasks.risk.reading import Patients, read_patients


def risk(arguments: Namespace) -> None:
    _check_outputs(arguments)
    model = (RiskModel if arguments.save else predictor)(arguments.model, arguments.seed, **options_of(arguments))
    cohort = cohort_of(arguments)
    tell([*cohort.notices, *giveaways(cohort)])
    if not isinstance(model, RiskModel):
        horizons, (rows, ids) = _request(arguments, cohort)
        tell(new_gap_notices(cohort.schema.covariates, rows))
        write_table(prediction_table(model.fit(cohort), rows, horizons, ids), arguments.out)
        return
    if arguments.predict:
        horizons, (rows, ids) = _request(arguments, cohort)  # Wrong rows are refused before the wait.
        named = rows if ids is None else pd.concat([ids, rows], axis=1)
        write_table(
            model.fit(cohort).predict(named, horizons, id=None if ids is None else str(ids.name)), arguments.out
        )
    else:
        model.fit(cohort)
    model.save(arguments.save)
    tell([f"Saved the model to {arguments.save}. It predicts up to the horizon {model.longest:g}."])


def predict(arguments: Namespace) -> None:
    protect_inputs(arguments)
    check_writable(arguments.out)
    reading = {name: getattr(arguments, name) for name in ("id", "decimal", "encoding")}
    write_table(
        RiskModel.load(arguments.model).predict(arguments.predict, arguments.horizons, **reading), arguments.out
    )


def _check_outputs(arguments: Namespace) -> None:
    given = [bool(arguments.predict), bool(arguments.horizons), bool(arguments.out)]
    if not all(given) and (any(given) or not arguments.save):
        raise InputError("Give --predict, --horizons and --out together, or --save, or all four.")
    if arguments.out:
        protect_inputs(arguments)
        check_writable(arguments.out)
    if arguments.save:
        require_new(arguments.save)
        if arguments.out and Path(arguments.out).resolve() == Path(arguments.save).resolve():
            raise InputError("--save and --out name the same file.")


def _request(arguments: Namespace, cohort: Cohort) -> tuple[Array, Patients]:
    horizons = checked_horizons(arguments.horizons, cohort.time.max())
    patients = read_patients(arguments.predict, cohort.schema, cohort.declaration, None)
    if problems := strangers(patients.covariates, cohort.schema.covariates, "The training rows have no such level."):
        raise InputError(*(f"{arguments.predict}: {problem}" for problem in problems))
    if cohort.schema.id and patients.ids is None:
        tell([f"{arguments.predict} has no column {cohort.schema.id.name!r}, so the predictions go by row alone."])
    return horizons, patients
