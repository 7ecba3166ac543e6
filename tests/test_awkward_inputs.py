"""Every row of data/inputs/expected.tsv, through the command line."""

import re
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

FOLDER = Path(__file__).parent / "data" / "inputs"


def text_table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def about(cells, value, share, within=0.03):
    return abs((cells == value).mean() - share) <= within


def hidden(values, run):
    return not any(value in run.released for value in values)


def in_report(run, *phrases):
    return all(phrase in run.report for phrase in phrases)


REFUSED = {
    "event-one-two": ["'event'", "1 (82 rows)", "2 (118 rows)", "censored and dead, or different causes", "--censored"],
    "no-events": ["All 200 rows", "'event'", "no events"],
    "only-three-events": ["3 events"],
    "twelve-rows": ["12 rows", "at least 30"],
    "negative-time": ["'time'", "line 42", "-14"],
    "missing-time": ["'time' is empty on line 77"],
    "duplicate-column-names": ["'marker' appears twice", "columns 4 and 5"],
}
WORKS = {
    "clean-control": lambda r: [
        r.rows.shape == r.real.shape and list(r.rows) == list(r.real),
        r.rows.time.str.fullmatch(r"[1-9]\d*").all(),
        about(r.rows.event, "1", 0.59),
        r.rows.astype(float, errors="ignore").merge(r.real.astype(float, errors="ignore")).empty,
    ],
    "few-distinct-times": lambda r: [
        set(r.rows.time) == {"6", "12", "18", "24", "30", "36"},
        about(r.rows.time, "6", 0.08) and about(r.rows.time, "36", 0.22),
    ],
    "some-times-zero": lambda r: [
        about(r.rows.time + r.rows.event, "01", 0.05, 0.015),
        r.rows.time.astype(int).min() == 0,
    ],
    "missing-covariates": lambda r: [
        about(r.rows.bmi, "", 0.18) and about(r.rows.stage, "", 0.10),
        (r.rows.drop(columns=["bmi", "stage"]) != "").all(axis=None),
    ],
    "rare-level-two-percent": lambda r: [about(r.rows.histology, "type_c", 0.02, 0.007)],
    "level-held-by-one-row": lambda r: [hidden(["type_zq"], r), "Suppressed 1 level of 'histology'" in r.told],
    "integer-coded-categories": lambda r: [
        set(r.rows.site) == {"1", "2", "3", "7", "99"},
        about(r.rows.site, "99", 0.1),
    ],
    "constant-column": lambda r: [set(r.rows.protocol) == {"3"}],
    "all-empty-column": lambda r: [list(r.rows) == list(r.real), set(r.rows.ldh) == {""}, "'ldh' is empty" in r.told],
    "id-column": lambda r: [hidden(r.real.patient_id, r), "'patient_id' was dropped" in r.told],
    "free-text-column": lambda r: [hidden(["Fake-", "Dummy-"], r), "'notes' was dropped" in r.told],
    "date-column": lambda r: [hidden(r.real.diagnosis_date, r), "'diagnosis_date' was dropped" in r.told],
    "event-yes-no": lambda r: [
        re.search("yes .* is the event, and no is censored", r.told),
        about(r.rows.event, "yes", 0.6),
    ],
    "event-true-false": lambda r: [
        re.search("TRUE .* is the event", r.told),
        set(r.rows.event) == {"TRUE", "FALSE"} and about(r.rows.event, "TRUE", 0.51),
    ],
    "three-causes": lambda r: [
        all(about(r.rows.event, code, share) for code, share in zip("0123", (0.41, 0.29, 0.18, 0.13), strict=True)),
        in_report(r, *(f"All patients: cause {cause}" for cause in "123")),
    ],
    "no-censoring": lambda r: [set(r.rows.event) == {"1"}, "no row is censored" in r.told],
    "odd-column-names": lambda r: [
        list(r.rows) == list(r.real),
        in_report(r, "&lt;b&gt;stage&lt;/b&gt;", "cost $ per $day") and "<b>" not in r.report,
    ],
    "level-spelled-none": lambda r: [about(r.rows.treatment, "None", 0.45), (r.rows != "").all(axis=None)],
    "below-detection-limit": lambda r: [
        about(r.rows.crp, "<0.1", 0.03, 0.015) and "'crp' is read as a number" in r.told,
        not set(r.rows.crp) <= set(r.real.crp),
    ],
    "copy-of-time": lambda r: [r.rows.followup_days.equals(r.rows.time), "duplicates the time" in r.told],
    "extreme-outlier": lambda r: [r.rows.age.astype(int).max() <= 90, "max: 117" not in r.released],
    "more-columns-than-rows": lambda r: [
        r.rows.shape == (150, 167) and "165 covariates exceed the 150 rows" in r.told,
        in_report(r, "Not compared: a Cox model of"),
    ],
}


def test_every_expected_file_is_covered():
    expected = pd.read_csv(FOLDER / "expected.tsv", sep="\t", index_col="file").outcome.rename(lambda name: name[:-4])
    assert set(expected.index) == {*REFUSED, *WORKS}
    assert "works" not in set(expected[list(REFUSED)]) and "refuses" not in set(expected[list(WORKS)])


@pytest.mark.parametrize("command", ["generate", "release"])
@pytest.mark.parametrize("name", REFUSED)
def test_refused(cli, name, command):
    result = cli(command, FOLDER / f"{name}.csv", "--out", "out")
    assert result.status == 2 and list(Path().iterdir()) == []
    assert [phrase for phrase in REFUSED[name] if phrase not in result.err] == []


@pytest.mark.parametrize("name", WORKS)
def test_works(cli, name):
    generated = cli("generate", FOLDER / f"{name}.csv", "--out", "out.csv")
    released = cli("release", FOLDER / f"{name}.csv", "--out", "release", "--seed", 0)
    assert (generated.status, released.status) == (0, 0)
    run = SimpleNamespace(
        real=text_table(FOLDER / f"{name}.csv"),
        rows=text_table("out.csv"),
        told=generated.err,
        released="".join(path.read_text() for path in (Path("out.csv"), *Path("release").iterdir())),
        report=Path("release-report.html").read_text(),
    )
    assert len(run.rows) == len(run.real)
    assert all(found := WORKS[name](run)), found
