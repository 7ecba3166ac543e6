"""Train on one table, test on real rows."""

from collections.abc import Mapping
from functools import partial

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.errors import FitError
from survsynth.core.spec import Spec
from survsynth.metrics.prediction import brier_score, cause_specific_concordance, evaluation_horizons
from survsynth.tasks.rows import OK, Row, attempt, defined_mean

SCORES = {"c_index": cause_specific_concordance, "brier": brier_score}
BEST = "best"


def horizons_of(real: Cohort) -> Array:
    return evaluation_horizons(real.at_first_rows(until_first_event=True).time)


def downstream_rows(
    train: Cohort, tests: Mapping[str, Cohort], horizons: Array, models: Mapping[str, Spec], seed: int
) -> list[Row]:
    """Each model's scores, and the paper's best of them. The keys of `tests` are suffixes to the metrics' names."""
    train = train.at_first_rows(until_first_event=True)
    tests = {suffix: test.at_first_rows(until_first_event=True) for suffix, test in tests.items()}

    def scores(spec: Spec) -> dict[str, float]:
        if train.timeline.has_late_entry and not spec.kind.late_entry:
            raise FitError("this model cannot take late entry")
        model, found = spec.build(seed).fit(train), {}
        for suffix, test in tests.items():
            incidence, (time, event, entry) = model.incidence(test.values, horizons), test.endpoint()
            for name, score in SCORES.items():
                # A horizon or cause that the test rows cannot judge is left out, for every model alike.
                found[name + suffix] = defined_mean(
                    score(time, event, incidence[:, cause, place], cause=cause + 1, horizon=horizon, entry=entry)
                    for cause in range(test.causes)
                    for place, horizon in enumerate(horizons)
                )
        return found

    metrics = [name + suffix for suffix in tests for name in SCORES]
    rows = [row for name, spec in models.items() for row in attempt(metrics, partial(scores, spec), model=name)]
    for metric in metrics if models else ():
        tried = [row for row in rows if row["metric"] == metric]
        choose = min if metric.startswith("brier") else max
        best = choose((row for row in tried if row["status"] == OK), key=lambda row: row["value"], default=tried[0])
        rows.append(best | {"model": BEST})
    return rows
