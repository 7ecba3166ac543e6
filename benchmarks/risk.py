"""The figures of docs/risk.md.

python benchmarks/risk.py speed               against riskRegression::Score, which needs R, and the fits' growth
python benchmarks/risk.py bands               DMGP's bands and C-index, against the truth
python benchmarks/risk.py noise cox 400       how often validate's intervals cover 0.5, in so many cohorts of noise
python benchmarks/risk.py signal cox 200      how often they cover the final model's score on new patients
python benchmarks/risk.py saving              what fitting a model for saving changes
"""

import logging
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from speed import seconds_of

from survsynth import RiskModel, metrics, predictor, validate
from survsynth.core.arrays import random_stream
from survsynth.metrics.influence import AtHorizon, FollowUp
from survsynth.papers.datasets import recipes, simulators
from survsynth.papers.studies.competing import SIMULATED_HORIZONS

RANKINGS = {"c_index": metrics.cause_specific_concordance, "auc": metrics.time_dependent_auc}


def least_seconds(work, runs=5):
    return min(seconds_of(work) for _ in range(runs))


def speed():
    truth = simulators.ClinicModel(random_stream(0))
    train, test = truth.cohort(2_000), truth.cohort(100_000)
    risks = [predictor(name).fit(train).incidence(test.values, truth.horizons)[:, 0] for name in ("cox", "fine-gray")]

    def score(*names):
        follow_up, found = FollowUp(test.time, test.event), []
        for place, horizon in enumerate(truth.horizons):
            outcome = AtHorizon(follow_up, 1, horizon)
            scores = {name: [getattr(outcome, name)(risk[:, place]) for risk in risks] for name in names}
            pairs = [(first, second, second.minus(first)) for first, second in scores.values()]
            null = outcome.null_brier()
            against_null = [null, *(own.minus(null) for own in scores["brier"])]
            found.append([(own.value, own.standard_error) for part in (*pairs, against_null) for own in part])
        return np.array(found)

    with tempfile.TemporaryDirectory() as folder:
        named = [pd.DataFrame(risk).add_prefix(name) for name, risk in zip(("first", "second"), risks, strict=True)]
        pd.concat([test.frame[["time", "event"]], *named], axis=1).to_csv(path := Path(folder) / "rows.csv")
        output = subprocess.check_output(["Rscript", Path(__file__).with_suffix(".R"), path], text=True)
    theirs, *aucs = map(float, output.split())
    gap = np.abs(score("auc", "brier")[:, :2, 0].T.ravel() - aucs).max()
    print(f"Score: {theirs:.2f} s. The AUCs differ by at most {gap:.0e}.")
    for names in (("auc", "brier"), ("auc", "brier", "concordance")):
        ours = least_seconds(partial(score, *names), 3)
        print(f"{', '.join(names)}: {ours:.2f} s, {theirs / ours:.1f} times as fast")
    for rows, columns, causes in ((17_200, 6, 1), (10_000, 30, 2)):
        cohorts = [
            simulators.registry(size, columns, np.random.default_rng(2_027), causes) for size in (rows, 10 * rows)
        ]
        for name in ("cox", "fine-gray"):
            small, large = (least_seconds(partial(predictor(name).fit, cohort)) for cohort in cohorts)
            print(f"{name}, {rows:,} x {columns}: {small:.3f} s, and {large:.3f} s for 10x rows: {large / small:.1f}x")


def bands(model="dmgp", repeats=100):
    """A and B are drawn as in the workflow."""
    for name in "ABC":
        found = []
        for repeat in range(int(repeats)):
            rng = random_stream(repeat, ord(name))
            truth = simulators.ClinicModel(rng) if name == "C" else simulators.CompetingModel(name, rng)
            horizons, size = (truth.horizons, 1_000) if name == "C" else (SIMULATED_HORIZONS, 500)
            train, test = truth.cohort(size), truth.cohort(500)
            fitted, known = predictor(model, repeat).fit(train), truth.incidence(test.covariates, horizons)
            lower, upper = fitted.bands(test.covariates[:100], horizons)
            best, reached = (
                mean_score(RANKINGS["c_index"], test, risk, horizons)
                for risk in (known, fitted.incidence(test.covariates, horizons))
            )
            found.append([((lower <= known[:100]) & (known[:100] <= upper)).mean(), best - reached])
        (cover, gap), (cover_error, gap_error) = np.mean(found, axis=0), np.std(found, axis=0) / np.sqrt(len(found))
        print(f"{name}: covered {cover:.1%} ± {cover_error:.1%}; C-index gap {gap:.4f} ± {gap_error:.4f}", flush=True)


def mean_score(score, cohort, risk, horizons):
    cells = np.ndindex(risk.shape[1:])
    return np.mean(
        [score(cohort.time, cohort.event, risk[:, k, t], cause=k + 1, horizon=horizons[t]) for k, t in cells]
    )


def noise(model="cox", cohorts=400, columns=5, rows=400):
    found, chosen = [], 0
    for run in range(int(cohorts)):
        rng, shape = random_stream(run, 1), (int(rows), int(columns))
        table = pd.DataFrame(rng.normal(size=shape)).add_prefix("x").mask(rng.random(shape) < 0.05)
        result = validate(simulators.observed(table, rng.exponential(2_000, (len(table), 2)), rng), model, [500, 1_000])
        found.append(result.scores[result.scores.metric.isin(RANKINGS)].assign(truth=0.5, run=run))
        chosen += result.best is not None
    print_coverage(pd.concat(found))
    print(f"A model was recommended for {chosen} of {cohorts} cohorts.")


def signal(model="cox", cohorts=200):
    found = []
    for run in range(int(cohorts)):
        truth = simulators.ClinicModel(random_stream(run, 2))
        train, new = truth.cohort(500), truth.cohort(20_000)
        scores = validate(train, model, [730]).scores.query("model == @model and metric in @RANKINGS")
        risk = predictor(model).fit(train).incidence(new.values, [730])[..., 0]
        reached = [
            RANKINGS[row.metric](new.time, new.event, risk[:, row.cause - 1], cause=row.cause, horizon=730)
            for row in scores.itertuples()
        ]
        found.append(scores.assign(truth=reached, run=run))
    print_coverage(pd.concat(found))


def print_coverage(scores):
    scores = scores.assign(
        covered=scores.truth.between(scores.lower, scores.upper), bias=scores.estimate - scores.truth
    )
    by_run = scores.groupby(["model", "metric", "run"])[["covered", "bias"]].mean()
    print(by_run.groupby(["model", "metric"]).agg(["mean", "sem"]).round(4))


def saving():
    for name in ("mgus2", "rotterdam"):
        cohort = recipes.load(name)
        horizons = np.quantile(cohort.endpoint().event_times, [0.25, 0.5, 0.75])
        for model in ("cox", "dmgp"):
            plain, saved = (
                kind(model).fit(cohort).incidence(cohort.covariates, horizons) for kind in (predictor, RiskModel)
            )
            gains = [
                validate(cohort, model, horizons, as_saved=choice).summary.gain.iloc[-1] for choice in (False, True)
            ]
            moved = np.abs(plain - saved)
            print(
                f"{name}, {model}: risks move by {moved.mean():.4f} on average and {moved.max():.3f} at most; "
                f"Brier gain {gains[0]:.1%}, and as saved {gains[1]:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    {study.__name__: study for study in (speed, bands, noise, signal, saving)}[sys.argv[1]](*sys.argv[2:])
