"""What `speed.py` times. A case takes its name, a cohort and an empty folder, and gives its steps in order."""

import json
from functools import partial

import numpy as np
from extract_cases import EXTRACT_CASES, command

import survsynth
from survsynth.generators.registry import GENERATORS
from survsynth.metrics.prediction import evaluation_horizons
from survsynth.predictors.registry import PREDICTORS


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
    from survsynth.privacy.audit import Trial, audit

    outcome, risk = (cohort.time, cohort.event), np.random.default_rng(0).random(len(cohort))
    x, (train, held_out) = Design(cohort, every_level=True)(cohort.values), cohort.split(0)
    return {
        "C-index": partial(survsynth.metrics.cause_specific_concordance, *outcome, risk),
        "Brier": partial(survsynth.metrics.brier_score, *outcome, risk, horizon=np.median(cohort.time)),
        "KM divergence": partial(survsynth.metrics.km_divergence, outcome, outcome),
        "Wasserstein": partial(fidelity.sliced_wasserstein, x, x[::-1], 0),
        "neighbours": partial(fidelity.neighbour_scores, x, x[::-1], 0),
        "detection": partial(fidelity.detection_auc, x[::2], x[1::2], 0),
        "audit": partial(audit, [Trial(train, held_out, train, cohort.folds(0, 3) == 0)], 0),
    }


def reader_steps(_, cohort, folder):
    import pyreadstat

    cohort.frame.to_csv(folder / "plain.csv", index=False)
    cohort.frame.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")
    cohort.frame.to_parquet(folder / "table.parquet")
    cohort.frame.to_excel(folder / "table.xlsx", index=False)
    pyreadstat.write_sav(cohort.frame, folder / "table.sav")
    pyreadstat.write_dta(cohort.frame, folder / "table.dta")
    return {path.name: partial(survsynth.read_cohort, path, "time", "event") for path in sorted(folder.iterdir())}


def command_steps(_, cohort, folder):
    for name, rows in zip(("all", "train", "test"), (cohort, *cohort.split(0)), strict=True):
        rows.frame.to_csv(folder / f"{name}.csv", index=False)
    outcome, horizon = "--time time --event event", np.median(cohort.time)
    lines = [
        f"check all.csv {outcome}",
        f"generate all.csv {outcome} --out synthetic.csv",
        f"fit train.csv {outcome} --out model",
        "sample model --out sampled.csv",
        f"evaluate train.csv sampled.csv --test test.csv {outcome}",
        f"release all.csv {outcome} --out release",
        f"risk train.csv {outcome} --model cox --predict test.csv --horizons {horizon} --out risk.csv",
    ]
    return {line.split()[0]: command(folder, *line.split()) for line in lines}


def workflow_steps(_, cohort, folder):
    """One seed of `cascade`, a job at a time."""
    cohort.frame.to_csv(folder / "own.csv", index=False)
    config = {
        "seeds": [0],
        "datasets": ["own"],
        "cohorts": {"own": {"path": "own.csv", "time": "time", "event": "event"}},
    }
    (folder / "own.json").write_text(json.dumps(config))
    targets = {
        "prepare": "cohorts/own.npz",
        "fit and sample": "samples/own/cascade/0.0.npz",
        "score": "scores/own/cascade/0.0.csv",
    }
    return {
        label: command(folder, "workflow", f"results/{target}", "--cores", "1", "--configfile", "own.json")
        for label, target in targets.items()
    }


def gan_steps(*_):
    """200 steps of Table 6's GAN at each batch size, beside the same arithmetic in large matrix products.

    Those are timed on torch's default kernel, and on the one that the step uses.
    """
    import torch

    from survsynth.neural.adversarial import AdversarialSettings, Game, RowGenerator
    from survsynth.neural.networks import quick_products

    settings, square, steps = AdversarialSettings(), torch.rand(1_000, 1_000), {}
    for rows in (128, 500):
        game, condition = Game(RowGenerator(4, (4,) * 11, 12, settings), 12, settings, rows), torch.rand(rows, 12)
        step = partial(game.step, torch.rand(rows, 48), condition, condition)
        with torch.profiler.profile(with_flops=True) as profile:
            step()
        products = round(200 * sum(event.flops for event in profile.events() if "mm" in event.name) / 2e9)
        steps[f"200 steps of {rows}"] = partial(_repeat, step, 200)
        multiply = partial(_repeat, partial(torch.mm, square, square), products)
        steps |= {f"default matmul ({rows})": multiply, f"oneDNN matmul ({rows})": quick_products()(multiply)}
    return steps


def _repeat(work, times):
    for _ in range(times):
        work()


CASES = dict.fromkeys(GENERATORS, generator_steps) | dict.fromkeys(PREDICTORS, predictor_steps)
CASES |= {"metrics": metric_steps, "readers": reader_steps, "commands": command_steps}
CASES |= EXTRACT_CASES | {"workflow": workflow_steps, "gan-step": gan_steps}
