"""Proposals of rules among levels and gaps: what determines what, what excludes what, and what is then equal."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from survsynth.cohort.columns import Column
from survsynth.cohort.dates import Date
from survsynth.core.arrays import Array
from survsynth.core.limits import FEW_VALUES
from survsynth.rules.evidence import LEAST_ROWS, SLIPS, Evidence, Proposal
from survsynth.rules.language import literal, spelled
from survsynth.rules.lookups import DETERMINED

_MOST_PAIRED = 12  # Columns whose pairs are tried as sources.
_MOST_FACTS = 300
_ZERO_HEAP = 0.1
_RARE_TOGETHER = 0.01  # A rare combination may be real, so it passes for a slip only at this share of chance.
_FOLLOWED_SHORTER = 0.05  # Follow-up for a second endpoint sometimes ends early.
_EXPECTED_APART = 20  # More than for other rules, since strong associations alone empty some cells.


class Fact(NamedTuple):
    """Something that is true or false of each row of the sample, or neither where the column is empty."""

    column: Column
    text: str
    denial: str
    true: Array
    false: Array


def determinations(evidence: Evidence, taken: set[str]) -> Iterator[list[Proposal]]:
    """For each column that is not `taken`, the sources that may determine it: single ones first."""
    schema = evidence.schema
    targets = [c for c in evidence.columns if c.name != schema.time and len(evidence.distinct[c.name]) > 1]
    table, found = evidence.matrix(targets), {column.name: list[Proposal]() for column in targets}
    unlike = np.array(
        [
            1 - np.square(np.unique(own[~np.isnan(own)], return_counts=True)[1] / (~np.isnan(own)).sum()).sum()
            for own in table
        ]
    )
    few = np.array([column.discrete for column in targets])
    small = [c for c in evidence.columns if 1 < len(c.levels) <= FEW_VALUES and c.name != schema.event][:_MOST_PAIRED]
    for sources in (*((column,) for column in evidence.columns), *combinations(small, 2)):
        keys = evidence.matrix(list(sources))
        rows = np.flatnonzero(~np.isnan(keys).any(axis=0))
        rows = rows[np.lexsort(keys[:, rows])]
        same_key, steps = (np.diff(keys[:, rows]) == 0).all(axis=0), np.abs(np.diff(table[:, rows]))
        # Along a number, a band changes only at its cuts. Under a level, nothing that it determines changes.
        compared = np.where((few & (not sources[0].discrete))[:, None], True, same_key) & ~np.isnan(steps)
        changes, expected = (compared & (steps > 0)).sum(axis=1), compared.sum(axis=1) * unlike
        for place in np.flatnonzero(
            (changes <= 2 * SLIPS * expected + FEW_VALUES * (few & (not sources[0].discrete)))
            & (changes < expected / 2)
        ):
            target = targets[place]
            covered = compared[place].mean() > 0.5 or few[place]
            if (
                target not in sources
                and covered
                and expected[place] / evidence.rows * evidence.patients >= 2 * _EXPECTED_APART
            ):
                text = spelled(target.name) + DETERMINED + ", ".join(spelled(source.name) for source in sources)
                found[target.name].append(
                    Proposal(text, expected[place] / evidence.rows / 2, SLIPS if len(sources) == 1 else 0)
                )
    yield from (found[column.name] for column in reversed(targets) if column.name not in taken)


def facts(evidence: Evidence) -> list[Fact]:
    """The event's first, so that it is the condition of its rules."""
    found = []
    for column in sorted(evidence.columns, key=lambda column: column.name != evidence.schema.event):
        name, own = spelled(column.name), evidence.values[column.name]
        gap = np.isnan(own)
        found.append(Fact(column, f"empty({name})", f"not empty({name})", gap, ~gap))
        levels = (
            dict(zip(column.support.tolist(), column.levels, strict=True)) if len(column.levels) <= FEW_VALUES else {}
        )
        if not column.discrete and column.name != evidence.schema.time and (own == 0).mean() >= _ZERO_HEAP:
            levels = {0: 0}
        for code, level in list(levels.items())[: 1 if len(levels) == 2 else None]:
            other = f"== {literal(column.levels[1])}" if len(levels) == 2 else f"!= {literal(level)}"
            found.append(
                Fact(column, f"{name} == {literal(level)}", f"{name} {other}", own == code, (own != code) & ~gap)
            )
    least = max(LEAST_ROWS * evidence.rows / evidence.patients, 1)
    return [fact for fact in found if min(fact.true.sum(), fact.false.sum()) >= least][:_MOST_FACTS]


def exclusions(evidence: Evidence, known: list[Fact], related: set[frozenset[str]]) -> Iterator[Proposal]:
    """Two facts that never hold together, unless their columns are `related` already."""
    if not known:
        return
    sides = [(fact, side) for fact in known for side in (True, False)]
    table = np.array([fact.true if side else fact.false for fact, side in sides], dtype=np.float32).reshape(
        -1, evidence.rows
    )
    defined = np.repeat(table[::2] + table[1::2], 2, axis=0)
    together, seen = table @ table.T, table @ defined.T
    expected = seen * seen.T / np.maximum(defined @ defined.T, 1)
    counts = np.diag(together)
    same = (together == counts) & (together == counts[:, None])
    # Of facts that are one and the same, such as gaps in a panel of tests, each is tied only to the first.
    first_alike = same.argmax(axis=1) // 2
    rare = (together <= _RARE_TOGETHER * expected) & (expected * evidence.patients / evidence.rows >= _EXPECTED_APART)
    for a, b in zip(*np.nonzero(np.triu(rare)), strict=True):
        (condition, holds), (claim, excluded) = sides[a], sides[b]
        needed = first_alike[a] == a // 2 and first_alike[b] in (b // 2, a // 2)
        if (
            needed
            and condition.column is not claim.column
            and (
                frozenset([condition.column.name, claim.column.name]) not in related
                or "empty(" in condition.text + claim.text
            )
        ):
            text = f"{claim.denial if excluded else claim.text} where {condition.text if holds else condition.denial}"
            yield Proposal(text, expected[a, b] / evidence.rows, _RARE_TOGETHER)


def equalities(evidence: Evidence, known: list[Fact]) -> Iterator[list[Proposal]]:
    """For each pair of numbers that are often equal, the conditions under which they may always be. Widest first."""
    columns = [column for column in evidence.numbers if not column.discrete]
    columns.sort(key=lambda column: (column.name != evidence.schema.origin, column.name != evidence.schema.time))
    table = evidence.matrix(columns)
    sides = [(text, mask) for fact in known for text, mask in ((fact.text, fact.true), (fact.denial, fact.false))]
    for first, source in enumerate(columns):
        equal = (table[first] == table[first + 1 :]) & (table[first] != 0)
        for offset in np.flatnonzero(equal.mean(axis=1) * evidence.patients >= LEAST_ROWS):
            own, target = table[first + 1 + offset], columns[first + 1 + offset]
            by_chance = (table[first] == np.roll(own, evidence.rows // 2 + 1)).mean()
            if equal[offset].mean() < 3 * by_chance or isinstance(source, Date) != isinstance(target, Date):
                continue
            both, differs = ~np.isnan(own + table[first]), own != table[first]
            slips = _FOLLOWED_SHORTER if source.name == evidence.schema.time else SLIPS
            held = [
                (text, (mask & both).mean())
                for text, mask in sides
                if (mask & both & differs).sum() <= slips * (mask & both).sum()
            ]
            claim = f"{spelled(target.name)} == {spelled(source.name)}"
            # Two numbers that are always equal have been found already, as one in the other's unit.
            always = [Proposal(claim, both.mean(), 0)] * isinstance(source, Date)
            yield always + [
                Proposal(f"{claim} where {text}", share, slips)
                for text, share in sorted(held, key=lambda pair: -pair[1])
            ]
