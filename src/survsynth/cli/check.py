"""`survsynth check`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from survsynth.cli.arguments import declaration_of, protect_inputs, show, tell
from survsynth.cohort.dates import date_order_of
from survsynth.cohort.declaration import declaration_text
from survsynth.cohort.leakage import giveaways
from survsynth.core.arrays import random_stream
from survsynth.core.errors import InputError
from survsynth.core.files import write_text
from survsynth.io.reading import cohort_in
from survsynth.privacy.guard import guarded
from survsynth.rules.finding import notices_of, rules_of
from survsynth.rules.keeping import Keeper
from survsynth.tasks.proposing import with_proposed_roles

_ROLES = ("time", "event", "id", "origin", "entry", "endpoint")


def check(arguments: Namespace) -> None:
    if arguments.out:
        protect_inputs(arguments)
    given = declaration_of(arguments)
    cohort = cohort_in(arguments.file, given, with_proposed_roles)
    declared, rules = cohort.declaration, [] if given.public else rules_of(cohort)
    proposed = {
        role: getattr(declared, role) for role in _ROLES if getattr(declared, role) and not getattr(given, role)
    }
    tell(
        f"Proposed from the values: {role} is {', '.join(names) if role == 'endpoint' else names}. Confirm it in the dictionary."
        for role, names in proposed.items()
    )
    tell([f"{len(cohort)} rows and {len(cohort.schema.covariates)} covariates.", *cohort.notices, *giveaways(cohort)])
    rng = random_stream(0)
    tell(f"The guard will act: {notice}" for notice in guarded(Keeper(cohort, rules, rng).modelled(cohort), rng)[1])
    tell(notices_of(rules, cohort))
    kept: dict[str, dict[str, Any]] = {name: {"drop": True} for name in cohort.dropped}
    for name in (*cohort.schema.names, *cohort.dropped):
        kept[name] = kept.get(name, {}) | declared.column(name).model_dump(mode="json", exclude_defaults=True)
    heading = declared.model_dump(include={"decimal", "encoding", "distinct_patients"}, exclude_defaults=True)
    heading |= date_order_of(cohort.schema.columns)
    heading["rules"] = [rule.text for rule in rules if not rule.nearly]
    if nearly := [rule.text for rule in rules if rule.nearly]:
        heading["nearly"] = nearly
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
