"""The conditional GAN, and the conditional VAE that SurvivalVAE puts in its place."""

from typing import Any

import numpy as np
from torch import Tensor

from survsynth.core.arrays import Array
from survsynth.generators.survivalgan.conditional import CovariateModel, CovariateSettings, equalising_weights
from survsynth.neural.adversarial import AdversarialSettings, Game, RowGenerator, energy_criterion
from survsynth.neural.layout import Encoded, GeneratorTraining, generate
from survsynth.neural.networks import seeded, tensor
from survsynth.neural.training import train
from survsynth.neural.variational import RowDecoder, VariationalSettings, train_decoder


class NeuralSettings(CovariateSettings, GeneratorTraining):
    pass


class _NeuralCovariates(CovariateModel):
    network_class: Any

    settings: NeuralSettings
    stored = ["network"]
    network: Any = None  # It stays so when the condition leaves nothing to make.

    def _learn(self, encoded: Encoded, conditions: Array, event: Array, cells: Array, rng: np.random.Generator) -> None:
        settings, device = self.settings, self.settings.hardware
        split = settings.split(event, rng)
        with seeded(self.seed):
            self.network = self.network_class(encoded[1].shape[1], self.made_sizes, conditions.shape[1], settings)
            data = self.network.to(device).layout.pack(*encoded)
            self.network.layout.start_from(data)
            weights = equalising_weights(cells[split[0]]) if cells.size else None
            self.losses = np.array(self._train(data, tensor(conditions, device), split, event, weights, rng))

    def _generate(self, conditions: Array, rng: np.random.Generator) -> Encoded:
        return generate(self.network.layout, lambda part: self.network(tensor(conditions[part])), len(conditions), rng)

    def _train(
        self, data: Tensor, conditions: Tensor, split: tuple[Array, Array], event: Array, weights: Any, rng: Any
    ) -> list[float]:
        raise NotImplementedError


class ConditionalGAN(_NeuralCovariates):
    class Settings(AdversarialSettings, NeuralSettings):
        pass

    network_class = RowGenerator

    settings: Settings

    def _train(
        self, data: Tensor, conditions: Tensor, split: tuple[Array, Array], event: Array, weights: Any, rng: Any
    ) -> list[float]:
        rows, held = split
        game = Game(self.network, conditions.shape[1], self.settings, len(rows))

        def step(batch: Array) -> Tensor:
            return game.step(data[batch], conditions[batch], conditions[batch])

        groups = event[held] if self.settings.condition != "none" else None
        criterion = energy_criterion(data[held], lambda network, chosen: network(conditions[held][chosen]), groups)
        return train(self.network, step, criterion, rows, game.settings, rng, weights)


class ConditionalVAE(_NeuralCovariates):
    class Settings(VariationalSettings, NeuralSettings):
        pass

    network_class = RowDecoder

    settings: Settings

    def _train(
        self, data: Tensor, conditions: Tensor, split: tuple[Array, Array], event: Array, weights: Any, rng: Any
    ) -> list[float]:
        return train_decoder(self.network, data, conditions, split, self.settings, rng, weights)
