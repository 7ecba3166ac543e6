"""A file's value labels, applied to its codes and to what a dictionary says of them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from survsynth.cohort.declaration import DeclaredColumn
from survsynth.cohort.notation import Labels
from survsynth.cohort.spelling import folded, tidy


def labels_of(table: Mapping[Any, str]) -> Labels:
    """Two codes with one label stay two values."""
    codes = sorted((code for code in table if tidy(table[code])), key=_in_order)
    uses = Counter(folded(table[code]) for code in codes)
    suffix = {code: f" ({folded(code)})" * (uses[folded(table[code])] > 1) for code in codes}
    return Labels(pairs=tuple((code, tidy(table[code]) + suffix[code]) for code in codes))


def labelled(codes: pd.Series, labels: Labels, entry: DeclaredColumn) -> tuple[pd.Series, Labels]:
    """A category if every value has a label or `entry` asks for one. A partly labelled number stays a number."""
    known = dict(labels.pairs)
    present = sorted(code for code in codes.dropna().drop_duplicates().tolist() if code != "")
    gaps = {folded(labels.spelled(code)) for code in entry.missing}
    unlabelled = [code for code in present if code not in known and folded(code) not in gaps]
    is_text = any(isinstance(code, str) for code in present)
    names = {code: known.get(code, code if is_text else folded(code)) for code in present}
    is_number = entry.type in ("number", "integer") or (unlabelled and entry.type is None and not is_text)
    if is_number or len(set(names.values())) < len(names):
        return codes, labels
    pairs = tuple((code, (known | names)[code]) for code in sorted(known | names, key=_in_order))
    levels = pd.Categorical(codes.map(names), list(names.values()))
    return pd.Series(levels, codes.index), Labels(pairs=pairs, shown=True)


def translated(entry: DeclaredColumn, labels: Labels) -> DeclaredColumn:
    levels, missing = (tuple(map(labels.spelled, given)) for given in (entry.levels, entry.missing))
    return entry.changed(levels=levels, missing=missing)


def _in_order(code: Any) -> tuple[bool, Any]:
    return isinstance(code, str), code
