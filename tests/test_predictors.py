"""The contract that every predictor keeps, and what is particular to the baselines."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import invgauss

from survsynth import Cohort, metrics, predictor
from survsynth.core import storage
from survsynth.core.errors import FitError
from survsynth.papers.datasets import recipes
from survsynth.papers.datasets.simulators import CompetingModel, observed, trial
from survsynth.predictors.deephit import deephit_loss
from survsynth.predictors.registry import PREDICTORS, predictor_spec

EVERY = pytest.mark.parametrize("name", PREDICTORS)


def briefly(name, steps=10):
    return predictor_spec(name).trained_with({"max_steps": steps}).build(0)


@EVERY
def test_incidence_is_a_proper_curve_and_the_same_each_time(name, mixed, tmp_path):
    state, times = torch.get_rng_state(), [0, 10, 500, 2_000, 1e6]
    model = briefly(name).fit(mixed)
    incidence = model.incidence(mixed.covariates[:40], times)
    assert incidence.shape == (40, 2, 5)
    assert incidence.min() >= 0 and np.diff(incidence).min() >= -1e-12
    assert (incidence.max(axis=1) if name == "fine-gray" else incidence.sum(axis=1)).max() <= 1 + 1e-9
    assert torch.equal(state, torch.get_rng_state())
    assert_allclose(model.incidence(mixed.covariates[5:6], times), incidence[5:6], atol=1e-5)
    storage.save(briefly(name).fit(mixed), tmp_path / "model")
    assert_array_equal(storage.load(tmp_path / "model").incidence(mixed.covariates[:40], times), incidence)


@EVERY
def test_it_learns_each_cause_of_model_a(name):
    truth = CompetingModel("A", np.random.default_rng(1))
    train, test = truth.cohort(1_000), truth.cohort(1_000)
    incidence = briefly(name, 300).fit(train).incidence(test.covariates, [1])[..., 0]
    for cause in (1, 2):
        assert (
            metrics.cause_specific_concordance(test.time, test.event, incidence[:, cause - 1], cause=cause, horizon=1)
            > 0.62
        )


@EVERY
def test_no_events_is_a_fit_error(name, mixed):
    with pytest.raises(FitError, match="no events"):
        briefly(name).fit(mixed.subset(mixed.event == 0))


def test_cause_specific_cox_combines_hazards_into_the_true_incidence():
    truth = CompetingModel("A", np.random.default_rng(2))
    cohort = truth.cohort(20_000, censored=0)
    rows, times = cohort.covariates[:200], [0.5, 2]
    assert np.abs(predictor("cox").fit(cohort).incidence(rows, times) - truth.incidence(rows, times)).mean() < 0.01


def test_threshold_regression_recovers_its_parameters():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"a": rng.normal(size=20_000), "b": rng.integers(2, size=20_000)})
    level, drift = np.exp(3 + 0.3 * x.a), -0.05 - 0.03 * x.b
    hit = invgauss.rvs(1 / (level * -drift), scale=level**2, random_state=rng)
    found = predictor("threshold").fit(observed(x, hit[:, None], rng)).parameters()
    assert_allclose(found.log_level, [3, 0.3, 0], atol=0.03)
    assert_allclose(found.drift, [-0.05, 0, -0.03], atol=0.004)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_our_deephit_loss_is_that_of_pycox():
    from pycox.models.data import pair_rank_mat
    from pycox.models.loss import DeepHitLoss

    rng = np.random.default_rng(0)
    slot, event = rng.integers(12, size=60), rng.integers(3, size=60)
    logits = torch.tensor(rng.normal(size=(60, 2, 12)), dtype=torch.float32)
    arguments = logits, torch.tensor(slot), torch.tensor(event)
    theirs = DeepHitLoss(0.28, 0.38)(*arguments, torch.tensor(pair_rank_mat(slot, event)))
    assert float(deephit_loss(*arguments, 0.28, 0.38)) == pytest.approx(float(theirs), rel=1e-5)


def test_a_cohort_with_no_varying_covariate_is_a_fit_error():
    with pytest.raises(FitError, match="no covariate varies"):
        predictor("cox").fit(Cohort(pd.DataFrame({"x": 1, "time": range(1, 9), "event": [0, 1] * 4}), "time", "event"))


LINEAR = pytest.mark.parametrize("name", ["cox", "fine-gray"])


@LINEAR
def test_a_term_with_no_maximum_is_named_and_penalised_and_the_others_stay(name, caplog):
    cohort = recipes.load("mgus2")
    ratios = predictor(name).fit(cohort).hazard_ratios.set_index(["cause", "term"])
    assert ratios.index[ratios.note != ""].tolist() == [(1, "mspike missing")]
    assert "no maximum in 'mspike missing'" in caplog.text
    gap = ratios.loc[1, "mspike missing"]
    assert 0.1 < gap.hazard_ratio < 1 < gap.upper < 40
    # At the limit, those patients are in no risk set, so the other terms are those of a fit without them.
    without = predictor(name).fit(cohort.subset(cohort.frame.mspike.notna().to_numpy()))
    others = ratios.loc[1].drop("mspike missing")
    assert (abs(others.coefficient - without.coefficients[1]) < 0.1 * others.standard_error).all()


@LINEAR
@pytest.mark.parametrize("rows", [200, 20_000])
def test_each_kind_of_separation_is_found_in_any_size_of_cohort(name, rows):
    frame = trial(rows, np.random.default_rng(0)).frame
    spared = frame.index.isin(frame.index[frame.event == 0][:3]).astype(int)
    extras = [{"a": spared}, {"a": spared, "b": spared}, {"a": frame.event}, {"a": -np.sqrt(frame.time)}]
    for extra in extras:
        cohort = Cohort(frame.assign(**dict.fromkeys(extra, frame.bmi)), "time", "event")
        ratios = predictor(name).fit(cohort.with_rows(frame.assign(**extra))).hazard_ratios.set_index("term")
        assert set(ratios.index[ratios.note == "penalised"]) >= set(extra)
        assert np.isfinite(ratios[["coefficient", "standard_error"]]).all(axis=None)
        assert ratios.standard_error.max() < 2


@LINEAR
def test_collinear_terms_get_no_interval(name):
    frame = trial(300, np.random.default_rng(0)).frame
    model = predictor(name).fit(Cohort(frame.assign(female=1 - frame.male), "time", "event"))
    ratios = model.hazard_ratios.set_index("term")
    assert ratios.index[ratios.note == "collinear"].tolist() == ratios.index[ratios.lower.isna()].tolist()
    assert "cannot tell 'male', 'female'" in model.notices[0]
