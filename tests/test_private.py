"""What `private` recovers of a known truth, and how its public dictionary is written and read."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from test_private_guarantee import PUBLIC, patients

from survsynth import Cohort, InputError, Synthesizer, read_cohort
from survsynth.cli.main import main
from survsynth.cohort.declaration import read_declaration
from survsynth.core.errors import FitError
from survsynth.generators.private.cells import Cells
from survsynth.generators.private.outcome_margin import OutcomeMargin
from survsynth.generators.registry import generator_spec
from survsynth.papers.datasets.rounded import rounded_dictionary
from survsynth.privacy.public import as_declared
from survsynth.stats.partial_likelihood import PartialLikelihood
from survsynth.stats.risk_sets import Endpoint


def seeded(table, dictionary, epsilon=1, seed=0):
    cohort = as_declared(Cohort(table, dictionary=dictionary))
    return generator_spec("private", {"epsilon": epsilon}).build(seed).fit(cohort)


def cox(rows, terms, cause=1):
    outcome = Endpoint(rows.time.to_numpy(float), rows.event.to_numpy(int))
    return PartialLikelihood(np.column_stack(terms).astype(float), outcome, cause).fit().coefficients


def changed(**columns):
    return PUBLIC | {"columns": PUBLIC["columns"] | columns}


@pytest.fixture(scope="module")
def table():
    return patients(6_000, np.random.default_rng(0))


@pytest.fixture(scope="module")
def model(table):
    return seeded(table, PUBLIC)


def test_it_recovers_each_cause_s_hazard_ratios(model):
    rows = model.sample(6_000)
    terms = [rows.age / 15, rows.treated]
    assert cox(rows, terms, 1) == pytest.approx([1, 0], abs=0.2)
    assert cox(rows, terms, 2) == pytest.approx([0, -np.log(2)], abs=0.25)


def test_it_recovers_margins_gaps_and_a_skewed_number_under_loose_bounds(table, model):
    rows, quantiles = model.sample(6_000), [0.1, 0.5, 0.9]
    assert model.rows == pytest.approx(6_000, abs=80) and list(rows) == [name for name in table if name != "note"]
    for name in ("age", "marker", "time"):
        assert rows[name].quantile(quantiles).tolist() == pytest.approx(table[name].quantile(quantiles), rel=0.15)
    for name in ("site", "event"):
        assert rows[name].value_counts().sub(table[name].value_counts(), fill_value=0).abs().max() < 120
    assert rows.marker.isna().mean() == pytest.approx(0.1, abs=0.02) and rows.age.notna().all()
    assert rows.time.round(2).equals(rows.time) and rows.time.max() <= 20 and rows.age.dtype == "Int64"


def test_samples_differ_in_their_rows_and_hardly_in_their_hazard_ratios(model):
    samples = [model.sample(1_500, seed=seed) for seed in range(6)]
    estimates = [cox(rows, [rows.age / 15, rows.treated])[1] for rows in samples]
    assert not samples[0].equals(samples[1]) and model.sample(1_500, seed=0).equals(samples[0])
    assert np.std(estimates) < 0.5 * 2 / np.sqrt((samples[0].event == 1).sum())  # Half of a standard error.
    assert len(model.sample(1)) == 1 and set(model.sample(20, {"site": "b"}).site) == {"b"}


def test_it_recovers_dependence_a_heap_and_the_levels_that_matter_among_many():
    rng = np.random.default_rng(0)
    size, centre = rng.normal(size=8_000), np.where(rng.random(8_000) < 0.15, 7, rng.integers(60, size=8_000))
    dose = np.where(size + rng.normal(size=8_000) < -0.5, 0, rng.gamma(3, 10, 8_000).round() + 1)
    time = rng.exponential(1 / np.where(centre == 7, 3, 1))
    table = pd.DataFrame({"size": size, "weight": size + rng.normal(0, 0.6, 8_000), "dose": dose})
    table = table.round(2).assign(centre=[f"c{own}" for own in centre], time=time.clip(0, 2).round(3), event=time < 2)
    rows = seeded(table, rounded_dictionary(Cohort(table, "time", "event"))).sample(8_000)
    assert rows["size"].corr(rows.weight) == pytest.approx(table["size"].corr(table.weight), abs=0.1)
    assert (rows.dose == 0).mean() == pytest.approx((dose == 0).mean(), abs=0.02)
    assert cox(rows, [rows.centre == "c7"])[0] == pytest.approx(np.log(3), abs=0.25) and rows.centre.nunique() > 50


def test_a_large_budget_buys_interactions_and_changing_effects_and_a_small_one_does_not():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(2, size=(3, 8_000))
    early, late = (rng.exponential(size=8_000) / np.exp(a * b + effect * c) for effect in (1, 0))
    time = np.where(early < 0.3, early, 0.3 + late)
    table = pd.DataFrame({"a": a, "b": b, "c": c, "time": time.clip(0, 3).round(3), "event": (time < 3) * 1})
    dictionary = rounded_dictionary(Cohort(table, "time", "event"))
    rows = seeded(table, dictionary, epsilon=4).sample(8_000)
    assert cox(rows, [rows.a, rows.b, rows.a * rows.b, rows.c])[:3] == pytest.approx([0, 0, 1], abs=0.2)
    first, last = rows.assign(event=rows.event * (rows.time < 0.25)), rows[rows.time > 0.4]
    found = [cox(own, [own.c, own.a * own.b])[0] for own in (first, last)]
    assert found == pytest.approx([1, 0], abs=0.25)
    assert len(seeded(table[:500], dictionary, epsilon=0.5).hazards.effects) == 3


def test_a_wide_table_keeps_the_terms_that_bear_on_the_outcome():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3_000, 60)).round(2)).add_prefix("x")
    table = table.assign(time=(rng.exponential(size=3_000) / np.exp(0.8 * table.x41)).clip(0, 5).round(2), event=1)
    table["event"] = (table.time < 5) * 1
    model = seeded(table, rounded_dictionary(Cohort(table, "time", "event")))
    rows = model.sample(3_000)
    assert len(model.hazards.terms) < 60 and cox(rows, [rows.x41])[0] == pytest.approx(0.8, abs=0.25)


def test_the_outcome_margin_s_derivatives_are_those_of_its_shares(table):
    rng, time = np.random.default_rng(0), as_declared(Cohort(table[:5], dictionary=PUBLIC)).schema.time_column
    margin = OutcomeMargin(Cells(time.changed(high=0.05)), 3)
    logits, members = rng.normal(-2, 1, 18), rng.integers(2, size=(4, 18)) * 1.0
    shares, derivatives = margin._link(logits, members)
    steps = [(margin._link(logits + 1e-6 * step, members)[0] - shares) / 1e-6 for step in np.eye(18)]
    assert derivatives() == pytest.approx(np.transpose(steps), abs=1e-5)


@pytest.mark.parametrize("kept", [[], ["treated"], ["age", "site"]])
@pytest.mark.parametrize(("rows", "epsilon"), [(1, 100), (30, 0.01)])
def test_any_shape_gives_rows(kept, rows, epsilon, table):
    dropped = {name: {"drop": True} for name in ("age", "marker", "site", "treated") if name not in kept}
    drawn = seeded(table[:rows], changed(**dropped), epsilon).sample(50)
    assert list(drawn) == [*kept, "time", "event"] and drawn.time.between(0, 20).all() and len(drawn) == 50


def test_declared_rules_hold_even_where_the_real_rows_break_them(table, tmp_path):
    rules = {"rules": ["treated == 0 where age > 70", "marker <= age"], "nearly": ['empty(marker) where site == "b"']}
    Synthesizer("private").fit(Cohort(table[:2_000], dictionary=PUBLIC | rules)).save(tmp_path / "model")
    rows = Synthesizer.load(tmp_path / "model").sample(3_000)
    assert set(rows.treated[rows.age > 70]) == {0} and set(rows.treated) == {0, 1}
    assert not (rows.marker > rows.age).any() and rows.marker[rows.site == "b"].isna().all()
    with pytest.raises(FitError, match="keep the dictionary's rules"):
        seeded(table[:50], PUBLIC | {"rules": ["age > 200"]}).sample(10)


def test_each_row_is_clamped_by_itself(tmp_path):
    lines = ["140,5000,zz,1,,25,1", "7,<2,B,,x,-3,2", ",n/a,,1,x,,1", "old,2 mg,a,0,x,4.5,9"]
    (tmp_path / "cohort.csv").write_text("\n".join([",".join(PUBLIC["columns"]), *lines]))
    cohort = read_cohort(tmp_path / "cohort.csv", dictionary=PUBLIC)
    rows = as_declared(cohort).frame.astype(object).where(lambda frame: frame.notna(), None)
    assert rows.to_numpy().tolist() == [
        [100, 1000, None, 1, 20, 0],
        [18, pytest.approx(2, abs=1e-5), "b", 0, 0, 2],
        [59, None, None, 1, 0, 0],
        [59, 2, "a", 0, 4.5, 0],
    ]
    assert any("holds 140 on line 2" in notice and "clamped" in notice for notice in cohort.notices)


@pytest.mark.parametrize(
    ("dictionary", "message"),
    [
        (PUBLIC | {"public": False, "columns": {}}, "says public: true"),
        (PUBLIC | {"id": "note", "columns": {}}, "cannot yet cover ids"),
        (PUBLIC | {"entry": "zero", "columns": {}}, "cannot yet cover entry times"),
        (PUBLIC | {"rules": ["site is determined by treated"]}, "learnt from the real rows"),
        (PUBLIC | {"rules": ["height > 3"]}, "no column 'height'"),
        (changed(age={"type": "integer"}), "'age' needs a type, and its levels or its min and max"),
        (changed(treated={"type": "category", "levels": [0, 1, 1]}), "each listed once"),
        (changed(event={"type": "integer", "min": 0, "max": 2}), "needs type: category"),
        (changed(time={"type": "number", "min": -1, "max": 99}), "min of 0 or more"),
    ],
)
def test_what_cannot_be_protected_is_refused(dictionary, message):
    table = patients(100, np.random.default_rng(0)).assign(note=np.arange(100))
    with pytest.raises(InputError, match=message):
        Synthesizer("private").fit(
            Cohort(table.assign(**{"zero": 0} if "entry" in dictionary else {}), dictionary=dictionary)
        )


@pytest.mark.parametrize("role", [{"visit": "age"}, {"entry": "age"}])
def test_several_rows_a_patient_are_refused_by_the_dictionary_alone(role, table):
    cohort = Cohort(table[:50], dictionary=PUBLIC)
    cohort.declaration = cohort.declaration.changed(id="note", **role)
    with pytest.raises(InputError, match="several rows a patient"):
        Synthesizer("private").fit(cohort)


def test_the_template_is_the_same_whatever_the_rows_and_works_once_filled_in(cli, table):
    texts = []
    for rows in (table[:300], table[300:302].assign(age="?")):
        rows.rename(columns={"note": "no: {x}"}).to_csv("cohort.csv", index=False)
        texts.append(cli("check", "cohort.csv", "--public"))
    assert texts[0] == texts[1] and texts[0].err == ""
    blank = yaml.safe_load(texts[0].out)
    assert list(blank["columns"]) == ["age", "marker", "site", "treated", "no: {x}", "time", "event"]
    table[:300].to_csv("cohort.csv", index=False)
    Path("public.yaml").write_text(cli("check", "cohort.csv", "--public").out)
    arguments = ("cohort.csv", "--dictionary", "public.yaml", "--method", "private", "--epsilon", 2, "--out", "out.csv")
    assert "'age' needs a type" in cli("generate", *arguments).err
    Path("public.yaml").write_text(yaml.safe_dump(blank | {"censored": 0, "columns": PUBLIC["columns"]}))
    checked = cli("check", "cohort.csv", "--dictionary", "public.yaml")
    assert "all that a guarantee needs" in checked.err
    assert read_declaration(yaml.safe_load(checked.out)) == read_declaration("public.yaml")
    assert "epsilon = 2 and delta = 1e-06" in cli("generate", *arguments).err and Path("out.csv").exists()


def test_epsilon_is_refused_wherever_no_guarantee_would_follow(cli, table):
    table[:200].to_csv("cohort.csv", index=False)
    Path("public.yaml").write_text(yaml.safe_dump(PUBLIC))

    def told(*arguments):
        return cli("generate", "cohort.csv", *arguments, "--out", "out.csv").err

    public = ("--dictionary", "public.yaml")
    assert "cascade cannot honour --epsilon" in told(*public, "--epsilon", 1)
    assert "privbayes cannot honour --delta" in told(*public, "--method", "privbayes", "--delta", 1e-6)
    assert "check --public" in told("--method", "privbayes", "--epsilon", 1)
    assert all(
        "epsilon: Input should" in told(*public, "--method", "private", "--epsilon", e) for e in (0, "nan", "inf")
    )
    assert not Path("out.csv").exists()
    assert "private with epsilon = 3;" in told(*public, "--method", "privbayes", "--epsilon", 3)


def test_the_guard_still_refuses_repeated_patients_under_a_public_dictionary(table):
    assert len(Synthesizer().fit(Cohort(table[:200], dictionary=PUBLIC)).sample()) == 200
    with pytest.raises(InputError, match="distinct_patients"):
        Synthesizer().fit(Cohort(pd.concat([table[:60]] * 4), dictionary=PUBLIC))


def test_the_manual_s_steps_run_as_they_are_written(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "private.md").read_text()
    cohort = pd.read_csv(inputs / "three-causes.csv").rename(columns={"time": "days", "event": "status"})
    cohort.to_csv("cohort.csv", index=False)
    blank, *fits = (shlex.split(line) for line in re.findall(r"\./run survsynth (.* cohort\.csv .*)", page))
    assert main(blank) == 0 and len(fits) == 3
    Path("public.yaml").write_text(re.search(r"```yaml\n(.*?) *```", page, re.DOTALL)[1])
    assert [main(words) for words in fits] == [0, 0, 0] and Synthesizer.load("private.model").epsilon == 1
