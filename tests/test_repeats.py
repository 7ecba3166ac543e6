"""Tables whose patients repeat are refused, and tables of distinct patients who are merely alike are not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from survsynth import Cohort, InputError, evaluate
from survsynth.papers.datasets.recipes import survival_table, survset_table
from survsynth.papers.pipeline.preparing import prepare

SEEDS = pytest.mark.parametrize("seed", range(3))


def patients(rows, rng, unit=1):
    """Times are in days, or with a `unit` of 30 or 365 in whole months or years."""
    entry = rng.integers(0, 2_000, rows)
    death = rng.exponential(2_500, rows)
    return pd.DataFrame(
        {
            "time": np.ceil(np.minimum(death, 3_000 - entry) / unit),
            "event": (death < 3_000 - entry).astype(int),
            "entry": entry // unit,
            "age": rng.integers(30, 90, rows),
            "sex": rng.choice(["F", "M"], rows),
            "bmi": rng.normal(26, 4, rows).round(1),
        }
    )


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize(
    ("name", "time", "event", "how"),
    [
        ("pbcseq", "futime", "status", "share their time and event.*'age'"),
        ("heart", "stop", "event", "by 'start', where another row ends"),
        ("cgd", "tstop", "status", "by 'tstart', where another row ends"),
        ("colon", "time", "status", "share their time and event"),
    ],
)
def test_r_s_long_tables_are_refused(name, time, event, how, with_id):
    table = survival_table(name).sample(frac=1, random_state=0).rename(columns={"id": "code"})
    with pytest.raises(InputError, match=f"Patients repeat: .*{how}"):
        Cohort(table if with_id else table.drop(columns="code"), time, event)


def test_every_one_row_cohort_of_survset_is_accepted():
    from SurvSet.data import SurvLoader

    listed = SurvLoader().df_ds.query("not is_td and n_num < 200")
    for name in set(listed.ds) - {"retinopathy", "diabetes"}:  # These have a row for each eye.
        table = survset_table(name)
        assert len(Cohort(table, "time", "event")) == len(table), name


@SEEDS
@pytest.mark.parametrize("unit", [1, 30, 365])
@pytest.mark.parametrize("rows", [300, 20_000])
def test_columns_that_restate_the_time_are_no_repeats(seed, unit, rows):
    rng = np.random.default_rng(seed)
    table = patients(rows, rng, unit)
    relapse = np.where(rng.random(rows) < 0.6, table.time, np.floor(table.time * rng.random(rows)))
    more = table.assign(relapse=relapse, left=table.entry + table.time, last_age=table.age + table.time * unit // 365)
    assert len(Cohort(more, "time", "event")) == rows


@SEEDS
def test_twins_centres_and_restarted_numbers_are_no_repeats(seed):
    rng = np.random.default_rng(seed)
    twins = patients(800, rng).assign(family=np.arange(800) // 2, age=rng.uniform(30, 90, 400).round(2).repeat(2))
    twins["sex"], close = twins.sex[::2].to_numpy().repeat(2), rng.integers(1_000, 3_000, 400).repeat(2)
    death = np.ceil(rng.exponential(3_000, 800))
    Cohort(twins.assign(time=np.minimum(death, close), event=death < close).drop(columns="entry"), "time", "event")
    centre = np.arange(800) // 20
    trial = patients(800, rng).assign(centre=centre, beds=rng.integers(100, 999, 40)[centre], id=np.arange(800) % 20)
    close = rng.integers(1_000, 3_000, 40)[centre]
    Cohort(trial.assign(time=np.minimum(death, close), event=death < close), "time", "event")


@SEEDS
@pytest.mark.parametrize("unit", [1, 30])
@pytest.mark.parametrize(("rows", "share"), [(100, 1), (1_000, 0.1), (30_000, 1)])
def test_shuffled_visits_without_an_id_are_found(seed, unit, rows, share):
    rng = np.random.default_rng(seed)
    table = patients(rows, rng, unit).drop(columns="entry")
    visits = table.loc[table.index.repeat(np.where(rng.random(rows) < share, 3, 1))].sample(frac=1, random_state=seed)
    with pytest.raises(InputError, match="Patients repeat.*'bmi'"):
        Cohort(visits.assign(pressure=rng.integers(100, 180, len(visits))), "time", "event")


def test_one_patient_with_many_rows_is_found():
    rng = np.random.default_rng(0)
    table = patients(5_000, rng).assign(code=[f"K{number}" for number in rng.permutation(5_000)])
    visits = pd.concat([table, table[table.event == 0].iloc[[0] * 6]])
    with pytest.raises(InputError, match="Patients repeat.*'code'"):
        Cohort(visits.assign(pressure=rng.integers(100, 180, len(visits))), "time", "event")


def test_intervals_given_by_their_length_and_units_under_one_id_are_found():
    cgd = survival_table("cgd").drop(columns="id")
    with pytest.raises(InputError, match="where another row ends"):
        Cohort(cgd.assign(tstop=cgd.tstop - cgd.tstart), "tstop", "status")
    with pytest.raises(InputError, match="one identifier"):
        Cohort(survival_table("kidney"), "time", "status")


@pytest.mark.parametrize(
    ("name", "named"), [("patients", "'patient_id'"), ("pseudonyms", "'pseudonym'"), ("without-id", "'age'")]
)
def test_every_door_refuses(cli, extracts, name, named):
    source = extracts / f"repeated-{name}.csv"
    more = {"risk": ["--predict", source, "--horizons", 1], "evaluate": [source, "--test", source]}
    for command in ("check", "generate", "fit", "release", "risk", "evaluate"):
        result = cli(command, source, *more.get(command, []), *["--out", "out"] * (command != "evaluate"))
        assert result.status == 2 and "Patients repeat" in result.err and f"and {named}" in result.err
    assert list(Path().iterdir()) == []
    own = {"path": source, "recipe": None, "time": "time", "event": "event", "censored": (), "dictionary": None}
    with pytest.raises(InputError, match="Patients repeat"):
        prepare("own", own, None)


def test_test_rows_must_be_distinct_too_unless_the_dictionary_vouches(extracts):
    visits = pd.read_csv(extracts / "repeated-patients.csv")
    first = visits.drop_duplicates("patient_id")
    with pytest.raises(InputError, match="In the test rows: Patients repeat"):
        evaluate(first, first, visits, time="time", event="event", models=[])
    assert len(Cohort(visits, "time", "event", dictionary={"distinct_patients": True})) == len(visits)
