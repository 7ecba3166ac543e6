"""A cohort's rules: those of its dictionary or, if that lists none, those that its rows show."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from survsynth.cohort.pointing import where
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream
from survsynth.core.errors import InputError
from survsynth.rules import arithmetic, logic
from survsynth.rules.conduct import Conduct
from survsynth.rules.evidence import Evidence, Proposal
from survsynth.rules.language import Rule, spelled
from survsynth.rules.lookups import Lookup, is_lookup

_LISTED = 5
MOST_SLIPS = 0.05  # Of the rows, for a rule that the dictionary says nearly holds.


def rules_of(cohort: Cohort) -> list[Rule]:
    """With those that the roles imply. A declared rule that real rows break is refused."""
    declared = cohort.declaration
    stated = [_stated(text, cohort, False) for text in declared.rules or ()]
    stated += [_stated(text, cohort, True) for text in declared.nearly]
    rules = stated + (_Search(cohort).run() if declared.rules is None else [])
    said = {rule.text.replace(" < ", " <= ") for rule in rules}
    return rules + [rule for rule in _of_roles(cohort) if rule.text.replace(" < ", " <= ") not in said]


def breaches(rules: Iterable[Rule], cohort: Cohort, like: Cohort | None = None) -> dict[str, Array]:
    """Which patients break each rule and, in a history, each part of the conduct of the real cohort `like`."""
    schema, values, patient = cohort.schema, cohort.values, cohort.timeline.patient
    broken = {rule.text: rule.broken(schema, values) for rule in rules}
    if like and schema.history:
        broken |= Conduct(like).broken(schema, values, patient)
    return {text: np.bincount(patient, rows) > 0 for text, rows in broken.items()}


def impossible(rules: Iterable[Rule], cohort: Cohort, nearly_too: bool = False, like: Cohort | None = None) -> Array:
    """Which patients break anything that every real one keeps."""
    found = breaches((rule for rule in rules if nearly_too or not rule.nearly), cohort, like)
    return np.any([np.zeros(len(cohort), dtype=bool), *found.values()], axis=0)


def notices_of(rules: list[Rule], cohort: Cohort) -> list[str]:
    exact = [rule.text for rule in rules if not rule.nearly]
    listed = "; ".join(exact[:_LISTED]) + "; and more" * (len(exact) > _LISTED)
    notices = [f"Every patient keeps {len(exact)} rule{'s' * (len(exact) > 1)}: {listed}."] * bool(exact)
    for rule in (rule for rule in rules if rule.nearly):
        count = rule.broken(cohort.schema, cohort.values).sum()
        notices.append(
            f"The rule {rule.text} holds in all but {count} of the real rows. No synthetic patient breaks it."
        )
    return notices


def _one_row_each(cohort: Cohort) -> Cohort:
    """A rule's evidence, and each cell of a lookup, must come from enough patients and not from one's many rows."""
    if not cohort.schema.history:
        return cohort
    sizes = cohort.timeline.sizes
    return cohort.with_rows(cohort.frame.iloc[np.cumsum(sizes) - 1 - random_stream(0).integers(sizes)])


def _built(text: str, cohort: Cohort, nearly: bool = False) -> Rule:
    if not is_lookup(text):
        return Rule(text, cohort.schema, nearly)
    lookup = Lookup(text, cohort.schema, nearly)
    lookup.learn(cohort.schema, cohort.values)
    return lookup


def checked_rule(text: str, cohort: Cohort, nearly: bool) -> Rule:
    """A declared rule, if it can be read and applied to such rows."""
    try:
        rule = _built(text, _one_row_each(cohort) if is_lookup(text) else cohort, nearly)
        if not rule.columns or not rule.is_a_statement:
            raise InputError("It must say something of a column, as in a <= b.")
        rule.broken(cohort.schema, cohort.values)
    except (InputError, TypeError, ValueError, RecursionError, OverflowError) as error:
        raise InputError(f"The rule {text[:200]!r}: {error}") from None
    return rule


def _stated(text: str, cohort: Cohort, nearly: bool) -> Rule:
    rule = checked_rule(text, cohort, nearly)
    broken = rule.broken(cohort.schema, cohort.values)
    if broken.mean() > MOST_SLIPS * nearly:
        cells, fix = (
            cohort.frame[rule.columns[0]].set_axis(cohort.lines),
            "strike the rule" + ", or move it to nearly" * (not nearly),
        )
        raise InputError(
            *where(
                rule.columns[0], cells, pd.Series(broken), f"That breaks the rule {text}: correct the rows, or {fix}."
            )
        )
    return rule


def _of_roles(cohort: Cohort) -> list[Rule]:
    """The first of each role's possible rules that the real rows keep, or else that nearly all do."""
    schema, time, choices = cohort.schema, spelled(cohort.schema.time), []
    if schema.entry:
        choices.append([f"{spelled(schema.entry)} {sign} {time}" for sign in ("<", "<=")])
    if schema.visit and schema.history != "numbered visits":
        choices.append([f"{spelled(schema.visit)} <= {time}"])
    for name, _ in schema.endpoints if schema.history != "intervals" else ():
        choices.append([f"{spelled(name)} <= {time}", f"{time} <= {spelled(name)}"])
    rules = []
    for texts in choices:
        counts = [Rule(text, schema).broken(schema, cohort.values).mean() for text in texts]
        if min(counts) <= MOST_SLIPS:
            rules.append(Rule(texts[int(np.argmin(counts))], schema, bool(min(counts))))
    return rules


class _Search:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.sample = cohort, _one_row_each(cohort)
        self.evidence = Evidence(self.sample)
        self.rules: list[Rule] = []
        self.derived: set[str] = set()
        self.sources: dict[str, set[str]] = {}

    def run(self) -> list[Rule]:
        evidence = self.evidence
        for search in (
            arithmetic.conversions(evidence),
            arithmetic.sums(evidence, self.derived),
            logic.determinations(evidence, self.derived),
        ):
            for proposals in search:
                self._derive(proposals)
        related = {frozenset([a, b]) for rule in self.rules for a in rule.columns for b in rule.columns}
        known = logic.facts(evidence)
        for proposals in logic.equalities(evidence, known):
            self._take_best(proposals)
        self._take_best(list(arithmetic.closes(evidence))[:1])
        for proposal in (
            *arithmetic.orders(evidence),
            *arithmetic.codes(evidence),
            *logic.exclusions(evidence, known, related),
        ):
            self._take_best([proposal])
        return self.rules

    def _derive(self, proposals: list[Proposal]) -> None:
        """No column may follow, however indirectly, from itself."""
        if rule := self._take_best(proposals, acyclic=True):
            subject, *sources = rule.columns
            self.derived.add(subject)
            self.sources[subject] = set(sources)

    def _follows_from(self, name: str, ancestor: str) -> bool:
        return name == ancestor or any(self._follows_from(source, ancestor) for source in self.sources.get(name, ()))

    def _take_best(self, proposals: list[Proposal], acyclic: bool = False) -> Rule | None:
        """The first that no real row breaks, or else the one that the fewest do, if they are few enough."""
        schema, best, fewest = self.cohort.schema, None, np.inf
        for text, chance, slips in proposals:
            rule = _built(text, self.sample)
            circular = acyclic and any(self._follows_from(name, rule.columns[0]) for name in rule.columns[1:])
            if circular or not self.evidence.is_surprising(chance):
                continue
            if rule.broken(schema, self.evidence.values).mean() > 2 * slips * chance + 2 / self.evidence.rows:
                continue
            share = rule.broken(schema, self.cohort.values).mean()
            if share <= slips * chance and share < fewest and rule.covers(schema, self.sample.values):
                best, fewest, rule.nearly = rule, share, bool(share)
            if not fewest:
                break
        self.rules += [best] if best else []
        return best
