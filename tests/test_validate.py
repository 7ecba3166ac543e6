import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from survsynth import Cohort, InputError, RiskModel, metrics, predictor, validate
from survsynth.core.errors import FitError
from survsynth.papers.datasets.simulators import ClinicModel, observed, trial
from survsynth.predictors.cox import FineGray
from survsynth.tasks.validate.intervals import Pooled


def noise(seed, rows=200):
    rng = np.random.default_rng(seed)
    return observed(pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("x"), rng.exponential(1_500, (rows, 1)), rng)


@pytest.fixture(scope="module")
def external():
    rng = np.random.default_rng(0)
    train, test = trial(1_500, rng), trial(3_000, rng)
    return train, test, validate(train, ["fine-gray"], [600], test=test, group="male")


def test_on_noise_the_intervals_cover_a_half_and_no_model_is_recommended():
    results = [validate(noise(seed), "cox", [800]) for seed in range(60)]
    aucs = pd.concat(result.scores for result in results).query("metric == 'auc'")
    assert ((aucs.lower < 0.5) & (aucs.upper > 0.5)).mean() >= 0.88
    assert aucs.standard_error.mean() == pytest.approx(aucs.estimate.std(), rel=0.2)
    assert aucs.estimate.mean() == pytest.approx(0.5, abs=0.02)
    assert sum(result.best is not None for result in results) <= 2
    assert "Use none" in results[0].verdict


def test_a_held_out_patient_has_no_part_in_their_own_fold_s_model():
    """Not in its coefficients, its scaling or its filling of gaps."""
    frame = noise(0, 60).frame
    frame.loc[::3, "x0"] = np.nan
    changed = frame.assign(x0=frame.x0.mask(frame.index == frame.x0.idxmin(), 50))
    before, after = (validate(Cohort(own, "time", "event"), "cox", [800], repeats=1) for own in (frame, changed))
    unmoved = (before.predictions["cox"] == after.predictions["cox"]).ravel()
    assert unmoved.sum() == 60 // 5 - 1 and frame.x0[unmoved].isna().any()


def test_external_scores_are_those_of_the_plain_functions_in_each_group(external):
    train, test, result = external
    risk = predictor("cox").fit(train).incidence(test.covariates, [600])[:, 0, 0]
    scores = result.scores.set_index(["model", "group", "metric"]).estimate["cox"]
    for group, rows in {"all": slice(None), "male = 1": test.values["male"] == 1}.items():
        own = test.time[rows], test.event[rows]
        incidence = metrics.aalen_johansen(*own).at(600)
        brier, null = (metrics.brier_score(*own, r, horizon=600) for r in (risk[rows], risk[rows] * 0 + incidence))
        ranks = [
            f(*own, risk[rows], horizon=600) for f in (metrics.cause_specific_concordance, metrics.time_dependent_auc)
        ]
        assert_allclose(scores[group], [*ranks, brier, 1 - brier / null, incidence / risk[rows].mean()])
    points = result.calibration.query("model == 'cox' and group == 'all'")
    assert_allclose(
        [points.predicted, points.observed], metrics.calibration(*test.endpoint()[:2], risk, horizon=600, groups=10)
    )
    assert points.predicted.between(points.lower, points.upper).sum() >= 8
    paired = result.differences.query("group == 'all' and metric == 'auc'").standard_error.item()
    assert paired < 0.05 * result.scores.query("group == 'all' and metric == 'auc'").standard_error.min()


def test_the_explanations_find_the_true_effects(external):
    result = external[2]
    importance = result.importance.query("model == 'cox'").set_index("covariate").importance
    assert importance[["treated", "age", "marker"]].min() > 0.01 > importance[["male", "bmi"]].abs().max()
    effects = result.effects.query("model == 'cox'").groupby("covariate").incidence
    assert effects.get_group("age").is_monotonic_increasing and effects.get_group("treated").diff().iloc[1] < -0.1
    treated = result.hazard_ratios.query("term == 'treated'")
    assert len(treated) == 2 and ((treated.lower < 0.6) & (treated.upper > 0.6)).all()
    assert result.best == "cox" and result.verdict.startswith("Use Cox: no model beats it")


def test_a_model_that_beats_cox_is_recommended():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(800, 2)), columns=["bend", "slope"])
    cohort = observed(x, 1_500 * rng.exponential(size=(800, 1)) * np.exp(np.c_[1 - x.bend**2 + x.slope / 2]), rng)
    result = validate(cohort, ["xgboost-aft"], [700], repeats=2)
    assert result.best == "xgboost-aft" and "it beats Cox" in result.verdict


def test_as_saved_judges_the_model_that_would_be_saved():
    truth = ClinicModel(np.random.default_rng(0))
    train, test = truth.cohort(300), truth.cohort(300)
    risks = validate(train, "cox", [700], test=test.frame, as_saved=True).predictions["cox"][0]
    assert_array_equal(risks, RiskModel("cox").fit(train).incidence(test.covariates, [700]))


def test_a_model_that_fails_is_reported_and_not_scored(monkeypatch):
    def fail(*_):
        raise FitError("it diverged")

    monkeypatch.setattr(FineGray, "_learn_endpoint", fail)
    result = validate(noise(0), ["fine-gray"], [800], repeats=1)
    assert set(result.scores.model) == {"cox"}
    assert result.notices == ["Fine-Gray could not be fitted, and is left out: it diverged."]


def test_a_share_s_interval_is_wilson_s():
    found = [Pooled(share, np.sqrt(share * (1 - share) / 20)).share_interval(20) for share in (0, 0.25)]
    assert_allclose([[own["lower"], own["upper"]] for own in found], [[0, 0.1611], [0.1119, 0.4687]], atol=1e-4)


def test_the_command_writes_its_tables_and_a_page_in_which_text_stays_text(cli, inputs, monkeypatch):
    frame = pd.read_csv(inputs / "three-causes.csv").rename(columns={"age": "=age $x$", "stage": "<script>"})
    frame.assign(event=frame.event.clip(upper=2), sex=frame.sex.replace("F", "<img src=x>")).to_csv(
        "in.csv", index=False
    )
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
    arguments = "validate in.csv --model fine-gray --horizons 300 --group sex --repeats 2 --out out"
    result = cli(*arguments.split(), "--option", "cox.ties=breslow")
    assert result.status == 0 and result.out.startswith("Use ") and "] 11/26 Fitting Fine-Gray" in result.err
    tables = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    assert len(tables) == 8 and len(tables["scores"]) == 3 * 2 * 2 * 5
    assert "'=age $x$" in set(tables["hazard-ratios"].term)
    page = Path("out/report.html").read_text()
    assert "<script" not in page and "<img" not in page and "&lt;img src=x&gt;" in page and "=age $x$" in page
    assert page.count("<svg") == 2 * (4 + 2 * 2) and f"{tables['scores'].estimate[0]:.3f}" in page
    again = cli(*arguments.split())
    assert again.status == 2 and "is in use" in again.err and Path("out/report.html").read_text() == page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--horizons 99999", "outside the follow-up"),
        ("--horizons 1", "validation needs 10"),
        ("--horizons 300 --folds 1", "folds must number"),
        ("--horizons 300 --repeats 0", "repeats must number"),
        ("--horizons 300 --group nothing", "no column 'nothing'"),
        ("--horizons 300 --model cocks", "no model 'cocks'"),
        ("--horizons 300 --option ridge=1", "must name its model"),
        ("--horizons 300 --option dmgp.hidden=1", "no compared model 'dmgp'"),
        ("--horizons 300 --test in.csv --folds 3", "takes its place"),
        ("--horizons 300 --entry entered", "cannot take late entry"),
    ],
)
def test_what_cannot_be_validated_is_refused(cli, arguments, message):
    frame = noise(0).frame
    frame.assign(entered=np.minimum(frame.time - 1, frame.index % 7)).to_csv("in.csv", index=False)
    result = cli("validate", "in.csv", *arguments.split(), "--out", "out")
    assert result.status == 2 and message in result.err and not Path("out").exists()


def test_an_external_file_may_have_new_levels_and_gaps(cli, inputs):
    rows = pd.read_csv(source := inputs / "clean-control.csv")
    rows.assign(stage=rows.stage.mask(rows.index < 7, "IX"), age=rows.age.mask(rows.index == 9)).to_csv(
        "new.csv", index=False
    )
    result = cli("validate", source, "--test", "new.csv", "--horizons", 300, "--out", "out")
    assert (
        result.status == 0 and "7 test rows hold a level" in result.err and "gaps only in the test rows" in result.err
    )
    with pytest.raises(InputError, match="takes a Cohort"):
        validate(rows, "cox", [300])


def test_a_typed_external_file_takes_the_dictionary_s_missing_codes(cli, inputs):
    rows = pd.read_csv(source := inputs / "clean-control.csv")
    rows.assign(bmi=rows.bmi.mask(rows.index < 9, 999)).to_parquet("new.parquet")
    Path("d.yaml").write_text("{time: time, event: event, columns: {bmi: {missing: 999}}}")
    result = cli(
        "validate", source, "--dictionary", "d.yaml", "--test", "new.parquet", "--horizons", 300, "--out", "out"
    )
    assert "'bmi' has gaps only in the test rows" in result.err


def test_the_verdict_says_where_the_chosen_model_falls_short():
    """Nothing predicts cause 2, and it strikes the external patients twice as fast."""
    rng = np.random.default_rng(0)

    def cohort(mean_time):
        x = pd.DataFrame({"x": rng.normal(size=3_000)})
        return observed(x, rng.exponential(np.c_[8_000 * np.exp(x.x), np.full(3_000, mean_time)]), rng)

    verdict = validate(cohort(20_000), "cox", [500], test=cohort(10_000)).verdict
    assert "not shown to gain for cause 2 by 500." in verdict and "too low for cause 2 by 500." in verdict
