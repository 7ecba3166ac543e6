from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from survsynth.cli.main import main
from survsynth.papers.datasets.simulators import registry


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. A command that reads a cohort is told its outcome columns."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        outcome = (
            []
            if command in ("sample", "predict") or {"--time", "--dictionary"} & set(arguments)
            else ["--time", "time", "--event", "event"]
        )
        status = main([command, *map(str, arguments), *outcome])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parent / "data" / "inputs"


@pytest.fixture(scope="session")
def mixed():
    """Numbers, counts, levels, gaps, times of 0 and two causes."""
    cohort = registry(600, 6, np.random.default_rng(0), causes=2)
    return cohort.with_rows(cohort.frame.assign(time=cohort.frame.time.mask(cohort.frame.index < 8, 0)))


@pytest.fixture(scope="session")
def extracts():
    return Path(__file__).parent / "data" / "extracts"
