"""The training loop."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazewise.drive.estimator.namer import FAULTS, MESSAGE_SIZE, QUERY_SIZE, ROUNDS, Namer, Weights
from gazewise.drive.estimator.points import POINT_SIZE
from gazewise.drive.estimator.summary import Summary
from gazewise.drive.estimator.training.examples import RUN_SAMPLES, Lesson
from gazewise.drive.estimator.training.muon import Muon
from gazewise.drive.estimator.training.twin import TORCH, follow
from gazewise.drive.estimator.weights import FOLLOWER_LAYERS, WIDTH

NAMER_WIDTH = 64
BATCHES, BATCH, CROP_SAMPLES = 2, 24, 128
UNSETTLED_SAMPLES = 6  # at the start of a crop, which the follower meets with no past
LEARNING_RATE = 0.005
WARM_UP, COOL_DOWN = 0.02, 0.6  # shares of the steps

Batches = list[tuple[Summary, Lesson]]


def initial_weights(example: Summary) -> dict[str, Tensor]:
    width, component = NAMER_WIDTH, 2 * POINT_SIZE + 1
    shapes = {
        "drive": (example.drive.shape[-1], 2 * width),
        "cluster.in": (example.clusters.shape[-1], 2 * width),
        "cluster.out": (2 * width, width),
        "zone.in": (example.zones.shape[-1], 2 * width),
        "zone.out": (2 * width, width),
        "cluster.component": (width, component),
        "zone.component": (width, component + QUERY_SIZE),
        "pool": (width, width),
        "verdict": (width, 2 + len(FAULTS) + WIDTH),
        **{f"follower.{name}": shape for name, shape in FOLLOWER_LAYERS.items()},
    }
    for number, layers in enumerate(ROUNDS):
        shapes |= {f"round{number}.{name}": (width, 40) for name in ("say", "ask")}
        if number + 1 < len(ROUNDS):
            shapes |= {f"round{number}.to_cluster": (width + 5, width), f"round{number}.to_zone": (width + 6, width)}
        for layer in range(layers):
            sizes = (
                (width, 3 * width + MESSAGE_SIZE),
                (width + MESSAGE_SIZE, width),
                (width, 2 * width),
                (2 * width, width),
            )
            names = (f"round{number}.layer{layer}.{name}" for name in ("heads", "merge", "widen", "narrow"))
            shapes |= dict(zip(names, sizes, strict=True))
    weights = {}
    for name, (inputs, outputs) in shapes.items():
        quiet = name.endswith(("say", "ask", "component", "control", "verdict", "merge", "narrow"))
        weights[f"{name}.matrix"] = torch.randn(inputs, outputs) * (0.2 if quiet else 1) / inputs**0.5
        weights[f"{name}.bias"] = torch.zeros(outputs)
    return weights


def train(weights: dict[str, Tensor], batches: Batches, steps: int, rng: np.random.Generator) -> Iterator[Tensor]:
    """Improves the weights in place, and yields each step's losses."""
    for weight in weights.values():
        weight.requires_grad_()
    optimiser = Muon(list(weights.values()))

    def gradients(batch: tuple[Summary, Lesson]) -> tuple[Tensor, tuple[Tensor, ...]]:
        torch.set_flush_denormal(True)
        losses = _losses(weights, *batch)
        return losses.detach(), torch.autograd.grad(losses.sum(), list(weights.values()))

    # The arrays are too small to share between cores, so each core takes a batch of its own.
    torch.set_num_threads(1)
    with ThreadPoolExecutor(BATCHES) as pool:
        for step in range(steps):
            done = (step + 0.5) / steps
            losses, found = zip(*pool.map(gradients, _draw(batches, rng)), strict=True)
            rate = LEARNING_RATE * min(done / WARM_UP, 1, (1 - done) / COOL_DOWN)
            optimiser.step([reduce(torch.add, parts) for parts in zip(*found, strict=True)], rate, pool)
            yield torch.stack(losses).mean(0)


def _draw(batches: Batches, rng: np.random.Generator) -> Iterator[tuple[Summary, Lesson]]:
    """The batches of one step. Their cabins have equally many zones, so that they take equally long."""
    summary, whole = batches[rng.integers(len(batches))]
    for rows in rng.choice(len(whole.fault), (BATCHES, BATCH), replace=False):
        first = rng.integers(RUN_SAMPLES - CROP_SAMPLES + 1)
        run = ("offsets_deg", "flags", "zone", "seconds")
        lesson = whole._replace(**{name: getattr(whole, name)[:, first : first + CROP_SAMPLES] for name in run})
        summaries, lessons = ([torch.from_numpy(part[rows]).float() for part in one] for one in (summary, lesson))
        yield Summary(*summaries), Lesson(*lessons)


def _losses(weights: Weights, summary: Summary, lesson: Lesson) -> Tensor:
    """For the clusters' names, their directions, the samples' zones, and the log's fault.

    Rare places count for more than their time. That weight depends on the input alone, so probabilities stay honest.
    """
    namings, mixture = Namer(weights, TORCH)(summary)
    sound = (lesson.fault == 0)[:, None] / len(lesson.fault)
    ticks = lesson.counts.sum(2)
    heed = ticks.sqrt() / ticks.sqrt().sum(1, keepdim=True) * sound
    truth = lesson.counts * (heed / ticks.clamp(min=1))[..., None]
    emphasis = [0.25] * (len(namings) - 1) + [0.75]
    scores = (share * (truth * one.logits.log_softmax(2)).sum() for share, one in zip(emphasis, namings, strict=True))
    names = -reduce(torch.add, scores)
    misses = (functional.smooth_l1_loss(one.direction_deg, lesson.direction_deg, reduction="none") for one in namings)
    directions = (heed * reduce(torch.add, misses).sum(2)).sum() / 100

    logits = follow(weights, namings[-1], mixture, lesson.offsets_deg, lesson.flags, lesson.hindsight)
    surprise = -logits.log_softmax(2).gather(2, lesson.zone.long()[..., None])[..., 0]
    far = (lesson.offsets_deg[:, :, 0, :2] / torch.tensor([15, 7])).square().sum(2)
    seconds = lesson.seconds * (1 + 3 * far / (1 + far)) * sound
    zones = (seconds * surprise)[:, UNSETTLED_SAMPLES:].sum() / CROP_SAMPLES * 5
    return torch.stack([names, directions, zones, 0.3 * functional.cross_entropy(mixture.faults, lesson.fault.long())])
