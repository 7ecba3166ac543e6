"""The job that copies the final tables and figures to where git keeps them."""

import json
import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from joblib import cpu_count

from survsynth.core.files import atomic, write_text
from survsynth.papers.pipeline.methods import SYNTHCITY

_LIBRARIES = (
    "survsynth",
    "snakemake",
    "numpy",
    "pandas",
    "torch",
    "scikit-learn",
    "scikit-survival",
    "xgboost-cpu" if platform.system() != "Darwin" else "xgboost",
    "gpytorch",
    "zuko",
)


def publish(files: list[str], results: str, config: dict[str, Any]) -> None:
    target = Path(config["publish_to"] or Path(results, "published"))
    for source in map(Path, files):
        with atomic(target / source.parent.name / source.name) as partial:
            shutil.copyfile(source, partial)
    manifest = {
        "commit": commit(Path.cwd()),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        "hardware": {
            "system": platform.system(),
            "processor": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
            "cores": cpu_count(),
            "memory_gb": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9),
        },
        **run_times(Path(results, "logs")),
        "config": config | {"cohorts": list(config["cohorts"])},
    }
    write_text(target / "manifest.json", json.dumps(manifest, indent=1) + "\n")


def commit(folder: Path) -> str | None:
    """With "-dirty" after an edit. Published files do not count, as this job rewrites them."""
    command = "git rev-parse --verify HEAD && git diff --name-only HEAD -- ':!*/published/*'"
    lines = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True).stdout.splitlines()
    return lines[0] + "-dirty" * (len(lines) > 1) if lines else None


def run_times(logs: Path) -> dict[str, float]:
    """Of every job but synthcity's. A run may be stopped and resumed, so wall time counts while any job was running."""
    texts = (log.read_text("utf-8", "replace") for log in logs.rglob("*.log") if SYNTHCITY not in log.parent.name)
    jobs = np.array(re.findall(r"The job took (\S+) CPU seconds, from (\S+) to (\S+)\.", "".join(texts)), float)
    cpu, starts, ends = jobs[jobs[:, 1].argsort()].T
    reached = np.maximum.accumulate(ends)
    wall = (reached - np.maximum(starts, np.r_[0, reached[:-1]])).sum()
    return {"jobs": len(jobs), "cpu_minutes": round(cpu.sum() / 60, 1), "wall_minutes": round(wall / 60, 1)}
