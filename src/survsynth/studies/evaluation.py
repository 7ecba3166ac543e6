"""Every score of one synthetic table."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from survsynth.cohort.alignment import on_one_dictionary
from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.errors import FitError, InputError
from survsynth.estimator import Spec
from survsynth.metrics import curves, fidelity
from survsynth.metrics.prediction import evaluation_horizons
from survsynth.models.registry import predictor_spec
from survsynth.studies.disclosure import Attacks
from survsynth.studies.downstream import downstream_rows
from survsynth.studies.hazard_comparison import AGREEMENT, hazard_agreement
from survsynth.studies.rows import Row, attempt, row

COLUMNS = ["metric", "model", "cause", "value", "status"]
SINGLE_EVENT_MODELS = ("cox", "xgboost-aft", "forest", "deephit")
COMPETING_MODELS = ("cox", "fine-gray", "deephit", "dmgp")
_COVARIATE_METRICS = ("jensen_shannon", "wasserstein", "precision", "recall", "density", "coverage")
_LEAST_ROWS = 10


def evaluate(
    train: Cohort | pd.DataFrame,
    synthetic: Cohort | pd.DataFrame,
    test: Cohort | pd.DataFrame,
    *,
    time: str | None = None,
    event: str | None = None,
    models: Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """One row a score. `test` holds real rows that the generator never saw.

    `value` scores the synthetic rows, and `real` the same model trained on `train`. `status` explains a gap.
    """
    cohort = train if isinstance(train, Cohort) else Cohort(train, time, event)
    real, fake, unseen = on_one_dictionary(cohort, synthetic, test)
    if min(map(len, (real, fake, unseen))) < _LEAST_ROWS:
        raise InputError(f"Each table needs at least {_LEAST_ROWS} rows to be scored.")
    if not isinstance(test, Cohort):
        try:
            unseen.require_distinct(unseen.frame.set_axis(test.index))
        except InputError as error:
            raise InputError(f"In the test rows: {error}") from None
    names = (SINGLE_EVENT_MODELS if real.causes == 1 else COMPETING_MODELS) if models is None else models
    specs = {name: predictor_spec(name) for name in names}
    scores = as_frame(synthetic_rows(real, fake, unseen, specs, seed))
    return beside_real(scores, real, unseen, specs, seed)


def beside_real(
    scores: pd.DataFrame, real: Cohort, unseen: Cohort, models: Mapping[str, Spec], seed: int
) -> pd.DataFrame:
    """`scores`, with the column `real` for each downstream model trained on the real rows."""
    baseline = as_frame(downstream_rows(real, {"": unseen}, evaluation_horizons(real.time), models, seed))
    baseline = baseline[["metric", "model", "value"]].rename(columns={"value": "real"})
    return scores.merge(baseline, how="left")[[*COLUMNS[:-1], "real", "status"]]


def as_frame(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame([{"model": "", "cause": ""} | row for row in rows], columns=COLUMNS)


def synthetic_rows(
    real: Cohort, fake: Cohort, unseen: Cohort, models: Mapping[str, Spec], seed: int, on_training_too: bool = False
) -> list[Row]:
    tests = {"": unseen} | ({"_training": real} if on_training_too else {})
    with threadpool_limits(1):
        everything = Design(real, real.dictionary.columns, every_level=True)
        attacks = Attacks(real, unseen, seed)
        return [
            *curve_rows(real, fake),
            *attempt(_COVARIATE_METRICS, lambda: _covariate_scores(real, fake, seed)),
            row("missing_rate_gap", (fake.frame.isna().mean() - real.frame.isna().mean()).abs().max()),
            row("detection_auc", fidelity.detection_auc(everything(unseen.values), everything(fake.values), seed)),
            *_cox_rows(real, fake),
            *(row(name, risk.value) for name, risk in attacks.inference(fake).items()),
            row("exact_copy_excess", attacks.exact_copies(fake).value),
            *downstream_rows(fake, tests, evaluation_horizons(real.time), models, seed),
        ]


def real_rows(real: Cohort, unseen: Cohort, models: Mapping[str, Spec], seed: int) -> list[Row]:
    """What the tables show beside the generators."""
    own = [found for found in _cox_rows(real, real) if found["metric"] not in AGREEMENT]
    return own + downstream_rows(real, {"": unseen}, evaluation_horizons(real.time), models, seed)


def curve_rows(real: Cohort, fake: Cohort) -> list[Row]:
    outcomes = (real.time, real.event), (fake.time, fake.event)
    rows = [
        row(score.__name__, score(*outcomes))
        for score in (curves.optimism, curves.km_divergence, curves.short_sightedness)
    ]
    for code, cause in enumerate(real.dictionary.causes, start=1):
        gaps = zip(("incidence_optimism", "incidence_divergence"), curves.incidence_gap(*outcomes, code), strict=True)
        rows += [row(name, value, cause=str(cause)) for name, value in gaps]
    return rows


def _cox_rows(real: Cohort, fake: Cohort) -> list[Row]:
    counts = [row("censored_rows", (fake.event == 0).sum()), row("event_rows", (fake.event > 0).sum())]
    return counts + attempt((*AGREEMENT, "negative_log_likelihood"), lambda: hazard_agreement(real, fake))


def _covariate_scores(real: Cohort, fake: Cohort, seed: int) -> dict[str, float]:
    design = Design(real, every_level=True)
    if not len(design):
        raise FitError("no covariate varies")
    matrices = design(real.values), design(fake.values)
    distances = [
        fidelity.jensen_shannon(real.values[c.name], fake.values[c.name], c.discrete)
        for c in real.dictionary.covariates
    ]
    found = {"jensen_shannon": float(np.mean(distances)), "wasserstein": fidelity.sliced_wasserstein(*matrices, seed)}
    return found | fidelity.neighbour_scores(*matrices, seed)
