"""Every score of one synthetic table."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
from threadpoolctl import threadpool_limits

from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.table import Cohort
from survsynth.core.errors import FitError, InputError, MissingExtraError
from survsynth.core.plugins import naming_the_extra
from survsynth.core.spec import Spec
from survsynth.metrics.catalogue import Metric
from survsynth.metrics.comparison import Comparison
from survsynth.predictors.registry import predictor_spec
from survsynth.tasks.downstream import SCORES, downstream_rows, horizons_of
from survsynth.tasks.names import METRICS
from survsynth.tasks.rows import Row, failure, row

COLUMNS = ["metric", "model", "cause", "value", "status"]
SINGLE_EVENT_MODELS = ("cox", "xgboost-aft", "forest", "deephit")
COMPETING_MODELS = ("cox", "fine-gray", "deephit", "dmgp")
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
    """One row a score. `value` scores the synthetic rows, and `real` the same model trained on the real ones.

    `status` explains a gap, such as a fit that failed or a default model whose library is not installed.

    Args:
        train: The real rows that the generator was fitted to.
        synthetic: The rows that it made.
        test: Real rows that it never saw.
        time: The column with the length of follow-up, if `train` is a plain table.
        event: The column that says how follow-up ended, if `train` is a plain table.
        models: The predictors to train on the synthetic rows; four suited to the causes if not given.
        seed: For those models, and for the metrics that draw samples.

    >>> train, test = cohort.split(seed=0)
    >>> scores = evaluate(train, Synthesizer().fit(train).sample(), test, models=["cox"])
    >>> print(scores.set_index("metric").value["km_divergence"] < 0.05)
    True
    """
    cohort = train if isinstance(train, Cohort) else Cohort(train, time, event)
    real, fake, unseen = on_one_schema(cohort, synthetic, test)
    if min(map(len, (real, fake, unseen))) < _LEAST_ROWS:
        raise InputError(f"Each table needs at least {_LEAST_ROWS} rows to be scored.")
    if not isinstance(test, Cohort) and not real.schema.history:
        try:
            unseen.require_distinct(unseen.frame.set_axis(test.index))
        except InputError as error:
            raise InputError(f"In the test rows: {error}") from None
    names = (SINGLE_EVENT_MODELS if real.causes == 1 else COMPETING_MODELS) if models is None else models
    specs, absent = {}, []
    for name in names:
        try:
            specs[name] = predictor_spec(name)
        except MissingExtraError as error:
            if models is not None:
                raise
            absent += [failure(metric, error, model=name) for metric in SCORES]
    scores = as_frame(synthetic_rows(real, fake, unseen, specs, seed) + absent)
    return beside_real(scores, real, unseen, specs, seed)


def beside_real(
    scores: pd.DataFrame, real: Cohort, unseen: Cohort, models: Mapping[str, Spec], seed: int
) -> pd.DataFrame:
    """`scores`, with the column `real` for each downstream model trained on the real rows."""
    baseline = as_frame(downstream_rows(real, {"": unseen}, horizons_of(real), models, seed))
    baseline = baseline[["metric", "model", "value"]].rename(columns={"value": "real"})
    return scores.merge(baseline, how="left")[[*COLUMNS[:-1], "real", "status"]]


def as_frame(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame([{"model": "", "cause": ""} | row for row in rows], columns=COLUMNS)


def synthetic_rows(
    real: Cohort, fake: Cohort, unseen: Cohort, models: Mapping[str, Spec], seed: int, on_training_too: bool = False
) -> list[Row]:
    tests = {"": unseen} | ({"_training": real} if on_training_too else {})
    with threadpool_limits(1):
        scores = metric_rows(Comparison(real, fake, unseen, seed), METRICS.values())
        return scores + downstream_rows(fake, tests, horizons_of(real), models, seed)


def real_rows(real: Cohort, unseen: Cohort, models: Mapping[str, Spec], seed: int) -> list[Row]:
    """What the tables show beside the generators."""
    own = metric_rows(Comparison(real, real, unseen, seed), (m for m in METRICS.values() if m.best == "real"))
    return own + downstream_rows(real, {"": unseen}, horizons_of(real), models, seed)


def metric_rows(comparison: Comparison, metrics: Iterable[Metric]) -> list[Row]:
    rows = []
    for name, score in ((metric.name, metric.score) for metric in metrics if metric.score):
        try:
            with naming_the_extra():
                found = score(comparison)
        except (FitError, MissingExtraError) as error:
            rows.append(failure(name, error))
        else:
            by_cause = found if isinstance(found, Mapping) else {"": found}
            rows += [row(name, value, cause=cause) for cause, value in by_cause.items()]
    return rows
