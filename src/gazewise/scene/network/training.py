"""Gradient descent on augmented crops, towards a distribution of directions for each."""

from collections.abc import Callable

import numpy as np
import torch

from gazewise.scene.directions import MIRRORED
from gazewise.scene.network.augment import augment
from gazewise.scene.network.net import HeadNet

BATCH = 128
PEAK_RATE, WARM_UP_SHARE, WEIGHT_DECAY = 4e-3, 0.1, 0.05
RAREST = 0.003  # the least share that a direction is taken to have, which bounds its correction


class Trainer:
    """One schedule of `steps` steps, which may be taken in several rounds with new targets."""

    def __init__(self, crops: np.ndarray, steps: int, rng: np.random.Generator) -> None:
        with torch.random.fork_rng([]):
            torch.manual_seed(rng.integers(2**31))
            self.net = HeadNet()
        self.crops, self.rng = crops, rng
        self.optimiser = torch.optim.AdamW(self.net.parameters(), PEAK_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(
            self.optimiser, PEAK_RATE, steps, pct_start=WARM_UP_SHARE, anneal_strategy="linear", cycle_momentum=False
        )

    @torch.enable_grad()
    def train(self, targets: np.ndarray, weights: np.ndarray, steps: int, on_step: Callable[[], None]) -> None:
        """Crops are drawn in proportion to their weights."""
        chances = weights / weights.sum()
        # The loss is told how common each direction is, so that the network need not learn it: it gives likelihoods.
        usual = chances.astype(np.float32) @ targets
        log_usual = torch.tensor(np.log((usual + usual[MIRRORED]) / 2 + RAREST), device=self.net.device)
        self.net.train()
        for rows in self.rng.choice(len(chances), (steps, BATCH), p=chances):
            flipped = self.rng.random(BATCH) < 0.5
            wanted = np.where(flipped[:, None], targets[rows][:, MIRRORED], targets[rows])
            said = self.net(torch.from_numpy(augment(self.crops, rows, flipped, self.rng))) + log_usual
            self.optimiser.zero_grad()
            torch.nn.functional.cross_entropy(said, torch.from_numpy(wanted).to(said.device)).backward()
            self.optimiser.step()
            self.schedule.step()
            on_step()
