"""Measure `private` with OpenDP's own noise, so no two runs agree exactly.

python benchmarks/private.py quality                  five runs on each cohort, each holding out a new third
python benchmarks/private.py quality --cohorts cost --epsilon 4 --method privbayes --keep FOLDER
python benchmarks/private.py speed
python benchmarks/private.py audit                    a lower bound on epsilon, with all the noise and with a fifth
"""

import argparse
import logging
import time
from pathlib import Path

import cohorts
import numpy as np
import pandas as pd

from survsynth import Cohort, Synthesizer
from survsynth.cohort.alignment import on_one_schema
from survsynth.generators.registry import generator_spec
from survsynth.metrics.comparison import Comparison
from survsynth.papers.datasets.rounded import rounded_dictionary
from survsynth.papers.datasets.simulators import registry
from survsynth.papers.studies.guarantee_audit import audited_epsilon
from survsynth.predictors.registry import predictor_spec
from survsynth.privacy.budget import Budget
from survsynth.tasks.downstream import downstream_rows, horizons_of
from survsynth.tasks.evaluate import metric_rows
from survsynth.tasks.names import METRICS

# Settings were chosen on these alone: flchain, rotterdam, nwtco, Dialysis, UnempDur, Aids2, TRACE, scania, dataDIVAT2,
# divorce, hdfail, support, gbsg and LeukSurv.
UNSEEN = ["nafld", "Framingham", "dataDIVAT1", "dataDIVAT3", "prostateSurvival", "acath"]
SMALL, WIDE = "cost", "rhc"
SHOWN = ["coefficient_shift", "km_divergence", "detection_auc", "question_shift"]


def quality(arguments):
    runs = {}
    for name in arguments.cohorts:
        table = cohorts.table(name)
        for column in table.select_dtypes("category"):  # As text, so that the kept files do not turn them into numbers.
            table[column] = table[column].astype(object).map("level {}".format, na_action="ignore")
        whole = Cohort(table, "time", "event", dictionary={"distinct_patients": True})
        for seed in range(5):
            train, test = cohorts.split(whole.frame, seed)
            cohort = Cohort(train, dictionary=rounded_dictionary(whole))
            synthetic = Synthesizer(arguments.method, seed, epsilon=arguments.epsilon).fit(cohort).sample(len(train))
            runs[name, seed] = scores(*on_one_schema(whole.with_rows(train), synthetic, test), seed)
            for part, rows in {"train": train, "test": test, "synthetic": synthetic}.items() if arguments.keep else ():
                arguments.keep.mkdir(parents=True, exist_ok=True)
                rows.to_csv(arguments.keep / f"{name}-{seed}-{part}.csv", index=False)
    means = pd.DataFrame(runs).T.groupby(level=0, sort=False).agg(lambda values: values.mean(skipna=False))
    print(pd.concat([means, means.agg(["mean"], skipna=False)]).round(4).to_string())


def scores(real, fake, unseen, seed):
    models = {"cox": predictor_spec("cox")}
    first, second = (downstream_rows(t, {"": unseen}, horizons_of(real), models, seed)[0] for t in (real, fake))
    rows = metric_rows(Comparison(real, fake, unseen, seed), (METRICS[name] for name in SHOWN))
    return {"c_index_loss": first["value"] - second["value"]} | {row["metric"]: row["value"] for row in rows}


def speed(arguments):
    for rows in (300, 3_000, 1_000_000):  # The first pays for the imports.
        simulated = registry(rows, 12, np.random.default_rng(0))
        cohort = Cohort(simulated.frame, dictionary=rounded_dictionary(simulated))
        start = time.process_time()
        synthesizer = Synthesizer(arguments.method, epsilon=arguments.epsilon).fit(cohort)
        fitted = time.process_time()
        synthesizer.sample()
        print(f"{rows:>9,} rows: fit {fitted - start:.2f}, sample {time.process_time() - fitted:.2f} CPU seconds")


def audit(arguments):
    spec = generator_spec("private", {"epsilon": arguments.epsilon})
    for strength in (1, 0.2):
        print(f"With {strength:.0%} of the noise, epsilon >= {audited_epsilon(spec, Budget, 500, strength):.2f}")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("measure", choices=["quality", "speed", "audit"])
parser.add_argument("--method", default="private")
parser.add_argument("--epsilon", type=float, default=1.0)
parser.add_argument("--cohorts", nargs="+", default=UNSEEN, help=f"{SMALL} is small, and {WIDE} is wide")
parser.add_argument("--keep", type=Path, help="a folder for each run's training, test and synthetic rows")
arguments = parser.parse_args()
logging.disable()
{"quality": quality, "speed": speed, "audit": audit}[arguments.measure](arguments)
