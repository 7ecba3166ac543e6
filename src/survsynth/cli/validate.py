"""`survsynth validate`."""

from argparse import Namespace
from pathlib import Path

from survsynth.cli.arguments import cohort_of, options_of, show, tell
from survsynth.core.errors import InputError
from survsynth.io.reading import read_like
from survsynth.tasks.validate import handover


def validate(arguments: Namespace) -> None:
    handover.require_vacant(arguments.out)
    options = options_of(arguments)
    splits = {name: given for name in ("folds", "repeats") if (given := getattr(arguments, name)) is not None}
    if arguments.test and splits:
        raise InputError("--folds and --repeats are for cross-validation, and --test takes its place.")
    cohort = cohort_of(arguments)
    tell(cohort.notices)
    result = handover.validate(
        cohort,
        arguments.model,
        arguments.horizons,
        arguments.out,
        test=read_like(arguments.test, cohort) if arguments.test else None,
        group=arguments.group,
        seed=arguments.seed,
        as_saved=arguments.as_saved,
        options=options,
        **splits,
    )
    show(f"{result.verdict}\n")
    tell([f"See {Path(arguments.out) / handover.REPORT}."])
