"""The step that draws a number, on a rank-normal scale and back."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.correction import Correction, held_fifth
from survsynth.stats.quantiles import LocalQuantiles, even_shares
from survsynth.stats.ridge import RidgePath


class NumberStep(Stored):
    stored = ["slopes", "intercept", "correction", "spread", "explains"]

    def __init__(self, path: RidgePath, terms: int, scores: Array, rows: Array, rng: np.random.Generator) -> None:
        """`scores` are the normal scores of the rows in the mask `rows`."""
        x, fit = path.x[rows, :terms], path.fit(terms, scores[:, None], rows)
        self.slopes, self.intercept = fit.slopes[:, 0], fit.intercept[0]
        # Errors on rows that the model has seen would make the synthetic rows too sure of themselves.
        residuals, held = fit.left_out[:, 0], held_fifth(len(x), rng)
        relevance = np.abs(x.T @ (scores - scores.mean()))
        parameters = {"min_child_weight": 10}
        self.correction = Correction.grow(x, scores, scores - residuals, held, relevance, parameters)
        if self.correction:
            after = scores - self.correction(x, scores - residuals)
            gain_seen, gain_unseen = (after[part].std() / (residuals[part].std() + 1e-12) for part in (~held, held))
            residuals = after * np.where(held, 1, max(1, gain_unseen / (gain_seen + 1e-12)))
        self.spread = LocalQuantiles(self._centre(x), residuals, heaps=False, least=150)
        self.explains = bool(self.correction or self.slopes.any())

    def draw(self, x: Array, rng: np.random.Generator) -> Array:
        """Each row's place in the column's distribution. Even places keep the real margin."""
        centre = self._centre(x)
        latent = centre + self.spread.draw(centre, rng) if self.explains else rng.random(len(x))
        places = np.empty(len(x))
        places[np.argsort(latent)] = even_shares(len(x), rng)
        return places

    def _centre(self, x: Array) -> Array:
        linear = x @ self.slopes + self.intercept
        return self.correction(x, linear) if self.correction else linear
