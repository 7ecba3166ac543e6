"""Fast numerical code, against plain formulas and other libraries."""

import numpy as np
import pytest
from scipy.special import softmax

from survsynth.stats.balancing import balanced_choice
from survsynth.stats.crowds import crowd_knots, crowd_values
from survsynth.stats.logistic import logistic
from survsynth.stats.martingales import martingale_residuals
from survsynth.stats.partial_likelihood import PartialLikelihood
from survsynth.stats.ridge import clear_terms
from survsynth.stats.risk_sets import Endpoint

RNG = np.random.default_rng(0)
X = RNG.normal(size=(20_000, 3))


def test_logistic_finds_the_true_chances():
    truth = softmax(X @ [[0, 1, -1], [0, 0.5, 0], [0, 0, 0]] + [0, -1, -2], axis=1)
    classes = (truth.cumsum(axis=1) < np.random.default_rng(1).random((len(X), 1))).sum(axis=1)
    intercept, slopes = logistic(X, classes, 3, 1)
    assert np.abs(softmax(X @ slopes + intercept, axis=1) - truth).mean() < 0.01


def test_residuals_are_those_of_the_plain_sums():
    rng = np.random.default_rng(2)
    x, entry, slopes = X[:60], rng.random(60), np.array([0.3, -0.2, 0])
    endpoint = Endpoint(entry + rng.random(60), rng.integers(2, size=60), entry)
    plain, martingales = np.zeros_like(x), endpoint.event.astype(float)
    for case in np.flatnonzero(endpoint.event):
        at_risk = (entry < endpoint.time[case]) & (endpoint.time >= endpoint.time[case])
        shares = at_risk * np.exp(x @ slopes) / (at_risk @ np.exp(x @ slopes))
        plain += ((np.arange(60) == case) - shares)[:, None] * (x - shares @ x)
        martingales -= at_risk / at_risk.sum()
    assert PartialLikelihood(x, endpoint, 1).score_residuals(slopes) == pytest.approx(plain)
    assert martingale_residuals(endpoint, 1)[:, 0] == pytest.approx(martingales)


def test_forward_selection_takes_the_real_terms_only():
    x = np.random.default_rng(3).normal(size=(400, 50))
    x -= x.mean(axis=0)
    target = x[:, [7]] - x[:, [30]] + X[:400, :1]
    assert clear_terms(x, x.T @ x, target, 4, 10).tolist() == [7, 30]


def test_a_balanced_choice_meets_sums_that_a_random_one_misses():
    features = np.random.default_rng(4).normal(size=(500, 4, 50))
    choice, miss = balanced_choice(features, np.full(50, 40.0))
    assert miss == pytest.approx(features[np.arange(500), choice].sum(axis=0) + 40)
    assert np.sqrt(np.mean(miss**2)) < 0.15 * np.sqrt(500)


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_crowds_share_every_value_keep_the_order_and_ignore_a_lone_extreme(decimals):
    values = np.sort(np.exp(X[:203, 0]).round(decimals))
    shared = crowd_values(values, 5)
    assert np.unique(shared, return_counts=True)[1].min() >= 5 and np.diff(shared).min() >= 0
    assert np.median(np.abs(shared - values)) < 0.03
    assert np.array_equal(crowd_values(np.r_[values[:-1], 1e9], 5), shared)
    knots = crowd_knots(values, 5, end=100)
    assert np.bincount(np.searchsorted(knots, values)).min() >= 5 and len(knots) > 3
    assert [float(f"{knot:.2g}") for knot in knots] == knots.tolist()
