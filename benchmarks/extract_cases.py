"""The cases of `speed.py` for extracts, histories, guarantees and validation, in Python and as whole commands."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import yaml

import survsynth
from survsynth.papers.datasets.rounded import rounded_dictionary


def command(folder, *words):
    return partial(
        subprocess.run, [sys.executable, "-m", "survsynth", *words], cwd=folder, check=True, capture_output=True
    )


def synthesis_steps(folder, frame, dictionary, method="cascade"):
    frame.to_csv(folder / "own.csv", index=False)
    (folder / "own.yaml").write_text(yaml.safe_dump(dictionary))

    def in_python():
        cohort = survsynth.read_cohort(folder / "own.csv", dictionary=dictionary)
        survsynth.Synthesizer(method).fit(cohort).sample()

    given = ["own.csv", "--dictionary", "own.yaml", "--method", method]
    return {
        "Python": in_python,
        "generate": command(folder, "generate", *given, "--out", "synthetic.csv"),
        "release": command(folder, "release", *given, "--out", "release"),
    }


def dated_steps(_, cohort, folder):
    """The cohort with ids, dates for its times, and a relapse before some of them."""
    rng, days = np.random.default_rng(0), cohort.time.round()
    origin = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(3_000, size=len(days)), "D")
    relapse = rng.exponential(2 * days.mean(), len(days)).round()
    frame = cohort.frame.assign(
        patient=[f"P{number:07}" for number in rng.permutation(len(days))],
        diagnosed=origin,
        relapsed=(origin + pd.to_timedelta(relapse, "D")).where(relapse < days),
        time=origin + pd.to_timedelta(days, "D"),
    )
    roles = {"time": "time", "event": "event", "id": "patient", "origin": "diagnosed", "endpoint": ["relapsed"]}
    return synthesis_steps(folder, frame, roles)


def history_steps(_, cohort, folder):
    """Each patient has about four visits, with a marker that wanders."""
    rng, patients = np.random.default_rng(0), cohort.frame[cohort.time > 0]
    wait = np.ceil(patients.time.mean() / 3.5)
    frame = patients.loc[patients.index.repeat(np.ceil(patients.time / wait))].rename_axis("patient").reset_index()
    frame["day"] = frame.groupby("patient").cumcount() * wait
    frame["marker"] = pd.Series(rng.normal(size=len(frame))).groupby(frame.patient).cumsum().round(2)
    return synthesis_steps(folder, frame, {"time": "time", "event": "event", "id": "patient", "visit": "day"})


def private_steps(_, cohort, folder):
    return synthesis_steps(folder, cohort.frame, rounded_dictionary(cohort), "private")


def validation_steps(_, cohort, folder):
    """Cox and Fine-Gray, in three repeats of five folds."""
    cohort.frame.to_csv(folder / "own.csv", index=False)
    horizon = np.median(cohort.time)
    given = f"own.csv --time time --event event --horizons {horizon}"
    lines = {
        "validate": f"validate {given} --model fine-gray --out validation",
        "risk --save": "risk own.csv --time time --event event --model cox --save model",
        "predict": f"predict model own.csv --horizons {horizon} --out risk.csv",
    }
    steps = {label: command(folder, *line.split()) for label, line in lines.items()}
    return {"Python": partial(survsynth.validate, cohort, ["cox", "fine-gray"], horizons=[horizon])} | steps


EXTRACT_CASES = {
    "dated": dated_steps,
    "histories": history_steps,
    "private": private_steps,
    "validation": validation_steps,
}
