import numpy as np
import pandas as pd
import pytest

from survsynth import Cohort, InputError, Synthesizer
from survsynth.generators.registry import GENERATORS, generator_spec
from survsynth.papers.datasets.simulators import trial
from survsynth.privacy.guard import guarded
from survsynth.privacy.guarded import Guarded


@pytest.fixture(scope="module")
def exposed():
    frame = trial(300, np.random.default_rng(0)).frame.assign(
        town=np.resize(["north", "south"], 300), children=np.arange(300) % 3
    )
    frame.loc[:3, "town"], frame.loc[4, "age"], frame.loc[5, "bmi"], frame.loc[6, "children"] = "Tinyville", 123, 3.3, 9
    frame.loc[7, ["time", "event"]], frame.loc[8:9, "event"], frame.loc[10, "marker"] = (98_765, 1), 7, np.nan
    return Cohort(frame.assign(mrn=np.arange(300) * 7 + 8_100_000), "time", "event")


@pytest.mark.parametrize("method", GENERATORS)
def test_nothing_rare_reaches_the_rows_or_the_saved_model(method, exposed, tmp_path):
    synthesizer = Synthesizer(method, **generator_spec(method).trained_with({"max_steps": 3}).options).fit(exposed)
    rows = synthesizer.sample(2_000)
    assert "mrn" not in rows and set(rows.town) == {"north", "south"} and set(rows.event) == {0, 1}
    assert rows.age.max() < 100 and rows.bmi.min() > 10 and rows.time.max() < 3_000 and rows.children.max() == 2
    assert rows.marker.notna().all()
    assert not any("Tinyville" in notice or "123" in notice for notice in synthesizer.notices)
    if method != "adsgan":
        synthesizer.save(tmp_path / "model")
        with np.load(tmp_path / "model") as arrays:
            tree = arrays["tree"].tobytes().decode()
            assert not any(
                np.isin([98_765, 8_100_007], arrays[name]).any() for name in arrays if arrays[name].dtype.kind == "f"
            )
        assert "Tinyville" not in tree and "98765.0" not in tree and "real_rows" not in tree


def test_an_ordinary_cohort_is_left_alone():
    cohort = trial(500, np.random.default_rng(1))
    safe, notices = guarded(cohort, np.random.default_rng(0))
    assert notices == []
    pd.testing.assert_frame_equal(safe.frame, cohort.frame)


def test_many_rare_levels_are_pooled(mixed):
    towns = np.where(np.arange(600) < 90, [f"town{row // 2}" for row in range(600)], "city")
    safe, _ = guarded(Cohort(mixed.frame.assign(town=towns), "time", "event"), np.random.default_rng(0))
    assert safe.frame.town.value_counts().to_dict() == {"city": 510, "Other (rare)": 90}


def test_copies_are_held_to_the_rate_of_an_unseen_row():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(
        {"age": rng.integers(40, 80, 600), "time": rng.integers(1, 30, 600), "event": rng.integers(2, size=600)}
    )
    generator = Guarded.around(generator_spec("bootstrap", controls=True)).build(0).fit(Cohort(frame, "time", "event"))
    unique = frame.drop_duplicates(keep=False)
    pairs = (frame.value_counts() == 2).sum()
    assert len(generator.sample(600).merge(unique)) <= 2 * pairs < len(generator.inner.sample(600).merge(unique))
    assert generator.copies_too_often()


@pytest.mark.parametrize(("method", "options"), [("adsgan", {}), ("survivalgan", {"time": "point"})])
def test_a_model_that_needs_patients_cannot_be_saved(method, options, tmp_path):
    with pytest.raises(InputError, match="cannot be saved: to sample, it needs"):
        Synthesizer(method, **options).save(tmp_path / "model")
