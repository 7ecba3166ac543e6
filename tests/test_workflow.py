"""The real workflow, on the smoke config, in a path with a space."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from project_copy import ROOT, Project

from survsynth import InputError
from survsynth.core.settings import merged
from survsynth.papers.pipeline.config import Config
from survsynth.papers.pipeline.outputs import Outputs
from survsynth.papers.pipeline.plan import Plan
from survsynth.papers.pipeline.publishing import commit, run_times
from survsynth.papers.pipeline.sources import PACKAGE, sources

DEFAULT = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
ON_ONE_RUN = pytest.mark.xdist_group("workflow")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("a space"))
    project.run()
    return project


def stages(planned, *names):
    return {path.rsplit("/", 1)[0] for path in planned if path.startswith(names)}


@ON_ONE_RUN
def test_every_method_table_and_figure_is_made(project):
    outputs = Outputs(Plan(DEFAULT))
    scores = pd.concat(map(pd.read_csv, project.results.glob("scores/*/*/*.csv")))
    assert set(scores.method) == {*outputs.plan.generators, "real"}
    assert set(scores[scores.metric == "km_divergence"].method) == set(outputs.plan.generators)
    assert {name.rsplit(".")[0] for name in project.tables()} == set(outputs.tables) - {
        "printed-and-ours"
    }  # Needs AIDS.
    assert {path.stem.replace("mgus2", "aids") for path in project.results.glob("figures/*.pdf")} == {
        name for name in outputs.figures if not name.endswith(tuple(DEFAULT["datasets"][1:]))
    }


@ON_ONE_RUN
def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in project.run()
    assert ".py" not in "".join(
        line for line in project.run("--forceall", "--dry-run").splitlines() if "input:" in line
    )


@ON_ONE_RUN
def test_editing_a_figure_redraws_and_nothing_more(project):
    with project.edited("src/survsynth/papers/reporting/prediction_figures.py", "Net survival", "Survival"):
        assert project.planned() == {f"figures/dmgp-{name}.png" for name in ("simulations", "validation", "patient")}


@ON_ONE_RUN
@pytest.mark.parametrize(
    "edit",
    [
        ("src/survsynth/generators/baselines/ctgan.py", "np.log1p(counts)", "np.sqrt(counts)"),
        ("config/config.yaml", "ctgan: {label: CTGAN}", "ctgan: {label: CTGAN, options: {pack: 5}}"),
    ],
    ids=["code", "setting"],
)
def test_editing_a_generator_reruns_it_and_what_follows(project, edit):
    with project.edited(*edit):
        planned = project.planned()
    assert [path.split("/")[2][:6] for path in stages(planned, "models")] == ["ctgan-"]
    assert stages(planned, "samples", "scores", "simulations", "validation") == {
        "samples/mgus2/ctgan",
        "scores/mgus2/ctgan",
    }
    assert "tables/fidelity.csv" in planned and "tables/ablations.csv" not in planned


@ON_ONE_RUN
def test_the_report_gathers_captions(project):
    project.run("--report", "report.zip")
    with zipfile.ZipFile(project.folder / "report.zip") as report:
        assert "SurvivalGAN Table 1:" in report.read("report/report.html").decode()


@ON_ONE_RUN
def test_the_same_seed_gives_the_same_bytes(project):
    files = [*project.results.glob("models/*/ctgan-*/*"), *project.results.glob("s*/*/ctgan/*")]
    before = [path.read_bytes() for path in files]
    for path in files:
        path.unlink()
    project.run("results/smoke/scores/mgus2/ctgan/0.0.csv", cores=1)
    assert len(files) == 3 and [path.read_bytes() for path in files] == before


@ON_ONE_RUN
def test_publishing_copies_tables_and_figures_and_no_rows(project):
    project.run("publish")
    published = project.results / "published"
    assert {path.suffix for path in published.rglob("*.*")} == {".csv", ".md", ".png", ".json"}
    assert (published / "tables" / "claims.md").read_bytes() == project.tables()["claims.md"]
    assert json.loads((published / "manifest.json").read_text())["config"]["row_limit"] == 240


def test_the_manifest_marks_edited_code_but_not_republished_results(tmp_path):
    assert commit(tmp_path) is None
    code, table = tmp_path / "Snakefile", tmp_path / "results" / "published" / "tables" / "fidelity.md"
    table.parent.mkdir(parents=True)
    code.touch()
    table.touch()
    record = "git init -q && git add . && git -c user.name=test -c user.email= commit -qm first && git rev-parse HEAD"
    head = subprocess.check_output(record, shell=True, cwd=tmp_path, text=True).strip()
    table.write_text("new")
    assert commit(tmp_path) == head
    code.write_text("new")
    assert commit(tmp_path) == f"{head}-dirty"


def test_wall_time_counts_overlaps_once_and_leaves_out_pauses(tmp_path):
    for name, (start, end) in {"a": (0, 120), "b": (30, 60), "c": (90, 180), "d": (600, 660)}.items():
        (tmp_path / f"{name}.log").write_text(f"The job took {end - start} CPU seconds, from {start} to {end}.\n")
    assert run_times(tmp_path) == {"jobs": 4, "cpu_minutes": 5, "wall_minutes": 4}


def test_the_paper_config_plans_all_folds_and_the_cumulative_ablations(tmp_path):
    assert {"scores/aids/cumulative-time-regressor/4.2.csv", "simulations/B/dmgp/900-1000.csv"} <= Project(
        tmp_path, "paper"
    ).planned()


def test_the_literal_protocol_on_aids_runs_one_fold_of_aids_alone(tmp_path):
    project, default = Project(tmp_path, "paper"), Path("results/published/tables/printed-and-ours.csv")
    project.configs.append("config/paper-aids.yaml")
    (tmp_path / default.parent).mkdir(parents=True)
    shutil.copy(ROOT / default, tmp_path / default)
    scored = [path.split("/") for path in project.planned() if path.startswith("scores/")]
    assert {(dataset, runs) for _, dataset, _, runs in scored} == {("aids", "0.0-1.0-2.0-3.0-4.0.csv")}
    assert {"survivalgan-paper", "ctgan", "cumulative-time-regressor"} <= {method for _, _, method, _ in scored}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prediction": {"repeets": 3}}, "unknown key 'prediction.repeets'"),
        ({"methods": {"ctgan": {"options": {"pac": 3}}}}, "Options of ctgan: unknown key 'pac'"),
        ({"methods": {"survivalgan": {"options": {"covariate_options": {"pac": 3}}}}}, "unknown key 'pac'"),
        ({"guarantees": {"methods": ["ctgan"]}}, "guarantees: ctgan: unknown key 'epsilon'"),
        ({"datasets": ["aid"]}, "Did you mean 'aids'"),
        ({"datasets": ["metabric"]}, "Kaggle"),
        (
            {"datasets": ["seer"], "cohorts": {"seer": {"path": "absent.csv", "source": "Ask SEER."}}},
            "absent.csv.* Ask SEER",
        ),
    ],
)
def test_a_wrong_config_is_named_before_any_job(change, message):
    with pytest.raises(InputError, match=message):
        Plan(merged(DEFAULT, change))


def test_a_bare_cores_means_all_and_our_configs_are_found_from_any_folder(tmp_path):
    command = [
        sys.executable,
        "-m",
        "survsynth",
        "workflow",
        "--cores",
        "--configfile",
        "config/smoke.yaml",
        "--dry-run",
    ]
    planned = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "results/smoke/tables/fidelity.md" in planned.stdout


def test_the_schema_is_that_of_the_config():
    assert json.loads((ROOT / "workflow" / "schemas" / "config.schema.json").read_text()) == Config.model_json_schema()


def test_a_rule_s_code_covers_what_its_job_imports():
    spec = Plan(DEFAULT).generators["cascade"]
    code = (
        "import sys, survsynth.papers.pipeline.fitting, survsynth.papers.pipeline.job, survsynth.privacy.guarded,"
        "survsynth.generators.cascade.assembly;"
        "print(*(m.__file__ for name, m in sys.modules.items() if name.startswith('survsynth.')), sep='\\n')"
    )
    imported = set(map(Path, subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()))
    # The package `metrics` re-exports scores that no fit calls.
    unused = {PACKAGE / "metrics" / f"{name}.py" for name in ("prediction", "pairs", "curves")}
    listed = sources(ROOT / "workflow" / "scripts" / "fit.py", spec.modules)
    assert {path for path in imported if path.stem != "__init__"} - unused == set(listed)
