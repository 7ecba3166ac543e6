"""CTGAN (Xu et al. 2019): training by sampling, and a loss for ignoring the condition."""

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from survsynth.core.arrays import Array
from survsynth.generators.baselines.whole_table import WholeTableGenerator
from survsynth.neural.adversarial import AdversarialSettings, Game, RowGenerator, energy_criterion
from survsynth.neural.layout import Encoded, generate
from survsynth.neural.networks import Activation
from survsynth.neural.training import train


class CTGAN(WholeTableGenerator):
    class Settings(AdversarialSettings):
        generator: tuple[int, ...] = (256, 256)
        activation: Activation = "relu"
        generator_dropout: float = 0
        batch_norm: bool = True
        noise: PositiveInt = 10
        critic: tuple[int, ...] = (256, 256)
        # No packs and little dropout, as in synthcity. Xu et al.'s packs of 10 and dropout of 0.5 score far worse.
        generator_pace: PositiveFloat = 0.4
        cooling: float = Field(10, ge=1)
        batch_size: int = Field(250, ge=2)
        learning_rate: PositiveFloat = 1e-3
        weight_decay: float = 1e-6
        epochs: PositiveInt | None = 400
        max_steps: PositiveInt | None = 3_000
        # Training by sampling tilts the margins, so a held-out distance would favour the untrained network.
        patience: PositiveInt | None = None

    settings: Settings
    stored = ["network", "frequencies"]

    def _train(self, encoded: Encoded, split: tuple[Array, Array], rng: np.random.Generator) -> list[float]:
        settings, (rows, held), sizes = self.settings, split, self.encoder.sizes
        discrete = np.repeat([not column.continuous for column in self.encoder.columns], sizes)
        self.network = RowGenerator(self.encoder.scalars, sizes, int(discrete.sum()), settings)
        game, layout = Game(self.network, int(discrete.sum()), settings, len(rows)), self.network.layout
        data = layout.pack(*encoded)
        layout.start_from(data)
        # A condition is one level of one discrete column.
        levels, members = np.nonzero(data[rows, layout.scalars :].cpu().numpy()[:, discrete].T)
        counts = np.bincount(levels, minlength=discrete.sum())
        column = np.repeat(np.arange(len(sizes)), sizes)[discrete]
        self.frequencies, training = (share(weights, column) for weights in (counts, np.log1p(counts)))

        def step(batch: Array) -> Tensor:
            chosen = rng.choice(len(counts), len(batch), p=training)
            holders = rows[members[(np.cumsum(counts) - counts)[chosen] + rng.integers(counts[chosen])]]
            condition, asked = self._condition(chosen).to(data.device), np.flatnonzero(discrete)[chosen]

            def ignored(raw: Tensor, _: Tensor) -> Tensor:
                return -layout.log_probabilities(raw)[np.arange(len(asked)), asked].mean()

            return game.step(data[holders], condition, condition, ignored)

        probe = self._condition(rng.choice(len(counts), 1_000, p=self.frequencies)).to(data.device)
        criterion = energy_criterion(data[held], lambda network, _: network(probe))
        return train(self.network, step, criterion, rows, game.settings, rng)

    def _condition(self, chosen: Array) -> Tensor:
        return torch.nn.functional.one_hot(torch.tensor(chosen), len(self.frequencies)).float()

    def _generate(self, rows: int, rng: np.random.Generator) -> Encoded:
        chosen = rng.choice(len(self.frequencies), rows, p=self.frequencies)
        return generate(self.network.layout, lambda part: self.network(self._condition(chosen[part])), rows, rng)


def share(weights: Array, column: Array) -> Array:
    """The chance of each level when a column is picked evenly, and then a level of it by weight."""
    within = weights / np.bincount(column, weights)[column]
    return within / within.sum()
