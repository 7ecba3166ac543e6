"""The `leaks` rows of data/extracts/expected.tsv, and other faults of their kinds. Repeats are in test_repeats.py."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.parquet
import pyreadstat
import pytest

from survsynth import Cohort, InputError, Synthesizer, read_cohort
from survsynth.papers.datasets.simulators import trial
from survsynth.privacy.public import as_declared

DAYS = ("--time", "days", "--event", "status")
BASE = trial(200, np.random.default_rng(0)).frame


def text_table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def generate(cli, extracts):
    def run(name, *arguments, out="out.csv"):
        result = cli("generate", name if Path(name).exists() else extracts / name, *arguments, "--out", out)
        assert result.status == 0, result.err
        return (text_table(out) if out.endswith("csv") else pyreadstat.read_dta(out)), result.err

    return run


def rows_that_differ(first, second, dictionary):
    tables = [
        np.column_stack(list(as_declared(read_cohort(p, dictionary=dictionary)).values.values()))
        for p in (first, second)
    ]
    return (~np.isclose(*tables, rtol=0, atol=0, equal_nan=True)).any(axis=1).sum()


def test_neighbouring_files_differ_in_one_encoded_row(extracts):
    assert (
        rows_that_differ(extracts / "neighbour-a.csv", extracts / "neighbour-b.csv", extracts / "neighbour.yaml") == 1
    )


@pytest.mark.parametrize("seed", range(25))
def test_under_a_public_dictionary_one_row_changes_one_row(seed, tmp_path):
    rng, mark = np.random.default_rng(seed), ".,"[seed % 2]
    cells = {
        "crp": ["<3", "<5", ">30", "7", "7.25", "1.234", "2.500", "NA", "unknown", "", "99"],
        "gene": ["aa", "Aa", "AA", " aA", "NA", ""],
        "kind": ["Total", "total", "1", "1.0", "01", "None"],
        "days": ["10", "1.000", "250", "7.5"],
        "status": ["alive", "Lost", "DEAD", "dead", "relapse"],
    }
    dictionary = {"public": True, "time": "days", "event": "status", "censored": ["alive", "lost"], "decimal": mark}
    dictionary["distinct_patients"], dictionary["columns"] = (
        True,
        {
            "crp": {"type": "number", "min": 0, "max": 40, "missing": [99], "gaps": True},
            "gene": {"type": "category", "levels": ["aa", "Aa"], "gaps": True},
            "kind": {"type": "category", "levels": ["Total", "1", "01", "None"]},
            "days": {"type": "number", "min": 0, "max": 3000},
            "status": {"type": "category", "levels": ["alive", "lost", "dead", "relapse"]},
        },
    )
    table = pd.DataFrame({name: rng.choice(rng.choice(own, 2), 40) for name, own in cells.items()})
    table.loc[0, "status"] = "dead"
    other = table.copy()
    other.iloc[rng.choice([1, 39])] = [rng.choice(own) for own in cells.values()]
    for name, rows in (("a.csv", table), ("b.csv", other)):
        rows[["crp", "days"]] = rows[["crp", "days"]].map(lambda cell: cell.replace(".", mark))
        rows.to_csv(tmp_path / name, index=False, sep=";")
    assert rows_that_differ(tmp_path / "a.csv", tmp_path / "b.csv", dictionary) <= 1


def test_only_a_guarantee_that_holds_is_stated_and_no_count_stands_beside_it(cli, extracts):
    source, method = extracts / "neighbour-a.csv", ("--method", "privbayes")
    public = ("--dictionary", extracts / "neighbour.yaml")
    told = cli("release", source, *public, *method, "--out", "private").err
    assert "keep them private" in told and " rows)" not in told and "cells of" not in told
    cli("release", source, *DAYS, *method, "--out", "plain", "--seed", 0)
    cli("release", source, *public, *method, "--option", "epsilon=50", "--out", "weak", "--seed", 0)
    assert json.loads(Path("private/manifest.json").read_text())["differential_privacy"]["epsilon"] == 1
    assert not any("epsilon" in Path(name, "manifest.json").read_text() for name in ("plain", "weak"))


def test_a_private_release_holds_out_the_same_rows_whatever_they_hold(extracts):
    cohort = read_cohort(extracts / "neighbour-a.csv", dictionary=extracts / "neighbour.yaml")
    flipped = cohort.with_rows(cohort.frame.assign(status=cohort.frame.status.to_numpy()[::-1]))
    assert cohort.split(0)[0].time.tolist() == flipped.split(0)[0].time.tolist()


@pytest.mark.parametrize("censored", [0, "0", "In remission"])
def test_a_code_or_its_label_names_the_censored(extracts, censored):
    cohort = read_cohort(extracts / "labelled-event.dta", "days", "status", censored=censored)
    assert cohort.causes == 1 and (cohort.event == 0).sum() == 100


def test_a_partly_labelled_number_stays_a_number(generate):
    (rows, described), _ = generate("labelled-top-code.dta", *DAYS, out="out.dta")
    assert rows.age.dtype.kind in "if" and rows.age.nunique() > 20
    assert described.variable_value_labels == {"age": {85: "85 or older"}}


def test_labels_go_back_to_stata_in_their_order(generate):
    (rows, described), _ = generate("ordered-labels.dta", "--given", "grade=2", "grade=low", out="out.dta")
    assert described.variable_value_labels["grade"] == {0: "low", 1: "medium", 2: "high"} and set(rows.grade) == {0, 2}


def test_spss_labels_serve_a_dictionary_and_a_rare_one_stays_hidden(generate, tmp_path):
    site = np.r_[np.resize([1, 2, 9], 199), 7]
    labels = {"site": {1: "north", 2: "south", 7: "Tinyville", 9: "refused"}, "event": {1: "Dead"}}
    pyreadstat.write_sav(BASE.assign(site=site), "in.sav", variable_value_labels=labels)
    declared = {"columns": {"site": {"levels": [1, "south", 7], "missing": [9]}}}
    cohort = read_cohort("in.sav", "time", "event", dictionary=declared)
    assert cohort.frame.site.astype(object).value_counts().to_dict() == {"north": 67, "south": 66, "Tinyville": 1}
    assert cohort.event.tolist() == BASE.event.tolist()
    (rows, described), _ = generate("in.sav", out="out.dta")
    assert b"Tinyville" not in Path("out.dta").read_bytes() and set(rows.site) == {1, 2, 9}
    assert described.variable_value_labels["event"] == {1: "Dead"} and set(rows.event) == {0, 1}


def test_dates_are_known_by_their_display_format(generate):
    rows, told = generate("date-format.dta", *DAYS)
    assert not {"dx", "birth"} & set(rows) and "'birth' was dropped: it holds dates" in told


@pytest.mark.parametrize(
    ("suffix", "shown_as", "is_date"),
    [("dta", "%tm", True), ("dta", "%-tdCCYY", True), ("dta", "%ty", False), ("xpt", "MONYY7.", True)]
    + [("xpt", "WORDDATE18.", True), ("xpt", "BEST12.", False), ("sav", "MOYR8", True), ("sav", "DOLLAR8", False)],
)
def test_each_program_s_date_formats(suffix, shown_as, is_date, tmp_path):
    write = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}[suffix]
    write(BASE.assign(dx=BASE.age * 9), path := str(tmp_path / f"in.{suffix}"), variable_format={"dx": shown_as})
    assert ("dx" in read_cohort(path, "time", "event").dropped) == is_date
    if is_date:
        with pytest.raises(InputError, match="as a number, not dates"):
            read_cohort(path, "dx", "event")


def test_single_precision_keeps_its_rounding(generate):
    rows, _ = generate("single-precision.dta", *DAYS)
    assert rows.bmi.str.fullmatch(r"\d+\.\d|").all() and rows.days.str.fullmatch(r"\d+\.\d").all()


@pytest.mark.parametrize("name", ["arrow-types.parquet", "decimal-time.parquet"])
def test_parquet_s_types(generate, name):
    rows, _ = generate(name, *DAYS)
    assert rows.days.str.isdigit().all() and set(rows.sex) == {"Male", "Female"} and set(rows.status) == {"0", "1"}


def test_parquet_s_bytes_lists_and_long_codes(generate):
    codes = [900000000000012004, 22298006, None, 900000000000012005]
    more = {
        "sex": pyarrow.array([b"Male", b"Female"] * 100),
        "drugs": pyarrow.array([["a"], ["a", "b"]] * 100),
        "code": pyarrow.array(codes * 50),
        "dose": pyarrow.array([Decimal("1.25"), None, Decimal("2.50"), Decimal("1.25")] * 50),
        "ward": pyarrow.array(["x", "y"] * 100).dictionary_encode(),
    }
    pyarrow.parquet.write_table(pyarrow.table(dict(BASE.items()) | more), "in.parquet")
    rows, told = generate("in.parquet")
    assert set(rows.sex) == {"Male", "Female"} and "'drugs' was dropped: it holds lists" in told
    assert set(rows.code) == {str(code or "") for code in codes} and set(rows.dose) == {"1.25", "2.50", ""}
    frame = pd.read_parquet("in.parquet", dtype_backend="pyarrow")
    assert set(Synthesizer().fit(Cohort(frame, "time", "event")).sample().code.dropna()) == set(rows.code) - {""}


def test_excel_s_errors_are_read_as_in_a_csv(cli, extracts):
    result = cli("generate", extracts / "error-cells.xlsx", *DAYS, "--out", "out.csv")
    assert result.status == 2 and "'bmi' holds '#DIV/0!' on line" in result.err


def test_long_codes_keep_every_digit(generate, extracts):
    assert set(generate("long-codes.csv", *DAYS)[0].snomed) == set(text_table(extracts / "long-codes.csv").snomed)


@pytest.mark.parametrize("regions", [["NA", "EU", "APAC"], ["NA", "EU", "APAC", ""]])
def test_a_gap_is_written_as_the_file_spelled_it(generate, regions):
    table = BASE.assign(region=np.resize(regions, 200), bmi=BASE.bmi.astype(str).mask(BASE.index < 30, "."))
    table.to_csv("in.csv", index=False)
    rows, _ = generate("in.csv")
    assert set(rows.region) == set(regions) and (rows.bmi == ".").sum() == pytest.approx(30, abs=8)


def test_an_assumed_code_page_is_shown_and_another_can_be_named(generate):
    BASE.assign(town=np.resize(["Łódź", "Kraków", "Łódź"], 200)).to_csv("in.csv", index=False, encoding="cp1250")
    assert "Windows-1252 was assumed. One label then reads '£ódŸ'" in generate("in.csv")[1]
    rows, told = generate("in.csv", "--encoding", "windows-1250")
    assert set(rows.town) == {"Łódź", "Kraków"} and "assumed" not in told
    assert set(read_cohort("out.csv", "time", "event", encoding="cp1250").frame.town) == {"Łódź", "Kraków"}
    with pytest.raises(InputError, match="no encoding 'polish'"):
        read_cohort("in.csv", "time", "event", encoding="polish")


@pytest.mark.parametrize("written", ["%Y%m%d", "%d%m%Y", "%Y%m", "%Y"])
def test_a_date_is_no_follow_up_time(written):
    dates = (pd.Timestamp("1997-10-23") + pd.to_timedelta(BASE.time, "D")).dt.strftime(written).astype(int)
    with pytest.raises(InputError, match="That is a date"):
        Cohort(BASE.assign(time=dates), "time", "event")
    with pytest.raises(InputError, match="holds 19971023 on row 7. That is a date"):
        Cohort(BASE.assign(time=BASE.time.mask(BASE.index == 7, 19971023)), "time", "event")


def test_too_many_cells_are_refused_from_the_metadata(tmp_path, monkeypatch):
    zeros = pyarrow.array(np.zeros(200_000, np.int8))
    pyarrow.parquet.write_table(pyarrow.table({f"x{n}": zeros for n in range(602)}), tmp_path / "in.parquet")
    monkeypatch.delattr(pd, "read_parquet")
    with pytest.raises(InputError, match="the limit is 100,000,000 cells"):
        read_cohort(tmp_path / "in.parquet", "x0", "x1")


def test_screening_keeps_real_covariates(generate, extracts):
    assert "platelets" in generate("six-digit-counts.csv", *DAYS)[0]
    rows, real = generate("hospital-in-region.csv")[0], text_table(extracts / "hospital-in-region.csv")
    assert set(zip(rows.hospital, rows.region, strict=True)) == set(zip(real.hospital, real.region, strict=True))
    by_cost = pd.read_csv(extracts / "six-digit-counts.csv").sort_values("cost")
    assert Cohort(by_cost, "days", "status").dropped == {}


def test_screening_still_drops_numbers_that_were_handed_out():
    rng = np.random.default_rng(0)
    codes = {
        "a": rng.integers(100_000, 999_999, 200),
        "b": rng.integers(4_100_000, 4_200_000, 200),
        "c": np.arange(200) * 7,
    }
    assert set(Cohort(BASE.assign(**codes), "time", "event").dropped) == set(codes)


def test_a_gap_can_be_asked_for(cli, extracts):
    cli("fit", extracts / "given-a-gap.csv", "--out", "model")
    assert cli("sample", "model", "--given", "psa=", "--rows", 50, "--out", "out.csv").status == 0
    assert text_table("out.csv").psa.tolist() == [""] * 50
