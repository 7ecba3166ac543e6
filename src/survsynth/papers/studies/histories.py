"""Whole histories from `cascade`, beside a bootstrap of the real patients."""

import numpy as np
from threadpoolctl import threadpool_limits

from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import random_stream
from survsynth.metrics.comparison import Comparison
from survsynth.metrics.histories import changing_numbers, mean_events, persistence, time_grid
from survsynth.tasks.evaluate import metric_rows
from survsynth.tasks.names import METRICS, REAL
from survsynth.tasks.rows import Row, defined_mean, row
from survsynth.tasks.synthesize import Synthesizer

_SCORES = (
    "impossible_patients",
    "rows_gap",
    "mean_events_gap",
    "persistence_gap",
    "long_persistence_gap",
    "current_value_shift",
    "membership_auc",
)
_LAGS = range(1, 5)
_MOST_ROWS = 12  # Longer histories are counted with those of this length.


def history_rows(cohort: Cohort, seed: int, fold: int) -> list[Row]:
    train, test = cohort.split(seed, fold)
    resampled = train.subset(random_stream(seed).integers(len(train), size=len(train)))
    rows = [own | {"method": REAL} for own in _curves(train, train)]
    for method, table in {"cascade": Synthesizer(seed=seed).fit(train).sample(), "bootstrap": resampled}.items():
        real, synthetic, unseen = on_one_schema(train, table, test)
        with threadpool_limits(1):
            scores = metric_rows(Comparison(real, synthetic, unseen, seed), (METRICS[name] for name in _SCORES))
        rows += [own | {"method": method} for own in (*scores, *_curves(real, synthetic))]
    return rows


def _curves(real: Cohort, table: Cohort) -> list[Row]:
    times, names = time_grid(real), changing_numbers(real)
    shares = np.bincount(table.timeline.sizes.clip(max=_MOST_ROWS)) / len(table)
    curves = {
        "mean_events": zip(times, mean_events(table, times), strict=True),
        "rows_a_patient": list(enumerate(shares))[1:],
        "persistence": ((lag, defined_mean(persistence(table, name, lag) for name in names)) for lag in _LAGS),
    }
    return [row(name, value, x=x, model="", cause="") for name, points in curves.items() for x, value in points]
