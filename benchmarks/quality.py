"""Score a generator, behind the guard, on real cohorts: three seeds, each holding out a new third.

python benchmarks/quality.py cascade
python benchmarks/quality.py survivalgan --cohorts aids mgus2 --keep FOLDER
"""

import argparse
import logging
import time
from pathlib import Path

import cohorts
import pandas as pd
from speed import print_source

import survsynth

SHOWN = [
    "km_divergence",
    "incidence_divergence",
    "coefficient_shift",
    "detection_auc",
    "question_shift",
    "questions_failed",
    "distance_auc",
    "spacing_auc",
    "likelihood_auc",
    "ratio_auc",
]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("method")
parser.add_argument("--cohorts", nargs="+", default=cohorts.UNSEEN)
parser.add_argument("--keep", type=Path, help="a folder for each run's training, test and synthetic rows")
arguments = parser.parse_args()
logging.disable()

runs = {}
for name in arguments.cohorts:
    for seed in range(3):
        train, test = cohorts.split(cohorts.table(name), seed)
        start = time.process_time()
        synthetic = survsynth.Synthesizer(arguments.method, seed).fit(survsynth.Cohort(train, "time", "event")).sample()
        seconds = time.process_time() - start
        scores = survsynth.evaluate(train, synthetic, test, time="time", event="event", models=["cox"], seed=seed)
        cox = scores[(scores.metric == "c_index") & (scores.model == "cox")].iloc[0]
        worst_cause = scores.groupby("metric").value.max()
        runs[name, seed] = {**worst_cause[SHOWN], "c_index_loss": cox["real"] - cox.value, "seconds": seconds}
        if arguments.keep:
            arguments.keep.mkdir(parents=True, exist_ok=True)
            for part, rows in {"train": train, "test": test, "synthetic": synthetic}.items():
                rows.to_csv(arguments.keep / f"{name}-{seed}-{part}.csv", index=False)
means = pd.DataFrame(runs).T.groupby(level=0, sort=False).agg(lambda values: values.mean(skipna=False))
print_source()
print(pd.concat([means, means.agg(["mean", "max"], skipna=False)]).to_markdown(floatfmt=".3f"))
