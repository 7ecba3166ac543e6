"""The experiments of the DMGP paper: models A and B, cross-validation on real cohorts, and one patient."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream
from survsynth.core.errors import FitError
from survsynth.core.spec import Spec
from survsynth.metrics.prediction import calibration
from survsynth.papers.datasets.simulators import CompetingModel
from survsynth.tasks.downstream import SCORES
from survsynth.tasks.rows import Row, attempt

SIMULATED_HORIZONS = np.array([1, 2.5, 7.5, 10])
_ROWS = 500
_METRICS = (*SCORES, "calibration_error")


def simulation_rows(name: Literal["A", "B"], spec: Spec | None, repeats: Sequence[int]) -> list[Row]:
    """Each repeat draws new slopes, 500 rows to train on and 500 to test on. No `spec` scores the true incidence."""
    rows = []
    for repeat in repeats:
        truth = CompetingModel(name, random_stream(repeat, ord(name)))
        train, test = truth.cohort(_ROWS), truth.cohort(_ROWS)
        fit = partial(spec.build(repeat).fit, train) if spec else partial(lambda model: model, truth)
        rows += [row | {"run": repeat} for row in _test_rows(fit, test, SIMULATED_HORIZONS, truth)]
    return rows


def cross_validation_rows(cohort: Cohort, spec: Spec, folds: int, seed: int) -> list[Row]:
    """The horizons are the quartiles of the event times."""
    rows, horizons = [], np.quantile(cohort.endpoint().event_times, [0.25, 0.5, 0.75])
    for fold in range(folds):
        train, test = cohort.split(seed, fold, folds)
        rows += [row | {"run": fold} for row in _test_rows(partial(spec.build(seed).fit, train), test, horizons)]
    return rows


def patient_curves(spec: Spec, seed: int = 0) -> pd.DataFrame:
    """Figure 3, for the first unseen patient of model A, whose true curves are known."""
    truth = CompetingModel("A", random_stream(seed))
    model, patient = spec.build(seed).fit(truth.cohort(_ROWS)), truth.cohort(_ROWS).covariates.head(1)
    grid = np.linspace(0, 4 * np.median(model.net_times(patient, 2_000).min(axis=1)), 80)
    lower, upper = model.bands(patient, grid)
    curves = {
        "incidence": model.incidence(patient, grid),
        "lower": lower,
        "upper": upper,
        "truth": truth.incidence(patient, grid),
    }
    net = model.net_times(patient, 20_000)[0]
    return pd.concat(
        pd.DataFrame(
            {"cause": cause + 1, "time": grid, "net_survival": (net[cause, :, None] > grid).mean(axis=0)}
            | {name: curve[0, cause] for name, curve in curves.items()}
        )
        for cause in range(2)
    )


def _test_rows(fit: Callable[[], Any], test: Cohort, horizons: Array, truth: CompetingModel | None = None) -> list[Row]:
    failure, covered, (time, event, _) = None, None, test.endpoint()
    try:
        model = fit()
        incidence = model.incidence(test.covariates, horizons)
        if truth and hasattr(model, "bands"):
            (lower, upper), known = (
                model.bands(test.covariates[:100], horizons),
                truth.incidence(test.covariates[:100], horizons),
            )
            covered = ((lower <= known) & (known <= upper)).mean(axis=0)
    except FitError as error:
        failure = error

    def scores(cause: int, place: int) -> dict[str, float]:
        if failure:
            raise failure
        arguments, where = (
            (time, event, incidence[:, cause, place]),
            {"cause": cause + 1, "horizon": horizons[place]},
        )
        found = {name: score(*arguments, **where) for name, score in SCORES.items()}
        found["calibration_error"] = np.abs(np.subtract(*calibration(*arguments, **where))).mean()
        return found | ({} if covered is None else {"band_coverage": covered[cause, place]})

    metrics = _METRICS if covered is None else (*_METRICS, "band_coverage")
    return [
        row
        for cause, name in enumerate(test.schema.causes)
        for place, horizon in enumerate(horizons)
        for row in attempt(metrics, partial(scores, cause, place), cause=name, horizon=horizon)
    ]
