"""Networks that can be saved, and the multilayer perceptron that most models are made of."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, Self

import torch
from torch import Tensor, nn

from survsynth.core.arrays import Array
from survsynth.core.settings import Settings
from survsynth.core.stored import Stored

LEAK = 0.2
Activation = Literal["relu", "leaky_relu", "tanh"]
_ACTIVATIONS: dict[str, Any] = {"relu": nn.ReLU, "leaky_relu": functools.partial(nn.LeakyReLU, LEAK), "tanh": nn.Tanh}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Run torch on one thread from `seed`, then put back the caller's random state and thread count."""
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@contextmanager
def quick_products() -> Iterator[None]:
    """Let oneDNN multiply matrices, at twice the default's speed on AMD's AVX-512 cores.

    It may round the factors to bfloat16 where the hardware has units for that, so this is for noisy gradients only.
    """
    matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    precision, matmul.fp32_precision = matmul.fp32_precision, "bf16"
    try:
        yield
    finally:
        matmul.fp32_precision = precision


def tensor(values: Array, device: torch.device | None = None) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device).contiguous()


class Network(nn.Module, Stored):
    """A module that is saved as its constructor's arguments and its weights."""

    Shape: ClassVar[type[Settings]] = Settings  # The class of its one argument that is a settings object, if any.
    built_with: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        network = super().__new__(cls)
        vars(network)["built_with"] = (arguments, keywords)
        return network

    def export(self) -> dict[str, Any]:
        weights = {name: value.numpy() for name, value in self.state_dict().items()}
        arguments, keywords = self.built_with
        plain = tuple(given.model_dump() if isinstance(given, Settings) else given for given in arguments)
        return {"built_with": (plain, keywords), "weights": weights}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        arguments, keywords = state["built_with"]
        arguments = [
            cls.Shape.model_validate(given, extra="ignore") if isinstance(given, dict) else given for given in arguments
        ]
        with seeded(0):
            network = cls(*arguments, **keywords)
        network.load_state_dict({name: torch.from_numpy(value) for name, value in state["weights"].items()})
        return network.eval()


class MLP(Network):
    """With `residual`, each hidden layer's output joins its input, as in CTGAN's generator."""

    def __init__(
        self,
        inputs: int,
        hidden: tuple[int, ...],
        outputs: int,
        activation: Activation = "relu",
        dropout: float = 0,
        batch_norm: bool = False,
        residual: bool = False,
    ) -> None:
        super().__init__()
        self.residual = residual
        self.blocks = nn.ModuleList()
        for width in hidden:
            extras = [nn.BatchNorm1d(width)] * batch_norm + [Dropout(dropout)] * (dropout > 0)
            self.blocks.append(nn.Sequential(nn.Linear(inputs, width), _ACTIVATIONS[activation](), *extras))
            inputs = width + inputs * residual
        self.head = nn.Linear(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            made = block(x)
            if self.residual and made.requires_grad:
                made.register_hook(Tensor.contiguous)  # Batch normalisation is ten times slower on a slice.
            x = torch.cat([made, x], dim=1) if self.residual else made
        return self.head(x)


class Dropout(nn.Dropout):
    """Training cuts its masks from one long draw, as fresh random numbers would take a tenth of each step."""

    pool = torch.empty(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        return x * (self.mask(x) if x.requires_grad else self._draw(x.numel(), x).view_as(x))

    def mask(self, x: Tensor) -> Tensor:
        if len(self.pool) < 8 * x.numel():
            self.pool = self._draw(8 * x.numel(), x)
        start = int(torch.randint(len(self.pool) - x.numel(), ()))
        return self.pool[start : start + x.numel()].view_as(x)

    def _draw(self, count: int, like: Tensor) -> Tensor:
        return torch.rand(count, dtype=like.dtype, device=like.device).ge_(self.p).div_(1 - self.p)
