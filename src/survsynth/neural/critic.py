"""A Wasserstein critic whose gradients are written out.

It is piecewise linear, so its slope is a product of weights and fixed gates, and the gradient penalty needs no second
derivative. That takes a third fewer matrix products than autograd, which the tests hold it equal to.
"""

import itertools
from typing import Any

import torch
from torch import Tensor, nn

from survsynth.neural.networks import LEAK, Dropout


class Critic(nn.Module):
    """Leaky rectifiers with dropout, then one score for each row."""

    def __init__(self, inputs: int, hidden: tuple[int, ...], dropout: float) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(nn.Linear(*shape) for shape in itertools.pairwise([inputs, *hidden]))
        self.head = nn.Linear([inputs, *hidden][-1], 1, bias=False)  # Only differences of scores count.
        self.dropout = Dropout(dropout)

    @torch.no_grad()
    def score_and_slope(self, x: Tensor) -> tuple[Tensor, Tensor]:
        activations, gates = self._ascend(x)
        return self.head(activations[-1]), self._slope(self._sensitivities(gates), len(x))

    @torch.no_grad()
    def gradients(self, real: Tensor, fake: Tensor, between: Tensor, penalty: float) -> list[Tensor]:
        """Of mean(score(fake) - score(real)) + penalty * mean((|slope(between)| - 1)^2), for each parameter."""
        rows = len(real)
        activations, gates = self._ascend(torch.cat([real, fake, between]))
        sensitivities = self._sensitivities(gates)
        slope = self._slope([part[2 * rows :] for part in sensitivities], rows)
        push = 2 * penalty * (1 - 1 / slope.norm(dim=1, keepdim=True).clamp(min=1e-12)) * slope
        # The penalty's gradient is that of a score whose input is `push` and whose biases are 0. So the third block
        # of activations is overwritten with that pass, and one product a layer serves all three terms.
        found = []
        for place, signal in enumerate(activations):
            signal[:rows].neg_()
            signal[2 * rows :] = push
            if place < len(self.layers):
                sensitivity = sensitivities[place]
                found += [sensitivity.T @ signal, (sensitivity[rows : 2 * rows] - sensitivity[:rows]).sum(dim=0)]
                push = (push @ self.layers[place].weight.T).mul_(gates[place][2 * rows :])
        return [gradient.div_(rows) for gradient in (*found, activations[-1].sum(dim=0, keepdim=True))]

    def _ascend(self, x: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Each layer's input, and the factor that its rectifier and dropout apply to each output."""
        activations, gates = [x], []
        for layer in self.layers:
            total = layer(activations[-1])
            gates.append(torch.ops.aten.leaky_relu_backward(self.dropout.mask(total), total, LEAK, False))
            activations.append(total.mul_(gates[-1]))
        return activations, gates

    def _sensitivities(self, gates: list[Tensor]) -> list[Tensor]:
        """The score's derivative in each layer's output, before its gate."""
        found = [self.head.weight * gate for gate in gates[-1:]]
        for above, gate in zip(list(self.layers)[:0:-1], gates[-2::-1], strict=True):
            found.insert(0, (found[0] @ above.weight).mul_(gate))
        return found

    def _slope(self, sensitivities: list[Tensor], rows: int) -> Tensor:
        return sensitivities[0] @ self.layers[0].weight if self.layers else self.head.weight.expand(rows, -1)
