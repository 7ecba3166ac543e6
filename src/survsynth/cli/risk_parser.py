"""The arguments of the commands for risk models."""

import argparse
from typing import Any

from survsynth.cli.flags import PAIRS, TABLE, add_command, choices, seed
from survsynth.predictors.registry import predictor_names


def add_risk_commands(commands: Any) -> None:
    horizons: dict[str, Any] = {"type": _horizons, "metavar": "1,5,10", "help": "in the time column's unit"}

    validate = add_command(commands, "validate:validate", "Compare risk models, and say which to use.", "a new folder")
    models = f"repeatable; Cox is always compared: {', '.join(predictor_names())}"
    validate.add_argument("--model", action="append", default=[], metavar="NAME", help=models)
    validate.add_argument("--horizons", required=True, **horizons)
    validate.add_argument("--test", metavar="FILE", help="external patients to score on, in place of cross-validation")
    validate.add_argument("--group", metavar="COL", help="also score each level of this covariate")
    validate.add_argument("--folds", type=int, metavar="N", help="of cross-validation; 5 if not given")
    validate.add_argument("--repeats", type=int, metavar="N", help="of cross-validation; 3 if not given")
    validate.add_argument("--as-saved", action="store_true", help="judge each model as risk --save fits it")
    validate.add_argument("--option", **PAIRS, metavar="MODEL.KEY=VALUE", help="a setting of one model")
    validate.add_argument("--seed", type=seed, default=0)

    risk = add_command(commands, "risk:risk", "Fit a risk model, to predict each cause's incidence or to save it.")
    risk.add_argument("--model", default="dmgp", metavar="NAME", help=choices(predictor_names()))
    risk.add_argument("--predict", metavar="NEW", help="the patients to predict for")
    risk.add_argument("--horizons", **horizons)
    risk.add_argument("--out", help=f"the predictions: {TABLE}")
    risk.add_argument("--save", metavar="MODEL", help="a new file for the model, which holds no one patient's values")
    risk.add_argument("--option", **PAIRS, metavar="KEY=VALUE", help="a setting of the model")
    risk.add_argument("--seed", type=seed, default=0)

    predict = add_command(commands, "risk:predict", "Predict from a saved risk model.", TABLE, file=None)
    predict.add_argument("model", metavar="MODEL", help="as written by risk --save")
    predict.add_argument("predict", metavar="NEW", help="the patients to predict for")
    predict.add_argument("--horizons", required=True, **horizons)
    predict.add_argument("--id", metavar="COL", help="a column to carry through; the training file's if not given")
    predict.add_argument("--decimal", choices=".,", metavar="MARK", help="if not that of the training file")
    predict.add_argument("--encoding", metavar="NAME", help="the code page, if not that of the training file")


def _horizons(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers such as 1,5,10") from None
