"""The examples in the README and the manual run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from survsynth.cli.main import main
from survsynth.papers.datasets.recipes import survival_table

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if re.search("```python|run survsynth", page.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, inputs, extracts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = pd.read_csv(inputs / "three-causes.csv").rename(columns={"time": "days", "event": "status"})
    for name, rows in {"cohort.csv": cohort[:220], "held-out.csv": cohort[220:], "new.csv": cohort[-5:]}.items():
        rows.to_csv(name, index=False)
    shutil.copy(extracts / "registry.csv", "extract.csv")
    for name, table in {"visits.csv": "pbcseq", "intervals.csv": "heart"}.items():
        survival_table(table).to_csv(name, index=False)
    commands = re.findall(r"^\./run survsynth (.*)", page.read_text().replace("\\\n", ""), re.MULTILINE)
    programs = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert commands or programs
    for command in commands:
        assert main(shlex.split(command, comments=True)) == 0, command
    for program in programs:
        exec(program, {})
