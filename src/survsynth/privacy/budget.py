"""OpenDP's noise, and its account of what that noise has spent."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.core.plugins import naming_the_extra


class Budget:
    """Unseeded. `spent` is OpenDP's own account of the privacy loss."""

    def __init__(self) -> None:
        with naming_the_extra():
            import opendp.prelude as dp

        dp.enable_features("contrib")
        self.dp, self.spent = dp, 0.0
        self.domain = dp.vector_domain(dp.atom_domain(T=float, nan=False))

    def laplace(self, values: Array, sensitivity: float, epsilon: float) -> Array:
        mechanism = self.dp.m.make_laplace(self.domain, self.dp.l1_distance(T=float), sensitivity / epsilon)
        self.spent += mechanism.map(float(sensitivity))
        return np.reshape(mechanism(values.astype(float).ravel().tolist()), values.shape)

    def select(self, scores: Array, sensitivity: float, epsilon: float) -> int:
        dp = self.dp
        mechanism = dp.m.make_noisy_max(
            self.domain, dp.linf_distance(T=float), dp.max_divergence(), 2 * sensitivity / epsilon
        )
        self.spent += mechanism.map(float(sensitivity))
        return int(mechanism(scores.tolist()))
