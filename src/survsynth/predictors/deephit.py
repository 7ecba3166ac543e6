"""DeepHit (Lee et al. 2018): the joint distribution of cause and discrete time, with a ranking loss."""

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from survsynth.core.arrays import Array, random_stream
from survsynth.neural.networks import MLP, Network, seeded, tensor
from survsynth.neural.training import Training, train
from survsynth.predictors.base import Predictor, interpolate


class DeepHit(Predictor):
    class Settings(Training):
        durations: int = Field(100, ge=2)
        width: PositiveInt = 300
        dropout: float = 0.02
        alpha: float = 0.28  # The likelihood's share of the loss, as in pycox.
        sigma: PositiveFloat = 0.38
        batch_size: int = Field(100, ge=2)
        epochs: PositiveInt | None = 2_000
        max_steps: PositiveInt | None = None
        patience: PositiveInt | None = 20
        check_every: PositiveInt = 25
        check_each_epoch: bool = True
        held_out: float = 0.2
        average: float = 0.95

    settings: Settings
    stored = ["cuts", "network"]

    def _learn(self, x: Array, time: Array, event: Array) -> None:
        settings, device, rng = self.settings, self.settings.hardware, random_stream(self.seed)
        self.cuts = np.linspace(0, time.max(), settings.durations)
        # As in pycox, an event rounds up to a cut and a censoring rounds down.
        slot = np.where(event > 0, np.searchsorted(self.cuts, time), np.searchsorted(self.cuts, time, "right") - 1)
        inputs, slots, events = tensor(x, device), torch.tensor(slot, device=device), torch.tensor(event, device=device)
        rows, held = settings.split(event, rng)

        def loss(network: nn.Module, batch: Array) -> Tensor:
            return deephit_loss(network(inputs[batch]), slots[batch], events[batch], settings.alpha, settings.sigma)

        def held_out_loss(network: nn.Module) -> float:
            return sum(float(loss(network, part)) for part in np.array_split(held, len(held) // 256 + 1))

        with seeded(self.seed):
            self.network = DeepHitNetwork(x.shape[1], self.causes, settings.durations, settings.width, settings.dropout)
            self.network.start_from(_marginal_logits(slot[rows], event[rows], self.causes, settings.durations))
            optimiser = settings.adam(self.network.to(device).parameters())
            self.losses = np.array(
                train(
                    self.network,
                    lambda b: optimiser.descend(loss(self.network, b)),
                    held_out_loss,
                    rows,
                    settings,
                    rng,
                )
            )

    def _incidence(self, x: Array, times: Array) -> Array:
        with torch.no_grad():
            mass = _probabilities(self.network(tensor(x)).double())
        return interpolate(mass.cumsum(dim=2).numpy(), self.cuts, times)


class DeepHitNetwork(Network):
    """A shared layer, then for each cause a layer that also sees the covariates."""

    def __init__(self, inputs: int, causes: int, durations: int, width: int, dropout: float) -> None:
        super().__init__()
        self.shared = MLP(inputs, (width,), 1, dropout=dropout, batch_norm=True).blocks[0]
        self.heads = nn.ModuleList(
            MLP(width + inputs, (width,), durations, dropout=dropout, batch_norm=True) for _ in range(causes)
        )
        self.offset: Tensor
        self.register_buffer("offset", torch.zeros(causes, durations))

    def start_from(self, logits: Array) -> None:
        """Begin at the cohort's own curves, so that training only has to find what the covariates add."""
        self.offset.copy_(tensor(logits))
        for head in self.heads:
            nn.init.zeros_(head.get_parameter("head.weight"))
            nn.init.zeros_(head.get_parameter("head.bias"))

    def forward(self, x: Tensor) -> Tensor:
        shared = torch.cat([self.shared(x), x], dim=1)
        return torch.stack([head(shared) for head in self.heads], dim=1) + self.offset


def deephit_loss(logits: Tensor, slot: Tensor, event: Tensor, alpha: float, sigma: float) -> Tensor:
    """pycox's `DeepHitLoss`, indexing the curves where pycox multiplies them by a one-hot matrix."""
    mass = _probabilities(logits)
    rows, cause, struck = torch.arange(len(slot), device=slot.device), (event - 1).clamp(min=0), event > 0
    at_slots = mass.cumsum(dim=2).index_select(2, slot)  # [j, k, i]: j's incidence of cause k at i's time.
    likelihood = torch.where(struck, mass[rows, cause, slot], 1 - at_slots[rows, :, rows].sum(dim=1))
    pairs = at_slots[:, cause, rows]
    outlived = struck & ((slot[:, None] > slot) | ((slot[:, None] == slot) & ~struck[:, None]))
    ranking = (outlived * torch.exp((pairs - pairs.diagonal()) / sigma)).mean()
    return -alpha * (likelihood.relu() + 1e-7).log().mean() + (1 - alpha) * ranking


def _probabilities(logits: Tensor) -> Tensor:
    """The padded logit of 0 stands for outliving the last cut."""
    return nn.functional.pad(logits.flatten(1), (0, 1)).softmax(dim=1)[:, :-1].view_as(logits)


def _marginal_logits(slot: Array, event: Array, causes: int, durations: int) -> Array:
    """A life table, with each hazard pooled over the neighbouring tenth of the cuts."""
    window = np.ones(durations // 20 * 2 + 1)
    at_risk = np.convolve(np.bincount(slot, minlength=durations)[::-1].cumsum()[::-1], window, "same")
    events = [np.convolve(np.bincount(slot, event == k + 1, durations), window, "same") for k in range(causes)]
    hazards = (np.array(events) + 0.1 / causes) / (at_risk + len(window))
    survival = np.cumprod(1 - hazards.sum(axis=0))
    return np.log(hazards * np.r_[1, survival[:-1]] / max(survival[-1], 1e-3) + 1e-12)
