"""The command line. Results go to standard output or --out, and notices to standard error."""

import argparse
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import version

from survsynth.cli.risk_parser import add_risk_commands
from survsynth.cli.synthesis_parser import add_synthesis_commands
from survsynth.core.errors import FitError, InputError, out_of_memory
from survsynth.core.files import orderly_stop
from survsynth.core.plugins import naming_the_extra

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
    add_synthesis_commands(commands)
    add_risk_commands(commands)
    commands.add_parser("workflow", help="Run the Snakemake workflow here. Further arguments go to Snakemake.")
    return parser
