"""The arguments of the commands for synthetic cohorts."""

from functools import partial
from typing import Any

from survsynth.cli.flags import PAIRS, TABLE, add_command, choices, rows, seed
from survsynth.generators.registry import generator_names


def add_synthesis_commands(commands: Any) -> None:
    command = partial(add_command, commands)
    check = command("check:check", "List every problem in a cohort file, and write an editable dictionary.")
    check.add_argument("--out", help="where to write the dictionary; standard output if not given")
    check.add_argument("--public", action="store_true", help="a blank dictionary for --epsilon, from the header alone")

    generate = command("synthesis:generate", "Make a synthetic copy of a cohort.", TABLE)
    fit = command("synthesis:fit", "Fit a generator and save it.", "the model file")
    sample = command("synthesis:sample", "Draw rows from a saved generator.", TABLE, file=None)
    sample.add_argument("model", metavar="MODEL")
    sample.add_argument("--seed", type=seed, help="the model's own if not given")

    evaluate = command("evaluate:evaluate", "Score a synthetic table against real rows.", file="TRAIN")
    evaluate.add_argument("synthetic", metavar="SYNTHETIC")
    evaluate.add_argument("--test", required=True, help="real rows that the generator never saw")
    evaluate.add_argument("--json", action="store_true", help="print JSON in place of a table")

    release = command("release:release", "Make and audit a folder that is fit to hand over.", "a new or empty folder")
    release.add_argument("--group", metavar="COL", help="the column by which the report splits the curves")
    release.add_argument("--seed", type=seed, help="secret and random if not given")

    for sub in (generate, fit, release):
        sub.add_argument("--method", default="cascade", metavar="NAME", help=choices(generator_names()))
        sub.add_argument("--option", **PAIRS, metavar="KEY=VALUE", help="a setting of the method")
        sub.add_argument(
            "--epsilon", type=float, metavar="E", help="the privacy loss, for private or privbayes; 1 if not given"
        )
        sub.add_argument("--delta", type=float, metavar="D", help="for private; 1e-6 if not given")
    for sub in (generate, sample, release):
        sub.add_argument("--rows", type=rows, metavar="N", help="patients; as many as the cohort has if not given")
    for sub in (generate, sample):
        sub.add_argument(
            "--given", **PAIRS, metavar="COL=VALUE", help="only such rows; a range is LOW..HIGH, and COL= a gap"
        )
    for sub in (generate, fit, evaluate):
        sub.add_argument("--seed", type=seed, default=0)
