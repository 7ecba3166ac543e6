"""Which value of the event column means censored, and which are causes."""

import re
import shlex
from collections.abc import Sequence

import pandas as pd

from survsynth.cohort.columns import Column, describe
from survsynth.cohort.declaration import Declaration
from survsynth.cohort.pointing import where
from survsynth.cohort.spelling import Level, folded
from survsynth.core.errors import InputError

MAX_CAUSES = 20
BLANK = ""  # The censoring code of a cause that is empty for the living.
_LEAST_LIVING = 0.05
_NEGATIVE = {"0", "false", "f", "no", "n"}
_POSITIVE = {"1", "true", "t", "yes", "y", "dead", "died", "death", "deceased", "event"}
_EVENT_FREE = re.compile(r"^(0 ?[:=-] ?)?(censor|no event|event.free|(alive|living|cens|none|surviv\w*)$)")
# These may be events too: a lost graft, a withdrawn drug, a living donor.
_MAYBE_EVENT_FREE = re.compile(r"^(0 ?[:=-] ?)?(alive|living|surviv)|lost|withdr|ltfu")
_DEATH = re.compile(r"(?<!not )(dead|died|death|deceased)")
# Under such a header, 1 or yes means an event in some files and its absence in others.
_AMBIGUOUS_HEADER = re.compile(r"cens|cnsr|alive|living|surviv(ed|or|al)$")


def event_column(
    name: str, values: pd.Series, declared: Declaration, notices: list[str]
) -> tuple[pd.Series, Column, list[Level]]:
    """The values with one code for censored, their codec with that code first, and the codes that meant censored."""
    stated = declared.censored
    if values.isna().any() and (BLANK in stated or (not stated and _is_cause_of_death(values))):
        values, stated = (
            values.astype(object).map(folded if values.dtype.kind in "iuf" else str, na_action="ignore").fillna(BLANK),
            stated or (BLANK,),
        )
    if gaps := where(
        name, values, values.isna(), 'Fill in the outcome, or give --censored "" if empty means censored.'
    ):
        raise InputError(*gaps)
    codes = censoring_codes(name, values, stated)
    censored, *synonyms = codes
    if synonyms:
        values = values.mask(values.isin(synonyms), censored)
        notices.append(f"In column {name!r}, {', '.join(map(str, synonyms))} became {censored}.")
    column = describe(name, values, "category")
    if not (causes := [level for level in column.levels if level != censored]):
        raise InputError(
            f"All {len(values)} rows of column {name!r} are censored, so there are no events to learn from."
        )
    counts, code = values.value_counts().to_dict(), "an empty cell" if censored == BLANK else censored
    events = ", ".join(f"{cause} ({counts[cause]} rows)" for cause in causes)
    rest = f"{code} is censored ({counts[censored]} rows)" if counts.get(censored) else "no row is censored"
    notices.append(
        f"In column {name!r}, {events} {'are competing causes' if causes[1:] else 'is the event'}, and {rest}."
    )
    return values, column.changed(levels=(censored, *causes)), codes


def _is_cause_of_death(values: pd.Series) -> bool:
    """Words that all name events, beside gaps too many to be slips."""
    words = values.dropna().unique().tolist()
    are_causes = all(isinstance(word, str) for word in words) and _all_events([folded(word) for word in words])
    return bool(words) and are_causes and values.isna().mean() >= _LEAST_LIVING


def censoring_codes(name: str, values: pd.Series, stated: Sequence[Level]) -> list[Level]:
    """The values that mean censored, as stated or as far as the column itself settles it."""
    levels = describe(name, values, "category").levels
    if len(levels) > MAX_CAUSES + 1:
        raise InputError(
            f"Column {name!r} holds {len(levels)} different values, and an event column may hold a censoring "
            f"code and up to {MAX_CAUSES} causes. Is it the right column?"
        )
    counts = values.value_counts().to_dict()
    held = " and ".join(f"{level} ({counts[level]} rows)" for level in levels)
    by_spelling = {folded(level): level for level in levels}
    if stated:
        if found := [by_spelling[folded(code)] for code in stated if folded(code) in by_spelling]:
            return found
        if all(folded(code) in _NEGATIVE | {"censored"} for code in stated) and _all_events(list(by_spelling)):
            return [_absent_code(levels[0])]
        raise InputError(f"Column {name!r} holds {held}, but not the censoring code {stated[0]}.")
    flags = [level for key, level in by_spelling.items() if key in _NEGATIVE]
    words = [level for key, level in by_spelling.items() if _may_be_event_free(key)]
    fix = "Name the value that means censored, as in"
    if flags and _AMBIGUOUS_HEADER.search(name.casefold()):
        raise InputError(
            f"Column {name!r} holds {held}, and under that header either could mean censored. "
            f"{fix} --censored {levels[0]} or --censored {levels[-1]}."
        )
    candidates = flags + words
    if len(candidates) == 1 and _is_settled(folded(candidates[0]), set(by_spelling)):
        return candidates
    if len(levels) == 1 and folded(levels[0]) in _POSITIVE:
        return [_absent_code(levels[0])]
    example = "VALUE" if len(candidates) == 1 else shlex.quote(str([*candidates, *levels][0]))
    raise InputError(
        f"Column {name!r} holds only {held}, which could be censored and dead, or different causes. "
        f"{fix} --censored {example} (repeat it for several; give --censored 0 if no row is censored)."
    )


def _may_be_event_free(spelling: str) -> bool:
    return bool(_EVENT_FREE.search(spelling) or _MAYBE_EVENT_FREE.search(spelling))


def _is_settled(candidate: str, spellings: set[str]) -> bool:
    """Whether the other values bear out that the one candidate means censored, and that they are all events."""
    others = spellings - {candidate}
    if candidate == "f":  # Without a T, it may stand for a failure.
        return others <= {"t"}
    if others & {"yes", "y", "true"}:  # A third answer is no cause.
        return len(others) == 1
    plain = candidate in _NEGATIVE or _EVENT_FREE.search(candidate)
    return bool(plain) or all(other in _POSITIVE or _DEATH.search(other) for other in others)


def _all_events(spellings: list[str]) -> bool:
    return not any(key in _NEGATIVE or _may_be_event_free(key) for key in spellings)


def _absent_code(cause: Level) -> Level:
    """A censoring code of the causes' type, for a cohort in which nobody is censored."""
    return "censored" if isinstance(cause, str) else type(cause)(0)
