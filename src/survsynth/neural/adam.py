"""AdamW on torch's fused kernel.

`torch.optim.AdamW` imports torch's compiler, which takes longer than a whole fit of DMGP or DeepHit to a small cohort.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

BRISK = (0.9, 0.95)  # Betas that soon forget the large gradients of the first steps.


class Adam:
    """The weight decay is decoupled: added to the gradient, Table 6's swamps a Wasserstein loss."""

    def __init__(
        self, parameters: Iterable[Tensor], rate: float, decay: float, betas: tuple[float, float] = (0.9, 0.999)
    ) -> None:
        self.parameters, self.rate, self.decay, self.betas = list(parameters), rate, decay, betas
        self.means, self.squares = ([torch.zeros_like(p) for p in self.parameters] for _ in range(2))
        self.steps = [torch.zeros((), device=p.device) for p in self.parameters]

    def descend(self, loss: Tensor) -> Tensor:
        """One step on these parameters alone."""
        self.apply(torch.autograd.grad(loss, self.parameters, materialize_grads=True))
        return loss.detach()

    @torch.no_grad()
    def apply(self, gradients: Sequence[Tensor]) -> None:
        adamw(
            self.parameters,
            [gradient.contiguous() for gradient in gradients],  # The kernel ignores strides.
            self.means,
            self.squares,
            [],
            self.steps,
            fused=True,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=self.rate,
            weight_decay=self.decay,
            eps=1e-8,
            maximize=False,
        )
