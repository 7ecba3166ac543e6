"""What the synthetic rows are balanced on: means of terms and of their pairs, alone and against the outcome.

The model misses much that is real, and drawing from it adds noise. So each moment has a target: the model's own mean,
moved towards the real one as far as the difference is clear. What is not clear is mostly the real rows' own noise,
which is what would show who they were.
"""

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.stats.martingales import martingale_residuals
from survsynth.stats.risk_sets import Endpoint

_SHAPE_DEGREE = 5  # Of the polynomials in a number's rank.
_TIME_DEGREE = 2
_MOST_PAIRED = 18
_MOST_SHAPED = 15
_MOST_CAUSES = 3
_EVENTS_FOR_DETAIL = 30  # A cause with fewer is balanced on its main effects alone.
_RIDGE = 0.05  # In the whitening, so that a term that others give fades out.
_LEAST_VARIANCE = 0.3  # Of a whitened term that is worth keeping.
_LEAST_SPREAD = 0.05  # A moment that hardly varies is left out.
_LIMIT = 3.5  # On a term and on a product, so that no moment rests on one patient.
_NOISE = 0.4  # On each real moment, in standard errors.
# A difference counts from a squared z of the moments for each patient. With few patients each weighs more in a moment.
_FEW_PATIENTS, _MOST_DOUBT = 200, 6.0


class Moments(Stored):
    stored = ["terms", "ranked", "shaped", "centre", "mixing", "pairs", "causes", "detailed", "scale", "targets"]

    def __init__(
        self,
        terms: Array,
        ranked: Array,
        real: tuple[Array, Endpoint],
        model: tuple[Array, Endpoint],
        rng: np.random.Generator,
    ) -> None:
        """`terms` are places in the chain's matrix, the most relevant first, and `ranked` marks the normal scores.

        `real` and `model` are that matrix and the outcomes, of the patients and of many draws from the model.
        """
        self.terms, self.ranked = terms, ranked
        self.shaped = np.flatnonzero(ranked)[:_MOST_SHAPED]
        self._whiten(self._raw_basis(model[0]))
        self.pairs = np.array(np.triu_indices(min(len(terms), _MOST_PAIRED), 1))
        counts = np.bincount(real[1].event)
        self.causes = [
            int(code) + 1 for code in np.argsort(-counts[1:], kind="stable")[:_MOST_CAUSES] if counts[code + 1]
        ]
        self.detailed = [code for code in self.causes if counts[code] >= _EVENTS_FOR_DETAIL]
        (observed, _), (expected, squares) = self._means(*real), self._means(*model)
        spread = np.sqrt(np.maximum(squares - expected**2, 0))
        self.scale = np.where(spread > _LEAST_SPREAD, spread, np.inf).astype(np.float32)
        patients = len(real[0])
        z = (observed - expected) / self.scale * np.sqrt(patients) + _NOISE * rng.normal(size=len(spread))
        doubt = min(len(z) / patients + (_FEW_PATIENTS / patients) ** 2, _MOST_DOUBT)
        kept = z * np.maximum(1 - doubt / (z**2 + 1e-12), 0)
        kept[: self.mixing.shape[1]] = 0  # The margins are the model's own.
        self.targets = (expected / self.scale + kept / np.sqrt(patients)).astype(np.float32)

    def features(self, x: Array, endpoint: Endpoint) -> Array:
        """Of shape (rows, moments), each with unit variance, and with the mean 0 among rows that meet the targets."""
        basis, weights = self._factors(x, endpoint)
        features = np.empty((len(x), len(self.scale)), np.float32)
        start = 0
        for width, weight in weights:
            np.multiply(basis[:, :width], weight[:, None], out=features[:, start : start + width])
            start += width
        features /= self.scale
        features -= self.targets
        return features

    def _means(self, x: Array, endpoint: Endpoint) -> tuple[Array, Array]:
        """Of the moments, and of their squares."""
        basis, weights = self._factors(x, endpoint)
        squares = basis**2
        means = np.concatenate([weight @ basis[:, :width] for width, weight in weights])
        return means / len(x), np.concatenate([weight**2 @ squares[:, :width] for width, weight in weights]) / len(x)

    def _factors(self, x: Array, endpoint: Endpoint) -> tuple[Array, list[tuple[int, Array]]]:
        """The basis, and each weight of the rows with the number of the basis's leading columns that it multiplies."""
        single = np.clip(self.mixing.T @ (self._raw_basis(x) - self.centre).T, -_LIMIT, _LIMIT)
        basis = np.vstack([single, np.clip(single[self.pairs[0]] * single[self.pairs[1]], -_LIMIT, _LIMIT)]).T.copy()
        everything, linear = basis.shape[1], len(self.terms)
        weights = [(everything, np.ones(len(x))), (linear, martingale_residuals(endpoint, 0)[:, 0])]
        for cause in self.causes:
            overall, *by_time = martingale_residuals(endpoint, cause, _TIME_DEGREE).T
            detailed = cause in self.detailed
            weights += [(everything if detailed else linear, overall), *[(linear, own) for own in by_time if detailed]]
        return basis, [(width, weight.astype(np.float32)) for width, weight in weights]

    def _raw_basis(self, x: Array) -> Array:
        linear = x[:, self.terms].astype(np.float32)
        linear[:, self.ranked] = 2 * ndtr(linear[:, self.ranked]) - 1
        shapes = legvander(linear[:, self.shaped], _SHAPE_DEGREE)[..., 2:]
        return np.c_[linear, shapes.reshape(len(x), -1)].astype(np.float32)

    def _whiten(self, raw: Array) -> None:
        """Find the `mixing` that makes the terms uncorrelated, and the shapes uncorrelated with them and each other."""
        linear = len(self.terms)
        self.centre, spread = raw.mean(axis=0), raw.std(axis=0) + 1e-6
        standard = (raw - self.centre) / spread
        correlation = (standard.T @ standard).astype(float) / len(raw)
        first = _inverse_root(correlation[:linear, :linear])
        leftover = np.vstack([-first @ first @ correlation[:linear, linear:], np.eye(raw.shape[1] - linear)])
        second = leftover @ _inverse_root(leftover.T @ correlation @ leftover)
        second = second[:, np.einsum("ij,ij->j", second, correlation @ second) > _LEAST_VARIANCE]
        first = np.vstack([first, np.zeros((raw.shape[1] - linear, linear))])
        self.mixing = (np.c_[first, second] / spread[:, None]).astype(np.float32)


def _inverse_root(covariance: Array) -> Array:
    """The symmetric one, which leaves each term as like itself as it can."""
    variances, directions = np.linalg.eigh(covariance)
    return directions / np.sqrt(np.maximum(variances, 0) + _RIDGE) @ directions.T
