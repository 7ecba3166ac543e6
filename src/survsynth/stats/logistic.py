"""Multinomial logistic regression with a ridge."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from survsynth.core.arrays import Array

_MOST_STEPS = 25
_TOLERANCE = 0.3  # Of the gradient, in standard errors.


def logistic(x: Array, classes: Array, count: int, penalty: float) -> tuple[Array, Array]:
    """Intercepts, and slopes of shape (terms, classes). `penalty` is on the scale of a squared loss's."""
    shares = (np.bincount(classes, minlength=count) + 0.1) / (len(classes) + 0.1 * count)
    design = np.c_[np.ones(len(x)), x]
    ridge = np.r_[0, np.full(x.shape[1], penalty)]
    # In these coordinates the loss starts out nearly round, so that a few steps suffice.
    unmix = solve_triangular(np.linalg.cholesky(design.T @ design + np.diag(ridge)), np.eye(len(ridge)), lower=True).T
    scale, start = 1 / np.sqrt(shares), np.log(shares)
    strength, observed = ridge[:, None] * np.maximum(shares, 1 / count) / 2, np.eye(count)[classes].T @ design

    def loss(flat: Array) -> tuple[float, Array]:
        weights = unmix @ flat.reshape(-1, count) * scale
        logits = weights.T @ design.T + start[:, None]
        top = logits.max(axis=0)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=0)
        value = (np.log(totals) + top).sum() - (observed.T * weights).sum() + (strength * weights**2).sum() / 2
        gradient = ((odds / totals) @ design - observed).T + strength * weights
        return value, (unmix.T @ gradient * scale).ravel()

    options = {"maxiter": _MOST_STEPS, "gtol": _TOLERANCE}
    found = minimize(loss, np.zeros(len(ridge) * count), jac=True, method="L-BFGS-B", options=options)
    weights = unmix @ found.x.reshape(-1, count) * scale
    return weights[0] + start, weights[1:]
