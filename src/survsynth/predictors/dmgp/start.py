"""Where training starts. From a random start, the deep model often settles on a linear fit."""

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import ndtri

from survsynth.core.arrays import Array
from survsynth.stats.curves import kaplan_meier


def normal_scores(time: Array, struck: Array) -> tuple[Array, Array]:
    """Each time on the normal scale of a cause's Kaplan-Meier curve, and its expected net time on that scale."""
    curve = kaplan_meier(time, struck)
    survival = np.clip((curve.before(time) + curve.at(time)) / 2, 0.5 / len(time), 1 - 0.5 / len(time))
    score = -ndtri(survival)
    return score, np.where(struck, score, np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi) / survival)


def warp_through(run: Array, score: Array) -> tuple[float, Array]:
    """The intercept and positive slopes of the piecewise-linear warp nearest to `score`."""
    pieces = run.shape[1]
    smooth = np.c_[np.zeros(pieces - 1), np.diff(np.eye(pieces), axis=0)]
    design, target = np.r_[np.c_[np.ones(len(run)), run], smooth], np.r_[score, np.zeros(pieces - 1)]
    found = lsq_linear(design, target, (np.r_[-np.inf, np.full(pieces, 0.05)], np.inf)).x
    return found[0], found[1:]


def directions(x: Array, targets: Array, count: int) -> tuple[Array, Array]:
    """Unit-variance projections along which the targets slope or bend most, and the ridge slopes themselves.

    Bends come from principal Hessian directions (Li 1992), shrunk by the noise that their estimate carries.
    """
    rows, terms = x.shape
    centred = targets - targets.mean(axis=0)
    spread, axes = np.linalg.eigh(x.T @ x / rows)
    whitening = axes / np.sqrt(spread + 0.05 + terms / rows)
    white = x @ whitening
    slopes = white.T @ centred / rows
    strength = slopes @ slopes.T
    # Clipping keeps a rare level or a long tail from passing for a bend.
    bounded = np.clip(white, -3, 3)
    for residual in (centred - white @ slopes).T:
        bends, along = np.linalg.eigh((bounded.T * residual) @ bounded / rows)
        noise = 2 * residual.std() * np.sqrt(terms / rows)
        strength += (along * np.maximum(bends**2 - noise**2, 0.01 * bends**2) / 2) @ along.T
    leading = whitening @ np.linalg.eigh(strength)[1][:, ::-1][:, np.arange(count) % terms]
    return leading / np.maximum((x @ leading).std(axis=0), 1e-6), whitening @ slopes


def local_means(x: Array, points: Array, rows: int) -> Array:
    """For each point, the mean of the nearest `rows` rows of `x`."""
    return np.array([x[np.argsort(np.square(x - point).sum(axis=1))[:rows]].mean(axis=0) for point in points])
