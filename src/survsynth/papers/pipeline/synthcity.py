"""The job that hands one run to synthcity, in its own environment."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from survsynth.papers.pipeline import archive
from survsynth.papers.studies.reference import for_synthcity, from_synthcity

_REFUSED = 3  # The exit status by which the script says that the plugin, not the set-up, failed.


def sample(
    python: str, script: str, plugin: str, options: dict[str, Any], cohort_path: str, run: str
) -> dict[str, Any]:
    _, seed, train, _ = next(archive.splits(cohort_path, run))
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "train.csv"), Path(folder, "synthetic.csv")
        for_synthcity(train).to_csv(given, index=False)
        command = [python, script, str(given), str(made), plugin, json.dumps(options), str(seed)]
        finished = subprocess.run(command, stdout=sys.stdout, stderr=sys.stdout, check=False)
        if finished.returncode == _REFUSED:
            return {run: f"failed: synthcity's {plugin} raised an error"}
        finished.check_returncode()
        return {run: archive.packed(train.with_rows(from_synthcity(pd.read_csv(made), train)))}
