"""Muon: momentum whose step in each layer is made orthogonal, so that rare features learn as fast as common ones.

PyTorch's own takes no convolutions, and works in bfloat16, which is slow on a processor without it.
"""

import torch

MOMENTUM = 0.9
STEP_RMS = 0.2  # of the learning rate, as Adam's steps are, so that one schedule serves both
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Muon's quintic, which drives every singular value towards 1
ITERATIONS = 4


class Muon:
    def __init__(self, filters: list[torch.nn.Parameter], weight_decay: float) -> None:
        self.filters, self.weight_decay = filters, weight_decay
        self.momenta = [torch.zeros_like(each) for each in filters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weights, momentum in zip(self.filters, self.momenta, strict=True):
            assert weights.grad is not None
            momentum.lerp_(weights.grad, 1 - MOMENTUM)
            update = orthogonalised(weights.grad.lerp(momentum, MOMENTUM).flatten(1))
            weights.mul_(1 - rate * self.weight_decay)
            weights.sub_(update.view(weights.shape), alpha=rate * STEP_RMS * max(update.shape) ** 0.5)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """A wide matrix with the same singular vectors, and singular values near 1."""
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
