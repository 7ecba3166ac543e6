"""No number in an output, a dictionary or a model rests on one or two patients."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from survsynth import Cohort, InputError, Synthesizer, evaluate, read_cohort
from survsynth.generators.registry import GENERATORS, generator_spec
from survsynth.papers.datasets.recipes import survset_table
from survsynth.papers.datasets.simulators import registry, trial
from survsynth.stats.margins import smooth_margin
from survsynth.stats.quantiles import even_shares

DAYS = ("--time", "days", "--event", "status")
LONE = ["income", "creat", "days"]


def numbers_in(path):
    with np.load(path) as arrays:
        found = [arrays[name].ravel() for name in arrays if arrays[name].dtype == float]
        json.loads(arrays["tree"].tobytes(), parse_float=lambda text: found.append([float(text)]))
    return np.concatenate(found)


def holds(numbers, values):
    return np.isclose(np.ravel(numbers)[:, None], np.ravel(values), rtol=1e-9, atol=0).any()


@pytest.mark.parametrize("method", GENERATORS)
def test_no_lone_extreme_is_in_the_rows_or_the_model(method, extracts, tmp_path):
    cohort = read_cohort(extracts / "lone-extremes.csv", "days", "status")
    synthesizer = Synthesizer(method, **generator_spec(method).trained_with({"max_steps": 3}).options).fit(cohort)
    extremes = cohort.frame[LONE].agg(["min", "max"])
    rows = pd.concat([synthesizer.sample(500), synthesizer.sample(5_000)])
    assert not any(holds(rows[name], extremes[name]) for name in LONE)
    if method != "adsgan":
        synthesizer.save(tmp_path / "model")
        outermost = np.sort(cohort.frame[LONE], axis=0)[[0, 1, 2, -3, -2, -1]]
        assert not holds(numbers_in(tmp_path / "model"), outermost)


def test_no_lone_extreme_is_in_a_dictionary(cli, extracts):
    source = extracts / "lone-extremes.csv"
    cli("check", source, *DAYS, "--out", "own.yaml")
    assert cli("release", source, "--dictionary", "own.yaml", "--out", "out", "--seed", 0).status == 0
    for path in ("own.yaml", "out/dictionary.yaml"):
        columns = yaml.safe_load(Path(path).read_text())["columns"]
        bounds = [columns[name][end] for name in LONE for end in ("min", "max")]
        assert not holds(bounds, pd.read_csv(source)[LONE].agg(["min", "max"]))


def test_a_format_1_model_no_longer_gives_or_holds_its_extremes(extracts, tmp_path):
    old = Path(__file__).parent / "saved_models" / "1-cascade-extremes.npz"
    real, model = pd.read_csv(extracts / "lone-extremes.csv")[LONE], Synthesizer.load(old)
    model.save(tmp_path / "again")
    extremes, rows = real.agg(["min", "max"]), model.sample(5_000)[LONE]
    assert holds(numbers_in(old), extremes) and not holds(numbers_in(tmp_path / "again"), extremes)
    assert not holds(rows, extremes) and rows.median().tolist() == pytest.approx(real.median().tolist(), rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_next_in_line_becomes_no_heap(seed, extracts, tmp_path):
    synthesizer = Synthesizer(seed=seed).fit(read_cohort(extracts / "next-in-line.csv", "days", "status"))
    synthesizer.save(tmp_path / "model")
    psa = synthesizer.sample(5_000).psa
    assert (psa > 7.5).any() and psa[psa > 7.5].value_counts().max() < 10
    assert not holds(numbers_in(tmp_path / "model"), 8.77)


def test_two_files_do_not_show_the_patient_who_joined():
    right = []
    for seed in range(150):
        frame = trial(200, np.random.default_rng(seed)).frame[["treated", "male", "time", "event"]]
        before, after = (Synthesizer().fit(Cohort(rows, "time", "event")).sample() for rows in (frame[:-1], frame))
        right.append(
            [(after[name].sum() > before[name].sum()) == frame[name].iloc[-1] for name in frame if name != "time"]
        )
    assert np.mean(right) < 0.6


def test_a_margin_keeps_heaps_and_limits_and_follows_no_single_value():
    rng = np.random.default_rng(0)
    values = np.r_[np.zeros(100), rng.gamma(2, 10, 850).round(1).clip(0.1), np.full(50, 50.0)]
    drawn = smooth_margin(values, 0.1, rng)(even_shares(100_000, rng)).round(1)
    assert [(drawn == heap).mean() for heap in (0, 50)] == pytest.approx([0.1, 0.05], abs=0.01)
    assert drawn.min() == 0 and np.sort(values)[-5] <= drawn.max() < values.max()
    assert np.quantile(drawn, [0.25, 0.5, 0.9]) == pytest.approx(np.quantile(values, [0.25, 0.5, 0.9]), rel=0.05)


def test_a_gene_cohort_does_not_show_its_members():
    train, test = Cohort(survset_table("chop").iloc[:, :152], "time", "event").split(0)
    scores = evaluate(train, Synthesizer().fit(train).sample(), test, models=[]).set_index("metric").value
    assert scores["membership_auc"] < 0.65


def test_a_table_too_wide_for_any_safe_copy_is_refused():
    with pytest.raises(InputError, match="too many for 50 patients.* Keep at most"):
        Synthesizer().fit(registry(50, 300, np.random.default_rng(0)))
