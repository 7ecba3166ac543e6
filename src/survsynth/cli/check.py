"""`survsynth check`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import yaml

from survsynth.cli.arguments import declaration_of, protect_inputs, show, tell
from survsynth.cohort.dates import date_order_of
from survsynth.cohort.declaration import Declaration, declaration_text
from survsynth.cohort.leakage import giveaways
from survsynth.cohort.public_dictionary import public_problems, public_schema, says_everything, template
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import random_stream
from survsynth.core.errors import InputError
from survsynth.core.files import write_text
from survsynth.generators.private.declared_rules import declared_rules
from survsynth.io.formats import raw_table
from survsynth.io.reading import cohort_in
from survsynth.privacy.guard import guarded
from survsynth.rules.conduct import Conduct
from survsynth.rules.finding import notices_of, rules_of
from survsynth.rules.keeping import Keeper
from survsynth.tasks.proposing import with_proposed_roles

_ROLES = ("time", "event", "id", "origin", "entry", "visit", "endpoint")


def check(arguments: Namespace) -> None:
    if arguments.out:
        protect_inputs(arguments)
    given = declaration_of(arguments)
    text = _template(arguments.file, given) if arguments.public else _dictionary(arguments.file, given)
    if not arguments.out:
        show(text)
    elif Path(arguments.out).is_file() and Path(arguments.out).read_bytes() != text.encode():
        raise InputError(f"{arguments.out} exists and may hold your edits. Remove it, or choose another name.")
    else:
        write_text(arguments.out, text)


def _template(file: str, given: Declaration) -> str:
    raw = raw_table(Path(file), [given.time or "", given.event or ""], [], given.encoding)
    return template(list(raw.cells.columns), given)


def _confirmed(public: Declaration, cohort: Cohort) -> str:
    """A public dictionary comes back as it was given, since nothing from the rows may get into it."""
    declared_rules(public, public_schema(public, list(cohort.frame)))
    tell([*cohort.notices, *giveaways(cohort), "The dictionary says all that a guarantee needs."])
    return yaml.safe_dump(public.model_dump(mode="json", exclude_defaults=True), sort_keys=False, allow_unicode=True)


def _refuse_unconfirmed(file: str, proposed: Declaration) -> None:
    """Repeats may be a faulty join, so only the user can say that they are histories."""
    flags = f"--id {proposed.id!r} " + (
        f"--visit {proposed.visit!r}" if proposed.visit else f"--entry {proposed.entry!r}"
    )
    try:
        cohort_in(file, proposed.changed(id=None, visit=None, entry=None))
        problems: tuple[str, ...] = (f"Patients repeat, by {proposed.id!r}.",)
    except InputError as error:
        problems = error.problems
    raise InputError(*problems, f"The rows look like histories. If they are, add {flags}.")


def _dictionary(file: str, given: Declaration) -> str:
    cohort = cohort_in(file, given, with_proposed_roles)
    if cohort.schema.history and not (given.visit or given.entry):
        _refuse_unconfirmed(file, cohort.declaration)
    names = [*cohort.frame, *cohort.dropped]
    if says_everything(given, names):
        return _confirmed(given, cohort)
    if given.public:
        tell(f"Not fit for a guarantee: {problem}" for problem in public_problems(given, names))
    declared, rules = cohort.declaration, [] if given.public else rules_of(cohort)
    proposed = {
        role: getattr(declared, role) for role in _ROLES if getattr(declared, role) and not getattr(given, role)
    }
    for role, names in proposed.items():
        named = ", ".join(names) if role == "endpoint" else names
        tell([f"Proposed from the values: {role} is {named}. Confirm it in the dictionary."])
    rng, firsts = random_stream(0), cohort.at_first_rows(until_first_event=True)
    tell([f"{len(cohort.frame)} rows and {len(cohort.schema.covariates)} covariates.", *cohort.notices])
    tell([*giveaways(firsts), *(Conduct(cohort).notices if cohort.schema.history else ())])
    keeper = Keeper(firsts, [] if cohort.schema.history else rules, rng)
    tell(f"The guard will act: {notice}" for notice in guarded(keeper.modelled(firsts), rng)[1])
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
    return declaration_text(cohort.schema.with_columns(c.loosened() for c in cohort.schema.columns), kept, heading)
