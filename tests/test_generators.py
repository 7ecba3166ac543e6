"""The contract that every generator keeps."""

import numpy as np
import pandas as pd
import pytest
import torch

from survsynth import Cohort, InputError, predictor
from survsynth.core import storage
from survsynth.generators.registry import CONTROLS, GENERATORS, GUARANTEED, generator_spec
from survsynth.papers.datasets.simulators import observed

SMALL_GAN = {"generator": [64, 64], "critic": [64, 64], "noise": 16}
PAPER = {"condition": "all", "time": "point"}
METHODS = {name: (name, {}) for name in GENERATORS | GUARANTEED | CONTROLS} | {
    "survivalgan": ("survivalgan", {"covariate_options": SMALL_GAN}),
    "adsgan": ("adsgan", SMALL_GAN),
    "ctgan": ("ctgan", SMALL_GAN),
    "privbayes": ("privbayes", {"epsilon": 50}),
    "paper": ("survivalgan", PAPER | {"covariate_options": SMALL_GAN}),
    "unconditional": ("survivalgan", {"condition": "none", "sampling": "none", "covariate_options": SMALL_GAN}),
    "date": ("survivalgmm", {"time_model": "date", "censoring_network": True}),
    "with dmgp": ("survivalgmm", {"survival": "dmgp"}),
}
EVERY = pytest.mark.parametrize("name", METHODS)


def build(name, steps=5, seed=0):
    return generator_spec(*METHODS[name], controls=True).trained_with({"max_steps": steps}).build(seed)


@EVERY
def test_rows_fit_the_cohort_and_follow_the_seed(name, mixed, tmp_path):
    state, precision = torch.get_rng_state(), torch.backends.mkldnn.matmul.fp32_precision
    generator = build(name).fit(mixed)
    rows = generator.sample(700)
    assert torch.equal(state, torch.get_rng_state()) and torch.backends.mkldnn.matmul.fp32_precision == precision
    assert len(rows) == 700 and len(generator.sample(1)) == 1
    pd.testing.assert_series_equal(rows.dtypes, mixed.frame.dtypes)
    assert rows.isna().any().tolist() == mixed.frame.isna().any().tolist()
    for column in mixed.schema.columns:
        values = rows[column.name].dropna()
        if column.levels:
            assert values.isin(column.levels).all()
        else:
            assert values.between(column.low, column.high).all() and values.round(column.decimals).equals(values)
    storage.save(build(name).fit(mixed), tmp_path / "model")
    pd.testing.assert_frame_equal(storage.load(tmp_path / "model").sample(700), rows)
    assert not build(name, seed=1).fit(mixed).sample(700).equals(rows)
    assert not generator.sample(700, seed=1).equals(rows)


@EVERY
def test_it_learns_a_planted_dependence_and_hazard_ratio(name):
    rng = np.random.default_rng(0)
    treated, dose = rng.integers(2, size=2_000), rng.normal(size=2_000)
    table = pd.DataFrame(
        {"treated": treated, "dose": dose.round(2), "level": (dose + rng.normal(0, 0.5, 2_000)).round(2)}
    )
    cohort = observed(table, rng.exponential(300 * 4.0**treated)[:, None], rng)
    rows = build(name, 2_000 if "vae" in name else 700).fit(cohort).sample(2_000)
    assert rows.dose.corr(rows.level) > 0.5
    assert predictor("cox").fit(cohort.with_rows(rows)).coefficients[1]["treated"] < np.log(0.6)


@pytest.mark.parametrize("name", [*GENERATORS, *GUARANTEED, "paper"])
@pytest.mark.parametrize("shape", ["fewer rows than a batch", "one row over a batch"])
def test_awkward_shapes(name, shape):
    rng = np.random.default_rng(0)
    rows = 143 if shape == "one row over a batch" else 25
    # Times are all below 1, and most batches have no event.
    frame = pd.DataFrame({"time": rng.uniform(0, 0.9, rows), "event": (np.arange(rows) < 2).astype(int)})
    cohort = Cohort(frame.assign(x=rng.normal(size=rows)), "time", "event")
    generator = build(name).fit(cohort)
    assert generator.sample(30).time.between(0, 0.9).all()
    assert all(np.isfinite(getattr(part, "losses", 0)).all() for part in (generator, *generator.parts.values()))


@pytest.mark.parametrize("name", ["cascade", "ctgan", "tvae", "adsgan", "nflows", "privbayes", "private"])
def test_a_cohort_may_have_no_covariates(name, mixed):
    rows = build(name).fit(Cohort(mixed.frame[["time", "event"]], "time", "event")).sample(300)
    assert list(rows) == ["time", "event"] and set(rows.event) == {0, 1, 2}


def test_given_selects_the_conditional_distribution(mixed):
    generator = build("cascade").fit(mixed)
    rows = generator.sample(3_000, {"x2": ["c", "d"], "x0": "55..70"})
    real = mixed.frame[mixed.frame.x2.isin(["c", "d"]) & mixed.frame.x0.between(55, 70)]
    assert len(rows) == 3_000 and rows.x2.isin(["c", "d"]).all() and rows.x0.between(55, 70).all()
    assert rows.x3.mean() == pytest.approx(real.x3.mean(), abs=0.25)
    with pytest.raises(InputError, match="fewer than 10 training rows"):
        generator.sample(5, {"x0": "200.."})
