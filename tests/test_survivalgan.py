import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from survsynth import Cohort, InputError, Synthesizer, metrics
from survsynth.core.errors import FitError
from survsynth.generators.registry import generator_spec
from survsynth.generators.survivalgan.conditional import equalising_weights
from survsynth.neural.adversarial import AdversarialSettings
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


def test_the_default_keeps_the_event_rate_whatever_training_equalised(mixed):
    rows = generator_spec("survivalgan").trained_with({"max_steps": 2}).build(0).fit(mixed).sample(len(mixed))
    assert rows.event.value_counts().equals(mixed.frame.event.value_counts())


@pytest.fixture(scope="module")
def coded():
    """Two columns equal the event, and twelve of noise give nearly every patient levels of their own."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(list("abc"), (400, 12))).add_prefix("noise")
    event = rng.integers(2, size=400)
    return Cohort(frame.assign(a=event, b=event, time=rng.exponential(100, 400).round(1), event=event), "time", "event")


@pytest.mark.parametrize("method", ["survivalgan", "survivalvae"])
@pytest.mark.parametrize("options", [{"condition": "all"}, {"condition_on": ["a", "b"]}], ids=["all", "named"])
def test_an_untrained_generator_knows_nothing_but_the_margins(method, options, coded):
    rows = generator_spec(method, options).trained_with({"max_steps": 1}).build(0).fit(coded).sample(2_000)
    assert (rows.a == rows.b).mean() == pytest.approx(0.5, abs=0.06)
    assert (rows.a == rows.event).mean() == pytest.approx(0.5, abs=0.06)
    assert real_share(rows, coded) < 0.01


def test_a_mixture_of_one_component_knows_nothing_but_the_margins(coded):
    options = {"condition": "all", "covariate_options": {"components": 1}}
    rows = generator_spec("survivalgmm", options).build(0).fit(coded).sample(2_000)
    assert (rows.a == rows.event).mean() == pytest.approx(0.5, abs=0.06) and real_share(rows, coded) < 0.01


def real_share(rows, cohort):
    """Of synthetic rows whose noise columns are a real patient's. Chance gives 400 in 3^12."""
    real, made = (table.filter(like="noise").astype(str).sum(axis=1) for table in (cohort.frame, rows))
    return made.isin(real).mean()


def test_a_trained_generator_follows_its_conditions(coded):
    small = {"generator": [64, 64], "critic": [64, 64], "max_steps": 700}
    options = {"condition_on": ["a"], "covariate_options": small}
    rows = generator_spec("survivalgan", options).build(0).fit(coded).sample(2_000)
    assert (rows.a == rows.event).mean() > 0.9


def test_the_paper_s_conditions_are_drawn_with_replacement(coded, monkeypatch):
    model = generator_spec("survivalgmm", {"condition": "all"}).parts["covariates"].build(0).fit(coded)
    given, generate = [], model._generate
    monkeypatch.setattr(
        model, "_generate", lambda conditions, rng: given.append(conditions) or generate(conditions, rng)
    )
    model.draw(400, np.random.default_rng(0))
    assert len(np.unique(given[0], axis=0)) / 400 == pytest.approx(1 - 1 / np.e, abs=0.05)


@pytest.mark.parametrize("method", ["survivalgan", "survivalvae", "survivalgmm"])
def test_users_cannot_give_the_generator_real_patients_levels(method, coded):
    with pytest.raises(InputError, match="condition=all gives the generator the levels of real patients"):
        Synthesizer(method, condition="all")
    with pytest.raises(InputError, match="condition=all gives the generator the levels of real patients"):
        Synthesizer(method, covariate_options={"condition": "all"})
    with pytest.raises(InputError, match="condition_on parts the cohort too finely"):
        Synthesizer(method, condition_on=[f"noise{n}" for n in range(12)]).fit(coded)


def test_date_gives_the_times_of_the_events_that_are_seen():
    """With rates of 1/1000 and 9/1000, both the events and the censorings that are seen have a median time of 69."""
    rng = np.random.default_rng(0)
    death, loss = rng.exponential([[1_000], [111]], (2, 3_000))
    frame = pd.DataFrame({"x": rng.normal(size=3_000), "time": np.minimum(death, loss), "event": death < loss})
    cohort = Cohort(frame, "time", "event")
    model = generator_spec("survivalgan", {"time_model": "date"}).parts["time"].build(0).fit(cohort)
    for event in (0, 1):
        assert np.median(model.times(cohort.values, np.full(3_000, event), rng)) == pytest.approx(69, rel=0.25)


def test_a_gan_trains_longer_on_more_rows_unless_it_is_given_a_limit():
    steps = [AdversarialSettings().for_rows(rows).batching(rows)[2] for rows in (500, 10_000, 172_000, 2_000_000)]
    assert steps[0] == steps[1] == 1_500 and steps[2] * 128 > 5 * 172_000 and steps[3] == 12_000
    assert AdversarialSettings(max_steps=20).for_rows(172_000).batching(172_000)[2] == 20
    assert AdversarialSettings(epochs=2).for_rows(128_000).batching(128_000)[2] == 2_000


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
