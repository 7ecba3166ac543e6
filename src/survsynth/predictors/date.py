"""DATE (Chapfuwa et al. 2018): event times from a conditional GAN that also learns from censored rows."""

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import softplus

from survsynth.core.arrays import Array, random_stream
from survsynth.neural.networks import MLP, seeded, tensor
from survsynth.neural.training import Training, train
from survsynth.predictors.base import Predictor

_NOISE = 16


class DATE(Predictor):
    """Draws a net time for each cause; the first to come is the outcome."""

    class Settings(Training):
        generator: tuple[int, ...] = (250, 250)
        discriminator: tuple[int, ...] = (300, 300, 300)
        dropout: float = 0.1
        batch_size: int = Field(100, ge=2)
        learning_rate: PositiveFloat = 2e-4
        weight_decay: float = 1e-3
        epochs: PositiveInt | None = 1_000
        patience: PositiveInt | None = 10
        check_every: PositiveInt = 25
        held_out: float = 0.2

    draws = 100

    settings: Settings
    stored = ["unit", "generator"]

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        seen = event[:, None] == np.arange(1, self.causes + 1)
        self._adversarial_fit(x, time, seen, ~seen)

    def _adversarial_fit(self, x: Array, time: Array, seen: Array, later: Array) -> None:
        """`seen[i, k]` says that row i's time is its output k, and `later[i, k]` that this output is after it."""
        settings, device, rng = self.settings, self.settings.hardware, random_stream(self.seed)
        self.unit = float(time.mean())
        inputs, times, exact, bounded = (tensor(part, device) for part in (x, time[:, None] / self.unit, seen, later))
        rows, held = settings.split(seen.argmax(axis=1) + seen.any(axis=1), rng)

        def supervised(drawn: Tensor, batch: Array) -> Tensor:
            too_early, distortion = (times[batch] - drawn).relu(), (times[batch] - drawn).abs()
            return _mean_where(too_early, bounded[batch]) + _mean_where(distortion, exact[batch])

        def judge(batch: Array, time: Tensor) -> Tensor:
            return discriminator(torch.cat([inputs[batch], exact[batch] * time, exact[batch]], dim=1))

        def step(batch: Array) -> Tensor:
            drawn, uncensored = _draw(self.generator, inputs[batch]), exact[batch].sum(dim=1, keepdim=True)
            fooled = softplus(-judge(batch, times[batch])) + softplus(judge(batch, drawn.detach()))
            discriminator_optimiser.descend(_mean_where(fooled, uncensored))
            caught = _mean_where(softplus(-judge(batch, drawn)), uncensored)
            return generator_optimiser.descend(caught + supervised(drawn, batch))

        def held_out_loss(generator: nn.Module) -> Tensor:
            with seeded(self.seed):
                return supervised(_draw(generator, inputs[held]), held)

        with seeded(self.seed):
            terms, kinds = x.shape[1], seen.shape[1]
            self.generator = MLP(terms + _NOISE, settings.generator, kinds, "leaky_relu", residual=True).to(device)
            discriminator = MLP(terms + 2 * kinds, settings.discriminator, 1, "leaky_relu", settings.dropout).to(device)
            generator_optimiser, discriminator_optimiser = (
                settings.adam(network.parameters(), betas=(0.5, 0.999)) for network in (self.generator, discriminator)
            )
            train(self.generator, step, held_out_loss, rows, settings, rng)

    def _net_times(self, x: Array, noise: Array) -> Array:
        with torch.no_grad():
            return self.unit * _draw(self.generator, tensor(x), tensor(noise)).double().numpy()

    def _incidence(self, x: Array, times: Array) -> Array:
        incidence = np.zeros((len(x), self.causes, len(times)))
        for noise in random_stream(self.seed).normal(size=(self.draws, 1, _NOISE)):
            net = self._net_times(x, noise.repeat(len(x), axis=0))
            incidence[np.arange(len(x)), net.argmin(axis=1)] += net.min(axis=1)[:, None] <= times
        return incidence / self.draws


class DATETimes(DATE):
    """DATE in place of SurvivalGAN's time regressor, with the same task: the time given the row's outcome.

    So a row trains its own outcome's output alone. Net times would put events where censoring has long hidden them.
    """

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        seen = event[:, None] == np.arange(self.causes + 1)
        self._adversarial_fit(x, time, seen, np.zeros_like(seen))

    def times(self, values: dict[str, Array], event: Array, rng: np.random.Generator) -> Array:
        x = self.design(values)
        return self._net_times(x, rng.normal(size=(len(x), _NOISE)))[np.arange(len(x)), event]


def _draw(generator: nn.Module, x: Tensor, noise: Tensor | None = None) -> Tensor:
    noise = torch.randn(len(x), _NOISE, device=x.device) if noise is None else noise
    return softplus(generator(torch.cat([x, noise], dim=1)))


def _mean_where(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)
