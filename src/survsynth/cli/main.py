"""The command line. Results go to standard output or --out, and notices to standard error."""

import argparse
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from survsynth.core.errors import FitError, InputError, out_of_memory
from survsynth.core.files import orderly_stop
from survsynth.core.limits import MAX_ROWS
from survsynth.core.plugins import naming_the_extra
from survsynth.generators.registry import generator_names
from survsynth.predictors.registry import predictor_names

REFUSED = 2


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["workflow"]:
        parsed = argparse.Namespace(run="workflow:workflow", words=arguments[1:])
    else:
        parsed = _parser().parse_args(arguments)
    log, handler = logging.getLogger("survsynth"), logging.StreamHandler()
    log.addHandler(handler)
    try:
        with orderly_stop(), naming_the_extra():
            return pkgutil.resolve_name(f"survsynth.cli.{parsed.run}")(parsed) or 0
    except (InputError, FitError) as error:
        cause = "The model cannot be fitted: " * isinstance(error, FitError)
        print(f"survsynth: {cause}{error}", file=sys.stderr)
        if getattr(parsed, "dictionary", None):
            print("A refusal may depend on the real rows, so keep it private.", file=sys.stderr)
    except (MemoryError, RuntimeError, ValueError) as error:
        if not out_of_memory(error):
            raise
        print("survsynth: Out of memory. Drop columns, ask for fewer rows, or use a larger machine.", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # The reader, such as `head`, has enough.
        return 0
    except OSError as error:
        print(f"survsynth: {error.filename}: {error.strerror}" if error.filename else error, file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return REFUSED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="survsynth",
        description="Synthetic time-to-event cohorts and competing-risk prediction.",
        epilog="Exit status: 0 done, 2 input refused, 3 release blocked.",
    )
    parser.add_argument("--version", action="version", version=version("survsynth"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: str, summary: str, out: str | None = None, file: str | None = "FILE") -> argparse.ArgumentParser:
        sub = commands.add_parser(run.partition(":")[2], help=summary, description=summary)
        sub.set_defaults(run=run)
        if file:
            _add_cohort(sub, file)
        if out:
            sub.add_argument("--out", required=True, help=out)
        return sub

    table = "a .csv, .tsv, .xlsx, .parquet or .dta file"
    check = command("check:check", "List every problem in a cohort file, and write an editable dictionary.")
    check.add_argument("--out", help="where to write the dictionary; standard output if not given")

    generate = command("synthesis:generate", "Make a synthetic copy of a cohort.", table)
    fit = command("synthesis:fit", "Fit a generator and save it.", "the model file")
    sample = command("synthesis:sample", "Draw rows from a saved generator.", table, file=None)
    sample.add_argument("model", metavar="MODEL")
    sample.add_argument("--seed", type=_seed, help="the model's own if not given")

    evaluate = command("evaluate:evaluate", "Score a synthetic table against real rows.", file="TRAIN")
    evaluate.add_argument("synthetic", metavar="SYNTHETIC")
    evaluate.add_argument("--test", required=True, help="real rows that the generator never saw")
    evaluate.add_argument("--json", action="store_true", help="print JSON in place of a table")

    release = command("release:release", "Make and audit a folder that is fit to hand over.", "a new or empty folder")
    release.add_argument("--group", metavar="COL", help="the column by which the report splits the curves")
    release.add_argument("--seed", type=_seed, help="secret and random if not given")

    risk = command("risk:risk", "Predict each patient's cumulative incidence of each cause.", table)
    risk.add_argument("--model", default="dmgp", metavar="NAME", help=_choices(predictor_names()))
    risk.add_argument("--predict", required=True, metavar="NEW", help="the patients to predict for")
    risk.add_argument("--horizons", required=True, type=_horizons, metavar="1,5,10", help="in the time column's unit")

    for sub in (generate, fit, release):
        sub.add_argument("--method", default="cascade", metavar="NAME", help=_choices(generator_names()))
    for sub in (generate, fit, release, risk):
        sub.add_argument("--option", **_PAIRS, metavar="KEY=VALUE", help="a setting of the method or model")
    for sub in (generate, sample, release):
        sub.add_argument("--rows", type=_rows, metavar="N", help="as many as the cohort has if not given")
    for sub in (generate, sample):
        sub.add_argument(
            "--given", **_PAIRS, metavar="COL=VALUE", help="only such rows; a range is LOW..HIGH, and COL= a gap"
        )
    for sub in (generate, fit, evaluate, risk):
        sub.add_argument("--seed", type=_seed, default=0)
    commands.add_parser("workflow", help="Run the Snakemake workflow here. Further arguments go to Snakemake.")
    return parser


def _add_cohort(sub: argparse.ArgumentParser, name: str) -> None:
    sub.add_argument("file", metavar=name, help="CSV, TSV, Excel, Parquet, Stata, SAS or SPSS; one row a patient")
    sub.add_argument("--time", metavar="COL", help="the length of follow-up")
    sub.add_argument("--event", metavar="COL", help="censored, or the cause that ended follow-up")
    sub.add_argument("--id", metavar="COL", help="the patient; the output has new ids of the same look")
    sub.add_argument("--origin", metavar="COL", help="the date of time zero; dates are kept, and --time may be one")
    sub.add_argument("--entry", metavar="COL", help="when the patient came under observation, on the scale of --time")
    sub.add_argument(
        "--endpoint",
        action="append",
        metavar="TIME[:EVENT]",
        help="a further event; repeatable. Without EVENT, an empty TIME means none",
    )
    sub.add_argument("--censored", action="append", metavar="VALUE", help="the event value that means censored")
    sub.add_argument("--dictionary", metavar="FILE", help="column types and codes, as written by check")
    sub.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark, where the file leaves it open")
    sub.add_argument("--encoding", metavar="NAME", help="the code page of a file that is not Unicode, such as cp1250")


def _choices(names: list[str]) -> str:
    return f"{names[0]} (the default), {', '.join(names[1:])}"


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no '='")
    return key, value


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def _rows(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= MAX_ROWS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {MAX_ROWS:,}")
    return int(text)


def _horizons(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of numbers such as 1,5,10") from None


_PAIRS: dict[str, Any] = {"type": _pair, "action": "extend", "nargs": "+", "default": []}
