import numpy as np
import pandas as pd
import pytest
from pytest import approx

from survsynth import evaluate
from survsynth.metrics import fidelity
from survsynth.papers.datasets import recipes
from survsynth.papers.reporting.claims import claims, corrected_interval, summary
from survsynth.papers.reporting.overview import overview
from survsynth.papers.reporting.printed import printed_and_ours
from survsynth.papers.reporting.score_tables import by_dataset
from survsynth.privacy import nearness as privacy

NORMAL = np.random.default_rng(0).normal(size=(3, 1_500, 4))


def test_jensen_shannon_spans_0_to_1():
    values = np.arange(100.0)
    assert fidelity.jensen_shannon(values, values, False) == 0
    assert fidelity.jensen_shannon(values, values + 1_000, False) == approx(1)
    assert fidelity.jensen_shannon(values, values * np.nan, True) == approx(1)


def test_sliced_wasserstein_of_a_shift():
    assert fidelity.sliced_wasserstein(NORMAL[0], NORMAL[0] + [2, 0, 0, 0], 0, 2_000) == approx(
        2 / np.sqrt(4), rel=0.03
    )


def test_neighbour_scores_tell_collapse_from_spread():
    alike, narrow, wide = (fidelity.neighbour_scores(NORMAL[0], NORMAL[1] * scale, 0) for scale in (1, 0.3, 3))
    assert alike["density"] == approx(1, abs=0.07) and alike["coverage"] == approx(1 - 2**-5, abs=0.02)
    assert narrow["recall"] < 0.3 < 0.95 < narrow["precision"] and wide["precision"] < 0.4 < 0.95 < wide["recall"]


def test_attribute_inference_gains_only_from_a_copy():
    honest, copied = (
        privacy.attribute_advantage(NORMAL[0], NORMAL[1], rows, np.arange(4), np.random.default_rng(0))
        for rows in NORMAL[[2, 0]]
    )
    assert abs(honest.value) < 3 * honest.error and copied.value > 0.8


def test_a_failed_fit_is_a_status_and_never_a_number(mixed):
    train, test = mixed.split(0)
    scores = (
        evaluate(train, train.frame.assign(event=0), test, models=["cox"])
        .set_index("metric")
        .loc[["c_index", "coefficient_shift"]]
    )
    assert scores.value.isna().all() and set(scores.status) == {"failed: there are no events"}


def test_a_table_marks_the_best_counts_failures_and_keeps_text_as_text():
    scores = [("a", 0.7), ("a", 0.8), ("b", 0.6), ("b", np.nan), ("bootstrap", 0.9), ("bootstrap", 0.9)]
    rows = pd.DataFrame(scores, columns=["method", "value"]).assign(metric="c_index", model="best")
    rows = pd.concat([rows, pd.DataFrame({"method": ["c", "c"], "metric": "*", "model": ""})]).assign(
        dataset="my_data", cause=""
    )
    table = by_dataset(rows, ["c_index"], {"a": "A | 5% <b>", "b": "B", "c": "C", "bootstrap": "Control"})
    assert table.cells.my_data.tolist() == ["0.750 ± 0.071", "0.600 (1 failed)", "2 failed", "0.900 ± 0.000"]
    assert r"| C-index | A \| 5% \<b\> | **0.750 ± 0.071** |" in table.markdown("")
    assert r"5\% $<$b$>$ & \textbf{0.750 $\pm$ 0.071}" in table.latex("") and r"my\_data" in table.latex("")


def test_overlapping_training_sets_widen_the_interval():
    differences = pd.Series([1.0, 2, 3, 4, 5])
    assert corrected_interval(differences, 0.5) == approx((3, 2.776445 * np.sqrt(0.7 * 2.5)))


@pytest.mark.parametrize(
    ("name", "rows", "covariates", "events"),
    [
        ("aids", 1_151, 11, [96]),
        ("nafld", 17_549, 5, [1_364]),
        ("support", 9_105, 30, [6_201]),
        ("flchain-causes", 7_874, 8, [567, 745, 857]),
        ("mgus2", 1_384, 6, [115, 860]),
    ],
)
def test_recipes(name, rows, covariates, events):
    cohort = recipes.load(name)
    assert (cohort.covariates.shape, np.bincount(cohort.event)[1:].tolist()) == ((rows, covariates), events)


def test_metabric_counts_death_as_the_event(tmp_path):
    table = {
        "patient_id": range(4),
        "overall_survival_months": 9.5,
        "overall_survival": [1, 0, 0, 0],
        "death_from_cancer": None,
    }
    pd.DataFrame(table | {"age": [50, 60, 70, None], "tp53_mut": ["0", "H178P", "0", "0"]}).to_csv(
        tmp_path / "m.csv", index=False
    )
    cohort = recipes.metabric(tmp_path / "m.csv")
    assert cohort.event.tolist() == [0, 1, 1] and cohort.covariates.to_dict("list") == {
        "age": [50, 60, 70],
        "tp53_mut": [0, 1, 0],
    }


def test_a_claim_holds_or_fails_only_if_its_whole_interval_says_so():
    wobble = np.array([-0.01, 0.01, 0, 0.01, -0.01])
    scores = {
        "survivalgan-paper": 0.7 + 0 * wobble,
        "ctgan": 0.6 + wobble,
        "tvae": 0.8 + wobble,
        "nflows": 0.685 + wobble,
    }
    rows = pd.DataFrame(
        {"metric": metric, "model": "best", "dataset": "d", "method": method, "run": run, "value": value}
        for metric in ("c_index", "brier")
        for method, values in scores.items()
        for run, value in enumerate(values)
    )
    labels = {name: name for name in scores}
    verdicts = claims(rows, labels, []).numbers.set_index(["metric", "against"]).verdict
    # An uncorrected interval, of 0.012, would call the lead of 0.015 over NFlows clear.
    assert verdicts["c_index"].to_dict() == {"ctgan": "held", "tvae": "failed", "nflows": "inconclusive"}
    assert verdicts["brier"].to_dict() == {"ctgan": "failed", "tvae": "held", "nflows": "inconclusive"}
    assert summary(rows[rows.method != "tvae"], labels, []).cells.to_numpy().tolist() == [["1 / 1 / 0", "0 / 1 / 1"]]
    assert summary(rows[rows.method == "tvae"], labels, []).cells.empty


def scores_of(values):
    rows = pd.DataFrame(values, columns=["method", "dataset", "value"])
    return rows.assign(metric="c_index", model="best", cause="", run="0.0")


def test_the_overview_weighs_datasets_equally_and_has_no_mean_where_one_failed():
    rows = scores_of([("a", "x", 0.6), ("a", "x", 0.8), ("a", "y", 0.9), ("b", "x", 0.9), ("b", "y", np.nan)])
    assert overview(rows, ["c_index"], {"a": "A", "b": "B"}).cells["C-index"].to_dict() == {"A": "0.800", "B": ""}


def test_printed_figures_stand_beside_both_protocols():
    default = [{"metric": "c_index", "method": "tvae", "mean": 0.71, "sd": 0.02}]
    table = printed_and_ours(scores_of([("ctgan", "aids", 0.6), ("tvae", "aids", 0.65)]), {}, default)
    assert table.cells.to_numpy().tolist() == [
        ["0.546 ± 0.08", "0.600", ""],
        ["0.564 ± 0.04", "0.650", "0.710 ± 0.020"],
    ]
