import io
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from survsynth import Synthesizer, evaluate, predictor, read_cohort


def test_help_loads_no_numerical_library():
    code = "import sys, survsynth.cli.main; print({'numpy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_dictionary_from_check_gives_what_its_flags_do(cli, inputs):
    source = inputs / "id-column.csv"
    assert cli("check", source, "--out", "dictionary.yaml").status == 0
    cli("generate", source, "--id", "patient_id", "--out", "plain.csv")
    cli("generate", source, "--dictionary", "dictionary.yaml", "--out", "declared.csv")
    assert Path("plain.csv").read_bytes() == Path("declared.csv").read_bytes()


def test_no_command_overwrites_the_user_s_work(cli, inputs):
    Path("mine.csv").write_bytes(content := (inputs / "clean-control.csv").read_bytes())
    Path("edited.yaml").write_text("# my edits")
    for command, out in (("generate", "./mine.csv"), ("fit", "mine.csv"), ("release", "."), ("check", "edited.yaml")):
        assert cli(command, "mine.csv", "--out", out).status == 2
    assert Path("mine.csv").read_bytes() == content and Path("edited.yaml").read_text() == "# my edits"


def test_fit_then_sample_is_generate(cli, inputs):
    source = inputs / "below-detection-limit.csv"
    cli("generate", source, "--out", "direct.csv", "--seed", 3)
    cli("fit", source, "--out", "model", "--seed", 3)
    cli("sample", "model", "--out", "saved.csv")
    assert Path("direct.csv").read_bytes() == Path("saved.csv").read_bytes()
    assert cli("sample", "model", "--out", "some.csv", "--rows", 50, "--given", "sex=f", "age=50..70").status == 0
    rows = pd.read_csv("some.csv")
    assert len(rows) == 50 and set(rows.sex) == {"F"} and rows.age.between(50, 70).all()


def test_survivalgan_from_the_command_line(cli, inputs):
    options = "--option", "covariate_options.max_steps=5", "survival=cox"
    assert (
        cli("generate", inputs / "event-yes-no.csv", "--method", "survivalgan", *options, "--out", "out.csv").status
        == 0
    )
    assert pd.read_csv("out.csv").event.value_counts().to_dict() == pytest.approx({"yes": 121, "no": 79}, abs=8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["generate", "--method", "bootstrap"], "no method 'bootstrap'"),
        (["generate", "--option", "depht=3"], "unknown key 'depht'"),
        (["generate", "--given", "sex=Q"], "no sex level 'Q'"),
        (["generate", "--dictionary", "absent.yaml"], "absent.yaml: No such file"),
        (["fit", "--method", "adsgan"], "needs a real record"),
        (["release", "--group", "stag"], "Did you mean 'stage'"),
    ],
)
def test_bad_arguments(cli, inputs, arguments, message):
    result = cli(arguments[0], inputs / "clean-control.csv", *arguments[1:], "--out", "out.csv")
    assert result.status == 2 and message in result.err and list(Path().iterdir()) == []


def test_evaluate_prints_a_cause_that_the_locale_cannot_spell(cli, mixed, monkeypatch):
    mixed.frame.assign(event=mixed.frame.event.map({0: "censored", 1: "β", 2: "γ"})).to_csv("rows.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setattr("survsynth.tasks.evaluate.evaluate", partial(evaluate, models=["cox"]))
    assert cli("evaluate", "rows.csv", "rows.csv", "--test", "rows.csv").status == 0
    assert "β" in sys.stdout.buffer.getvalue().decode()


def test_evaluate_tells_a_copy_from_a_shuffle(cli, mixed):
    train, test = mixed.subset(mixed.event != 2).split(0)
    shuffled = train.frame.assign(time=train.frame.time.to_numpy()[::-1] // 4, x2=train.frame.x2.replace("a", "new"))
    for name, frame in {"train": train.frame, "test": test.frame, "shuffled": shuffled}.items():
        frame.to_csv(f"{name}.csv", index=False)
    copy, shuffle = (
        pd.DataFrame(json.loads(cli("evaluate", "train.csv", name, "--test", "test.csv", "--json").out)).set_index(
            ["metric", "model"]
        )
        for name in ("train.csv", "shuffled.csv")
    )
    assert set(copy.status) == set(shuffle.status) == {"ok"}  # Though most horizons lie past the shuffled times.
    assert copy.value["km_divergence", ""] == 0 and copy.value["membership_auc", ""] > 0.99
    assert copy.value["c_index"].tolist() == copy.real["c_index"].tolist()
    assert shuffle.value["short_sightedness", ""] > 0.7 and shuffle.value["detection_auc", ""] > 0.7
    assert shuffle.value["brier", "cox"] > shuffle.real["brier", "cox"]


@pytest.mark.parametrize("model", ["dmgp", "fine-gray"])
def test_risk_gives_the_library_s_incidence(cli, inputs, model):
    cohort = read_cohort(source := inputs / "three-causes.csv", "time", "event")
    new = cohort.covariates[:4]
    new.assign(id=range(4), sex=new.sex.str.lower()).iloc[:, ::-1].to_csv("new.csv", sep=";", decimal=",", index=False)
    assert (
        cli(
            "risk", source, "--model", model, "--predict", "new.csv", "--horizons", "300,100", "--out", "out.csv"
        ).status
        == 0
    )
    rows = pd.read_csv("out.csv")
    assert list(rows) == ["row", "cause", "horizon", "incidence"] + ["lower", "upper"] * (model == "dmgp")
    assert rows.iloc[7, :3].tolist() == [1, 1, 100]
    assert rows.incidence.tolist() == pytest.approx(
        predictor(model).fit(cohort).incidence(new, [300, 100]).ravel(), abs=1e-7
    )


def test_risk_refuses_what_it_cannot_know(cli, inputs):
    source = inputs / "clean-control.csv"
    pd.read_csv(source)[:3].assign(stage="IX").to_csv("new.csv", index=False)
    for new, horizon, message in (("new.csv", 100, "'IX' on line 2"), (source, 99_999, "outside the follow-up")):
        result = cli("risk", source, "--predict", new, "--horizons", horizon, "--out", "out.csv")
        assert result.status == 2 and message in result.err


@pytest.mark.parametrize("command", ["generate", "release"])
def test_sigterm_leaves_no_partial_file(command, inputs, tmp_path):
    code = (
        "import os, signal, sys, pandas; from survsynth.cli.main import main; write = pandas.DataFrame.to_csv;"
        "pandas.DataFrame.to_csv = lambda *a, **k: (write(*a, **k), os.kill(os.getpid(), signal.SIGTERM));"
        "sys.exit(main())"
    )
    arguments = [command, inputs / "clean-control.csv", "--time", "time", "--event", "event", "--seed", "0"]
    stopped = subprocess.run([sys.executable, "-c", code, *arguments, "--out", "out"], cwd=tmp_path)
    assert stopped.returncode == 143 and list(tmp_path.iterdir()) == []


def test_running_out_of_memory_is_said_plainly(cli, inputs, monkeypatch):
    monkeypatch.setattr(Synthesizer, "fit", lambda *_: bytearray(2**60))
    result = cli("generate", inputs / "clean-control.csv", "--out", "out.csv")
    assert result.status == 2 and "Out of memory" in result.err
