"""CPU seconds and peak memory on one core, as a Markdown table. Each cell is measured in a process of its own.

python benchmarks/speed.py                              everything, which takes about an hour
python benchmarks/speed.py --cases cascade dmgp --inputs aids large
"""

import argparse
import importlib
import logging
import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cases import CASES, GENERATORS, PREDICTORS

from survsynth.generators.registry import generator_spec
from survsynth.papers.datasets import recipes, simulators
from survsynth.predictors.registry import predictor_spec

SHAPES = {
    "tenth": (17_200, 6, 1),
    "large": (172_000, 6, 1),
    "medium": (40_000, 29, 1),
    "wide": (1_093, 689, 1),
    "hospital": (10_000, 30, 1),
    "seer-breast": (61_050, 20, 3),
}


def cohort_of(name):
    if name in SHAPES:
        return simulators.registry(*SHAPES[name][:2], np.random.default_rng(2_027), causes=SHAPES[name][2])
    return recipes.load(name)


def seconds_of(work):
    """CPU seconds, with those of the processes that it starts."""

    def clock():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = clock()
    work()
    return clock() - start


def print_source():
    """The line that a stored table opens with."""
    # Imported here so that the processes being measured load no more than their case needs.
    from torch.cpu import get_capabilities

    from survsynth.papers.pipeline.publishing import commit

    command = " ".join(["python", *sys.argv])
    processor = get_capabilities().get("cpu_name", platform.machine()).strip()
    print(f"From `{command}`, at commit {(commit(Path.cwd()) or 'unknown')[:7]}, on {processor}.\n")


def import_ahead(spec):
    for module in (*spec.modules, "sklearn.mixture", "xgboost"):
        importlib.import_module(module)


def measure(case, name):
    """Print each step's seconds, then the peak. Only the times of commands include the imports."""
    logging.disable()
    if case in GENERATORS or case in PREDICTORS:
        import_ahead((generator_spec if case in GENERATORS else predictor_spec)(case))
    with tempfile.TemporaryDirectory() as folder:
        steps = CASES[case](case, cohort_of(name), Path(folder))
        seconds = {label: seconds_of(step) for label, step in steps.items()}
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(" + ".join(seconds))
    print(" + ".join(f"{value:.{(value < 1) + (value < 10)}f}" for value in seconds.values()), f"({peak / 1e6:.1f} GB)")


def table_row(case, inputs):
    steps, cells = "", []
    for name in inputs:
        command = [sys.executable, __file__, "--child", case, name]
        child = subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=subprocess.PIPE, text=True)
        steps, cell = (steps, "failed") if child.returncode else child.stdout.splitlines()
        cells.append(cell)
    return [f"`{case}`", steps, *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument("--inputs", nargs="+", default=["aids", "tenth", "large", "medium", "wide"])
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        measure(*arguments.child)
    else:
        print_source()
        print("| Case | Steps |", " | ".join(arguments.inputs), "|\n| --- | --- |" + " ---: |" * len(arguments.inputs))
        for case in arguments.cases:
            print("|", " | ".join(table_row(case, arguments.inputs)), "|", flush=True)
