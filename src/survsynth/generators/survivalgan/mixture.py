"""SurvivalGMM's covariates: a Gaussian mixture in place of the GAN (Appendix D.4)."""

import warnings

import numpy as np
from pydantic import PositiveInt
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from survsynth.core.arrays import Array, at_most, draw_classes
from survsynth.generators.survivalgan.conditional import CovariateModel, CovariateSettings
from survsynth.neural.encoder import one_hot

_ROWS_PER_COMPONENT = 20  # Fewer, and a component's mean would be close to one patient.


class ConditionalMixture(CovariateModel):
    """One mixture over the encoded row and its condition. A condition reweights the components."""

    class Settings(CovariateSettings):
        components: PositiveInt = 100

    settings: Settings
    stored = ["weights", "means", "shares", "condition_shares", "sds"]
    # These stay empty when the condition leaves nothing to make.
    weights = means = shares = condition_shares = sds = np.empty(0)

    def _learn(
        self, encoded: tuple[Array, Array], conditions: Array, event: Array, cells: Array, rng: np.random.Generator
    ) -> None:
        classes, scalars = encoded
        rows = np.c_[scalars, one_hot(classes, self.made_sizes), conditions][at_most(len(event), 30_000, rng)]
        count = int(np.clip(len(rows) // _ROWS_PER_COMPONENT, 1, self.settings.components))
        mixture = GaussianMixture(count, covariance_type="diag", reg_covar=0.05, max_iter=30, random_state=self.seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # EM is cut short on purpose.
            mixture.fit(rows)
        kept = mixture.weights_ >= min(5 / len(rows), mixture.weights_.max())
        self.weights = mixture.weights_[kept]
        self.means, self.shares, self.condition_shares = np.split(
            mixture.means_[kept], np.cumsum([scalars.shape[1], sum(self.made_sizes)]), axis=1
        )
        self.sds = np.sqrt(mixture.covariances_[kept, : scalars.shape[1]] - 0.05 + 1e-9)

    def _generate(self, conditions: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        fit = np.log(self.weights) + conditions @ np.log(self.condition_shares + 1e-4).T
        component = draw_classes(softmax(fit, axis=1), rng)
        blocks = np.split(self.shares, np.cumsum(self.made_sizes, dtype=int), axis=1)[:-1]
        classes = np.array([draw_classes(block[component], rng) for block in blocks], dtype=int)
        return classes.reshape(len(blocks), len(conditions)).T, rng.normal(self.means[component], self.sds[component])
