"""Whether synthetic histories run as the real ones do."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Number
from survsynth.cohort.courses import courses_of
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.metrics.hazard_comparison import hazard_agreement
from survsynth.stats.risk_sets import RiskSets

_POINTS = 200
_REACH = 0.9  # The quantile of follow-up up to which curves are compared. Past it, few patients decide them.


def time_grid(cohort: Cohort) -> Array:
    return np.linspace(cohort.timeline.start.min(), np.quantile(cohort.at_first_rows().time, _REACH), _POINTS)


def mean_events(cohort: Cohort, times: Array) -> Array:
    """The Nelson-Aalen estimate of the events that a patient under observation has had by each of `times`."""
    time, event, entry = cohort.endpoint()
    struck, counts = np.unique(time[event > 0], return_counts=True)
    steps = counts / RiskSets(struck, time, entry).sums()
    return np.r_[0, np.cumsum(steps)][np.searchsorted(struck, times, "right")]


def changing_numbers(cohort: Cohort) -> list[str]:
    courses = courses_of(cohort)
    return [c.name for c in cohort.schema.covariates if isinstance(c, Number) and courses[c.name].is_drawn]


def persistence(cohort: Cohort, name: str, lag: int = 1) -> float:
    """The rank correlation of a column with itself `lag` rows earlier. NaN if either is constant."""
    own = pd.Series(cohort.schema.since_origin(name, cohort.values))
    pairs = pd.concat([own, own.groupby(cohort.timeline.patient).shift(lag)], axis=1).dropna()
    return float(pairs.rank().corr().iloc[0, 1])


def history_gaps(real: Cohort, synthetic: Cohort) -> dict[str, float]:
    times, names = time_grid(real), changing_numbers(real)
    ours, theirs = mean_events(real, times), mean_events(synthetic, times)
    sizes = [table.timeline.sizes.mean() for table in (real, synthetic)]

    def persistence_gap(lag: int) -> float:
        return (
            pd.Series([persistence(real, n, lag) - persistence(synthetic, n, lag) for n in names], dtype=float)
            .abs()
            .mean()
        )

    return {
        "rows_gap": abs(sizes[1] / sizes[0] - 1),
        "mean_events_gap": np.abs(theirs - ours).mean() / ours[-1] if ours[-1] else np.nan,
        "persistence_gap": persistence_gap(1),
        "long_persistence_gap": persistence_gap(3),
    }


def current_value_shift(real: Cohort, synthetic: Cohort) -> float:
    return hazard_agreement(real, synthetic)["coefficient_shift"]
