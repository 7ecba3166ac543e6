"""CPU seconds and peak memory on one core. Each case runs in a process of its own.

python benchmarks/speed.py                              everything, which takes about an hour
python benchmarks/speed.py --cases cascade dmgp --inputs aids large
python benchmarks/speed.py --cases survivalgan synthcity-survival_gan     after `snakemake reference`
"""

import argparse
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import yaml

import survsynth
from survsynth.datasets import recipes, simulators
from survsynth.generators.registry import GENERATORS
from survsynth.metrics.prediction import evaluation_horizons
from survsynth.models.registry import PREDICTORS

ROOT = Path(__file__).parents[1]
SHAPES = {
    "large": (172_000, 6, 1),
    "tenth-of-large": (17_200, 6, 1),
    "medium": (40_000, 29, 1),
    "wide": (1_093, 689, 1),
    "hospital": (10_000, 30, 1),
    "seer-breast": (61_050, 20, 3),
}
LIMIT = 1_200


def cohort_of(name):
    rng = np.random.default_rng(2_027)
    if name == "model-b":
        return simulators.CompetingModel("B", rng).cohort(500)
    if name in SHAPES:
        return simulators.registry(*SHAPES[name][:2], rng, causes=SHAPES[name][2])
    return recipes.load(name)


def generator_steps(name, cohort, _):
    synthesizer = survsynth.Synthesizer(name)
    return {"fit": partial(synthesizer.fit, cohort), "sample": synthesizer.sample}


def predictor_steps(name, cohort, _):
    model = survsynth.predictor(name)
    return {
        "fit": partial(model.fit, cohort),
        "predict": partial(model.incidence, cohort.covariates, evaluation_horizons(cohort.time)),
    }


def metric_steps(_, cohort, __):
    from survsynth.cohort.design import Design
    from survsynth.metrics import fidelity
    from survsynth.studies.audit import audit

    outcome, risk = (cohort.time, cohort.event), np.random.default_rng(0).random(len(cohort))
    x, (train, held_out) = Design(cohort, every_level=True)(cohort.values), cohort.split(0)
    return {
        "C-index": partial(survsynth.metrics.cause_specific_concordance, *outcome, risk),
        "Brier": partial(survsynth.metrics.brier_score, *outcome, risk, horizon=np.median(cohort.time)),
        "KM divergence": partial(survsynth.metrics.km_divergence, outcome, outcome),
        "Wasserstein": partial(fidelity.sliced_wasserstein, x, x[::-1], 0),
        "neighbours": partial(fidelity.neighbour_scores, x, x[::-1], 0),
        "detection": partial(fidelity.detection_auc, x[::2], x[1::2], 0),
        "audit": partial(audit, train, held_out, 0, train),
    }


def reader_steps(_, cohort, folder):
    cohort.frame.to_csv(folder / "plain.csv", index=False)
    cohort.frame.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")
    cohort.frame.to_parquet(folder / "typed.parquet")
    return {path.name: partial(survsynth.read_cohort, path, "time", "event") for path in sorted(folder.iterdir())}


def command_steps(name, cohort, folder):
    cohort.frame.to_csv(folder / "cohort.csv", index=False)
    command = ["survsynth", name, folder / "cohort.csv", "--time", "time", "--event", "event", "--out", folder / "out"]
    return {"whole command": partial(subprocess.run, command, check=True, capture_output=True)}


def synthcity_steps(name, cohort, folder):
    import json

    from survsynth.studies.reference import for_synthcity

    for_synthcity(cohort).to_csv(folder / "train.csv", index=False)
    options = yaml.safe_load((ROOT / "config/config.yaml").read_text())["methods"].get(name, {}).get("options", {})
    command = [ROOT / "results/synthcity/bin/python", ROOT / "workflow/scripts/synthcity_sample.py"]
    command += [folder / "train.csv", folder / "out.csv", name.removeprefix("synthcity-"), json.dumps(options), "0"]
    return {"whole command": partial(subprocess.run, command, check=True, capture_output=True, timeout=LIMIT)}


def gan_steps(*_):
    """200 steps of Table 6's GAN, beside the same arithmetic in one large matrix product."""
    import torch

    from survsynth.generators.adversarial import AdversarialSettings, Game, RowGenerator

    settings, condition = AdversarialSettings(), torch.rand(500, 12)
    game = Game(RowGenerator(4, (4,) * 11, 12, settings), 12, settings)
    step = partial(game.step, torch.rand(500, 48), condition, condition)
    with torch.profiler.profile(with_flops=True) as profile:
        step()
    square = torch.rand(1_000, 1_000)
    products = round(200 * sum(event.flops for event in profile.events() if "mm" in event.name) / 2e9)
    return {
        "200 steps of 500 rows": lambda: [step() for _ in range(200)],
        "as many FLOPs of matmul": lambda: [(square @ square)[0, 0].item() for _ in range(products)],
    }


CASES = dict.fromkeys(GENERATORS, generator_steps) | dict.fromkeys(PREDICTORS, predictor_steps)
CASES |= {"metrics": metric_steps, "readers": reader_steps, "gan-step": gan_steps}
CASES |= dict.fromkeys(["check", "generate", "release"], command_steps)


def seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(case, name):
    """Times in Python leave the imports out, and those of whole commands do not."""
    logging.disable()
    if case in (*GENERATORS, *PREDICTORS) and case != "cascade":
        import torch._dynamo  # noqa: F401  An optimiser imports this on first use.
    with tempfile.TemporaryDirectory() as folder:
        for label, step in CASES.get(case, synthcity_steps)(case, cohort_of(name), Path(folder)).items():
            start, bound = seconds(), ""
            try:
                step()
            except subprocess.TimeoutExpired:
                bound = "over "
            peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
            print(f"| {case} | {name} | {label} | {bound}{seconds() - start:.2f} | {peak / 1e6:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", nargs="+", default=list(CASES))
    parser.add_argument("--inputs", nargs="+", default=["aids", "large", "medium", "wide"])
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        measure(*arguments.child)
    else:
        print("| Case | Input | Step | CPU seconds | Peak GB so far |\n| --- | --- | --- | ---: | ---: |", flush=True)
        for case in arguments.cases:
            for name in arguments.inputs:
                subprocess.run(
                    [sys.executable, __file__, "--child", case, name],
                    env=os.environ | {"OMP_NUM_THREADS": "1"},
                    check=True,
                )
