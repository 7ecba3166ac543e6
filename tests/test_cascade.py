import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import proportional_hazard_test
from scipy.stats import chi2

from survsynth import Cohort, Synthesizer, metrics, predictor
from survsynth.generators.registry import generator_spec
from survsynth.metrics.hazard_comparison import hazard_agreement
from survsynth.papers.datasets.recipes import survival_table
from survsynth.papers.datasets.simulators import observed, trial
from survsynth.papers.studies.inference import coverage_rows

ROWS = 3_000


def copy_of(cohort):
    return Synthesizer().fit(cohort).sample()


@pytest.fixture(scope="module")
def linked():
    rng = np.random.default_rng(0)
    male, smoker, age = rng.integers(2, size=ROWS), rng.random(ROWS) < 0.4, rng.integers(30, 90, ROWS)
    height = rng.normal(1.63 + 0.13 * male, 0.07).round(2)
    weight, ward = (height**2 * rng.lognormal(3.25, 0.15, ROWS)).round(1), rng.integers(8, size=ROWS)
    table = pd.DataFrame(
        {
            "age band": pd.cut(age, [0, 49, 69, 99], labels=["young", "middle", "old"]),
            "psa": np.where(male, rng.lognormal(1, 0.7, ROWS).round(1), np.nan),
            "pack years": smoker * (1 + rng.gamma(2, 10, ROWS).round()),
            "pressure": np.where(
                rng.random(ROWS) < 0.6, rng.normal(130, 18, ROWS).round(-1), rng.normal(130, 18, ROWS).round()
            ),
            "ward": [f"w{number}" for number in ward],
            "site": [f"s{number // 3}" for number in ward],
        }
    ).assign(male=male, smoker=smoker, age=age, height=height, weight=weight, bmi=(weight / height**2).round(1))
    cohort = observed(table, rng.exponential(1_500, (ROWS, 1)), rng)
    return cohort.frame, copy_of(cohort)


def test_columns_that_determine_one_another_still_do(linked):
    _, rows = linked
    assert ((rows.bmi - rows.weight / rows.height**2).abs() < 0.11).mean() > 0.99
    assert rows.psa.notna().equals(rows.male == 1)
    assert (rows["pack years"] > 0).equals(rows.smoker)
    assert rows.groupby("ward").site.nunique().max() == 1
    assert rows["age band"].cat.codes.tolist() == np.digitize(rows.age, [50, 70]).tolist()


def test_heaps_keep_their_height(linked):
    real = linked[0]
    rows = Synthesizer().fit(Cohort(real, "time", "event")).sample(30_000)
    assert (rows.pressure % 10 == 0).mean() == pytest.approx((real.pressure % 10 == 0).mean(), abs=0.01)


def test_no_value_is_invented_between_the_real_ones_and_a_code():
    frame = trial(1_000, np.random.default_rng(5)).frame
    ages = copy_of(Cohort(frame.assign(age=frame.age.mask(frame.index < 23, 999)), "time", "event")).age
    assert (ages == 999).sum() == pytest.approx(23, abs=7) and not ages.between(110, 998).any()


def test_follow_up_ends_when_the_study_closes():
    rng = np.random.default_rng(1)
    entry = rng.uniform(2000, 2015, ROWS).round(1)
    times = np.c_[np.minimum((2020 - entry) * 365, rng.exponential(30_000, ROWS)), rng.exponential(9_000, ROWS)]
    frame = pd.DataFrame({"entry": entry, "time": times.min(axis=1).round(), "event": times.argmin(axis=1)})
    real, made = ((2020 - t.entry - t.time / 365) for t in (frame, copy_of(Cohort(frame, "time", "event"))))
    assert made.min() > -0.01
    assert (made < 0.5).mean() == pytest.approx((real < 0.5).mean(), abs=0.05)


def test_crossing_hazards_still_cross():
    rng = np.random.default_rng(2)
    treated = rng.integers(2, size=ROWS)
    table = pd.DataFrame({"treated": treated, "noise": rng.normal(size=ROWS)})
    cohort = observed(table, 700 * rng.weibull(np.where(treated, 0.6, 2))[:, None], rng)

    def benefit(rows):
        arms = [metrics.kaplan_meier(arm.time, arm.event).at([250, 1_200]) for _, arm in rows.groupby("treated")]
        return arms[1] - arms[0]

    real = benefit(cohort.frame)
    assert real[0] < -0.2 and real[1] > 0.15
    assert benefit(copy_of(cohort)) == pytest.approx(real, abs=0.07)


def test_an_interaction_is_kept():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.integers(2, size=(ROWS, 2)), columns=["drug", "gene"]).assign(noise=rng.normal(size=ROWS))
    cohort = observed(table, rng.exponential(1_000 * np.exp(table.drug * (table.gene - 0.5) * 1.2))[:, None], rng)
    real, made = (
        predictor("cox").fit(Cohort(rows.assign(both=rows.drug * rows.gene), "time", "event")).coefficients[1]["both"]
        for rows in (cohort.frame, copy_of(cohort))
    )
    assert real < -1 and made == pytest.approx(real, abs=0.25)


def test_curves_and_hazard_ratios_are_closer_than_a_bootstrap_s(mixed):
    def distances(name):
        generator = generator_spec(name, controls=True).build(0).fit(mixed)
        tables = [mixed.with_rows(generator.sample(len(mixed), seed=seed)) for seed in range(12)]
        gaps = [metrics.incidence_gap((mixed.time, mixed.event), (t.time, t.event), 2)[1] for t in tables]
        return np.array([np.mean(gaps), np.mean([hazard_agreement(mixed, t)["coefficient_shift"] for t in tables])])

    assert (distances("cascade") < distances("bootstrap")).all()


@pytest.mark.parametrize(("multiple", "naive"), [(1, 0.95), (5, 0.8)])
def test_the_correction_mends_the_intervals(multiple, naive):
    rows = coverage_rows(generator_spec("cascade"), range(5_000, 5_060), 300, multiple)
    coverage = pd.DataFrame(rows).groupby("metric").value.mean()
    assert coverage.naive_coverage < naive and coverage.corrected_coverage > 0.94


@pytest.mark.parametrize(
    ("name", "time", "event", "column", "question"),
    [
        ("gbsg", "rfstime", "status", "age", "bend"),
        ("veteran", "time", "status", "karno", "drift"),
        ("rotterdam", "dtime", "death", "er", "drift"),
    ],
)
def test_clear_bends_and_changing_effects_stay_significant(name, time, event, column, question):
    def p_value(rows):
        table = rows[[time, event, column]].astype(float)
        if question == "drift":
            fit = CoxPHFitter().fit(table, time, event, fit_options={"step_size": 0.5})
            return proportional_hazard_test(fit, table, "km").p_value[0]
        fits = [CoxPHFitter().fit(table, time, event, formula=terms) for terms in (column, f"bs({column}, df=4)")]
        return chi2.sf(2 * (fits[1].log_likelihood_ - fits[0].log_likelihood_), 3)

    cohort = Cohort(survival_table(name).drop(columns=["rtime", "recur"], errors="ignore"), time, event)
    assert sum(p_value(Synthesizer(seed=seed).fit(cohort).sample()) < 0.05 for seed in range(10)) >= 8


def test_the_model_does_not_grow_with_the_rows_or_hold_their_values(tmp_path):
    rng = np.random.default_rng(4)
    frame = trial(20_000, rng).frame.assign(exact=rng.normal(size=20_000))
    Synthesizer().fit(Cohort(frame, "time", "event")).save(tmp_path / "model")
    with np.load(tmp_path / "model") as arrays:
        stored = [arrays[name].ravel() for name in arrays if arrays[name].dtype.kind == "f"]
    assert max(map(len, stored)) < 5_000
    assert not np.isin(frame.exact, np.concatenate(stored)).any()
