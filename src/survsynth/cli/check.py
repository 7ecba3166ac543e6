"""`survsynth check`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from survsynth.cli.arguments import cohort_of, protect_inputs, show, tell
from survsynth.cohort.declaration import declaration_text
from survsynth.cohort.leakage import giveaways
from survsynth.core.arrays import random_stream
from survsynth.core.errors import InputError
from survsynth.core.files import write_text
from survsynth.privacy.guard import guarded


def check(arguments: Namespace) -> None:
    if arguments.out:
        protect_inputs(arguments)
    cohort = cohort_of(arguments)
    tell([f"{len(cohort)} rows and {len(cohort.schema.covariates)} covariates.", *cohort.notices, *giveaways(cohort)])
    tell(f"The guard will act: {notice}" for notice in guarded(cohort, random_stream(0))[1])
    declared = cohort.declaration
    kept: dict[str, dict[str, Any]] = {name: {"drop": True} for name in cohort.dropped}
    for name in (*cohort.schema.names, *cohort.dropped):
        kept[name] = kept.get(name, {}) | declared.column(name).model_dump(mode="json", exclude_defaults=True)
    heading = declared.model_dump(include={"decimal", "encoding", "distinct_patients"}, exclude_defaults=True)
    if len(cohort.censoring_codes) > 1:
        heading["censored"] = cohort.censoring_codes
        kept[cohort.schema.event]["levels"] = [*cohort.censoring_codes, *cohort.schema.causes]
    text = declaration_text(cohort.schema.with_columns(c.loosened() for c in cohort.schema.columns), kept, heading)
    if not arguments.out:
        show(text)
    elif Path(arguments.out).is_file() and Path(arguments.out).read_bytes() != text.encode():
        raise InputError(f"{arguments.out} exists and may hold your edits. Remove it, or choose another name.")
    else:
        write_text(arguments.out, text)
