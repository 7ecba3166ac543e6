"""What the neural generators share: the layout of an encoded row."""

from collections.abc import Callable

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from survsynth.core.arrays import Array
from survsynth.neural.encoder import one_hot
from survsynth.neural.networks import Network, seeded, tensor
from survsynth.neural.training import Training

Encoded = tuple[Array, Array]  # Classes and scalars.
SCALAR_UNIT = 0.5  # Networks see a scalar at this scale, close to that of a one-hot entry.


class GeneratorTraining(Training):
    max_modes: PositiveInt = 10
    average: float = 0.99


class Layout(Network):
    """An encoded row: the scalars, then a one-hot block for each column. All blocks are handled in one operation."""

    block: Tensor
    offset: Tensor

    def __init__(self, scalars: int, sizes: tuple[int, ...]) -> None:
        super().__init__()
        self.scalars, self.sizes, self.width = scalars, sizes, scalars + sum(sizes)
        self.register_buffer("block", torch.tensor(np.repeat(np.arange(len(sizes)), sizes).astype(int)), False)
        self.register_buffer("offset", torch.zeros(sum(sizes)))

    def pack(self, classes: Array, scalars: Array) -> Tensor:
        return tensor(
            np.c_[(scalars * SCALAR_UNIT).astype(np.float32), one_hot(classes, self.sizes)], self.block.device
        )

    def start_from(self, rows: Tensor) -> None:
        """Centre the logits on the classes' frequencies, so that a rare class starts rare."""
        self.offset.copy_((rows[:, self.scalars :].mean(dim=0) + 0.1 / len(rows)).log())

    def log_probabilities(self, raw: Tensor) -> Tensor:
        logits = raw[:, self.scalars :] + self.offset
        return self._log_softmax(logits - self._block_max(logits))

    def activate(self, raw: Tensor, temperature: float = 0.2) -> Tensor:
        """A row with a drawn class in each block, whose gradient is that of the Gumbel-softmax."""
        scalars, logits = raw.tensor_split([self.scalars], dim=1)
        noisy = logits + self.offset - torch.rand_like(logits).clamp_(min=1e-12).log_().neg_().log_()
        shifted = noisy - self._block_max(noisy)
        rows = (shifted == 0).float()
        if raw.requires_grad:
            soft = self._log_softmax(shifted / temperature).exp()
            rows = rows + (soft - soft.detach())
        return torch.cat([scalars, rows], dim=1)

    def unpack(self, rows: Tensor) -> Encoded:
        blocks = rows[:, self.scalars :].split(self.sizes, dim=1) if self.sizes else ()
        classes = np.array([block.argmax(dim=1).numpy() for block in blocks], dtype=int).reshape(len(blocks), len(rows))
        return classes.T, rows[:, : self.scalars].numpy() / SCALAR_UNIT

    def _block_max(self, logits: Tensor) -> Tensor:
        largest = logits.new_full((len(logits), len(self.sizes)), -torch.inf)
        largest.scatter_reduce_(1, self.block.expand_as(logits), logits.detach(), "amax")
        return largest.index_select(1, self.block)

    def _log_softmax(self, shifted: Tensor) -> Tensor:
        """Of logits whose greatest in each block is 0."""
        totals = shifted.new_zeros(len(shifted), len(self.sizes)).index_add(1, self.block, shifted.exp())
        return shifted - totals.log().index_select(1, self.block)


def generate(layout: Layout, make: Callable[[slice], Tensor], rows: int, rng: np.random.Generator) -> Encoded:
    """Run `make` on chunks of the rows wanted, with torch seeded from `rng`."""
    with seeded(int(rng.integers(2**62))), torch.no_grad():
        chunks = [layout.unpack(make(slice(start, min(start + 4_096, rows)))) for start in range(0, rows, 4_096)]
    classes, scalars = zip(*chunks, strict=True)
    return np.concatenate(classes), np.concatenate(scalars)
