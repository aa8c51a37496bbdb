"""The Muon optimiser (Jordan et al., 2024), with Adam for the biases.

PyTorch's own works one matrix at a time in bfloat16, which for many small matrices on a CPU costs much of a step.
"""

from collections import defaultdict
from concurrent.futures import Executor

import torch
from torch import Tensor

MOMENTUM, WEIGHT_DECAY = 0.93, 0.02
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon:
    def __init__(self, weights: list[Tensor]) -> None:
        self.weights, self.alike = weights, defaultdict(list)
        for number, weight in enumerate(weights):
            if weight.ndim == 2:
                self.alike[weight.shape].append(number)
        self.momenta = {shape: torch.zeros(len(numbers), *shape) for shape, numbers in self.alike.items()}
        self.adam = torch.optim.Adam([weight for weight in weights if weight.ndim == 1], fused=True)

    def step(self, gradients: list[Tensor], rate: float, pool: Executor) -> None:
        for weight, gradient in zip(self.weights, gradients, strict=True):
            weight.grad = gradient
        torch.nn.utils.clip_grad_norm_(self.weights, 3, foreach=True)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()

        @torch.no_grad()
        def move(shape: torch.Size) -> None:
            gradient = torch.stack([gradients[number] for number in self.alike[shape]])
            heading = gradient.lerp(self.momenta[shape].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
            for number, change in zip(self.alike[shape], _orthogonal(heading), strict=True):
                self.weights[number].mul_(1 - rate * WEIGHT_DECAY).sub_(change, alpha=0.2 * rate * max(shape) ** 0.5)

        list(pool.map(move, self.alike))


def _orthogonal(matrices: Tensor) -> Tensor:
    """The same matrices with every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-9)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(4):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
