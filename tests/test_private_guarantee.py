"""The guarantee of `private`: its sensitivities, its accounts, and that the rows have no other way out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from survsynth import Cohort, Synthesizer, read_cohort
from survsynth.generators.calibration import SENSITIVITY, epsilon_of, least_deviation
from survsynth.generators.noise import SeededNoise
from survsynth.generators.private import copula, effects, learning
from survsynth.generators.registry import generator_spec
from survsynth.papers.studies.guarantee_audit import Recorder, Replayer, audited_epsilon
from survsynth.privacy.budget import Budget
from survsynth.privacy.public import as_declared

PUBLIC = {
    "public": True,
    "time": "time",
    "event": "event",
    "censored": 0,
    "columns": {
        "age": {"type": "integer", "min": 18, "max": 100},
        "marker": {"type": "number", "min": 0, "max": 1000, "scale": "log", "gaps": True},
        "site": {"type": "category", "levels": list("abcdefgh"), "gaps": True},
        "treated": {"type": "category", "levels": [0, 1]},
        "note": {"drop": True},
        "time": {"type": "number", "min": 0, "max": 20, "decimals": 2},
        "event": {"type": "category", "levels": [0, 1, 2]},
    },
}
EXTREMES = {
    "age": [18, 100, -5, 1e300, np.nan, "old"],
    "marker": [0, 1000, np.inf, -np.inf, np.nan],
    "site": ["a", "h", "nowhere", None, True],
    "treated": [0, 1, 7, np.nan],
    "note": ["", "=1+1"],
    "time": [0, 20, 19.99, -1, 1e9, np.nan],
    "event": [0, 1, 2, 9, np.nan],
}


def patients(rows, rng):
    age, marker, treated = rng.normal(60, 10, rows).round(), rng.lognormal(1, 1, rows), rng.integers(2, size=rows)
    times = rng.exponential(size=(3, rows)) * [np.full(rows, 9), 9 * np.exp((60 - age) / 15), 12 * 2.0**treated]
    return pd.DataFrame(
        {
            "age": age,
            "marker": np.where(rng.random(rows) < 0.1, np.nan, marker),
            "site": rng.choice(list("abcdefgh"), rows, p=0.5 ** np.array([1, 2, 3, 4, 5, 6, 7, 7])),
            "treated": treated,
            "note": "none",
            "time": times.min(axis=0).round(2),
            "event": times.argmin(axis=0),
        }
    )


@pytest.fixture
def small_simulations(monkeypatch):
    """They are post-processing, so their size has no bearing on the guarantee."""
    monkeypatch.setattr(learning, "_CROWD", (300, 300))
    monkeypatch.setattr(learning, "_CROWD_EVENTS", 100)
    monkeypatch.setattr(copula, "_SIMULATED", 200)
    monkeypatch.setattr(copula, "_STEPS", 1)
    monkeypatch.setattr(effects, "_STEPS", 1)


@pytest.mark.parametrize("seed", range(12))
def test_one_patient_moves_no_release_by_more_than_its_sensitivity(seed, small_simulations):
    rng = np.random.default_rng(seed)
    table = patients([1, 40, 600, 6_000][seed % 4], rng)
    spec = generator_spec("private", {"epsilon": [0.1, 1, 50][seed % 3]})
    recorder = Recorder(SeededNoise(rng))
    spec.build(0).fit_through(recorder, as_declared(Cohort(table, dictionary=PUBLIC)))
    assert sum(exchange.share for exchange in recorder.exchanges) <= 1 + 1e-12
    for _ in range(3):
        extreme = pd.DataFrame([{name: own[rng.integers(len(own))] for name, own in EXTREMES.items()}], dtype=object)
        place = rng.integers(len(table) + 1)
        joined = pd.concat([part.astype(object) for part in (table[:place], extreme, table[place:])], ignore_index=True)
        replayer = Replayer(recorder.exchanges)
        spec.build(0).fit_through(replayer, as_declared(Cohort(joined, dictionary=PUBLIC)))
        moves = []
        for before, after in zip(recorder.exchanges, replayer.exchanges, strict=True):
            assert before.share == after.share and before.sums.dtype == np.int64
            moves.append(sum(int(change) ** 2 for change in after.sums - before.sums))
        assert max(moves) <= SENSITIVITY**2
        assert min(moves[:4]) > 0.99 * SENSITIVITY**2  # The count and the histograms waste none of it.


@pytest.mark.parametrize(("rows", "epsilon", "refines"), [(500, 0.5, False), (6_000, 8, True)])
def test_opendp_s_account_of_a_fit_is_the_claim(rows, epsilon, refines, small_simulations):
    cohort = Cohort(patients(rows, np.random.default_rng(0)), dictionary=PUBLIC)
    synthesizer = Synthesizer("private", epsilon=epsilon, delta=1e-7).fit(cohort)
    budget = synthesizer.generator.noise
    assert (synthesizer.epsilon, synthesizer.protection.delta) == (epsilon, 1e-7)
    assert (len(budget.gaussians) > 7) == refines  # The shares differ, and their total does not.
    assert 0.999 * epsilon < epsilon_of(budget.gaussians, 1e-7) <= epsilon
    with pytest.raises(RuntimeError, match="overspend"):
        budget.gaussian(np.zeros(1, dtype=int), 0.001)


@pytest.mark.parametrize("make", [Budget, lambda: SeededNoise(np.random.default_rng(0))])
def test_the_noise_is_what_the_budget_takes(make):
    """The simple bound rho + 2 sqrt(rho log(1 / delta)) takes 5.35, and the exact Gaussian curve 4.22."""
    assert 4.22 < least_deviation(1, 1e-6) / SENSITIVITY < 5.35
    (noise := make()).allow(1, 1e-6)
    noisy, deviation = noise.gaussian(np.zeros(10_000, dtype=int), 0.25)
    assert deviation == 2 * least_deviation(1, 1e-6) and noisy.std() == pytest.approx(deviation, rel=0.04)


def test_an_attack_bounds_epsilon_below_the_claim_and_catches_a_fifth_of_the_noise(small_simulations):
    """A large delta means less noise, so that fewer fits can tell."""
    spec, rng = generator_spec("private", {"epsilon": 1, "delta": 1e-3}), np.random.default_rng(0)
    honest, faint = (audited_epsilon(spec, lambda: SeededNoise(rng), 120, strength) for strength in (1, 0.2))
    assert honest < 1 < faint


def test_the_seed_does_not_decide_the_noise(small_simulations):
    cohort = Cohort(patients(300, np.random.default_rng(0)), dictionary=PUBLIC)
    fits = [Synthesizer("private", seed=1).fit(cohort) for _ in range(4)]
    assert not fits[0].sample(300).equals(fits[1].sample(300)) and {len(fit.sample()) for fit in fits} != {300}


def test_with_the_same_noisy_answers_any_rows_give_the_same_folder_and_model(cli, monkeypatch, small_simulations):
    rng = np.random.default_rng(0)
    usual = patients(400, rng)
    tables = {
        "usual": usual,
        "alone": usual[:1].assign(event=0, time=0),
        "repeated": pd.concat([usual[:50]] * 4).assign(marker=lambda rows: rows.age.map("{:.0f} kg".format)),
        "junk": pd.DataFrame({name: rng.choice(np.array(own, dtype=object), 90) for name, own in EXTREMES.items()}),
    }
    Path("public.yaml").write_text(yaml.safe_dump(PUBLIC | {"rules": ["treated == 0 where age > 80"]}))
    recorder, outputs = Recorder(SeededNoise(rng)), {}
    generator_spec("private").build(5).fit_through(recorder, as_declared(Cohort(usual, dictionary=PUBLIC)))
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
        for command, out in (("release", name), ("fit", f"{name}.npz")):
            monkeypatch.setattr(Budget, "gaussian", Replayer(recorder.exchanges).gaussian)
            options = ("--dictionary", "public.yaml", "--method", "private", "--seed", 5)
            assert cli(command, f"{name}.csv", *options, "--out", out).status == 0
        with np.load(f"{name}.npz") as model:
            outputs[name] = {path.name: path.read_bytes() for path in Path(name).iterdir()}
            outputs[name] |= {key: array.tobytes() for key, array in model.items()}
    assert all(output == outputs["usual"] for output in outputs.values())
    manifest, note = json.loads(outputs["usual"]["manifest.json"]), outputs["usual"]["README.txt"].decode()
    assert manifest["differential_privacy"]["delta"] == 1e-6 and manifest["standard_error_factor"] is None
    assert "at most 2.72 times as likely" in note and "Releases add up" in note and "Do not use standard errors" in note
    reports = {name: Path(f"{name}-report.html").read_text() for name in tables}
    assert 'id="baseline"' in reports["usual"] and 'id="rules"' in reports["usual"]
    assert "weaker for a patient with several" in reports["repeated"] and "clamped" in reports["junk"]


def test_a_report_that_cannot_be_made_does_not_stop_the_folder(cli, monkeypatch, small_simulations):
    patients(200, np.random.default_rng(0)).to_csv("cohort.csv", index=False)
    Path("public.yaml").write_text(yaml.safe_dump(PUBLIC))
    monkeypatch.setattr("survsynth.tasks.release.guaranteed.report_page", lambda *_: 1 / 0)
    assert (
        cli("release", "cohort.csv", "--dictionary", "public.yaml", "--method", "private", "--out", "out").status == 0
    )
    assert "could not be compared" in Path("out-report.html").read_text() and Path("out/synthetic.csv").exists()


def test_in_a_typed_file_one_row_does_not_change_how_the_others_read(tmp_path):
    table = patients(50, np.random.default_rng(0))
    table["marker"] = table.marker.round(1).astype("float32").astype(float)
    read = []
    for rows in (table, pd.concat([table, table[:1].assign(marker=0.1)])):  # 0.1 is no single-precision number.
        rows.to_parquet(tmp_path / "cohort.parquet")
        read.append(as_declared(read_cohort(tmp_path / "cohort.parquet", dictionary=PUBLIC)).frame[:50])
    pd.testing.assert_frame_equal(*read, check_exact=True)


@pytest.mark.parametrize(("name", "odd"), [("treated", -0.0), ("treated", True), ("site", "a\0b")])
def test_a_cell_that_pandas_takes_for_another_changes_no_other_row(name, odd):
    table = patients(50, np.random.default_rng(0)).astype(object)
    joined = pd.concat([table[:1].assign(**{name: pd.Series([odd], dtype=object)}), table])
    before, after = (as_declared(Cohort(rows, dictionary=PUBLIC)).frame for rows in (table, joined))
    pd.testing.assert_frame_equal(before, after[1:].reset_index(drop=True))
