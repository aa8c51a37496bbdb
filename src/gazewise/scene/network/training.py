"""Gradient descent on augmented crops, towards a distribution of directions for each."""

from collections.abc import Callable
from copy import deepcopy
from functools import reduce

import numpy as np
import torch

from gazewise.scene.directions import MIRRORED
from gazewise.scene.network.augment import augment
from gazewise.scene.network.net import HeadNet
from gazewise.scene.network.optimiser import Muon
from gazewise.scene.processors import WORKERS, workers

BATCH = 128
PEAK_RATE, WARM_UP_SHARE, WEIGHT_DECAY = 4e-3, 0.1, 0.05
RAREST = 0.003  # the least share that a direction is taken to have, which bounds its correction


class Trainer:
    """One schedule of `steps` steps, which may be taken in several rounds with new targets."""

    def __init__(self, crops: np.ndarray, steps: int, rng: np.random.Generator, use_muon: bool) -> None:
        with torch.random.fork_rng([]):
            torch.manual_seed(rng.integers(2**31))
            self.net = HeadNet()
        self.crops, self.rng = crops, rng
        filters = [each for each in self.net.parameters() if use_muon and each.ndim == 4]
        others = [each for each in self.net.parameters() if not use_muon or each.ndim < 4]
        self.muon = Muon(filters, WEIGHT_DECAY)
        self.optimiser = torch.optim.AdamW(others, PEAK_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(
            self.optimiser, PEAK_RATE, steps, pct_start=WARM_UP_SHARE, anneal_strategy="linear", cycle_momentum=False
        )

    def train(self, targets: np.ndarray, weights: np.ndarray, steps: int, on_step: Callable[[], None]) -> None:
        """Crops are drawn in proportion to their weights. Each worker takes a part of every batch."""
        chances = weights / weights.sum()
        # The loss is told how common each direction is, so that the network need not learn it: it gives likelihoods.
        usual = chances.astype(np.float32) @ targets
        log_usual = torch.tensor(np.log((usual + usual[MIRRORED]) / 2 + RAREST), device=self.net.device)
        parameters = list(self.net.train().parameters())
        # The copies share the weights, but not the running statistics, which threads would race to update.
        nets = [self.net, *(deepcopy(self.net, {id(each): each for each in parameters}) for _ in range(WORKERS - 1))]
        rngs = self.rng.spawn(WORKERS)

        @torch.enable_grad()
        def gradients(net: HeadNet, rng: np.random.Generator, rows: np.ndarray) -> tuple[torch.Tensor, ...]:
            flipped = rng.random(len(rows)) < 0.5
            wanted = np.where(flipped[:, None], targets[rows][:, MIRRORED], targets[rows])
            said = net(torch.from_numpy(augment(self.crops, rows, flipped, rng))) + log_usual
            loss = torch.nn.functional.cross_entropy(said, torch.from_numpy(wanted).to(said.device))
            return torch.autograd.grad(loss / WORKERS, parameters)

        with workers() as pool:
            for parts in self.rng.choice(len(chances), (steps, WORKERS, BATCH // WORKERS), p=chances):
                for parameter, *shares in zip(parameters, *pool.map(gradients, nets, rngs, parts), strict=True):
                    # The fused optimiser needs each gradient laid out in memory as its parameter is.
                    parameter.grad = torch.empty_like(parameter).copy_(reduce(torch.add, shares))
                self.muon.step(self.optimiser.param_groups[0]["lr"])
                self.optimiser.step()
                self.schedule.step()
                on_step()
