"""Scores with intervals, against plain formulas and the jackknife."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from survsynth import metrics
from survsynth.metrics.influence import AtHorizon, FollowUp
from survsynth.papers.datasets.simulators import ClinicModel

HORIZON = 1_400


@pytest.fixture(scope="module")
def rows():
    """Times and risks with ties."""
    truth = ClinicModel(np.random.default_rng(0))
    cohort = truth.cohort(300)
    return np.ceil(cohort.time / 20) * 20, cohort.event, truth.incidence(cohort.covariates, [HORIZON])[:, 0, 0].round(2)


PLAIN = {
    "auc": lambda *rows: metrics.time_dependent_auc(*rows, horizon=HORIZON),
    "concordance": lambda *rows: metrics.cause_specific_concordance(*rows, horizon=HORIZON),
    "brier": lambda *rows: metrics.brier_score(*rows, horizon=HORIZON),
    "observed_over_expected": lambda time, event, risk: metrics.aalen_johansen(time, event).at(HORIZON) / risk.mean(),
}


@pytest.mark.parametrize("name", PLAIN)
def test_each_patient_s_influence_is_what_leaving_them_out_changes(rows, name):
    score, count = getattr(AtHorizon(FollowUp(*rows[:2]), 1, HORIZON), name)(rows[2]), len(rows[0])
    assert score.value == pytest.approx(PLAIN[name](*rows))
    without = np.array([PLAIN[name](*(np.delete(own, row) for own in rows)) for row in range(count)])
    assert_allclose(score.influence, (count - 1) * (score.value - without), atol=0.06 * score.influence.std())


@pytest.mark.parametrize("name", ["auc", "concordance"])
def test_patients_are_ranked_within_their_fold_only(rows, name):
    time, event, risk = rows
    score, folds = getattr(AtHorizon(FollowUp(time, event), 1, HORIZON), name), np.arange(len(time)) % 3
    assert score(risk + folds, folds).value == pytest.approx(score(risk, folds).value)
    assert score(risk, folds).value == pytest.approx(score(risk).value, abs=0.02)
    assert score(risk + folds).value < score(risk).value - 0.05


def test_net_benefit_without_censoring_is_a_count(rows):
    time, event, risk = (own[rows[1] > 0] for own in rows)
    case, thresholds = (event == 1) & (time <= HORIZON), np.array([0.1, 0.25, 0.5])
    counted = [np.mean((risk >= least) * np.where(case, 1, -least / (1 - least))) for least in thresholds]
    assert_allclose(AtHorizon(FollowUp(time, event), 1, HORIZON).net_benefit(risk, thresholds), counted)


def test_a_score_that_the_rows_cannot_give_is_nan(rows):
    time, event, risk = rows
    early, late = (AtHorizon(FollowUp(time, event * (time < time.max())), 1, horizon) for horizon in (1, time.max()))
    assert np.isnan([early.auc(risk).value, early.concordance(risk).value, late.brier(risk).value]).all()
