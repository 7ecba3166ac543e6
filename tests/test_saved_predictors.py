"""Saved risk models. The files in saved_predictors are never regenerated."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from survsynth import Cohort, InputError, RiskModel, predictor, read_cohort
from survsynth.papers.datasets.simulators import ClinicModel, observed
from survsynth.predictors.registry import PREDICTORS, predictor_spec

SAVED = Path(__file__).parent / "saved_predictors"


def briefly(name):
    return RiskModel(name, **predictor_spec(name).trained_with({"max_steps": 5}).options)


def numbers_in(node):
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from numbers_in(child)
    elif isinstance(node, float):
        yield node


def content_of(path):
    with np.load(path) as arrays:
        return arrays["tree"].tobytes().decode(), [arrays[name] for name in arrays if name != "tree"]


@pytest.fixture(scope="module")
def telling():
    """Every number is one patient's own. The first patient is 117, comes from a rare town, and lives longest."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.uniform(40, 80, 200), "town": rng.choice(["Leeds", "York"], 200, p=[0.7, 0.3])})
    frame = frame.assign(time=rng.exponential(20_000 / frame.age), event=rng.integers(3, size=200))
    frame.loc[0] = 117, "Wetwang", 9_876.5, 1
    return frame


@pytest.mark.parametrize("name", PREDICTORS)
def test_it_predicts_the_same_after_loading_and_holds_nothing_of_one_patient(name, telling, tmp_path):
    other = telling.copy()
    other.loc[0] = 99, "Crackpot", 5_000, 2
    for label, frame in {"first": telling, "other": other}.items():
        dictionary = {"columns": {"town": {"levels": list(set(frame.town))}, "age": {"max": frame.age.max()}}}
        model = briefly(name).fit(Cohort(frame, "time", "event", dictionary=dictionary))
        model.save(tmp_path / label)
    assert RiskModel.load(tmp_path / "other").predict(other, [100, 400]).equals(model.predict(other, [100, 400]))
    (tree, arrays), (other_tree, other_arrays) = content_of(tmp_path / "first"), content_of(tmp_path / "other")
    assert tree == other_tree and all(map(np.array_equal, arrays, other_arrays))
    held = np.concatenate(
        [list(numbers_in(json.loads(tree))), *(array.ravel() for array in arrays if array.dtype.kind == "f")]
    )
    scaled = model.predictor.design(telling[1:])[:, 0]
    assert not np.isin(np.r_[telling.age, telling.time, scaled], held).any()


@pytest.mark.parametrize("name", ["cox", "fine-gray"])
def test_fitting_for_saving_costs_little(name):
    truth = ClinicModel(np.random.default_rng(0))
    train, rows = truth.cohort(2_000), truth.cohort(500).covariates
    saved, plain = (kind(name).fit(train).incidence(rows, truth.horizons) for kind in (RiskModel, predictor))
    assert np.abs(saved - plain).mean() < 0.003


def test_the_baseline_is_exact_at_times_that_many_share():
    rng = np.random.default_rng(0)
    frame = observed(pd.DataFrame({"x": rng.integers(2, size=600)}), rng.exponential(900, (600, 1)), rng).frame
    cohort = Cohort(
        frame.assign(time=np.ceil(frame.time / 365).clip(upper=4)),
        "time",
        "event",
        dictionary={"distinct_patients": True},
    )
    saved, plain = (kind("cox").fit(cohort).incidence(frame[:9], [1, 2, 3, 4]) for kind in (RiskModel, predictor))
    assert_allclose(saved, plain)


def test_rare_levels_and_extremes_are_read_as_they_were_learned(telling, caplog):
    model = RiskModel("cox").fit(Cohort(telling, "time", "event"))
    new = pd.DataFrame({"age": [117, 300, 117], "town": ["Wetwang", "leeds", "Leeds"]})
    assert len(np.unique(model.incidence(new, [300]), axis=0)) == 1
    assert (
        "'Wetwang' on row 0" in caplog.text
        and "counts as 'Leeds'" in caplog.text
        and "holds 300 on row 1" in caplog.text
    )
    with pytest.raises(InputError, match="no such level"):
        model.incidence(new.assign(town="LS"), [300])
    with pytest.raises(InputError, match="outside the follow-up"):
        model.incidence(new, [9_000])
    villages = telling.assign(town=telling.town.mask(telling.index < 12, [f"Village {n // 2}" for n in range(200)]))
    pooled = RiskModel("cox").fit(Cohort(villages, "time", "event"))
    assert pooled.predictor.schema["town"].levels == ("Leeds", "York", "Other (rare)")
    assert_array_equal(*pooled.incidence(new[:2].assign(age=60, town=["Village 1", "Hull"]), [300]))


def test_too_few_patients_or_events_cannot_be_saved(telling):
    with pytest.raises(InputError, match="at least 30"):
        RiskModel("cox").fit(Cohort(telling[:20], "time", "event"))
    with pytest.raises(InputError, match="Cause 3 has fewer than 5 events"):
        RiskModel("cox").fit(Cohort(telling.assign(event=telling.event.mask(telling.index < 3, 3)), "time", "event"))


def test_predict_needs_no_training_file_and_both_commands_carry_the_id(cli, inputs):
    rows = pd.read_csv(inputs / "three-causes.csv")
    rows = rows.assign(patient=[f"{n:04}" for n in range(len(rows))], bmi=rows.bmi.mask(rows.index % 9 == 0, 999))
    rows.to_csv("in.csv", index=False)
    rows[8:11].assign(patient=["007", "=1+1", "007"]).drop(columns=["time", "event"]).to_csv("new.csv", index=False)
    Path("d.yaml").write_text("{time: time, event: event, columns: {bmi: {missing: 999}}}")
    fitting = "risk in.csv --dictionary d.yaml --id patient --model cox --predict new.csv --horizons 100,300"
    assert (
        cli(*fitting.split(), "--out", "plain.csv").status
        == cli(*fitting.split(), "--out", "risk.csv", "--save", "model").status
        == 0
    )
    Path("in.csv").unlink()
    assert cli("predict", "model", "new.csv", "--horizons", "100,300", "--out", "again.csv").status == 0
    assert Path("again.csv").read_bytes() == Path("risk.csv").read_bytes()
    for name in ("plain.csv", "again.csv"):
        assert pd.read_csv(name, dtype=str).patient[::6].tolist() == ["007", "'=1+1", "007"]
    gap = RiskModel.load("model").predict(rows[9:10].assign(bmi=np.nan), [100, 300])
    assert gap.incidence.tolist() == pd.read_csv("again.csv").incidence[6:12].tolist()
    rows[:3].rename(columns={"patient": "key"}).to_csv("keyed.csv", index=False)
    for flags, first in (([], "row"), (["--id", "key"], "key")):
        assert cli("predict", "model", "keyed.csv", "--horizons", 100, "--out", "out.csv", *flags).status == 0
        assert pd.read_csv("out.csv").columns[0] == first
    assert (
        "no column 'nhs'" in cli("predict", "model", "new.csv", "--horizons", 1, "--out", "no.csv", "--id", "nhs").err
    )


def test_dates_and_late_entry_are_saved_too(tmp_path):
    rng = np.random.default_rng(0)
    frame = ClinicModel(rng).cohort(400).frame
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(3_000, size=400), "D")
    dates = {"start": start, "entry": start + pd.to_timedelta(frame.time * rng.random(400) // 2, "D")}
    dates["time"] = start + pd.to_timedelta(frame.time, "D")
    frame.assign(**dates).to_csv(path := tmp_path / "in.csv", index=False, date_format="%d/%m/%Y")
    cohort = read_cohort(path, "time", "event", origin="start", entry="entry")
    RiskModel("cox").fit(cohort).save(tmp_path / "model")
    saved = RiskModel.load(tmp_path / "model").predict(path, [730]).incidence
    assert np.abs(saved - predictor("cox").fit(cohort).incidence(cohort.covariates, [730]).ravel()).mean() < 0.015


def test_nothing_is_overwritten_and_the_wrong_file_is_refused(cli, inputs):
    source = inputs / "clean-control.csv"
    Path("mine").write_text("precious")
    predicting = f"--predict {shlex.quote(str(source))} --horizons 100 --out"
    for arguments, message in {
        "--save mine": "never replaces",
        f"--save same.csv {predicting} same.csv": "the same file",
        "--save model --horizons 100": "together",
        "": "or --save",
    }.items():
        result = cli("risk", source, "--model", "cox", *shlex.split(arguments))
        assert result.status == 2 and message in result.err
    generator = SAVED.with_name("saved_models") / "2-cascade.npz"
    for model, message in (("mine", "damaged"), (generator, "not a saved risk model")):
        assert message in cli("predict", model, source, "--horizons", 100, "--out", "out.csv").err
    assert [path.name for path in Path().iterdir()] == ["mine"] and Path("mine").read_text() == "precious"


@pytest.mark.parametrize("name", ["cox", "fine-gray"])
def test_a_stored_model_still_gives_its_predictions(name, inputs):
    """Each was fitted to three-causes.csv, and the CSV beside it is what it first predicted."""
    rows = pd.read_csv(inputs / "three-causes.csv")[:3]
    found = RiskModel.load(SAVED / f"2-{name}.npz").predict(rows, [100, 500])
    assert_allclose(found, pd.read_csv(SAVED / f"2-{name}.csv"), atol=1e-7)


@pytest.mark.parametrize("command", ["risk --model cox --save out", "validate --horizons 100 --out out"])
def test_several_rows_a_patient_are_refused(cli, extracts, command):
    result = cli(*command.split(), extracts / "repeated-patients.csv", "--id", "patient_id", "--visit", "visit")
    assert result.status == 2 and "several rows a patient" in result.err and not Path("out").exists()
