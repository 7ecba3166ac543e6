"""Several rows a patient: only possible histories come out, they run as the real ones do, and no patient shows."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from lifelines import CoxTimeVaryingFitter

from survsynth import Cohort, InputError, Synthesizer, evaluate, predictor, release
from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.courses import courses_of
from survsynth.metrics.histories import mean_events
from survsynth.papers.datasets.recipes import survival_table
from survsynth.privacy.audit import Trial, audit
from survsynth.tasks.release.history_figures import band_means

SEEDS = pytest.mark.parametrize("seed", range(3))
PBC = {"time": "futime", "event": "status", "id": "id", "visit": "day"}
CLINIC = {"time": "time", "event": "event", "id": "patient", "visit": "month"}
SCHEDULE = np.array([0, 1, 3, 6, 12, 18, 24, 36, 48])


def clinic(patients, rng):
    """A marker that drifts about each patient's own level and doubles the hazard with each unit."""
    marker = rng.normal(size=(patients, 1)) + rng.normal(0.05, 0.3, (patients, len(SCHEDULE))).cumsum(axis=1)
    waits = rng.exponential(60 / 2**marker)
    struck = waits < np.diff(SCHEDULE, append=60)
    death = np.where(struck.any(axis=1), (SCHEDULE + waits)[np.arange(patients), struck.argmax(axis=1)], np.inf)
    time = np.ceil(np.minimum(death, rng.uniform(20, 60, patients)) * 10) / 10
    who, slot = np.nonzero((time[:, None] > SCHEDULE) & ((rng.random(marker.shape) > 0.1) | (SCHEDULE == 0)))
    systolic = rng.normal(130, 15, len(who)).round()
    table = pd.DataFrame(
        {
            "patient": [f"H{number:05}" for number in 100 + 7 * who],
            "sex": rng.choice(["F", "M"], patients)[who],
            "month": SCHEDULE[slot],
            "age": np.floor(rng.uniform(40, 80, patients)[who] + SCHEDULE[slot] / 12).astype(int),
            "marker": marker[who, slot].round(2),
            "systolic": systolic,
            "diastolic": np.minimum(rng.normal(105, 15, len(who)).round(), systolic - 1),
            "line": np.array(["watch", "drug", "surgery"])[(rng.random(marker.shape) < 0.15).cumsum(axis=1).clip(0, 2)][
                who, slot
            ],
            "dose": (rng.integers(2, size=marker.shape) * rng.gamma(3, 9, marker.shape))
            .cumsum(axis=1)[who, slot]
            .round(),
            "time": time[who],
            "event": (death <= time)[who].astype(int),
        }
    )
    return table.assign(number=table.groupby("patient").cumcount() + 1, high=np.where(systolic >= 140, "yes", "no"))


@pytest.fixture(scope="module")
def visits():
    return clinic(600, np.random.default_rng(0))


def cox(rows, start, stop, event, terms):
    fit = CoxTimeVaryingFitter().fit(rows[[start, stop, event, *terms]], event, start, stop)
    return fit.params_, fit.standard_errors_


def as_intervals(rows):
    following = rows.groupby("patient").month.shift(-1)
    return rows.assign(stop=following.fillna(rows.time), event=rows.event * following.isna())


def test_each_column_s_course_is_found(visits):
    found = {name: course.kind for name, course in courses_of(Cohort(visits, **CLINIC)).items()}
    assert found == {
        "sex": "fixed",
        "age": "follows",
        "line": "onward",
        "dose": "rises",
        "number": "counts",
    } | dict.fromkeys(["marker", "systolic", "diastolic", "high"], "free")


@SEEDS
def test_visits_are_possible_and_keep_their_schedule_and_their_hazard_ratio(visits, seed):
    rows = Synthesizer(seed=seed).fit(Cohort(visits.sample(frac=1, random_state=seed), **CLINIC)).sample()
    by = rows.groupby("patient", sort=False)
    assert list(rows) == list(visits) and by.ngroups == 600 and not set(rows.patient) & set(visits.patient)
    assert rows.patient.str.fullmatch(r"H\d{5}").all()
    assert (by[["sex", "time", "event"]].nunique() == 1).all(axis=None)
    assert (by.month.first() == 0).all() and not (by.month.diff() <= 0).any() and (rows.month < rows.time).all()
    assert set(rows.month) == set(SCHEDULE) and (rows.number == by.cumcount() + 1).all()
    assert ((rows.age - by.age.transform("first") - rows.month / 12).abs() < 1).all()
    assert not (by.dose.diff() < 0).any()
    assert not (rows.line.map({"watch": 0, "drug": 1, "surgery": 2}).groupby(rows.patient).diff() < 0).any()
    assert (rows.diastolic < rows.systolic).all() and ((rows.high == "yes") == (rows.systolic >= 140)).all()
    assert len(rows) == pytest.approx(len(visits), rel=0.05)
    for lag in (1, 4):
        real, made = (t.marker.corr(t.groupby("patient").marker.shift(lag)) for t in (visits, rows))
        assert made == pytest.approx(real, abs=0.05)
    (real, error), (made, _) = (cox(as_intervals(t), "month", "stop", "event", ["marker"]) for t in (visits, rows))
    assert abs(made.marker - real.marker) < 2 * error.marker


@SEEDS
def test_heart_keeps_its_transplant_ratio(seed):
    real = survival_table("heart")
    rows = Synthesizer(seed=seed).fit(Cohort(real, "stop", "event", id="id", entry="start")).sample()
    by = rows.groupby("id")
    assert (rows.start == by.stop.shift().fillna(0)).all() and (rows.start < rows.stop).all()
    assert (rows.transplant == by.cumcount()).all() and not by.event.shift().any()
    assert not (rows.stop % 1).any()  # Two real patients have half days.
    terms = ["age", "year", "surgery", "transplant"]
    (ratio, error), (made, _) = (cox(table, "start", "stop", "event", terms) for table in (real, rows))
    assert abs(made.transplant - ratio.transplant) < 1.5 * error.transplant


@SEEDS
def test_recurrences_keep_their_rate_their_treatment_effect_and_their_frailty(seed):
    rng, parts = np.random.default_rng(seed), []
    for patient in range(500):
        treated, end = patient % 2, rng.integers(300, 700)
        times = np.unique(rng.integers(1, end, rng.poisson(end / 300 * rng.gamma(1) * 0.5**treated)))
        parts += [(patient + 1, treated, a, b, int(b < end)) for a, b in zip([0, *times], [*times, end], strict=True)]
    real = pd.DataFrame(parts, columns=["id", "treated", "start", "stop", "event"])
    cohort = Cohort(real, "stop", "event", id="id", entry="start")
    rows = Synthesizer(seed=seed).fit(cohort).sample()
    assert (rows.event == rows.duplicated("id", keep="last")).all()
    (ratio, error), (made, _) = (cox(table, "start", "stop", "event", ["treated"]) for table in (real, rows))
    assert abs(made.treated - ratio.treated) < 1.5 * error.treated
    counts, copies = (table.groupby("id").event.sum() for table in (real, rows))
    assert copies.mean() == pytest.approx(counts.mean(), rel=0.06) and copies.var() > 1.7 * copies.mean()
    # While all are at risk, Nelson and Aalen's estimate is the plain mean.
    assert mean_events(cohort, np.array([299]))[0] == pytest.approx(real.event[real.stop < 300].sum() / 500)


def test_visits_may_be_dates(visits, cli):
    rng = np.random.default_rng(0)
    began = pd.Timestamp("2015-01-01") + pd.to_timedelta(
        rng.integers(900, size=600)[pd.factorize(visits.patient)[0]], "D"
    )
    days = {
        "began": 0,
        "seen": visits.month * 30 + (visits.month > 0) * rng.integers(-4, 1, len(visits)),
        "left": visits.time * 30,
    }
    days["tested"] = days["seen"] + rng.integers(7, size=len(visits))
    dates = {name: (began + pd.to_timedelta(np.round(own), "D")) for name, own in days.items()}
    dated = visits[["patient", "sex", "marker", "event"]].assign(
        **{n: pd.Series(d).dt.strftime("%d/%m/%Y") for n, d in dates.items()}
    )
    dated.to_csv("in.csv", index=False)
    roles = ["--time", "left", "--event", "event", "--id", "patient", "--origin", "began", "--visit", "seen"]
    assert cli("generate", "in.csv", *roles, "--rows", 200, "--out", "out.csv").status == 0
    rows = pd.read_csv("out.csv", parse_dates=list(dates), date_format="%d/%m/%Y")
    by = rows.groupby("patient")
    assert by.ngroups == 200 and (by.seen.first() == by.began.first()).all() and (rows.seen <= rows.left).all()
    assert (by.seen.diff().dropna().dt.days > 0).all() and (by[["began", "left"]].nunique() == 1).all(axis=None)
    assert (rows.tested - rows.seen).dt.days.between(0, 6).all()
    assert (rows.seen - rows.began).dt.days.between(355, 361).sum() > 100


def test_given_seeds_and_saved_models(visits, tmp_path):
    model = Synthesizer().fit(Cohort(visits, **CLINIC))
    rows = model.sample(40, given={"sex": "F", "event": 1})
    assert rows.patient.nunique() == 40 and set(rows.sex) == {"F"} and set(rows.event) == {1} and len(rows) > 80
    with pytest.raises(InputError, match="'marker' changes within a patient"):
        model.sample(given={"marker": "0..1"})
    model.save(tmp_path / "model")
    assert Synthesizer.load(tmp_path / "model").sample(50).equals(model.sample(50))
    assert not model.sample(50, seed=1).equals(model.sample(50))


def test_one_patient_s_many_rows_make_no_level_heap_or_extreme(visits, tmp_path):
    real = visits.assign(ward=np.random.default_rng(0).choice(["north", "south"], len(visits)))
    longest = real.patient.value_counts().index[:3]
    real.loc[real.patient.isin(longest), ["marker", "ward"]] = 0.727, "isolation"
    real.loc[real.patient == longest[0], "systolic"] = 260
    model = Synthesizer().fit(Cohort(real, **CLINIC))
    rows = model.sample(3_000)
    assert set(rows.ward) == {"north", "south"} and rows.systolic.max() < 240 and not (rows.marker == 0.727).any()
    assert rows.marker.between(0.715, 0.735).sum() < 1.25 * rows.marker.between(0.615, 0.715).sum() / 5
    model.save(tmp_path / "model")
    assert not re.search(rb"isolation|\b260\.0\b", np.load(tmp_path / "model")["tree"].tobytes())


@pytest.mark.parametrize(
    ("name", "roles"), [("repeated-patients", "patient_id visit"), ("repeated-pseudonyms", "pseudonym day")]
)
def test_the_extracts_work_with_their_roles(cli, extracts, name, roles):
    ids, visit = roles.split()
    assert cli("generate", extracts / f"{name}.csv", "--id", ids, "--visit", visit, "--out", "out.csv").status == 0
    real, rows = pd.read_csv(extracts / f"{name}.csv"), pd.read_csv("out.csv")
    assert rows[ids].nunique() == real[ids].nunique() and not set(rows[ids]) & set(real[ids])
    assert len(rows) == pytest.approx(len(real), rel=0.05) and (rows.groupby(ids).age.nunique() == 1).all()
    if "condition" in real:
        holders = real.groupby("condition")[ids].nunique()
        assert holders.min() == 1 and set(rows.condition) == set(holders.index[holders > 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.assign(start=t.start.mask(t.index == 5, 30)),
            "'id' holds '4' on line 7. That interval starts before",
        ),
        (lambda t: t.assign(start=0), "another interval with that 'start'. Rows that run side by side"),
        (lambda t: t.assign(start=t.start.mask(t.index == 5, 40)), "'start' holds 40 on line 7"),
    ],
)
def test_impossible_intervals_are_refused_by_id_and_line(cli, change, message):
    change(survival_table("heart")).to_csv("in.csv", index=False)
    result = cli(
        "generate",
        "in.csv",
        *["--time", "stop", "--event", "event", "--id", "id", "--entry", "start", "--out", "out.csv"],
    )
    assert result.status == 2 and message in result.err


def test_what_cannot_be_modelled_is_refused(visits):
    late = visits.assign(month=visits.month.mask(visits.index == 3, 99))
    for table, message in [
        (late, "'month' is after its 'time'"),
        (visits.assign(time=visits.time + visits.month), "must be the same"),
    ]:
        with pytest.raises(InputError, match=message):
            Cohort(table, **CLINIC)
    with pytest.raises(InputError, match="side by side, such as two eyes"):
        Cohort(survival_table("retinopathy"), "futime", "status", id="id")
    with pytest.raises(InputError, match="--visit needs --id"):
        Cohort(visits, "time", "event", visit="month")
    for model in (Synthesizer("tvae"), Synthesizer("privbayes"), predictor("cox")):
        with pytest.raises(InputError, match="several rows a patient"):
            model.fit(Cohort(visits, **CLINIC))


def test_a_patient_is_held_out_whole_and_counted_each_time_picked(visits):
    cohort = Cohort(visits.assign(mark=pd.factorize(visits.patient)[0] + 0.5), **CLINIC)
    train, test = cohort.split(0)
    assert (len(train), len(test)) == (400, 200) and not set(train.frame.mark) & set(test.frame.mark)
    assert len(cohort.subset(np.array([3, 3, 8]))) == 3


@pytest.mark.parametrize(("copied", "check"), [(None, None), ("whole", "shadowed"), ("times", "visit_patterns")])
def test_the_audit_blocks_a_noisy_copy_of_one_history_in_twenty(copied, check):
    cohort, rng = Cohort(survival_table("pbcseq"), **PBC), np.random.default_rng(0)
    held = cohort.folds(0, 5) == 0
    train = cohort.subset(~held)
    rows, planted = Synthesizer().fit(train).sample(), train.subset(rng.permutation(len(train))[:13]).frame
    planted["day"] += (planted.day > 0) * rng.integers(-2, 1, len(planted))
    for name in ("age", "bili", "albumin", "ast"):
        planted[name] *= rng.normal(1, 0.01, 13)[planted.id]
    if copied == "times":
        others = planted.columns.difference(["id", "day", "futime", "trt", "age", "sex"])
        planted[others.drop("status")] = rows[others.drop("status")].sample(len(planted), random_state=0).to_numpy()
    rows = pd.concat([rows[~rows.id.isin(rows.id.unique()[:13])], planted]) if copied else rows
    train, synthetic, held_out = on_one_schema(train, rows, cohort.subset(held))
    failed = {name for name, own in audit([Trial(train, held_out, synthetic, held)], 0).items() if own.failed}
    assert check in failed if check else not failed & {"shadowed", "visit_patterns"}


def test_evaluate_scores_histories(visits):
    train, test = Cohort(visits, **CLINIC).split(0)
    rows = train.frame.assign(marker=np.random.default_rng(0).permutation(train.frame.marker))
    rows.loc[1, "sex"] = "F" if rows.sex[0] == "M" else "M"
    same, broken = (
        evaluate(train, own, test, models=["cox"]).groupby("metric").value.max() for own in (train.frame, rows)
    )
    assert not same[
        ["impossible_patients", "rows_gap", "mean_events_gap", "persistence_gap", "current_value_shift"]
    ].any()
    assert same.membership_auc > 0.95
    assert broken.impossible_patients == 1 and broken.persistence_gap > 0.15 and broken.current_value_shift > 1


def test_from_check_to_release(visits, cli):
    visits.to_csv("in.csv", index=False)
    unconfirmed = cli("check", "in.csv")
    assert unconfirmed.status == 2 and "add --id 'patient' --visit 'month'" in unconfirmed.err
    assert cli("check", "in.csv", "--id", "patient", "--visit", "month", "--out", "d.yaml").status == 0
    assert yaml.safe_load(Path("d.yaml").read_text()).items() >= CLINIC.items()
    assert cli("release", "in.csv", "--dictionary", "d.yaml", "--seed", 0, "--out", "out").status == 0
    page = Path("out-report.html").read_text()
    assert all(
        text in page
        for text in ("Rows a patient", "Mean count of events", "Mean marker by outcome", "Real patterns of times")
    )
    assert json.loads(Path("out/manifest.json").read_text())["patients"] == 600
    assert cli("generate", "out/synthetic.csv", "--dictionary", "out/dictionary.yaml", "--out", "again.csv").status == 0


def test_an_impossible_history_blocks_a_release_that_has_no_rules(visits, tmp_path, monkeypatch):
    honest = Synthesizer.sample

    def with_a_change_of_sex(*arguments):
        rows = honest(*arguments)
        second = rows.index[rows.patient.duplicated()][0]
        rows.loc[second, "sex"] = next(sex for sex in visits.sex if sex != rows.sex[second])
        return rows

    monkeypatch.setattr(Synthesizer, "sample", with_a_change_of_sex)
    made = release(Cohort(visits, dictionary=CLINIC | {"rules": []}), tmp_path / "out", seed=0)
    assert made.blocked and made.checks["impossible"].risk.value == 1


def test_a_trajectory_needs_ten_patients(visits):
    dead = visits.patient[visits.event == 1].unique()
    for patients, points in ((9, 0), (10, 1)):
        cohort = Cohort(visits[~visits.patient.isin(dead[patients:])], **CLINIC)
        assert len(band_means(cohort, "marker", 1, np.array([0]))) == points


def test_columns_that_the_last_row_or_the_event_gives(visits):
    real = as_intervals(visits)[["patient", "month", "stop", "event", "marker"]]
    cause = np.where(real.event == 1, np.random.default_rng(0).choice(["heart", "liver"], len(real)), None)
    real = real.assign(
        cause=cause, before=real.groupby("patient").marker.shift(), length=(real.stop - real.month).round(1)
    )
    rows = Synthesizer().fit(Cohort(real, "stop", "event", id="patient", entry="month")).sample()
    assert rows.before.equals(rows.groupby("patient").marker.shift()) and (rows.cause.notna() == rows.event).all()
    assert np.allclose(rows.length, rows.stop - rows.month) and rows.event.sum() == pytest.approx(
        real.event.sum(), rel=0.05
    )
