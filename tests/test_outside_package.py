"""A package that adds a generator and a predictor through entry points: the folder `outside`, as if installed."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from project_copy import Project

from survsynth import InputError, Synthesizer
from survsynth.cli.main import main
from survsynth.core import plugins

OUTSIDE = Path(__file__).parent / "outside"


def test_it_is_listed_runs_saves_and_loads(cli, capsys, inputs, monkeypatch):
    source = inputs / "clean-control.csv"
    with monkeypatch.context() as installed:
        installed.syspath_prepend(OUTSIDE)
        installed.setattr(plugins, "installed", plugins.installed.__wrapped__)
        for command, name in (("generate", "uniform"), ("risk", "average")):
            with pytest.raises(SystemExit):
                main([command, "--help"])
            assert name in capsys.readouterr().out
        for command, out in (("generate", "direct.csv"), ("fit", "model")):
            assert cli(command, source, "--method", "uniform", "--option", "share=0.9", "--out", out).status == 0
        cli("sample", "model", "--out", "saved.csv")
        assert Path("saved.csv").read_bytes() == Path("direct.csv").read_bytes()
        cli("risk", source, "--model", "average", "--predict", source, "--horizons", 300, "--out", "risk.csv")
        assert pd.read_csv("risk.csv").incidence.nunique() == 1
    with pytest.raises(InputError, match="Install the package that made it"):
        Synthesizer.load("model")


def test_it_runs_in_the_workflow_and_an_edit_to_it_reruns_it(tmp_path):
    groups = {"comparison": ["uniform"], "ablations": [], "censoring": [], "vae": [], "gmm": []}
    project = Project(tmp_path).shrunk(groups=groups, downstream=["average"])
    shutil.copytree(OUTSIDE, tmp_path / "src", dirs_exist_ok=True)
    table = "results/smoke/tables/downstream-by-model.md"
    project.run(table)
    assert "uniform" in (text := (tmp_path / table).read_text()) and "average" in text
    with project.edited("src/outside_models.py", "0.95", "0.9"):
        assert any(path.startswith("models/mgus2/uniform") for path in project.planned(table))
