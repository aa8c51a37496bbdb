"""The sizes of the two networks, and the weights that ship with the package."""

from functools import cache
from pathlib import Path

import numpy as np

from gazewise.drive.estimator.cues import FLAGS, OFFSETS
from gazewise.drive.estimator.namer import QUERY_SIZE
from gazewise.drive.estimator.points import POINT_SIZE

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")

WIDTH = 48  # of the follower's layers
ECHO = 16  # numbers by which it remembers the past, and offline as many for the future
FEATURES = 5 * OFFSETS + FLAGS + 1
CONTROLS = 4 * (OFFSETS - 1) + POINT_SIZE + 3 + QUERY_SIZE
FOLLOWER_LAYERS = {
    "sense": (FEATURES, WIDTH),
    "echo": (WIDTH, 4 * ECHO),
    "think": (WIDTH + 2 * ECHO, WIDTH),
    "control": (WIDTH, CONTROLS),
}
TAILS = 8.0  # a component's kernel is (1 + distance / TAILS) ** -8
FLOOR = 1e-4  # no zone's probability is lower before the follower has had its say


@cache
def load_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE, allow_pickle=False) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
