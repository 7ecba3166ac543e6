"""`survsynth risk`."""

from argparse import Namespace

import numpy as np
import pandas as pd

from survsynth.cli.arguments import cohort_of, options_of, protect_inputs, tell
from survsynth.cohort.alignment import strangers
from survsynth.cohort.leakage import giveaways
from survsynth.core.errors import InputError
from survsynth.io.reading import read_like
from survsynth.io.writing import check_writable, write_table
from survsynth.predictors.registry import predictor


def risk(arguments: Namespace) -> None:
    protect_inputs(arguments)
    check_writable(arguments.out)
    model, cohort = predictor(arguments.model, arguments.seed, **options_of(arguments)), cohort_of(arguments)
    tell([*cohort.notices, *giveaways(cohort)])
    horizons, covariates, longest = arguments.horizons, cohort.schema.covariates, cohort.endpoint().time.max()
    if wrong := [horizon for horizon in horizons if not 0 <= horizon <= longest]:
        raise InputError(
            f"The horizon {wrong[0]:g} is outside the follow-up, which runs from 0 to {longest:g}. "
            "Horizons are in the time column's unit."
        )
    patients = read_like(arguments.predict, cohort, covariates_only=True)
    if problems := strangers(patients, covariates, "The training rows have no such level."):
        raise InputError(*(f"{arguments.predict}: {problem}" for problem in problems))
    tell(
        f"Column {column.name!r} has gaps only in the new rows; they count as its median or commonest level."
        for column in covariates
        if not column.gaps and patients[column.name].isna().any()
    )
    curves = {"incidence": model.fit(cohort).incidence(patients, horizons)}
    if hasattr(model, "bands"):
        curves["lower"], curves["upper"] = model.bands(patients, horizons)
    horizons = [int(horizon) for horizon in horizons] if not np.mod(horizons, 1).any() else horizons
    keys = pd.MultiIndex.from_product(
        [range(len(patients)), cohort.schema.causes, horizons], names=["row", "cause", "horizon"]
    )
    write_table(
        pd.DataFrame({name: curve.ravel().round(8) for name, curve in curves.items()}, keys).reset_index(),
        arguments.out,
    )
