"""Our generators beside synthcity's: CPU seconds to fit and sample on one thread, with the scores of the same rows.

python benchmarks/against_synthcity.py                  about 70 minutes of CPU, most of it synthcity on flchain
python benchmarks/against_synthcity.py --cohorts large wide --methods cascade survivalgan

synthcity and the scoring run as the workflow's `reference` jobs, so finished ones are kept and shared with it.
"""

import argparse
import json
import logging
import re
import resource
import subprocess
import sys
from pathlib import Path

import cohorts
import numpy as np
import pandas as pd
import yaml
from extract_cases import command
from speed import SHAPES, cohort_of, import_ahead, print_source, seconds_of

from survsynth.core.settings import merged
from survsynth.papers.datasets.recipes import RECIPES
from survsynth.papers.pipeline.archive import splits
from survsynth.papers.pipeline.job import read_rows
from survsynth.papers.pipeline.plan import Plan

RIVALS = dict.fromkeys(["cascade", "survivalgan", "survivalgan-paper"], "synthcity-survival_gan")
RIVALS |= {name: f"synthcity-{name}" for name in ("adsgan", "ctgan", "tvae")} | {"nflows": "synthcity-nflow"}
SCORES = ["c_index", "km_divergence", "coefficient_shift", "detection_auc", "membership_auc"]
FOLDER = Path("results/benchmark")
LOADING = 60  # Seconds that the cap allows for synthcity's import, which takes about half that.


def planned(names):
    FOLDER.mkdir(parents=True, exist_ok=True)
    own = {n: {"path": str(FOLDER / f"{n}.csv"), "time": "time", "event": "event"} for n in names if n not in RECIPES}
    for name, entry in own.items():
        if not Path(entry["path"]).exists():
            (cohort_of(name).frame if name in SHAPES else cohorts.table(name)).to_csv(entry["path"], index=False)
    changes = {"cohorts": own, "reference": {"datasets": names}}
    (FOLDER / "config.json").write_text(json.dumps(changes))
    return Plan(merged(yaml.safe_load(Path("config/config.yaml").read_text()), changes))


def scored(files, cap):
    """Run the jobs, with no process going on for more than `cap` CPU seconds, and read the scores that were made."""
    subprocess.run(
        [sys.executable, "-m", "survsynth", "workflow", *files, "--configfile", FOLDER / "config.json"],
        stdout=sys.stderr,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cap + LOADING, resource.RLIM_INFINITY)),
    )
    rows = read_rows([file for file in files if Path(file).exists()])
    return rows[rows.model.isin(["", "best"])].pivot_table("value", ["method", "dataset"], "metric")[SCORES]


def their_seconds(name, rival, cap):
    """With ">" if the cap stopped the run. A run that failed has no time."""
    log = Path(f"results/logs/sample/{name}/{rival}/0.0.log").read_text()
    if "SIGXCPU" in log:
        return ">", cap
    found = re.search(r"sampled in (\S+) CPU seconds", log)
    return "", float(found[1]) if found else np.nan


def training_rows(name):
    return next(splits(f"results/cohorts/{name}.npz", "0.0"))[2]


def our_seconds(name, spec):
    train = training_rows(name)
    import_ahead(spec)
    return seconds_of(lambda: spec.build(0).fit(train).sample(len(train)))


def command_seconds(name):
    training_rows(name).frame.to_csv(FOLDER / "train.csv", index=False)
    return seconds_of(command(FOLDER, "generate", "train.csv", "--time=time", "--event=event", "--out=synthetic.csv"))


def print_row(label, ours, theirs, scores):
    marks, seconds = zip(*theirs, strict=True)
    ratios = np.divide(seconds, ours)
    cells = [f"{a:.1f} v {mark}{b:.0f}" for a, (mark, b) in zip(ours, theirs, strict=True)]
    cells.append(f"{max(marks)}{np.exp(np.log(ratios).mean()):.1f} (least {ratios.min():.1f})")
    print("|", " | ".join([label, *cells, *(f"{a:.3f} v {b:.3f}" for a, b in zip(*scores, strict=True))]), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cohorts", nargs="+", default=["aids", "TRACE", "flchain"])
    parser.add_argument("--methods", nargs="+", default=list(RIVALS), choices=RIVALS)
    parser.add_argument("--minutes", type=int, default=20, help="the most CPU time for one synthcity run")
    arguments = parser.parse_args()
    logging.disable()
    names, cap = arguments.cohorts, 60 * arguments.minutes
    plan, sides = planned(names), {side for method in arguments.methods for side in (method, RIVALS[method])}
    scores = scored(plan.score_files(names, sorted(sides), [0]), cap)
    print_source()
    print("| Method |", " | ".join([*names, "Times faster", *SCORES]), "|\n| --- |" + " ---: |" * (len(names) + 6))
    for method in arguments.methods:
        theirs = [their_seconds(name, RIVALS[method], cap) for name in names]
        runs = (pd.MultiIndex.from_product([[side], names]) for side in (method, RIVALS[method]))
        means = [scores.reindex(wanted).mean(skipna=False) for wanted in runs]
        print_row(f"`{method}`", [our_seconds(name, plan.generators[method]) for name in names], theirs, means)
        if method == "cascade":
            print_row("`cascade`, whole command", [command_seconds(name) for name in names], theirs, means)
