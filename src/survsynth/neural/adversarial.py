"""The Wasserstein GAN with gradient penalty (Gulrajani et al. 2017) that SurvivalGAN, CTGAN and ADS-GAN share."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from survsynth.core.arrays import Array
from survsynth.neural.critic import Critic
from survsynth.neural.layout import GeneratorTraining, Layout
from survsynth.neural.networks import MLP, Activation, Network, quick_products, seeded

_BASE_STEPS, _BASE_ROWS = 1_500, 10_000
# Past the base, steps grow as this power of the rows, up to the limit.
_GROWTH_POWER, _MAX_GROWTH = 0.6, 8
# A generator at a steady rate keeps about 87% of each number's spread, which many rows show as bias. Cooling mends it.
_COOLING_POWER = 2.5


class AdversarialSettings(GeneratorTraining):
    """The networks of SurvivalGAN's Table 6."""

    generator: tuple[int, ...] = (250, 250, 250)
    activation: Activation = "tanh"
    generator_dropout: float = 0.1
    residual: bool = True  # Table 6 is silent; the authors' code has it.
    batch_norm: bool = False
    noise: PositiveInt = 64
    critic: tuple[int, ...] = (250, 250)
    critic_dropout: float = 0.1
    pack: PositiveInt = 1  # The rows that the critic judges together.
    gradient_penalty: float = 10
    weight_decay: float = 1e-3
    # The generator's share of the learning rate. At 1 it outruns the critic and collapses (Heusel et al. 2017).
    generator_pace: PositiveFloat = 0.2
    cooling: float = Field(1, ge=1)  # The generator's rate falls by this factor over the training.
    max_steps: PositiveInt | None = None
    # A young generator has the margins right and nothing else, and on a few held-out rows that can score best.
    burn_in: NonNegativeInt = 700

    follows_rows: ClassVar[bool] = True

    def for_rows(self, rows: int) -> Self:
        """With neither `epochs` nor `max_steps` given, more rows get a longer training that ends more gently."""
        if self.epochs or self.max_steps:
            return self
        growth = float(np.clip((rows / _BASE_ROWS) ** _GROWTH_POWER, 1, _MAX_GROWTH))
        added = round(_BASE_STEPS * (growth - 1))
        return self.changed(
            max_steps=_BASE_STEPS + added, burn_in=self.burn_in + added, cooling=self.cooling * growth**_COOLING_POWER
        )


class RowGenerator(Network):
    """A condition and noise to an encoded row."""

    Shape = AdversarialSettings

    def __init__(self, scalars: int, sizes: tuple[int, ...], condition: int, settings: AdversarialSettings) -> None:
        super().__init__()
        self.layout, self.noise = Layout(scalars, sizes), settings.noise
        self.body = MLP(
            condition + settings.noise,
            settings.generator,
            self.layout.width,
            settings.activation,
            settings.generator_dropout,
            batch_norm=settings.batch_norm,
            residual=settings.residual,
        )

    def raw(self, condition: Tensor) -> Tensor:
        # Dropout is part of the noise that the critic saw, so it stays on when sampling.
        for module in self.body.modules():
            if isinstance(module, nn.Dropout):
                module.train()
        noise = torch.randn(len(condition), self.noise, device=condition.device)
        return self.body(torch.cat([condition, noise], dim=1))

    def forward(self, condition: Tensor) -> Tensor:
        return self.layout.activate(self.raw(condition))


class Game:
    """One critic step and one generator step for each batch, of the training that `settings` give to `rows` rows."""

    def __init__(self, generator: RowGenerator, context: int, settings: AdversarialSettings, rows: int) -> None:
        self.settings = settings = settings.for_rows(rows)
        self.generator = generator.to(settings.hardware)
        inputs = (generator.layout.width + context) * settings.pack
        self.critic = Critic(inputs, settings.critic, settings.critic_dropout).to(settings.hardware)
        self.generator_optimiser, self.critic_optimiser = (
            settings.adam(network.parameters(), betas=(0.0, 0.9)) for network in (generator, self.critic)
        )
        self.generator_optimiser.rate *= settings.generator_pace
        self.cooling_a_step = settings.cooling ** (1 / settings.batching(rows)[2])

    @quick_products()
    def step(
        self,
        real: Tensor,
        condition: Tensor,
        context: Tensor,
        penalty: Callable[[Tensor, Tensor], Tensor] | None = None,
    ) -> Tensor:
        """The generator sees `condition` and the critic `context`. `penalty` takes the raw and finished rows."""
        self.generator_optimiser.rate /= self.cooling_a_step
        raw = self.generator.raw(condition)
        fake = self.generator.layout.activate(raw)  # One generator pass serves both updates.
        real_packs, fake_packs = self._packed(real, context), self._packed(fake, context)
        share = torch.rand(len(real_packs), 1, device=real.device)
        judged = fake_packs.detach()
        between = torch.lerp(judged, real_packs, share)
        self.critic_optimiser.apply(self.critic.gradients(real_packs, judged, between, self.settings.gradient_penalty))
        score, slope = self.critic.score_and_slope(judged)
        # To first order this is the score, so it has the score's value and gradient.
        gain = score.mean() + (slope * (fake_packs - judged)).sum() / len(judged)
        return self.generator_optimiser.descend((penalty(raw, fake) if penalty else 0) - gain)

    def _packed(self, rows: Tensor, context: Tensor) -> Tensor:
        joined, pack = torch.cat([rows, context], dim=1), self.settings.pack
        return joined[: len(joined) // pack * pack].reshape(-1, pack * joined.shape[1])


def energy_criterion(
    real: Tensor, make: Callable[[nn.Module, Tensor], Tensor], groups: Array | None = None
) -> Callable[[nn.Module], float]:
    """The energy distance from held-out rows to rows that `make` gives for them, less its constant term.

    Each group, such as the events, counts equally however small it is. Every call uses the same noise,
    so a change in the criterion is a change in the network.
    """
    labels = np.zeros(len(real)) if groups is None else groups
    members: Sequence[Array] = [np.flatnonzero(labels == label)[:500] for label in np.unique(labels)]

    def criterion(network: nn.Module) -> float:
        total = 0.0
        with seeded(0):
            for rows in members:
                made = make(network, torch.tensor(np.resize(rows, 1_000 // len(members))))
                within = torch.cdist(made, made).sum() / (len(made) * (len(made) - 1))
                total += float(2 * torch.cdist(real[rows], made).mean() - within)
        return total

    return criterion
