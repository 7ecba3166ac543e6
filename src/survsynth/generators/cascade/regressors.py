"""The terms that each step of the chain is fitted to."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.generators.cascade.caution import Caution
from survsynth.stats.ridge import RidgeFit, RidgePath, clear_terms

_MOST_CLEAR_TERMS = 25
_CHOICE_NOISE = 0.7  # In standard deviations of the target.


class Regressors:
    """`x` holds every column's terms, in the chain's order."""

    def __init__(self, x: Array, caution: Caution, rng: np.random.Generator) -> None:
        self.rng = rng
        self.x, self.caution = x - x.mean(axis=0), caution
        self.centre = x.mean(axis=0)
        self.path = None if caution.sparse else RidgePath(self.x)
        self.gram = self.x.T @ self.x

    def fit(self, earlier: int, targets: Array, rows: Array) -> tuple[Array, RidgeFit]:
        """Which of the first `earlier` terms are used, and their fit to the `targets` of the rows in a mask."""
        if self.path:
            terms, fit = np.arange(earlier), self.path.fit(earlier, targets, rows)
        else:
            padded = np.tile(targets.mean(axis=0), (len(rows), 1))
            padded[rows] = targets
            # The best of several alike terms is best by the patients' own noise, so the choice gets noise too.
            padded += (
                _CHOICE_NOISE * min(self.caution.blur, 1) * targets.std(axis=0) * self.rng.normal(size=padded.shape)
            )
            # Blur would swamp a weak slope, so the more of it there is, the fewer are kept.
            most = int(np.ceil(_MOST_CLEAR_TERMS / (1 + self.caution.blur) ** 2))
            terms = clear_terms(self.x[:, :earlier], self.gram[:earlier, :earlier], padded, self.caution.least_z, most)
            fit = RidgePath(self.x[:, terms]).fit(len(terms), targets, rows)
        return terms, fit._replace(intercept=fit.intercept - self.centre[terms] @ fit.slopes)

    def of(self, terms: Array, rows: Array | slice = slice(None)) -> Array:
        return self.x[:, terms][rows] + self.centre[terms]
