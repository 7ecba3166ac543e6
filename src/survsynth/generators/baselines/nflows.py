"""A normalising flow (Papamakarios et al. 2021) of coupling layers, on zuko."""

import numpy as np
import torch
import zuko
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import ndtr, ndtri
from torch import Tensor, nn

from survsynth.core.arrays import Array
from survsynth.generators.baselines.whole_table import WholeTableGenerator
from survsynth.neural.layout import Encoded, GeneratorTraining
from survsynth.neural.networks import Dropout, Network, seeded, tensor
from survsynth.neural.training import train


class CouplingFlow(Network):
    """Affine couplings whose masks come in complementary pairs, so that every column is transformed."""

    def __init__(self, features: int, blocks: int, hidden: tuple[int, ...], dropout: float = 0) -> None:
        super().__init__()
        self.features = features
        masks = [torch.randperm(features) < features // 2 for _ in range(blocks)]

        def activation() -> nn.Module:
            return nn.Sequential(nn.ReLU(), Dropout(dropout)) if dropout else nn.ReLU()

        couplings = [
            zuko.flows.GeneralCouplingTransform(features, mask=half, hidden_features=hidden, activation=activation)
            for mask in masks
            for half in (mask, ~mask)
        ]
        for coupling in couplings:  # Start as the identity.
            nn.init.zeros_(coupling.hyper[-1].weight)
            nn.init.zeros_(coupling.hyper[-1].bias)
        self.transform = zuko.lazy.LazyComposedTransform(*couplings)

    def forward(self, x: Tensor) -> Tensor:
        """The mean negative log likelihood, less its constant.

        It equals zuko's, which spends most of its time parting and rejoining the columns for every coupling.
        """
        couplings, log_jacobian = list(self.transform.transforms), x.new_zeros(())
        order = torch.arange(self.features, device=x.device)
        for pair in zip(couplings[::2], couplings[1::2], strict=True):
            wanted = pair[0].mask.argsort(descending=True, stable=True)
            held, moved = x.index_select(1, order.argsort()[wanted]).tensor_split([self.features // 2], dim=1)
            for coupling in pair:
                affine = coupling.univariate(*coupling.hyper(held).unflatten(1, (-1, 2)).unbind(dim=2))
                held, moved = affine(moved), held
                log_jacobian = log_jacobian + affine.log_scale.sum()
            x, order = torch.cat([held, moved], dim=1), wanted
        return (x.square().sum() / 2 - log_jacobian) / len(x)


class NFlows(WholeTableGenerator):
    class Settings(GeneratorTraining):
        blocks: PositiveInt = 3
        hidden: tuple[int, ...] = (100,)
        dropout: float = Field(0, ge=0, lt=1)  # Table 8's 0.1 scores a little worse.
        batch_size: int = Field(400, ge=2)
        learning_rate: PositiveFloat = 5e-3

    settings: Settings
    stored = ["edges", "network"]

    def _train(self, encoded: Encoded, split: tuple[Array, Array], rng: np.random.Generator) -> list[float]:
        settings, (classes, scalars), (rows, held) = self.settings, encoded, split
        # To dequantise, each class owns a slice of the normal distribution as wide as its frequency.
        self.edges = [np.r_[0, np.bincount(column).cumsum()] / len(column) for column in classes.T]
        lower, upper = (
            np.column_stack([edges[column + side] for edges, column in zip(self.edges, classes.T, strict=True)])
            for side in (0, 1)
        )

        def dequantised(batch: Array) -> Tensor:
            spread = ndtri(rng.uniform(lower[batch], upper[batch]).clip(1e-6, 1 - 1e-6))
            return tensor(np.c_[spread, scalars[batch]], settings.hardware)

        features = classes.shape[1] + scalars.shape[1]
        self.network = CouplingFlow(features, settings.blocks, settings.hidden, settings.dropout)
        optimiser = settings.adam(self.network.to(settings.hardware).parameters())
        judged = dequantised(np.tile(held, 1 + 1_000 // max(len(held), 1)))

        def step(batch: Array) -> Tensor:
            return optimiser.descend(self.network(dequantised(batch)))

        return train(self.network, step, lambda network: network(judged), rows, settings, rng)

    def _generate(self, rows: int, rng: np.random.Generator) -> Encoded:
        with seeded(0), torch.no_grad():
            drawn = self.network.transform().inv(tensor(rng.normal(size=(rows, self.network.features)))).numpy()
        classes = [np.searchsorted(edges[1:-1], ndtr(drawn[:, place])) for place, edges in enumerate(self.edges)]
        return np.column_stack(classes), drawn[:, len(self.edges) :]
