"""The job that copies the final tables and figures to where git keeps them."""

import json
import platform
import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import cpu_count

from survsynth.core.files import atomic

_LIBRARIES = (
    "survsynth",
    "snakemake",
    "numpy",
    "pandas",
    "torch",
    "scikit-learn",
    "scikit-survival",
    "gpytorch",
    "zuko",
)


def publish(files: list[str], results: str, config: dict[str, Any]) -> None:
    target = Path(results, "published")
    reference = [path for suffix in ("csv", "md") if (path := Path(results, "tables", f"reference.{suffix}")).exists()]
    for source in (*map(Path, files), *reference):
        with atomic(target / source.parent.name / source.name) as partial:
            shutil.copyfile(source, partial)
    logs = "".join(log.read_text(encoding="utf-8", errors="replace") for log in Path(results, "logs").rglob("*.log"))
    seconds = sum(map(float, re.findall(r"The job took (\S+) CPU seconds", logs)))
    commit = subprocess.run("git describe --always --dirty --abbrev=40", shell=True, capture_output=True, text=True)
    manifest = {
        "commit": commit.stdout.strip() or None,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        "hardware": {"system": platform.system(), "machine": platform.machine(), "cores": cpu_count()},
        # A run may be stopped and resumed, so the jobs' own times are what can be added up.
        "cpu_minutes": round(seconds / 60, 1),
        "config": config | {"cohorts": list(config["cohorts"])},
    }
    with atomic(target / "manifest.json") as partial:
        partial.write_text(json.dumps(manifest, indent=1) + "\n")
