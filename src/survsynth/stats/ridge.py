"""Ridge regressions on the leading columns of one matrix, with the penalty chosen by leaving one row out."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from survsynth.core.arrays import Array

_WIDE = 150
_PENALTIES = (1.0, 8.0, 40.0, 200.0, 1_000.0, 10_000.0)


class RidgeFit(NamedTuple):
    penalty: float
    slopes: Array
    intercept: Array
    left_out: Array  # Each row's residual under the fit to the others.


class RidgePath:
    """The Cholesky factor of a Gram matrix holds those of its leading blocks, so one serves every step."""

    def __init__(self, x: Array) -> None:
        self.x = x
        plenty = len(x) > 50 * x.shape[1]
        self.penalties = _PENALTIES[:1] if plenty else _PENALTIES
        gram = x.T @ x
        self.roots = [np.linalg.cholesky(gram + penalty * np.eye(len(gram))) for penalty in self.penalties]
        self.bases = [solve_triangular(root, x.T, lower=True) for root in self.roots]

    def fit(self, terms: int, targets: Array, rows: Array) -> RidgeFit:
        """Regress `targets`, of shape (rows, outputs), on the first `terms` columns. `rows` is a mask."""
        if not rows.all() and terms > _WIDE and rows.mean() > 0.7:
            # A new factor for each of hundreds of columns is too dear. Absent rows at the mean only add shrinkage.
            padded = np.tile(targets.mean(axis=0), (len(rows), 1))
            padded[rows] = targets
            fit = self.fit(terms, padded, np.ones(len(rows), dtype=bool))
            return fit._replace(left_out=fit.left_out[rows])
        if not rows.all():
            x = self.x[rows, :terms]
            fit = RidgePath(x - x.mean(axis=0)).fit(terms, targets, rows[rows])
            return fit._replace(intercept=fit.intercept - x.mean(axis=0) @ fit.slopes)
        centred = targets - targets.mean(axis=0)
        best = RidgeFit(
            np.inf, np.zeros((terms, targets.shape[1])), targets.mean(axis=0), centred / (1 - 1 / (len(rows) + 1))
        )
        for penalty, root, basis in zip(self.penalties, self.roots, self.bases, strict=True):
            leading = basis[:terms]
            loadings, leverage = leading @ centred, np.einsum("ij,ij->j", leading, leading) + 1 / len(rows)
            left_out = (centred - leading.T @ loadings) / np.maximum(1 - leverage, 1e-3)[:, None]
            if terms and np.square(left_out).sum() < np.square(best.left_out).sum():
                slopes = solve_triangular(root[:terms, :terms], loadings, lower=True, trans="T")
                best = RidgeFit(penalty, slopes, best.intercept, left_out)
        return best
