"""A dictionary's rules, kept by mending synthetic rows. No real row is held against them."""

from collections.abc import Callable

import numpy as np

from survsynth.cohort.declaration import Declaration
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.table import Cohort
from survsynth.core.errors import FitError, InputError
from survsynth.rules.finding import checked_rule
from survsynth.rules.keeping import Keeper
from survsynth.rules.language import Rule
from survsynth.rules.lookups import is_lookup

_ROUNDS = 20
_LEAST_CROWD = 500  # Rows are mended by swapping values, which takes a crowd.


def declared_rules(declared: Declaration, schema: Schema) -> list[Rule]:
    texts = [*(declared.rules or ()), *declared.nearly]
    if lookups := list(filter(is_lookup, texts)):
        raise InputError(
            f"The rule {lookups[0][:200]!r} would be learnt from the real rows, which a guarantee does not allow. "
            'Spell it out, as in state == "Ohio" where county == "Erie", or strike it.'
        )
    invented = {column.name: column.conform(np.zeros(1)) for column in schema.columns}
    return [checked_rule(text, Cohort.from_values(schema, invented), nearly=False) for text in texts]


def keeping(
    rules: list[Rule],
    schema: Schema,
    draw: Callable[[int, np.random.Generator], Values],
    rows: int,
    rng: np.random.Generator,
) -> Values:
    """Drawn rows that break no rule. One that cannot be mended is drawn again."""
    if not rules:
        return draw(rows, rng)
    parts, found = [], 0
    for _ in range(_ROUNDS):
        drawn = draw(max(rows, _LEAST_CROWD), rng)
        keeper = Keeper(Cohort.from_values(schema, drawn), rules, rng)
        keeper.codes = {}  # Codes such as 999 were modelled among the measurements, and not apart.
        values, wrong = keeper.restored(drawn, schema, rng)
        parts.append({name: own[~wrong] for name, own in values.items()})
        if (found := found + (~wrong).sum()) >= rows:
            return {name: np.concatenate([part[name] for part in parts])[:rows] for name in values}
    raise FitError("hardly any synthetic patient can keep the dictionary's rules; check them against its bounds")
