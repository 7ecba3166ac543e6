"""Rows that equal a real row which only one patient holds."""

import numpy as np
import pandas as pd

from survsynth.core.arrays import Array


def fingerprints(columns: list[Array]) -> Array:
    table = pd.DataFrame(np.column_stack(columns).astype(float).round(9) + 0.0).fillna(np.inf)
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


class UniqueRows:
    def __init__(self, real: Array) -> None:
        distinct, counts = np.unique(real, return_counts=True)
        self.unique = distinct[counts == 1]
        # A row left out equals a unique row of the rest just when it is one of a pair (Good-Turing).
        self.chance = 2 * (counts == 2).sum() / len(real)

    def copied_by(self, rows: Array) -> Array:
        return np.isin(rows, self.unique)
