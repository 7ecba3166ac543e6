"""The manual's examples run as they are written, its links lead somewhere, and its figures are the published ones."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from survsynth.cli.main import main
from survsynth.papers.datasets.recipes import survival_table

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "config" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if re.search("```python|run survsynth", page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, inputs, extracts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort = pd.read_csv(inputs / "three-causes.csv").rename(columns={"time": "days", "event": "status"})
    for name, rows in {"cohort.csv": cohort[:220], "held-out.csv": cohort[220:], "new.csv": cohort[-5:]}.items():
        rows.to_csv(name, index=False)
    shutil.copytree(ROOT / "examples", "examples")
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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^#):]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def table_in(text):
    header, _, *rows = (re.split(r" *\| *", line)[1:-1] for line in text.splitlines() if line.startswith("|"))
    return pd.DataFrame(rows, columns=header).set_index(header[0])


def test_the_headline_figures_are_the_published_ones():
    headline = table_in((ROOT / "README.md").read_text().partition("## How good it is")[2].partition("\n## ")[0])
    published = table_in((ROOT / "results" / "published" / "tables" / "overview.md").read_text())
    assert headline.size and headline.equals(published.loc[headline.index, headline.columns])
