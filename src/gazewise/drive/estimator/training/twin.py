"""The follower again, in PyTorch, so that it has gradients. A test holds the two to the same answers."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazewise.core.compiled import compiled
from gazewise.drive.estimator.cues import OFFSET_SIZES_DEG, OFFSETS
from gazewise.drive.estimator.namer import QUERY_SIZE, Backend, Mixture, Naming, Weights
from gazewise.drive.estimator.points import POINT_SIZE
from gazewise.drive.estimator.weights import ECHO, FLOOR, TAILS


def _linear(rows: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
    return functional.linear(rows, matrix.T, bias)


TORCH = Backend(
    torch,
    _linear,
    torch.relu,
    lambda rows: functional.layer_norm(rows, rows.shape[-1:]),
    lambda logits: torch.softmax(logits, -1),
    torch.split,
)


def follow(
    weights: Weights, naming: Naming, mixture: Mixture, offsets_deg: Tensor, flags: Tensor, hindsight: Tensor
) -> Tensor:
    """(B, T, Z) logits for runs of T samples."""

    def dense(name: str, rows: Tensor) -> Tensor:
        return _linear(rows, weights[f"follower.{name}.matrix"], weights[f"follower.{name}.bias"])

    hindsight = hindsight[:, None, None]
    from_road = offsets_deg - functional.pad(naming.road, (0, 0, 0, OFFSETS - 1))[:, None]
    sized = from_road * (naming.scale / torch.tensor(OFFSET_SIZES_DEG)[:, None])[:, None]
    length = sized[..., 0] ** 2 + sized[..., 1] ** 2
    features = [_squash(sized).flatten(2), length / (1 + length), flags, hindsight.expand(-1, flags.shape[1], 1)]
    sensed = torch.relu(dense("sense", torch.cat(features, 2)) + mixture.context[:, None])

    keep, news = dense("echo", sensed).chunk(2, 2)
    keep = _gate(keep)
    news = (1 - keep) * news
    past, future = map(Scan.apply, keep.split(ECHO, 2), news.split(ECHO, 2), (False, True))
    future = future * hindsight
    controls = dense("control", torch.relu(dense("think", torch.cat([sensed, past, future], 2))))
    pulls, gates, query = controls.split([4 * (OFFSETS - 1), POINT_SIZE + 3, QUERY_SIZE], 2)
    trust, same, weight, sharpness = _gate(gates).split([POINT_SIZE, 1, 1, 1], 2)

    angles = offsets_deg[:, :, 0] + (pulls.unflatten(2, (-1, 4)) * offsets_deg[:, :, 1:]).sum(2) / 4
    point, mean, precision = torch.cat([angles, flags[..., :1]], 2), mixture.mean, mixture.precision
    of_points = torch.cat([trust * point**2, -2 * trust * point, trust], 2) / TAILS
    distance = of_points @ torch.cat([precision, precision * mean, precision * mean**2], 2).transpose(1, 2)
    closeness = torch.softmax(mixture.weight.log()[:, None] - 8 * torch.log1p(distance), 2)
    evidence = (closeness @ mixture.names + FLOOR).log() + query @ mixture.keys.transpose(1, 2) / 4

    weighted = (weight * weight + 1e-3) * functional.pad(evidence, (0, 1), value=1.0)
    same = same.expand_as(weighted)
    same_as_next = functional.pad(same[:, 1:], (0, 0, 0, 1)) * hindsight
    pooled = Scan.apply(same, weighted, False) + Scan.apply(same_as_next, weighted, True) - weighted
    return pooled[..., :-1] * (3 * sharpness / pooled[..., -1:])


def _squash(values: Tensor) -> Tensor:
    return values * torch.rsqrt(1 + values * values)


def _gate(values: Tensor) -> Tensor:
    return 0.5 + 0.5 * _squash(values)


class Scan(torch.autograd.Function):
    """out[t] = keep[t] * out[t - 1] + news[t], or the same from the end."""

    @staticmethod
    def forward(context: Any, keep: Tensor, news: Tensor, backwards: bool) -> Tensor:
        keep, out = keep.detach().contiguous(), news.detach().clone(memory_format=torch.contiguous_format)
        _scan(keep.numpy(), out.numpy(), backwards)
        context.save_for_backward(keep, out)
        context.backwards = backwards
        return out

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        keep, out = (saved.detach() for saved in context.saved_tensors)
        of_news, of_keep = gradient.clone(memory_format=torch.contiguous_format), torch.zeros_like(keep)
        _scan_gradient(keep.numpy(), out.numpy(), of_news.numpy(), of_keep.numpy(), context.backwards)
        return of_keep, of_news, None


@compiled
def _scan(keep: np.ndarray, out: np.ndarray, backwards: bool) -> None:
    runs, steps, width = out.shape
    for run in range(runs):
        for step in range(1, steps):
            now, before = (steps - 1 - step, steps - step) if backwards else (step, step - 1)
            for column in range(width):
                out[run, now, column] += keep[run, now, column] * out[run, before, column]


@compiled
def _scan_gradient(
    keep: np.ndarray, out: np.ndarray, of_news: np.ndarray, of_keep: np.ndarray, backwards: bool
) -> None:
    runs, steps, width = out.shape
    for run in range(runs):
        for step in range(steps - 1, 0, -1):
            now, before = (steps - 1 - step, steps - step) if backwards else (step, step - 1)
            for column in range(width):
                of_keep[run, now, column] = of_news[run, now, column] * out[run, before, column]
                of_news[run, before, column] += keep[run, now, column] * of_news[run, now, column]
