import numpy as np
import pandas as pd
import pytest
import yaml

from survsynth import Cohort, InputError, Synthesizer, read_cohort
from survsynth.generators.noise import SeededNoise
from survsynth.generators.registry import generator_spec
from survsynth.privacy.budget import Budget

PUBLIC = {
    "public": True,
    "censored": 0,
    "columns": {
        "age": {"type": "integer", "min": 0, "max": 110},
        "sex": {"type": "category", "levels": ["F", "M", "X"]},
        "stage": {"type": "category", "levels": ["I", "II", "III"]},
        "bmi": {"type": "number", "min": 10, "max": 60, "decimals": 1},
        "marker": {"drop": True},
        "time": {"type": "integer", "min": 0, "max": 5000},
        "event": {"type": "category", "levels": [0, 1]},
    },
}


@pytest.mark.parametrize("make", [Budget, lambda: SeededNoise(np.random.default_rng(0))])
def test_each_mechanism_has_its_scale(make):
    noise = make()
    assert np.abs(noise.laplace(np.zeros(8_000), 2, 0.5)).mean() == pytest.approx(4, rel=0.08)
    assert noise.spent == pytest.approx(0.5)
    # The odds of the better candidate are exp(epsilon * gap / (2 * sensitivity)).
    # OpenDP's permute-and-flip betters them.
    wins = np.mean([noise.select(np.array([0.0, 2.0]), 1, 1) for _ in range(1_500)])
    assert wins == pytest.approx(1 - np.exp(-1) / 2 if isinstance(noise, Budget) else 1 / (1 + np.exp(-1)), abs=0.06)


def test_counts_get_the_noise_of_their_share_of_the_budget():
    cohort = Cohort(
        pd.DataFrame({"x": [0, 1] * 500, "time": [1, 2] * 500, "event": [0, 1, 1, 0] * 250}), "time", "event"
    )
    spec = generator_spec("privbayes", {"epsilon": 2})
    fits = [spec.build(seed).fit_through(SeededNoise(np.random.default_rng(seed)), cohort) for seed in range(300)]
    assert all(fit.noise.spent == pytest.approx(2) for fit in fits)
    assert np.mean([np.abs(fit.tables[0] - 500) for fit in fits]) == pytest.approx(2 * 3 / (0.7 * 2), rel=0.12)


def declared(inputs, tmp_path, content):
    (tmp_path / "dictionary.yaml").write_text(yaml.safe_dump(content))
    return read_cohort(inputs / "clean-control.csv", "time", "event", dictionary=tmp_path / "dictionary.yaml")


def test_epsilon_is_claimed_only_under_a_public_dictionary(inputs, tmp_path):
    assert Synthesizer("privbayes").fit(declared(inputs, tmp_path, PUBLIC | {"public": False})).epsilon is None
    first, second = (Synthesizer("privbayes", seed=1).fit(declared(inputs, tmp_path, PUBLIC)) for _ in range(2))
    assert first.epsilon == pytest.approx(1)
    assert not first.sample(500).equals(second.sample(500))
    dictionary = first.generator.schema
    assert (dictionary["age"].low, dictionary["age"].high, dictionary["sex"].levels) == (0, 110, ("F", "M", "X"))


def test_a_public_dictionary_must_be_whole(inputs, tmp_path):
    partial = PUBLIC | {"columns": PUBLIC["columns"] | {"age": {"type": "integer"}}}
    with pytest.raises(InputError, match="'age' needs a type, and its levels or its min and max"):
        Synthesizer("privbayes").fit(declared(inputs, tmp_path, partial))
