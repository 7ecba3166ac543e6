"""Ridge regressions on the leading columns of one matrix, with the penalty chosen by leaving one row out."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from survsynth.core.arrays import Array

_NEARLY_ALL = 0.97
_ROWS_A_TERM = 50  # With so many, only the least penalty is worth trying.
_PENALTIES = (1.0, 10.0, 60.0, 400.0)


class RidgeFit(NamedTuple):
    penalty: float
    slopes: Array
    intercept: Array
    left_out: Array  # Each row's residual under the fit to the others.


class RidgePath:
    """The Cholesky factor of a Gram matrix holds those of its leading blocks, so one serves every step."""

    def __init__(self, x: Array) -> None:
        self.x = x
        plenty = len(x) > _ROWS_A_TERM * x.shape[1]
        self.penalties = _PENALTIES[:1] if plenty else _PENALTIES
        gram = x.T @ x
        self.roots = [np.linalg.cholesky(gram + penalty * np.eye(len(gram))) for penalty in self.penalties]
        self.bases = [solve_triangular(root, x.T, lower=True, check_finite=False) for root in self.roots]

    def fit(self, terms: int, targets: Array, rows: Array) -> RidgeFit:
        """Regress `targets`, of shape (rows, outputs), on the first `terms` columns. `rows` is a mask."""
        if not rows.all() and rows.mean() > _NEARLY_ALL:
            # Absent rows at the mean only add a little shrinkage, and spare a new factor.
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
                slopes = solve_triangular(root[:terms, :terms], loadings, lower=True, trans="T", check_finite=False)
                best = RidgeFit(penalty, slopes, best.intercept, left_out)
        return best


def clear_terms(x: Array, gram: Array, targets: Array, least_z: float, most: int) -> Array:
    """The columns of centred `x` that forward selection takes, each while it explains a target by `least_z` errors."""
    centred = targets - targets.mean(axis=0)
    cross, left = x.T @ centred, np.square(centred).sum(axis=0) + 1e-12
    lengths, basis, chosen = np.diag(gram).copy(), np.empty((0, len(gram))), list[int]()
    while len(chosen) < min(most, len(gram)):
        # A term that the chosen ones nearly give would be judged on rounding error.
        usable = lengths > 1e-3 * np.diag(gram) + 1e-9
        squared_z = (cross**2 / left).max(axis=1) * len(x) * usable / np.maximum(lengths, 1e-9)
        if squared_z[best := int(squared_z.argmax())] < least_z**2:
            break
        direction = (gram[best] - basis[:, best] @ basis) / np.sqrt(lengths[best])
        explained = cross[best] / np.sqrt(lengths[best])
        cross, left = cross - np.outer(direction, explained), np.maximum(left - explained**2, 1e-3 * left)
        lengths, basis = lengths - direction**2, np.vstack([basis, direction])
        chosen.append(best)
    return np.sort(np.array(chosen, dtype=int))
