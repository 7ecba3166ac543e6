import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from survsynth import metrics
from survsynth.core.errors import FitError
from survsynth.generators.registry import generator_spec
from survsynth.generators.survivalgan.conditional import equalising_weights
from survsynth.neural.encoder import TabularEncoder
from survsynth.neural.training import Training, train


def test_the_encoder_loses_nothing(mixed):
    rng = np.random.default_rng(0)
    encoder = TabularEncoder(mixed.schema.columns, mixed.values, 10, rng)
    decoded = encoder.decode(*encoder.encode(mixed.values, rng))
    for name, values in mixed.values.items():
        assert_allclose(decoded[name], values, atol=1e-6)


def test_training_sees_each_cell_equally_often():
    cells, rng, seen = np.repeat([[0], [1], [2]], [900, 90, 10], axis=0), np.random.default_rng(0), []
    rows = rng.permutation(1_000)[:800]

    def step(batch):
        seen.extend(batch)
        return torch.zeros(())

    train(
        torch.nn.Linear(1, 1),
        step,
        None,
        rows,
        Training(max_steps=100, patience=None),
        rng,
        equalising_weights(cells[rows]),
    )
    assert set(seen) <= set(rows)
    assert_allclose(np.bincount(cells[seen, 0]) / len(seen), 1 / 3, atol=0.02)


def test_a_diverged_loss_is_a_fit_error():
    with pytest.raises(FitError, match="diverged at step 1"):
        train(
            torch.nn.Linear(1, 1),
            lambda _: torch.tensor(np.nan),
            None,
            np.arange(9),
            Training(),
            np.random.default_rng(0),
        )


def test_generation_uses_the_data_s_frequencies_and_keeps_rows_with_their_conditions(mixed):
    options = {"condition_on": ["x2"]}
    rows = generator_spec("survivalgan", options).trained_with({"max_steps": 2}).build(0).fit(mixed).sample(len(mixed))
    assert rows.event.value_counts().equals(mixed.frame.event.value_counts())
    made, real = (table.groupby(["x2", "event"]).size() / len(mixed) for table in (rows, mixed.frame))
    assert made.sub(real, fill_value=0).abs().max() < 0.015


def test_sampled_times_keep_the_curve_better_than_point_times(mixed):
    def divergence(time):
        rows = generator_spec("survivalgmm", {"time": time}).build(0).fit(mixed).sample(3_000)
        return metrics.km_divergence((mixed.time, mixed.event), (rows.time, rows.event))

    assert divergence("sampled") < min(0.02, divergence("point"))


def test_variants_share_the_parts_that_they_do_not_change():
    base, changed = (generator_spec("survivalgan", options).parts for options in ({}, {"sampling": "none"}))
    assert base["time"].key == changed["time"].key
    assert base["covariates"].key != changed["covariates"].key


def test_asking_for_a_gpu_uses_one_only_if_it_exists(monkeypatch):
    for present, device in ((True, "cuda"), (False, "cpu")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda present=present: present)
        assert (Training(device="cuda").hardware.type, Training().hardware.type) == (device, "cpu")
