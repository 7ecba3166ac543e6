"""The censored likelihood of Equation 3, on a learned monotone warp of log time."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.special import log_ndtr

from survsynth.core.arrays import Array

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(3)


class CensoredLikelihood(nn.Module):
    """h_k(log T_k) = f_k + N(0, 1), where each h_k is increasing and piecewise linear.

    With one piece this is Gaussian noise of free variance on log time, and more pieces free the noise's shape.
    """

    def __init__(self, causes: int, knots: Array) -> None:
        super().__init__()
        self.knots = knots
        self.intercept = nn.Parameter(torch.zeros(causes))
        self.raw_slopes = nn.Parameter(torch.zeros(len(knots) + 1, causes))

    def basis(self, log_time: Array) -> Tensor:
        """For each time, how far it has run through each piece, and which piece it is in."""
        lower, upper = np.r_[-np.inf, self.knots], np.r_[self.knots, np.inf]
        run = np.clip(log_time[:, None], lower, upper) - np.clip(0, lower, upper)
        inside = np.searchsorted(self.knots, log_time)[:, None] == np.arange(len(lower))
        return torch.tensor(np.stack([run, inside], axis=1))

    def warp(self, basis: Tensor) -> tuple[Tensor, Tensor]:
        """h and its slope, each of shape (times, causes)."""
        warped, slope = (basis @ softplus(self.raw_slopes)).unbind(dim=1)
        return warped + self.intercept, slope

    def forward(self, mean: Tensor, variance: Tensor, basis: Tensor, struck: Tensor) -> Tensor:
        """Each row's expected log likelihood: a density for the cause that struck, a tail for the others."""
        warped, slope = self.warp(basis)
        density = slope.log() - ((warped - mean).square() + variance + math.log(2 * math.pi)) / 2
        points = (mean - warped)[..., None] + variance.sqrt()[..., None] * mean.new_tensor(_NODES)
        tail = log_ndtr(points) @ mean.new_tensor(_WEIGHTS / _WEIGHTS.sum())
        return torch.where(struck, density, tail).sum(dim=1)

    def roughness(self) -> Tensor:
        """A weak prior that ties each piece's slope to the next, for pieces that a rare cause leaves empty."""
        return softplus(self.raw_slopes).log().diff(dim=0).square().sum() * 2
