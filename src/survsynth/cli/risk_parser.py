"""The arguments of the commands for risk models."""

import argparse
from typing import Any

from survsynth.cli.flags import PAIRS, TABLE, add_command, choices, seed
from survsynth.predictors.registry import predictor_names


def add_risk_commands(commands: Any) -> None:
    risk = add_command(commands, "risk:risk", "Predict each patient's cumulative incidence of each cause.", TABLE)
    risk.add_argument("--model", default="dmgp", metavar="NAME", help=choices(predictor_names()))
    risk.add_argument("--predict", required=True, metavar="NEW", help="the patients to predict for")
    risk.add_argument("--horizons", required=True, type=_horizons, metavar="1,5,10", help="in the time column's unit")
    risk.add_argument("--option", **PAIRS, metavar="KEY=VALUE", help="a setting of the model")
    risk.add_argument("--seed", type=seed, default=0)


def _horizons(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers such as 1,5,10") from None
