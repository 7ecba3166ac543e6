import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from survsynth import Cohort, metrics, predictor
from survsynth.metrics.influence import AtHorizon, FollowUp
from survsynth.stats.curves import censoring_survival
from survsynth.stats.partial_likelihood import PartialLikelihood
from survsynth.stats.risk_sets import Endpoint

FOLDER = Path(__file__).parent / "data" / "reference"
CAUSES = pytest.mark.parametrize("cause", [1, 2])


@pytest.fixture(params=["melanoma", "mgus2", "pbc"], scope="module")
def r(request):
    values = json.loads((FOLDER / f"{request.param}.json").read_text())
    rows = pd.read_csv(FOLDER / f"{request.param}.csv")
    train, test = (rows[rows.split == name].drop(columns="split") for name in ("train", "test"))
    predicted = pd.read_csv(FOLDER / f"{request.param}_fg_pred.csv", index_col="row").loc[test.index]
    return SimpleNamespace(**values, train=train, test=test, predicted=predicted.to_numpy().reshape(len(test), 2, -1))


def test_curves(r):
    outcome = r.train.time, r.train.event
    assert_allclose(metrics.kaplan_meier(*outcome).at(r.horizons), r.kaplan_meier, atol=1e-6, rtol=0)
    for cause in (1, 2):
        assert_allclose(
            metrics.aalen_johansen(*outcome, cause).at(r.horizons), r.aalen_johansen[str(cause)], atol=1e-6, rtol=0
        )
    assert_allclose(
        censoring_survival(r.test.time, r.test.event).at(r.horizons), r.censoring_survival_test, atol=1e-6, rtol=0
    )


@CAUSES
@pytest.mark.parametrize(
    ("key", "score", "coarsen"),
    [
        ("cindex", metrics.cause_specific_concordance, lambda risk: risk),
        ("cindex_coarse_pred", metrics.cause_specific_concordance, lambda risk: np.floor(risk * 20) / 20),
        ("brier", metrics.brier_score, lambda risk: risk),
    ],
)
def test_scores(r, cause, key, score, coarsen):
    ours = [
        score(r.test.time, r.test.event, coarsen(risk), cause=cause, horizon=horizon)
        for risk, horizon in zip(r.predicted[:, cause - 1].T, r.horizons, strict=True)
    ]
    assert_allclose(ours, r.test_metrics[str(cause)][key], atol=1e-6, rtol=0)


@CAUSES
@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox(r, cause, ties):
    expected = r.cox[ties][str(cause)]
    model = predictor("cox", ties=ties).fit(Cohort(r.train, "time", "event"))
    assert_allclose(model.coefficients[cause][r.covariates], expected["coef"], atol=1e-4, rtol=0)
    x = (r.train[r.covariates] - r.train[r.covariates].mean()).to_numpy()
    endpoint = Endpoint(r.train.time.to_numpy(), r.train.event.to_numpy())
    estimate = PartialLikelihood(x, endpoint, cause, efron=ties == "efron").fit(1e-12)
    assert_allclose(
        [*estimate.standard_errors, estimate.log_likelihood], [*expected["se"], expected["loglik"]], atol=1e-4, rtol=0
    )


def test_fine_gray(r):
    model = predictor("fine-gray").fit(Cohort(r.train, "time", "event"))
    for cause in (1, 2):
        assert_allclose(model.coefficients[cause][r.covariates], r.fine_gray[str(cause)]["coef"], atol=1e-4, rtol=0)
    assert_allclose(model.incidence(r.test, r.horizons), r.predicted, atol=1e-4, rtol=0)


def stored(name, r):
    return pd.read_csv(FOLDER / f"{name}.csv", comment="#").query("cohort == @r.name")


def test_auc_and_brier_with_their_errors_and_paired_differences(r):
    time, event, expected = r.test.time.to_numpy(float), r.test.event.to_numpy(), stored("scores", r)
    assert len(expected) == 14 * len(r.horizons)
    for row in expected.itertuples():
        outcome = AtHorizon(FollowUp(time, event), row.cause, row.horizon)
        risk = r.predicted[:, row.cause - 1, r.horizons.index(row.horizon)]
        risks = {"exact": risk, "coarse": np.floor(risk * 20) / 20}
        scores = {name: getattr(outcome, row.metric.lower())(own) for name, own in risks.items()}
        scores |= {"difference": scores["coarse"].minus(scores["exact"]), "Null model": outcome.null_brier()}
        assert scores[row.model].value == pytest.approx(row.value, abs=1e-6)
        assert scores[row.model].standard_error == pytest.approx(row.se, rel=0.02)
        if row.metric == "AUC" and row.model in risks:
            public = metrics.time_dependent_auc(time, event, risks[row.model], cause=row.cause, horizon=row.horizon)
            assert public == pytest.approx(row.value, abs=1e-6)


@pytest.mark.parametrize("name", ["cox", "fine-gray"])
def test_hazard_ratios_and_their_errors(r, name):
    ours = predictor(name).fit(Cohort(r.train, "time", "event")).hazard_ratios
    both = ours.merge(stored("errors", r).query("model == @name"), on=["cause", "term"], suffixes=("", "_r"))
    assert len(both) == 2 * len(r.covariates) and not both.note.any()
    assert_allclose(both.coefficient, both.coefficient_r, atol=1e-6, rtol=0)
    assert_allclose(both.standard_error, both.se, rtol=1e-4)
    assert_allclose(both.upper, np.exp(both.coefficient_r + 1.959964 * both.se), rtol=1e-4)
