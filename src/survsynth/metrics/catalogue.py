"""Every metric, as one record. `evaluate` computes each that has a function, and the tables that it names show it."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from survsynth.cohort.design import Design
from survsynth.metrics import curves, fidelity, histories, paths, questions
from survsynth.metrics.comparison import Comparison
from survsynth.metrics.hazard_comparison import hazard_agreement
from survsynth.rules.finding import impossible, rules_of
from survsynth.rules.language import Rule

Score = Callable[[Comparison], float | Mapping[str, float]]  # A mapping has a value for each cause.


class Metric(NamedTuple):
    name: str
    label: str
    best: Literal["high", "low", "real"] | float | None = None  # A number is the ideal value.
    score: Score | None = None  # None if a study computes it.
    tables: tuple[str, ...] = ()
    decimals: int = 3


def one_of(compute: Callable[[Comparison], Mapping[str, float]], name: str) -> Score:
    """One of several values that are computed together."""
    return lambda comparison: comparison.once(compute)[name]


def _incidence_gaps(which: int) -> Score:
    return lambda c: {
        str(cause): curves.incidence_gap(*c.endpoints, code)[which]
        for code, cause in enumerate(c.real.schema.causes, start=1)
    }


def _jensen_shannon(c: Comparison) -> float:
    c.once(Comparison.covariate_matrices)
    distances = [
        fidelity.jensen_shannon(c.real.values[column.name], c.synthetic.values[column.name], column.discrete)
        for column in c.real.schema.covariates
    ]
    return float(np.mean(distances))


def _wasserstein(c: Comparison) -> float:
    return fidelity.sliced_wasserstein(*c.once(Comparison.covariate_matrices), c.seed)


def _neighbours(c: Comparison) -> dict[str, float]:
    return fidelity.neighbour_scores(*c.once(Comparison.covariate_matrices), c.seed)


def _missing_rate_gap(c: Comparison) -> float:
    return (c.synthetic.frame.isna().mean() - c.real.frame.isna().mean()).abs().max()


def _detection(c: Comparison) -> float:
    design = Design(c.real, c.real.schema.columns, every_level=True)
    return fidelity.detection_auc(design(c.unseen.values), design(c.synthetic.values), c.seed)


def _cox(c: Comparison) -> dict[str, float]:
    return hazard_agreement(c.real, c.synthetic)


def _questions(c: Comparison) -> dict[str, float]:
    return questions.summary(questions.answers(c.real, c.synthetic, c.seed))


def _rules(c: Comparison) -> list[Rule]:
    return rules_of(c.whole[0])


def _shares_in_states(c: Comparison) -> dict[str, float]:
    """Real and synthetic, at the quartiles of the real times."""
    times = np.quantile(c.endpoints[0].time, [0.25, 0.5, 0.75])
    return {
        f"{name}, {state}, at {time:g}, {source}": share
        for name, _ in c.real.schema.endpoints
        for source, table in (("real", c.real), ("synthetic", c.synthetic))
        for state, shares in zip(paths.STATES, paths.state_shares(table, name, times), strict=True)
        for time, share in zip(times, shares, strict=True)
    }


def _history_gaps(c: Comparison) -> dict[str, float]:
    return histories.history_gaps(*c.whole[:2])


def _of_histories(name: str, label: str, score: Score | None = None, decimals: int = 3) -> Metric:
    """It has no value for one row a patient."""
    own = score or one_of(_history_gaps, name)
    return Metric(name, label, "low", lambda c: own(c) if c.whole[0].schema.history else {}, decimals=decimals)


def _from_cox(name: str, label: str, best: Literal["high", "low"], *more_tables: str) -> Metric:
    return Metric(name, label, best, one_of(_cox, name), ("hazard-ratios", *more_tables), 2)


# fmt: off
QUALITY = [
    Metric("jensen_shannon", "Jensen-Shannon distance", "low", _jensen_shannon, ("fidelity",)),
    Metric("wasserstein", "Sliced Wasserstein distance", "low", _wasserstein, ("fidelity",)),
    Metric("optimism", "Optimism", 0, lambda c: curves.optimism(*c.endpoints), ("fidelity",)),
    Metric("km_divergence", "KM divergence", "low", lambda c: curves.km_divergence(*c.endpoints), ("fidelity",)),
    Metric("short_sightedness", "Short-sightedness", "low", lambda c: curves.short_sightedness(*c.endpoints),
           ("fidelity",)),
    Metric("incidence_optimism", "Incidence optimism", 0, _incidence_gaps(0), ("competing-fidelity",)),
    Metric("incidence_divergence", "Incidence divergence", "low", _incidence_gaps(1), ("competing-fidelity",)),
    *(Metric(name, name.capitalize(), "high", one_of(_neighbours, name), ("neighbours",))
      for name in ("precision", "recall", "density", "coverage")),
    Metric("endpoint_divergence", "KM divergence of a further endpoint", "low",
           lambda c: paths.endpoint_divergences(c.real, c.synthetic)),
    Metric("state_gap", "Gap in the share of a state", "low", lambda c: paths.state_gaps(c.real, c.synthetic)),
    Metric("state_share", "Share of patients in a state", None, _shares_in_states),
    Metric("impossible_patients", "Impossible patients", "low",
           lambda c: impossible(c.once(_rules), c.whole[1], like=c.whole[0]).sum(), decimals=0),
    Metric("impossible_real_patients", "Real patients who break a rule that nearly holds", None,
           lambda c: impossible(c.once(_rules), c.whole[0], nearly_too=True).sum(), decimals=0),
    _of_histories("rows_gap", "Gap in rows a patient"),
    _of_histories("mean_events_gap", "Gap in the mean count of events"),
    _of_histories("persistence_gap", "Gap in persistence, one row on"),
    _of_histories("long_persistence_gap", "Gap in persistence, three rows on"),
    _of_histories("current_value_shift", "Shift of the Cox model of current values, in standard errors",
                  lambda c: histories.current_value_shift(*c.whole[:2]), 2),
    Metric("missing_rate_gap", "Largest gap in missingness", "low", _missing_rate_gap),
    Metric("censored_rows", "Censored rows", "real", lambda c: (c.endpoints[1].event == 0).sum(),
           ("censoring-counts",), 0),
    Metric("event_rows", "Event rows", "real", lambda c: (c.endpoints[1].event > 0).sum(), ("censoring-counts",), 0),
    _from_cox("coefficient_shift", "Coefficient shift, in standard errors", "low", "competing-fidelity"),
    _from_cox("interval_overlap", "Overlap of 95% intervals", "high"),
    _from_cox("same_sign", "Same sign", "high"),
    _from_cox("same_significance", "Same significance", "high"),
    Metric("question_shift", "Shift of an analyst's answers, in standard errors", "low",
           one_of(_questions, "question_shift"), ("hazard-ratios",), 2),
    Metric("questions_failed", "Answers lost, invented or moved far", "low", one_of(_questions, "questions_failed"),
           ("hazard-ratios",)),
    Metric("negative_log_likelihood", "Negative log partial likelihood", "real",
           one_of(_cox, "negative_log_likelihood"), ("likelihood",), 0),
    Metric("detection_auc", "Detection AUC", 0.5, _detection, ("privacy", "competing-fidelity")),
]
OF_STUDIES = [
    Metric("c_index", "C-index", "high"),
    Metric("brier", "Brier score", "low"),
    Metric("c_index_training", "C-index on the training rows", "high"),
    Metric("brier_training", "Brier score on the training rows", "low"),
    Metric("calibration_error", "Calibration error", "low"),
    Metric("band_coverage", "Coverage of 90% bands"),
    Metric("rows", "Rows", decimals=0),
    Metric("covariates", "Covariates", decimals=0),
    Metric("censoring_auroc", "AUROC"),
    Metric("real_coverage", "Real rows"),
    Metric("naive_coverage", "Synthetic, uncorrected"),
    Metric("corrected_coverage", "Synthetic, corrected"),
    *(Metric(f"horizon_{number}", f"Horizon {number}", decimals=1) for number in range(1, 6)),
]
# fmt: on
