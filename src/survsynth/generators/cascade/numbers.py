"""The step that draws a number, on a rank-normal scale and back."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.correction import Correction, judging_rows, worth_trees
from survsynth.generators.cascade.regressors import Regressors
from survsynth.stats.margins import smooth_margin
from survsynth.stats.quantiles import LocalQuantiles, even_shares

_ROWS_A_SPREAD, _MOST_SPREADS = 400, 8  # The residuals' shape changes with the prediction, in groups of rows.
_CUT_DECIMALS = 1  # Of the predictions that part those groups.
_LEAST_LEAF = 10


class NumberStep(Stored):
    stored = ["terms", "slopes", "intercept", "correction", "spread", "explains"]
    version = 2

    def __init__(
        self, regressors: Regressors, earlier: int, scores: Array, rows: Array, rng: np.random.Generator
    ) -> None:
        """`scores` are the normal scores of the rows in the mask `rows`."""
        self.terms, fit = regressors.fit(earlier, scores[:, None], rows)
        x, blur = regressors.of(self.terms, rows), regressors.caution.blur
        # Errors on rows that the model has seen would make the synthetic rows too sure of themselves.
        residuals = fit.left_out[:, 0]
        noise = blur * residuals.std() / np.sqrt(len(x)) * rng.normal(size=len(self.terms))
        self.slopes, self.intercept = fit.slopes[:, 0] + noise, fit.intercept[0]
        self.correction: Correction | None = None
        if regressors.caution.distinct and worth_trees(x, residuals):
            residuals = self._correct(x, scores, residuals, rng)
        centres = self._centre(x).round(_CUT_DECIMALS)
        self.spread = LocalQuantiles(
            centres,
            residuals,
            lambda own: smooth_margin(own, None, rng, blur),
            max(_ROWS_A_SPREAD, len(x) // _MOST_SPREADS),
        )
        self.explains = bool(self.correction or self.slopes.any())

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"terms": np.arange(len(state["slopes"]))}

    def draw(self, x: Array, rng: np.random.Generator, even: bool = True) -> Array:
        """Each row's place in the column's distribution, from its `terms`. Even places keep the margin."""
        centre = self._centre(x)
        latent = centre + self.spread.draw(centre.round(_CUT_DECIMALS), rng) if self.explains else rng.random(len(x))
        if not even:
            return ndtr(latent) if self.explains else latent
        places = np.empty(len(x))
        places[np.argsort(latent)] = even_shares(len(x), rng)
        return places

    def _correct(self, x: Array, scores: Array, residuals: Array, rng: np.random.Generator) -> Array:
        """Grow the trees, and return what they leave."""
        held, linear = judging_rows(len(x), rng), scores - residuals
        relevance = np.abs(x.T @ (scores - scores.mean())) / len(x) + np.abs(self.slopes)
        self.correction = Correction.grow(x, scores, linear, held, relevance, {"min_child_weight": _LEAST_LEAF})
        if not self.correction:
            return residuals
        after = scores - self.correction(x, linear)
        seen, unseen = (after[part].std() / (residuals[part].std() + 1e-12) for part in (held == 0, held == 1))
        return after * np.where(held == 0, max(1, unseen / (seen + 1e-12)), 1)

    def _centre(self, x: Array) -> Array:
        linear = x @ self.slopes + self.intercept
        return self.correction(x, linear) if self.correction else linear
