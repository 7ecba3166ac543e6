"""The tabular variational autoencoder (Xu et al. 2019) that TVAE and SurvivalVAE share."""

from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from survsynth.core.arrays import Array
from survsynth.neural.adam import BRISK
from survsynth.neural.layout import GeneratorTraining, Layout
from survsynth.neural.networks import MLP, Network, seeded
from survsynth.neural.training import train


class VariationalSettings(GeneratorTraining):
    """The hidden layers of Table 8's TVAE."""

    # None gives a dimension to each class and scalar of a row, from 8 to 128. Spare ones only slow the training.
    embedding: PositiveInt | None = None
    hidden: tuple[int, ...] = (128, 128)
    loss_factor: PositiveFloat = 2
    learning_rate: PositiveFloat = 3e-3
    weight_decay: float = 1e-5


class RowDecoder(Network):
    """A condition and a latent draw to an encoded row, with a learned variance for each scalar."""

    Shape = VariationalSettings

    def __init__(self, scalars: int, sizes: tuple[int, ...], condition: int, settings: VariationalSettings) -> None:
        super().__init__()
        self.layout = Layout(scalars, sizes)
        self.embedding = settings.embedding or min(max(scalars + len(sizes), 8), 128)
        self.body = MLP(condition + self.embedding, settings.hidden, self.layout.width)
        self.log_sd = nn.Parameter(torch.full((scalars,), -1.5))

    @property
    def sd(self) -> Tensor:
        return 0.01 + self.log_sd.exp()

    def forward(self, condition: Tensor) -> Tensor:
        latent = torch.randn(len(condition), self.embedding, device=condition.device)
        rows = self.layout.activate(self.body(torch.cat([condition, latent], dim=1)))
        scalars = rows[:, : self.layout.scalars]
        return torch.cat([scalars + self.sd * torch.randn_like(scalars), rows[:, self.layout.scalars :]], dim=1)

    def reconstruction_loss(self, rows: Tensor, condition: Tensor, latent: Tensor) -> Tensor:
        raw, split = self.body(torch.cat([condition, latent], dim=1)), self.layout.scalars
        scalars = ((rows[:, :split] - raw[:, :split]) / self.sd).square() / 2 + self.sd.log()
        return (scalars.sum() - (rows[:, split:] * self.layout.log_probabilities(raw)).sum()) / len(rows)


def train_decoder(
    decoder: RowDecoder,
    data: Tensor,
    conditions: Tensor,
    split: tuple[Array, Array],
    settings: VariationalSettings,
    rng: np.random.Generator,
    weights: Array | None = None,
) -> list[float]:
    """Train beside an encoder, which is then thrown away, until the held-out bound stops improving."""
    encoder = MLP(data.shape[1] + conditions.shape[1], settings.hidden, 2 * decoder.embedding)
    nn.init.constant_(encoder.head.bias[decoder.embedding :], -3)  # From a wide posterior the decoder learns nothing.
    both = nn.ModuleList([encoder, decoder]).to(data.device)
    optimiser = settings.adam(both.parameters(), betas=BRISK)
    rows, held = split

    def loss(networks: Any, batch: Array) -> Tensor:
        real, condition = data[batch], conditions[batch]
        mean, log_variance = networks[0](torch.cat([real, condition], dim=1)).chunk(2, dim=1)
        sd = (log_variance / 2).exp()
        latent = torch.addcmul(mean, sd, torch.randn_like(mean))
        divergence = ((mean * mean + sd * sd - log_variance).sum() / len(batch) - decoder.embedding) / 2
        return settings.loss_factor * networks[1].reconstruction_loss(real, condition, latent) + divergence

    def held_out_loss(networks: nn.Module) -> Tensor:
        with seeded(0):
            return loss(networks, np.resize(held, max(len(held), 1_000)))

    return train(both, lambda batch: optimiser.descend(loss(both, batch)), held_out_loss, rows, settings, rng, weights)
