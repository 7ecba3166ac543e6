"""Pointing to a column or to its cells, in a message."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from survsynth.cohort.spelling import folded
from survsynth.core.errors import unknown


def find_column(names: Sequence[str], wanted: str) -> str:
    """The header that `wanted` means, whatever its letter case and spacing."""
    matches = [wanted] if wanted in names else [name for name in names if folded(name) == folded(wanted)]
    if len(matches) != 1:
        raise unknown("column", wanted, names)
    return matches[0]


def where(name: str, values: pd.Series, wrong: pd.Series, fix: str, shown: int = 5) -> list[str]:
    """A problem that names the column and its first wrong cells, by the index's labels; none if all is well."""
    found = values[np.asarray(wrong.fillna(False), dtype=bool)]
    if found.empty:
        return []
    unit = values.index.name if values.index.name == "line" else "row"
    cells = [
        f"{'is empty' if pd.isna(value) or value == '' else 'holds ' + _shown(value)} on {unit} {label}"
        for label, value in found.head(shown).items()
    ]
    more = f" (and {len(found) - shown} more)" if len(found) > shown else ""
    return [f"Column {name!r} {', '.join(cells)}{more}. {fix}"]


def _shown(value: object) -> str:
    return repr(value[:40]) if isinstance(value, str) else folded(value)
