"""The one training loop: minibatches, an average of the weights, and stopping on held-out rows."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from tqdm import tqdm

from survsynth.core.arrays import Array, stratified_folds
from survsynth.core.errors import FitError
from survsynth.core.settings import Settings
from survsynth.neural.adam import Adam


class Training(Settings):
    """Training ends at `epochs`, at `max_steps`, or after `patience` checks with no gain, whichever is first."""

    follows_rows: ClassVar[bool] = False  # True if the rows set the length when neither limit is given.

    batch_size: int = Field(128, ge=2)
    learning_rate: PositiveFloat = 1e-3
    weight_decay: float = 0
    epochs: PositiveInt | None = None
    max_steps: PositiveInt | None = 5_000
    patience: PositiveInt | None = 5  # None holds no rows out and keeps the last weights.
    check_every: PositiveInt = 100  # Steps.
    burn_in: NonNegativeInt = 0  # No weights are judged before this step.
    check_each_epoch: bool = False  # Also check when an epoch is shorter than that.
    held_out: float = Field(0.1, gt=0, le=0.5)
    average: float = Field(0, ge=0, lt=1)  # The decay of the weights' moving average; 0 is none.
    device: Literal["cpu", "cuda"] = "cpu"

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if not (self.epochs or self.max_steps or self.follows_rows):
            raise ValueError("set epochs or max_steps")
        return self

    @property
    def hardware(self) -> torch.device:
        return torch.device(self.device if torch.cuda.is_available() else "cpu")

    def split(self, strata: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The rows to train on, and at most 2,000 to judge by."""
        rows = np.arange(len(strata))
        if not self.patience:
            return rows, rows[:0]
        folds = max(round(1 / self.held_out), math.ceil(len(rows) / 2_000))
        held = stratified_folds(strata, min(folds, len(rows)), rng) == 1
        return rows[~held], rows[held]

    def batching(self, rows: int) -> tuple[int, int, int]:
        """The rows of a batch, the batches of an epoch, and the most steps."""
        size = min(self.batch_size, rows)
        epoch = math.ceil(rows / size)
        return size, epoch, int(min(self.max_steps or math.inf, (self.epochs or math.inf) * epoch))

    def adam(self, parameters: Iterable[Tensor], **options: Any) -> Adam:
        return Adam(parameters, self.learning_rate, self.weight_decay, **options)


def train(
    network: nn.Module,
    step: Callable[[Array], Tensor],
    held_out_loss: Callable[[Any], Tensor | float] | None,
    rows: Array,
    schedule: Training,
    rng: np.random.Generator,
    weights: Array | None = None,
) -> list[float]:
    """Call `step` on batches of `rows`, leave the best weights in `network` on the CPU, and return the losses.

    Batches are always full, so no last batch of one row can break batch normalisation.
    With `weights`, rows are drawn in proportion to them.
    """
    size, epoch, steps = schedule.batching(len(rows))
    interval = min(schedule.check_every, epoch) if schedule.check_each_epoch else schedule.check_every
    judged = copy.deepcopy(network) if schedule.average else network
    live, averaged = ([v for v in n.state_dict().values() if v.is_floating_point()] for n in (network, judged))
    best, best_loss, stale, losses = None, math.inf, 0, []
    network.train()
    for done in tqdm(range(1, steps + 1), "Training", leave=False, disable=None, delay=1):
        if (done - 1) % epoch == 0:
            drawn = (
                rng.permutation(rows) if weights is None else rng.choice(rows, epoch * size, p=weights / weights.sum())
            )
            batches = np.resize(drawn, (epoch, size))
        losses.append(float(step(batches[(done - 1) % epoch])))
        if not math.isfinite(losses[-1]):
            raise FitError(f"training diverged at step {done}; try a lower learning_rate")
        if schedule.average:
            torch._foreach_lerp_(averaged, live, max(1 - schedule.average, 10 / (done + 9)))
        due = (done % interval == 0 and done >= schedule.burn_in) or done == steps
        if schedule.patience and held_out_loss and due:
            with torch.no_grad():
                loss = float(held_out_loss(judged.eval()))
            network.train()
            stale += 1
            if loss < best_loss:
                best, best_loss, stale = copy.deepcopy(judged.state_dict()), loss, 0
            if stale >= schedule.patience:
                break
    network.load_state_dict(best or judged.state_dict())
    network.eval().cpu()
    return losses
