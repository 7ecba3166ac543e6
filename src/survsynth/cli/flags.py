"""What the commands' parsers share. It imports no numerical library, so that --help is quick."""

import argparse
from typing import Any

from survsynth.core.limits import MAX_ROWS

TABLE = "a .csv, .tsv, .xlsx, .parquet or .dta file"


def add_command(
    commands: Any, run: str, summary: str, out: str | None = None, file: str | None = "FILE"
) -> argparse.ArgumentParser:
    """`run` is "module:function" in this package. `file` names the cohort's argument, if the command reads one."""
    sub = commands.add_parser(run.partition(":")[2], help=summary, description=summary)
    sub.set_defaults(run=run)
    if file:
        _add_cohort(sub, file)
    if out:
        sub.add_argument("--out", required=True, help=out)
    return sub


def _add_cohort(sub: argparse.ArgumentParser, name: str) -> None:
    sub.add_argument("file", metavar=name, help="CSV, TSV, Excel, Parquet, Stata, SAS or SPSS")
    sub.add_argument("--time", metavar="COL", help="the length of follow-up")
    sub.add_argument("--event", metavar="COL", help="censored, or the cause that ended follow-up")
    sub.add_argument("--id", metavar="COL", help="the patient; synthetic rows get new ids, and predictions keep theirs")
    sub.add_argument("--origin", metavar="COL", help="the date of time zero; dates are kept, and --time may be one")
    sub.add_argument(
        "--entry",
        metavar="COL",
        help="when the row came under observation: late entry, or with --id an interval's start",
    )
    sub.add_argument("--visit", metavar="COL", help="with --id: when the row was measured; time and event repeat")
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


def choices(names: list[str]) -> str:
    return f"{names[0]} (the default), {', '.join(names[1:])}"


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no '='")
    return key, value


def seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def rows(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= MAX_ROWS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {MAX_ROWS:,}")
    return int(text)


PAIRS: dict[str, Any] = {"type": _pair, "action": "extend", "nargs": "+", "default": []}
