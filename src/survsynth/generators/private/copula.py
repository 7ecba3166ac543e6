"""Covariates drawn together: a normal variable for each term decides who gets which values of each exact margin."""

import numpy as np
from scipy.special import softmax

from survsynth.core.arrays import Array, apportion
from survsynth.core.stored import Stored
from survsynth.generators.private.curator import Curator
from survsynth.generators.private.rows import shortened
from survsynth.generators.private.terms import SIZE, Term, score_values

_SIMULATED, _STEPS = 8_000, 8
_RADIUS = 0.9  # A patient's terms are cut to this multiple of their usual length.
_CROWDING = 0.25  # A column's terms are divided by this power of their number, lest many levels drown the rest.
_SPREADS = np.array([0.02, 0.06, 0.15, 0.4, 1.0])  # The prior on a correlation is a mixture of normals with these.
_MIXTURE_STEPS = 30
_CLEAR = 0.15  # Only a greater correlation is refined by simulation. For the others, the first order is nearer.
_DAMPING = 0.7
_TINY = 1e-9
_LEAST_EIGENVALUE = 1e-4


class Copula(Stored):
    stored = ["shares", "terms", "root"]

    def __init__(self, shares: list[Array], terms: list[Term]) -> None:
        """Independent, until it learns."""
        self.shares, self.terms = shares, terms
        self.root = np.eye(len(terms))

    def draw(self, rows: int, rng: np.random.Generator) -> Array:
        """Codes, of shape (columns, rows)."""
        return self._codes(_uncorrelated(rows, len(self.terms), rng) @ self.root, self._margins(rows, rng))

    def learn(self, curator: Curator, share: float, patients: float, radius: float, rng: np.random.Generator) -> None:
        """Find the correlations under which simulated patients give the released sums, cut as the real ones were."""
        size, columns = len(self.terms), np.array([term.column for term in self.terms])
        normals, margins = _uncorrelated(_SIMULATED, size, rng), self._margins(_SIMULATED, rng)
        weights = np.bincount(columns)[columns] ** -_CROWDING
        usual = score_values(self.terms, self._codes(normals, margins)) * weights
        weights /= _RADIUS * radius * np.sqrt(np.square(usual).sum(axis=1).mean() + _TINY)

        def weighted(covariates: Array) -> Array:
            return score_values(self.terms, covariates) * weights

        def simulated() -> Array:
            return shortened(weighted(self._codes(normals @ self.root, margins)))

        noisy, above = curator.pair_sums(weighted, share), np.triu_indices(size, 1)
        vectors, across = simulated(), (columns[:, None] != columns)[above]
        # To first order, a pair's mean is its correlation times the product of these.
        pulls = np.abs(np.einsum("ij,ij->j", vectors, normals)) / _SIMULATED + _TINY
        pairs = tuple(side[across] for side in above)
        slopes, start = np.outer(pulls, pulls)[pairs], (vectors.T @ vectors)[pairs] / _SIMULATED
        wanted = _shrunk((noisy.values[across] / patients - start) / slopes, noisy.deviation / patients / slopes)
        correlations, found, change = np.eye(size), np.zeros(len(wanted)), np.zeros((size, size))
        for _ in range(_STEPS):
            change[pairs] = np.clip(wanted - np.where(np.abs(wanted) > _CLEAR, found, correlations[pairs]), -1, 1)
            self.root = _root(np.clip(correlations + _DAMPING * (change + change.T), -1, 1))
            correlations = np.where(columns[:, None] == columns, np.eye(size), self.root @ self.root)
            vectors = simulated()
            found = ((vectors.T @ vectors)[pairs] / _SIMULATED - start) / slopes

    def _margins(self, rows: int, rng: np.random.Generator) -> list[Array]:
        """Each column's codes, as near its shares as whole patients allow, in random order."""
        return [rng.permutation(np.repeat(np.arange(len(own)), apportion(own, rows, rng))) for own in self.shares]

    def _codes(self, normals: Array, margins: list[Array]) -> Array:
        codes = np.array(margins, dtype=np.int16).reshape(len(margins), len(normals))
        for column in {term.column for term in self.terms}:
            rows, pool = np.arange(len(normals)), margins[column]
            for place, term in enumerate(self.terms):
                if term.column != column:
                    continue
                if term.code == SIZE:
                    # Gaps that no term has placed fall at random.
                    is_gap = pool == len(self.shares[column]) - 1
                    codes[column, rows[is_gap]], rows, pool = pool[is_gap], rows[~is_gap], np.sort(pool[~is_gap])
                    rows = rows[np.argsort(normals[rows, place])]
                else:
                    pool = pool[pool != term.code]
                    ranked = rows[np.argsort(normals[rows, place])]
                    codes[column, ranked[len(pool) :]], rows = term.code, np.sort(ranked[: len(pool)])
            codes[column, rows] = pool
        return codes


def _uncorrelated(rows: int, size: int, rng: np.random.Generator) -> Array:
    """Normal variables without the correlations that chance gives a sample."""
    normals = rng.standard_normal((rows, size))
    if rows <= 2 * size or not size:
        return normals
    normals -= normals.mean(axis=0)
    return normals @ np.linalg.inv(np.linalg.cholesky(normals.T @ normals / rows)).T


def _shrunk(estimates: Array, deviations: Array) -> Array:
    """Posterior means, under the mixture of _SPREADS that best explains all the estimates."""
    variances = _SPREADS**2 + deviations[:, None] ** 2
    likelihoods = softmax(-(estimates[:, None] ** 2 / variances + np.log(variances)) / 2, axis=1)
    mixture = np.ones(len(_SPREADS))
    for _ in range(_MIXTURE_STEPS):
        posterior = likelihoods * mixture / (likelihoods @ mixture)[:, None]
        mixture = posterior.sum(axis=0) + 1
    return estimates * (posterior * _SPREADS**2 / variances).sum(axis=1)


def _root(correlations: Array) -> Array:
    """The symmetric root of a valid correlation matrix near the given one."""
    values, vectors = np.linalg.eigh(correlations)
    valid = (vectors * values.clip(_LEAST_EIGENVALUE)) @ vectors.T
    values, vectors = np.linalg.eigh(valid / np.sqrt(np.outer(np.diag(valid), np.diag(valid))))
    return (vectors * np.sqrt(values)) @ vectors.T
