"""OpenDP's noise, and its account of what that noise has spent."""

from typing import Any

import numpy as np

from survsynth.core.arrays import Array
from survsynth.generators.calibration import epsilon_of, gaussian_mechanism, least_deviation, opendp


class Budget:
    """Unseeded. A generator spends it through `laplace` and `select`, or else through `allow` and `gaussian`.

    The first two add OpenDP's own account of their loss to `spent`. The Gaussian releases choose their shares from
    earlier noisy answers, so their guarantee is the limit that was set beforehand, and which none may pass.
    """

    def __init__(self) -> None:
        self.dp, self.spent, self.delta = opendp(), 0.0, 0.0
        self.domain = self.dp.vector_domain(self.dp.atom_domain(T=float, nan=False))
        self.gaussians: list[Any] = []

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

    def allow(self, epsilon: float, delta: float) -> None:
        self.limit, self.gaussians = (epsilon, delta), []
        self.spent, self.delta = self.spent + epsilon, self.delta + delta

    def gaussian(self, sums: Array, share: float) -> tuple[Array, float]:
        epsilon, delta = self.limit
        deviation = least_deviation(epsilon, delta) / float(share) ** 0.5
        mechanism = gaussian_mechanism(deviation)
        if epsilon_of([*self.gaussians, mechanism], delta) > epsilon:
            raise RuntimeError("A release would overspend the privacy budget.")
        self.gaussians.append(mechanism)
        return np.array(mechanism(sums.tolist()), dtype=float), deviation
