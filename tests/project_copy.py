"""A copy of the project in which a test may run the workflow and edit the code."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


class Project:
    def __init__(self, folder, config="smoke"):
        self.folder, self.results = folder, folder / "results" / "smoke"
        for name in ("src", "workflow", "profiles", "config", "envs"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "Snakefile", folder)
        (folder / ".venv").symlink_to(sys.prefix)  # So that the interpreter's path has the folder's spaces too.
        self.configs, self.prefix = [f"config/{config}.yaml"], []

    def shrunk(self, **changes):
        """Three generators and two predictors, for tests that run the workflow many times."""
        groups = {
            "comparison": ["cascade", "survivalgan", "tvae"],
            "ablations": [],
            "censoring": [],
            "vae": [],
            "gmm": [],
        }
        small = {
            "groups": groups,
            "competing": {"datasets": []},
            "prediction": {"models": ["dmgp", "cox"], "datasets": []},
        }
        (self.folder / "small.json").write_text(json.dumps(small | changes))
        self.configs.append("small.json")
        return self

    def start(self, *arguments, cores=2, **options):
        command = [
            *self.prefix,
            self.folder / ".venv" / "bin" / "python",
            "-m",
            "snakemake",
            *arguments,
            "--cores",
            str(cores),
            "--configfile",
            *self.configs,
        ]
        environment = os.environ | {"PYTHONPATH": str(self.folder / "src")}
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, fails=False, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output[-4_000:]
        return output

    def planned(self, *arguments):
        """The first output of each job that would run, under the results folder."""
        return set(re.findall(r"^\s+output: results/[\w-]+/([^,\n]+)", self.run(*arguments, "--dry-run"), re.MULTILINE))

    def tables(self):
        return {path.name: path.read_bytes() for path in (self.results / "tables").glob("[!.]*")}

    @contextmanager
    def edited(self, name, old, new):
        path = self.folder / name
        text, times = path.read_text(), path.stat()
        assert old in text
        path.write_text(text.replace(old, new))
        try:
            yield
        finally:
            path.write_text(text)
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
