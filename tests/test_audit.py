"""Each check has a planted leak that it alone catches, so that none can be switched off unnoticed."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from survsynth import Cohort, Synthesizer, read_cohort, release
from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.design import Design
from survsynth.metrics.questions import answers
from survsynth.papers.datasets.recipes import load, survival_table
from survsynth.papers.datasets.simulators import observed, trial
from survsynth.privacy.audit import LIMITS, Check, Trial, audit
from survsynth.privacy.nearness import Risk, nearest_rows


def leaked(train, honest, which, noise, rng):
    """`honest` with some of its rows replaced by real ones."""
    x = Design(train, train.schema.columns, every_level=True)(train.values)
    rows = {
        "all": np.arange(len(train)),
        "5%": rng.permutation(len(train))[: len(train) // 20],
        "outliers": np.argsort(-np.square(x).sum(axis=1))[: len(train) // 100],
    }[which]
    values = {
        c.name: train.values[c.name][rows]
        + (not c.levels) * rng.normal(0, noise * np.nanstd(train.values[c.name]), len(rows))
        for c in train.schema.columns
    }
    return train.with_rows(
        train.schema.decode({name: np.r_[values[name], honest.values[name][len(rows) :]] for name in values})
    )


@pytest.mark.parametrize("dataset", ["aids", "support"])
def test_the_audit_passes_cascade_and_blocks_copies(dataset):
    cohort, rng = load(dataset), np.random.default_rng(0)
    cohort = cohort.subset(np.arange(min(len(cohort), 2_000)))
    (train, held_out), held = cohort.split(0, folds=5), cohort.folds(0, 5) == 0
    honest = on_one_schema(train, Synthesizer().fit(train).sample())[1]
    leaks = [leaked(train, honest, which, noise, rng) for which in ("all", "5%", "outliers") for noise in (0, 0.05)]
    verdicts = [audit([Trial(train, held_out, table, held)], 0) for table in (honest, *leaks)]
    assert [any(check.failed for check in checks.values()) for checks in verdicts] == [False] + [True] * 6


def nearest_distances(x):
    return np.sort(np.linalg.norm(x[:, None] - x, axis=2), axis=1)[:, 1]


def near(x, chosen, closeness, rng):
    """A row beside each chosen one, at a share of the distance to its nearest neighbour."""
    away = rng.normal(size=(len(chosen), x.shape[1]))
    return (
        x[chosen] + away / np.linalg.norm(away, axis=1, keepdims=True) * closeness * nearest_distances(x)[chosen, None]
    )


def with_fresh(x, planted, rng):
    return np.r_[planted, rng.normal(size=(len(x) - len(planted), x.shape[1]))]


def most_isolated(x):
    return np.argsort(-nearest_distances(x))


def same_covariance(x, rng):
    return rng.normal(size=(len(x), len(x))) @ x / np.sqrt(len(x))


# For each check or test: the members, their columns, the other patients, and what a leaking generator makes.
PLANTED = {
    "exact_copies": (1_000, 3, 1_000, lambda x, rng: with_fresh(x, x[:1].repeat(30, axis=0), rng)),
    "shadowed": (2_000, 8, 2_000, lambda x, rng: with_fresh(x, near(x, most_isolated(x)[150:190], 0.2, rng), rng)),
    "shadowed_outliers": (1_000, 8, 1_000, lambda x, rng: with_fresh(x, near(x, most_isolated(x)[:7], 0.2, rng), rng)),
    "near_copy_excess": (2_000, 8, 2_000, lambda x, rng: with_fresh(x, near(x, np.arange(120), 0.4, rng), rng)),
    "distance_auc": (2_000, 8, 2_000, lambda x, rng: near(x, np.arange(len(x)), 1.0, rng)),
    "attribute_advantage": (2_000, 8, 2_000, lambda x, rng: x + rng.normal(0, 0.08, x.shape) + 100 * np.eye(8)[0]),
    "spacing": (2_000, 12, 2_000, lambda x, rng: rng.permuted(x, axis=0)),
    "ratio": (600, 40, 600, same_covariance),
}


def failures(members, columns, others, leak, seed=0):
    rng = np.random.default_rng(seed)
    real = rng.normal(size=(members + others, columns))
    return failures_of(real, members, leak(real[:members], rng))


def failures_of(real, members, rows):
    outcome = {"time": 1, "event": 1}
    cohort = Cohort(pd.DataFrame(real).add_prefix("x").assign(**outcome), "time", "event")
    held = np.arange(len(real)) >= members
    made = pd.DataFrame(rows).add_prefix("x").assign(**outcome)
    checks = audit([Trial(cohort.subset(~held), cohort.subset(held), cohort.with_rows(made), held)], 0)
    return {name for name, check in checks.items() if check.failed}


@pytest.mark.parametrize("name", PLANTED)
def test_each_check_alone_catches_its_leak(name):
    failed = failures(*PLANTED[name])
    assert failed and failed <= {name, f"{name}_auc", f"{name}_found"}


def test_the_likelihood_test_alone_catches_members_who_fit_the_copy_too_well():
    rng = np.random.default_rng(0)
    first = rng.normal(size=(6_000, 4))
    second = first + rng.normal(size=first.shape) * np.where(np.arange(6_000) < 2_000, 0.05, 0.12)[:, None]
    failed = failures_of(np.c_[first, second][:4_000], 2_000, np.c_[first, second][5_000:])
    assert failed and failed <= {"likelihood_auc", "likelihood_found"}


@pytest.mark.parametrize("test", ["spacing", "likelihood", "ratio"])
@pytest.mark.parametrize(("figure", "limit"), [("auc", 0.65), ("found", 0.05)])
def test_either_figure_of_a_test_blocks_by_its_estimate(test, figure, limit):
    risks = [Risk(limit + 0.001, 1), Risk(limit - 0.001, 0.01), Risk(limit - 0.03, 0.01)]
    assert [Check(LIMITS[f"{test}_{figure}"], risk).result for risk in risks] == ["failed", "inconclusive", "passed"]


@pytest.mark.parametrize("shape", [(1_000, 4, 1_000), (600, 40, 600)])
def test_a_new_sample_of_the_population_fails_nothing(shape):
    assert failures(*shape, lambda x, rng: rng.normal(size=x.shape)) == set()


def test_real_pairs_of_dates_and_impossible_patients_each_block_a_release(extracts, tmp_path, monkeypatch):
    cohort = read_cohort(extracts / "registry.csv", "last_seen", "status", origin="diagnosed")
    sample, real = Synthesizer.sample, cohort.split(0, folds=5)[0].frame

    def with_real_dates(*arguments):
        rows = sample(*arguments)
        early = pd.to_datetime(real.diagnosed, dayfirst=True).dt.year < 2010
        late = rows.index[pd.to_datetime(rows.diagnosed, dayfirst=True).dt.year > 2011][:120]
        rows.loc[late, ["born", "diagnosed"]] = real.loc[early, ["born", "diagnosed"]].to_numpy()[:120]
        return rows

    def with_a_living_cause(*arguments):
        rows = sample(*arguments)
        return rows.assign(cause=rows.cause.mask(rows.index == rows.cause.isna().idxmax(), "I64"))

    for name, leak in (("date_pairs", with_real_dates), ("impossible", with_a_living_cause)):
        monkeypatch.setattr(Synthesizer, "sample", leak)
        made = release(cohort, tmp_path / name, seed=0)
        assert made.blocked and made.failures == [made.checks[name]]


def test_a_small_cohort_is_inconclusive_and_a_large_one_passes(tmp_path):
    jasa = survival_table("jasa")[["age", "surgery", "transplant", "futime", "fustat"]]
    small = release(Cohort(jasa, "futime", "fustat"), tmp_path / "small", seed=0)
    assert small.verdict == "inconclusive" and (tmp_path / "small" / "synthetic.csv").exists()
    report = (tmp_path / "small-report.html").read_text()
    assert "<h2>Inconclusive" in report and report.count(">Inconclusive</td>") == len(small.undecided)
    assert small.checks["distance_auc"].result == "inconclusive"
    assert release(trial(6_000, np.random.default_rng(0)), tmp_path / "large", seed=0).verdict == "passed"


def test_the_report_names_what_did_not_carry_over(tmp_path, monkeypatch):
    """The copy has the right curves and the right Cox model, and no interaction."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(3_000, 2)), columns=["drug", "gene"]).assign(x=rng.normal(size=3_000))
    crossed = (table.drug == table.gene).to_numpy()
    real, flat = (
        observed(table, rng.exponential(np.where(sign, 500, 1_500))[:, None], rng)
        for sign in (crossed, rng.permutation(crossed))
    )
    assert not any(answer.fate for answer in answers(real, real))
    monkeypatch.setattr(Synthesizer, "sample", lambda *_: flat.frame.assign(x=rng.normal(size=3_000)))
    release(real, tmp_path / "out", seed=0)
    report = (tmp_path / "out-report.html").read_text()
    assert "could mislead" in report and "<td>Interaction of drug = " in report


def test_only_a_method_with_a_known_correction_states_one(tmp_path):
    cohort = trial(300, np.random.default_rng(0))
    for method in ("cascade", "privbayes"):
        release(cohort, tmp_path / method, method=method, seed=0, rows=240)
    assert "1.414" in (tmp_path / "cascade" / "README.txt").read_text()
    assert "no correction is known" in (tmp_path / "privbayes" / "README.txt").read_text()


@pytest.mark.parametrize("terms", [2, 40], ids=["a tree prunes", "every pair is compared"])
def test_the_nearest_rows_are_the_nearest(terms):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(5_000, terms))
    queries = np.r_[table[:5], rng.normal(size=(200, terms))]
    distances, indices = nearest_rows(table, queries, 3)
    truth = cdist(queries, table)
    assert (indices == truth.argsort(axis=1)[:, :3]).all()
    assert distances == pytest.approx(np.sort(truth, axis=1)[:, :3], abs=1e-5)
    assert (distances[:5, 0] == 0).all()
