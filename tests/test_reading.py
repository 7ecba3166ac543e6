import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from survsynth import Cohort, InputError, Synthesizer, read_cohort
from survsynth.cohort.leakage import giveaways
from survsynth.io.reading import read_like
from survsynth.io.writing import write_table
from survsynth.papers.datasets.simulators import trial

CLEAN = trial(60, np.random.default_rng(0)).frame.assign(
    town=np.resize(["Zürich", "São Paulo", "Lyon"], 60),
    code=np.resize(["007", "010"], 60),
    cost=np.arange(60) * 137.25 + 900,
    bmi=lambda table: table.bmi.mask(table.index % 9 == 4),
)
TEXT = CLEAN.to_csv(index=False)
HEADER, *LINES = TEXT.splitlines()


@pytest.fixture
def read(tmp_path):
    def from_content(content, dictionary=None, **options):
        path = tmp_path / "cohort.csv"
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if dictionary:
            options["dictionary"] = tmp_path / "dictionary.yaml"
            options["dictionary"].write_text(dictionary)
        return read_cohort(path, "time", "event", **options)

    return from_content


def with_cell(column, value, row=3):
    return CLEAN.assign(**{column: CLEAN[column].astype(object).mask(CLEAN.index == row, value)})


SAVED = {
    "clean": TEXT,
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "Excel's UTF-8": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows": TEXT.encode("cp1252"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "titles and notes": f"sep=,\nCohort export, 2024\n\n{TEXT}\n,,,\nTotal,3700,,,,,,,,\nSource: registry\n",
    "a repeated header": "\n".join([HEADER, *LINES[:9], "", HEADER, *LINES[9:]]),
    "stray spaces": TEXT.replace(",", " ,\u00a0").replace("\n", " \n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "a row index": CLEAN.to_csv(),
    "letter case in levels": TEXT.replace("Lyon", "LYON", 3),
    "gap tokens": CLEAN.to_csv(index=False, na_rep="N/A"),
    "words for gaps": CLEAN.to_csv(index=False, na_rep="unknown"),
    "thousands": CLEAN.assign(cost=CLEAN.cost.map("{:,.2f}".format)),
    "whole numbers as decimals": CLEAN.astype({"time": float, "event": float}),
}


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_clean_table(read, way):
    assert_frame_equal(read(SAVED[way]).frame, Cohort(CLEAN.astype({"age": int}), "time", "event").frame)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("xlsx", lambda path: CLEAN.to_excel(path, index=False, startrow=2, startcol=1)),
        ("parquet", CLEAN.to_parquet),
        ("dta", lambda path: CLEAN.to_stata(path, write_index=False, version=118)),
        ("xpt", lambda path: pyreadstat.write_xport(CLEAN, str(path))),
        ("sav", lambda path: pyreadstat.write_sav(CLEAN, str(path))),
    ],
)
def test_other_formats(suffix, write, tmp_path):
    write(path := tmp_path / f"cohort.{suffix}")
    assert_frame_equal(read_cohort(path, "TIME", "Event").frame, CLEAN, check_dtype=False)
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="cannot be read"):
        read_cohort(path, "time", "event")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell("bmi", "about 30"), "'bmi' holds 'about 30' on line 5"),
        (with_cell("cost", "154 lb"), "'154 lb' on line 5. The other cells do not have that unit"),
        (with_cell("cost", "<5000"), "Other cells lie past that limit"),
        (with_cell("time", "2020-01-05"), "'time' holds '2020-01-05' on line 5"),
        (with_cell("time", ">9000"), "times with < or >"),
        (
            CLEAN.assign(cost=[f"1.{rest}" for rest in range(101, 161)])[["cost", "time", "event"]].to_csv(
                index=False, sep=";"
            ),
            "--decimal",
        ),
        (TEXT.replace(LINES[5], LINES[5] + ",extra"), "Line 7 has 11 cells and the header has 10"),
        (TEXT[:-12], "Line 61 has"),
        (TEXT.replace(",Lyon", ',"Lyon', 1), "Line 4 .* quotation"),
        (TEXT.replace("time", "days", 1), "no column 'time'"),
        (HEADER, "no rows"),
        ("", "empty"),
        (bytes(range(256)) * 3, "not text"),
        ("time,event\n" + "1,1\n" * 2_000_100, "2,000,000 rows, which is the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_every_problem_is_listed_at_once(read):
    with pytest.raises(InputError) as refusal:
        read(with_cell("bmi", "x").assign(time=CLEAN.time.mask(CLEAN.index == 9, -1), event=CLEAN.event + 1))
    assert [problem.split("'")[1] for problem in refusal.value.problems] == ["bmi", "time", "event"]


@pytest.mark.parametrize(
    ("codes", "censored", "expected"),
    [
        (["Alive", "Dead"], None, [0, 1]),
        (["relapse", "censored", "death"], None, [2, 0, 1]),
        (["N", "Y"], None, [0, 1]),
        ([1, 2], 2, [1, 0]),
        (["moved", "died", "well"], ["well", "moved"], [0, 1, 0]),
    ],
)
def test_event_codes(read, codes, censored, expected):
    assert read(CLEAN.assign(event=np.resize(codes, 60)), censored=censored).event[: len(codes)].tolist() == expected


def test_the_dictionary_sets_missing_codes_types_and_drops(read):
    cohort = read(with_cell("age", 999), "columns: {age: {missing: 999}, male: {type: category}, cost: {drop: true}}")
    assert (
        cohort.frame.age.isna().sum() == 1 and cohort.schema["male"].kind == "category" and "cost" not in cohort.frame
    )
    with pytest.raises(InputError, match="holds 999 on line 5. The dictionary's max is 110"):
        read(with_cell("age", 999), "columns: {age: {max: 110}}")


def test_a_cause_of_death_is_flagged(mixed):
    frame = mixed.frame.assign(cause=np.where(mixed.event > 0, "cancer", None), visits=mixed.time**0.5)
    assert giveaways(mixed) == []
    assert [warning.split("'")[1] for warning in giveaways(Cohort(frame, "time", "event"))] == ["cause", "visits"]


def random_text_table(rng):
    rows = int(rng.integers(80, 200))
    makers = [
        lambda: [f"{value:.{decimals}f}" for decimals in [rng.integers(4)] for value in rng.normal(0, 500, rows) + 0.0],
        lambda: rng.choice(["001", "020", "300"], rows),
        lambda: rng.choice(["None", "a, b", 'said "no"', "+", "-ve", "é", "'=1+1"], rows),
        lambda: [f"{value:.1f}%" for value in rng.uniform(0, 100, rows)],
        lambda: [f"${value:.2f}" for value in rng.gamma(2, 40, rows)],
        lambda: ["<0.5" if value < 0.5 else f"{value:.2f}" for value in rng.gamma(2, 1, rows)],
        lambda: rng.poisson(2, rows).astype(str),
    ]
    table = pd.DataFrame({f"column {place}": makers[kind]() for place, kind in enumerate(rng.choice(len(makers), 5))})
    table = table.replace("-0", "0").mask(rng.random(table.shape) < rng.choice([0, 0.15], 5), "")
    events = [["0", "1"], ["no", "yes"], ["censored", "death", "relapse"]][rng.integers(3)]
    return table.assign(time=rng.integers(900, size=rows).astype(str), event=rng.choice(events, rows))


@pytest.mark.parametrize("seed", range(20))
def test_reading_then_writing_loses_nothing_and_output_fits_the_dictionary(read, seed, tmp_path):
    table = random_text_table(np.random.default_rng(seed))
    cohort = read(table)
    write_table(cohort.frame, tmp_path / "again.csv", cohort.schema)
    assert_frame_equal(pd.read_csv(tmp_path / "again.csv", dtype=str, keep_default_na=False), table)
    synthesizer, path = (
        Synthesizer(seed=seed).fit(cohort),
        tmp_path / f"out.{['csv', 'tsv', 'xlsx', 'parquet'][seed % 4]}",
    )
    synthesizer.write(synthesizer.sample(400), path)
    for real, made in zip(cohort.schema.columns, read_cohort(path, "time", "event").schema.columns, strict=True):
        assert (made.name, made.kind) == (real.name, real.kind) and made.gaps <= real.gaps
        assert set(made.levels) <= set(real.levels) or not real.levels
        if real.kind != "category":
            assert real.low <= made.low <= made.high <= real.high and (made.decimals or 0) <= (real.decimals or 0)


def test_a_formula_stays_text(tmp_path):
    import openpyxl

    frame = pd.DataFrame({"=A1": ["=cmd|' /c calc'!A0", "@SUM(1)", "+1+2", "-"], "n": -1.5})
    write_table(frame, tmp_path / "out.csv")
    write_table(frame, tmp_path / "out.xlsx")
    assert [line[0] for line in (tmp_path / "out.csv").read_text().splitlines()] == [*"''''", "-"]
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]} == {"s"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_short_labels_keep_their_characters(encoding, mixed, tmp_path):
    pairs = ["é ü", "µg ±", "€ §", "½ ß"] + ["β γ", "≥ ≤", "男 女", "м ж", "♂ ♀"] * (encoding != "cp1252")
    for pair in pairs:
        frame = mixed.frame.assign(label=np.array(["censored", *pair.split()])[mixed.event])
        frame.to_csv(tmp_path / "rows.csv", index=False, encoding=encoding)
        assert read_cohort(tmp_path / "rows.csv", "time", "event").frame.label.tolist() == frame.label.tolist()


@pytest.mark.parametrize("last", ["Total", "Average", "Total gastrectomy"])
def test_a_level_that_reads_like_a_total_keeps_its_patients(read, last):
    table = pd.concat([pd.Series(["Partial"] * 30 + [last] * 30, name="kind"), with_cell("bmi", "", 59)], axis=1)
    assert read(table).frame.kind.tolist() == table.kind.tolist()
    assert len(read(table.to_csv(index=False) + "Sum,3700" + "," * (table.shape[1] - 2))) == 60


@pytest.mark.parametrize(
    "labels",
    [
        ["Functioning", "Graft lost"],
        ["On treatment", "Withdrawn"],
        ["Ongoing", "Dead", "Lost to follow-up"],
        ["C", "F"],
        ["Disease free", "Alive with relapse", "Dead"],
        ["Waiting", "Living donor", "Deceased donor"],
        ["No", "Yes", "Unknown"],
    ],
)
def test_event_words_that_could_go_either_way_must_be_named(read, labels):
    table = CLEAN.assign(event=np.resize(labels, 60))
    with pytest.raises(InputError, match="--censored"):
        read(table)
    assert ((read(table, censored=labels[0]).event == 0) == (table.event == labels[0])).all()


@pytest.mark.parametrize(
    "labels",
    [
        ["F", "T"],
        ["0:LIVING", "1:DECEASED"],
        ["Lost", "Dead"],
        ["Alive at last visit", "Cancer death", "Died of other causes"],
        ["Alive", "Relapse", "Unknown"],
        ["Censored at study end", "Transplant"],
    ],
)
def test_event_words_that_settle_it(read, labels):
    table = CLEAN.assign(event=np.resize(labels, 60))
    assert ((read(table).event == 0) == (table.event == labels[0])).all()


def test_a_second_file_must_have_the_first_one_s_units(read, tmp_path):
    cohort = read(CLEAN.assign(weight=[f"{60 + row % 20} kg" for row in range(60)]))
    for unit in ("KG", "lb", ""):
        CLEAN.assign(weight=f"70 {unit}").to_csv(tmp_path / f"new{unit}.csv", index=False)
    assert {*read_like(tmp_path / "newKG.csv", cohort).weight, *read_like(tmp_path / "new.csv", cohort).weight} == {70}
    with pytest.raises(InputError, match="'weight' is in lb, and in the training rows it is in kg"):
        read_like(tmp_path / "newlb.csv", cohort)


def test_a_second_file_keeps_a_lone_patient_who_reads_like_a_total_and_says_what_it_skips(read, tmp_path, caplog):
    table = pd.concat([pd.Series(["Partial", "Total"] * 30, name="kind"), CLEAN], axis=1)
    (tmp_path / "new.csv").write_text(table.head(2).to_csv(index=False) + "Exported on Monday\n", encoding="utf-8")
    assert read_like(tmp_path / "new.csv", read(table)).kind.tolist() == ["Partial", "Total"]
    assert "new.csv: Skipped titles, notes, totals or repeated headers on line 4." in caplog.text


@pytest.mark.parametrize("spelling", ["Dead.", "Ｄｅａｄ"])
def test_another_spelling_of_the_event_is_no_competing_cause(spelling, tmp_path):
    events = [spelling, *["Dead", "Alive"] * 20]
    pd.DataFrame({"time": range(1, 42), "event": events}).to_csv(tmp_path / "in.csv", index=False)
    cohort = read_cohort(tmp_path / "in.csv", "time", "event")
    assert cohort.schema.causes == ("Dead",) and cohort.event.sum() == 21


@pytest.mark.parametrize("negative", ["({})", "{}-"])
def test_negatives_as_accounts_write_them(negative, tmp_path):
    changes = np.arange(-30, 10) + 0.25
    cells = [negative.format(-change) if change < 0 else change for change in changes]
    pd.DataFrame({"time": np.arange(40) * 7 % 41 + 1, "event": [0, 1] * 20, "change": cells}).to_csv(
        tmp_path / "in.csv", index=False
    )
    assert read_cohort(tmp_path / "in.csv", "time", "event").frame.change.tolist() == changes.tolist()
