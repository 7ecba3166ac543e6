"""Only possible patients come out: the `rules` rows of data/extracts/expected.tsv, and rules planted at random."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from survsynth import Cohort, InputError, Synthesizer, read_cohort
from survsynth.generators.registry import GENERATORS, generator_spec
from survsynth.papers.datasets.simulators import trial
from survsynth.rules.finding import rules_of

EXPECTED = pd.read_csv(Path(__file__).parent / "data" / "extracts" / "expected.tsv", sep="\t", index_col="file")
BASE = trial(500, np.random.default_rng(0)).frame


def registry_holds(rows, real):
    dates = rows[["born", "diagnosed", "operated", "chemotherapy", "last_seen"]]
    born, diagnosed, operated, chemotherapy, last = (pd.to_datetime(dates[name], format="%d/%m/%Y") for name in dates)
    return [
        list(rows) == list(real) and dates.stack().str.fullmatch(r"\d\d/\d\d/\d{4}"),
        rows.patient.is_unique and ~rows.patient.isin(real.patient) & rows.patient.str.fullmatch(r"T\d{6}"),
        (born < diagnosed) & ~(diagnosed >= operated) & ~(operated >= chemotherapy),
        ~(chemotherapy > last) & ~(operated > last) & (diagnosed <= last) & (last <= "2021-12-31"),
        chemotherapy.isna() | operated.notna(),
        rows.cause.notna() == (rows.status == "Dead"),
    ]


HOLDS = {
    "second-time-within-follow-up": lambda r, _: [
        r.relapse_time <= r.time,
        (r.relapse_time == r.time) | (r.relapse == 1),
    ],
    "part-at-most-whole": lambda r, _: [r.nodes_positive <= r.nodes_examined],
    "parts-sum-to-100": lambda r, _: [r.filter(like="_pct").sum(axis=1) == 100, r.other_pct >= 0],
    "sentinel-codes": lambda r, _: [
        (r.wait_days >= 1) | r.wait_days.isin([-1, -9]),
        ~r.bmi.between(50, 999, "neither"),
        {-1, -9} <= set(r.wait_days) and 999 in set(r.bmi),
    ],
    "county-in-state": lambda r, real: [
        (r.county.str.partition("-")[0] == r.state) | (r.county == "Other (rare)"),
        r.county.nunique() > 0.9 * (real.county.value_counts() >= 5).sum(),
    ],
    "cause-matches-event": lambda r, _: [(r.cause_of_death == "alive") == (r.event == 0)],
    "past-study-close": lambda r, _: [
        r.time <= (2021 - r.entry_year) * 12 - r.entry_month + 1,
        r.whole_years == r.time // 12,
    ],
    "year-month-as-integer": lambda r, _: ["diagnosed" not in r],
    "registry": registry_holds,
}


def test_every_expected_file_is_covered():
    assert set(EXPECTED.query("topic == 'rules'").index) == {f"{name}.csv" for name in HOLDS}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", HOLDS)
def test_the_extract_s_rules_hold(cli, extracts, name, seed):
    source = extracts / f"{name}.csv"
    result = cli("generate", source, *EXPECTED.arguments[source.name].split(), "--seed", seed, "--out", "out.csv")
    assert result.status == 0, result.err
    rows, real = pd.read_csv("out.csv"), pd.read_csv(source)
    assert len(rows) == len(real) and [bool(np.all(part)) for part in HOLDS[name](rows, real)].count(False) == 0


@pytest.mark.parametrize("method", GENERATORS)
def test_every_method_keeps_the_rules(method, extracts, tmp_path):
    options = generator_spec(method).trained_with({"max_steps": 30}).options
    cohort = read_cohort(extracts / "registry.csv", "last_seen", "status", id="patient", origin="diagnosed")
    synthesizer = Synthesizer(method, **options).fit(cohort)
    if method != "adsgan":
        synthesizer.save(tmp_path / "model")
        synthesizer = Synthesizer.load(tmp_path / "model")
    assert all(np.all(part) for part in registry_holds(synthesizer.sample(), pd.read_csv(extracts / "registry.csv")))


def planted(rng):
    """Each gives columns for a table, and the test of a row."""
    rows, time, event = len(BASE), BASE.time, BASE.event
    whole, items = rng.poisson(rng.integers(5, 30), rows), rng.integers(4, size=(rows, 3))
    unit, cuts = rng.choice([7, 30, 365.25]), np.sort(rng.choice(np.arange(52, 72), 2, replace=False))
    hot, flag, code = np.eye(3, dtype=int)[rng.integers(3, size=rows)], rng.random(rows) < 0.4, rng.choice([-99, 999])
    weight, ward = rng.choice([1, 2, 0.5]), rng.integers(20, size=rows)
    return [
        ({"whole": whole, "part": rng.binomial(whole, rng.random(rows))}, lambda r: r.part <= r.whole),
        (
            {"total": items @ [weight, 1, 1]} | dict(zip("abc", items.T, strict=True)),
            lambda r: r.total == weight * r.a + r.b + r.c,
        ),
        (dict(zip(["h1", "h2", "h3"], hot.T, strict=True)), lambda r: r.h1 + r.h2 + r.h3 == 1),
        ({"other unit": (time / unit).round(2)}, lambda r: (r["other unit"] - r.time / unit).abs() < 0.0051),
        (
            {"band": np.array(["x", "y", "z"])[np.digitize(BASE.age, cuts)]},
            lambda r: r.band.map("xyz".index) == np.digitize(r.age, cuts),
        ),
        ({"ward": [f"w{n}" for n in ward], "site": ward // 5}, lambda r: r.ward.str[1:].astype(int) // 5 == r.site),
        (
            {"psa": np.where(BASE.male, rng.gamma(2, 2, rows).round(1), np.nan)},
            lambda r: r.psa.notna() == (r.male == 1),
        ),
        ({"autopsy": np.where(event & flag, "yes", "no")}, lambda r: (r.autopsy == "no") | (r.event == 1)),
        (
            {"score": np.where(rng.random(rows) < 0.1, code, rng.integers(1, 60, rows))},
            lambda r: r.score.between(1, 60) | (r.score == code),
        ),
        (
            {"again": 1 * flag, "when": np.where(flag, np.floor(time * rng.random(rows)), time)},
            lambda r: (r.when <= r.time) & ((r.again == 1) | (r.when == r.time)),
        ),
    ]


@pytest.mark.parametrize("seed", range(15))
def test_planted_rules_are_kept_and_bend_no_margin(seed):
    rng = np.random.default_rng(seed)
    every = planted(rng)
    chosen = [every[place] for place in rng.choice(len(every), 4, replace=False)]
    real = BASE.assign(**{name: values for columns, _ in chosen for name, values in columns.items()})
    rows = Synthesizer(seed=seed).fit(Cohort(real[rng.permutation(real.columns)], "time", "event")).sample(2_000)
    assert [list(columns) for columns, holds in chosen if not holds(rows).all()] == []
    numbers = real.select_dtypes("number")
    assert ((rows[numbers.columns].mean() - numbers.mean()).abs() / numbers.std()).max() < 0.12


def test_unrelated_columns_give_no_rule(mixed):
    assert [rule.text for cohort in (mixed, Cohort(BASE, "time", "event")) for rule in rules_of(cohort)] == []


def test_a_rule_with_a_few_slips_is_reported_and_kept(extracts):
    real = pd.read_csv(extracts / "part-at-most-whole.csv")
    real.loc[3, "nodes_positive"] = real.nodes_examined[3] + 1
    synthesizer = Synthesizer().fit(Cohort(real, "time", "event"))
    assert any("nodes_positive <= nodes_examined holds in all but 1" in notice for notice in synthesizer.notices)
    assert synthesizer.sample(3_000).eval("nodes_positive <= nodes_examined").all()


def test_the_dictionary_lists_rules_and_a_user_may_strike_or_add_one(cli, extracts):
    source = extracts / "part-at-most-whole.csv"
    cli("check", source, "--out", "own.yaml")
    dictionary = yaml.safe_load(Path("own.yaml").read_text())
    assert dictionary["rules"] == ["nodes_positive <= nodes_examined"]
    struck, added = (
        Synthesizer().fit(read_cohort(source, dictionary=dictionary | {"rules": rules})).sample(5_000)
        for rules in ([], ["`Nodes_Positive` - nodes_examined < 1 where sex = 'F'"])
    )
    assert (struck.nodes_positive > struck.nodes_examined).any()
    assert set(added.sex[added.nodes_positive > added.nodes_examined]) == {"M"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("age < 60", "'age' holds 6. on line .* breaks the rule age < 60"),
        ("agee < 60", "Did you mean 'age'"),
        ("age <", "cannot be read"),
        ("age + 1", "must say something"),
        ("sex > 3", "holds words"),
        ("age.real > 0", "not something that a rule can say"),
        ("open('made', 'w') == age", "not something that a rule can say"),
        ("9 ** 9 ** 9 ** 9 < age" + " + 1" * 1_000, "cannot be read"),
    ],
    ids=lambda text: text[:12],
)
def test_a_wrong_rule_is_refused_and_never_run(cli, extracts, rule, message):
    cohort = read_cohort(extracts / "part-at-most-whole.csv", "time", "event", dictionary={"rules": [rule]})
    with pytest.raises(InputError, match=message):
        Synthesizer().fit(cohort)
    assert list(Path().iterdir()) == []


def test_a_lookup_holds_no_rare_level(tmp_path):
    ward = np.r_[np.arange(499) % 8, 99]
    frame = BASE.assign(ward=[f"ward{n}" for n in ward], site=[f"site{n // 2}" for n in ward])
    Synthesizer().fit(Cohort(frame, "time", "event")).save(tmp_path / "model")
    with np.load(tmp_path / "model") as arrays:
        tree = arrays["tree"].tobytes().decode()
    assert "site is determined by ward" in tree and "ward99" not in tree and "site49" not in tree


def test_a_cohort_too_small_for_any_fact_has_no_rules():
    table = pd.DataFrame({"time": np.arange(1, 35), "event": np.arange(34) % 2, "age": np.arange(34) * 7 % 31 + 40})
    assert len(Synthesizer().fit(Cohort(table, "time", "event")).sample()) == 34
