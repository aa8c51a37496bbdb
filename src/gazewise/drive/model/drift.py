"""The slow wandering of the tracker's zero and of the driver's posture.

Each sample pulls the drift towards its own error. A pull is (2, 4): for each angle, the error over its variance, and
one over that variance. The drift is the ratio of their fading sums, held back by a prior of no drift.
"""

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.model.looks import MEAN, SLIGHT, SOUND, THROWN, VARIANCE, learning_weights
from gazewise.drive.model.view import HELPER

# How long a sample's pull lasts in seconds, and how hard the drift is held at 0 in 1/deg^2.
GAZE_DRIFT = (30.0, 10.0)
HEAD_DRIFT = (3.0, 2.0)
POSTURE_SD_DEG = 2.0  # a head this near its commonest direction is taken to be there
MEMORY_S, STIFFNESS = 0, 1


def drift_settings(by_head: bool) -> np.ndarray:
    """(4, 2) for the pointer's and the helper's angles."""
    return np.repeat([HEAD_DRIFT if by_head else GAZE_DRIFT, HEAD_DRIFT], 2, axis=0)


def posture(time_s: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A first guess at the (N, 4) drift of a head that points: how its commonest direction wanders."""
    drift, pulls = np.zeros((len(points), 4), np.float32), np.zeros((len(points), 2, 4))
    head = points[:, :HELPER] - np.nanmedian(points[:, :HELPER], axis=0)
    for spread in POSTURE_SD_DEG * np.array([2, 1.4, 1]):
        near = np.nan_to_num(np.exp(-(((head - drift[:, :HELPER]) / spread) ** 2).sum(axis=1, keepdims=True) / 2))
        pulls[:, 0, :HELPER], pulls[:, 1, :HELPER] = near * np.nan_to_num(head), near
        drift, _ = smooth_drift(time_s, pulls, drift_settings(True))
    return drift


@inlined
def add_pull(
    point: np.ndarray, drift: np.ndarray, table: np.ndarray, tile_zone: np.ndarray, densities: np.ndarray,
    scales: np.ndarray, pull: np.ndarray,
) -> None:  # fmt: skip
    """`point` has `drift` taken out already. `scales` is each zone's belief over its density."""
    for tile, zone in enumerate(tile_zone):
        if scales[zone] * (densities[SOUND, tile] + densities[THROWN, tile]) > SLIGHT:
            weights = learning_weights(point, table, densities, tile, scales[zone])
            for channel in range(4):
                precision = weights[channel // HELPER] / table[VARIANCE + channel, tile]
                if precision > 0:
                    pull[0, channel] += precision * (point[channel] + drift[channel] - table[MEAN + channel, tile])
                    pull[1, channel] += precision


@inlined
def fade(pull: np.ndarray, step_s: float, settings: np.ndarray) -> None:
    for channel in range(4):
        keep = 1 / (1 + step_s / settings[channel, MEMORY_S])
        pull[0, channel] *= keep
        pull[1, channel] *= keep


@inlined
def resolve(pull: np.ndarray, settings: np.ndarray, drift: np.ndarray) -> None:
    for channel in range(4):
        drift[channel] = pull[0, channel] / (pull[1, channel] + settings[channel, STIFFNESS])


@compiled
def smooth_drift(time_s: np.ndarray, pulls: np.ndarray, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's (N, 4) drift from the pulls before and after it, and the summed pull after the last."""
    count = len(time_s)
    around, running = np.zeros_like(pulls), np.zeros((2, 4))
    for first, direction in ((count - 1, -1), (0, 1)):
        running[:] = 0
        for sample in range(first, first + direction * count, direction):
            fade(running, abs(time_s[sample] - time_s[sample - direction]) if sample != first else 0.0, settings)
            for part in range(2):
                for channel in range(4):
                    around[sample, part, channel] += running[part, channel]
                    running[part, channel] += pulls[sample, part, channel]
    drift = np.empty((count, 4), np.float32)
    for sample in range(count):
        resolve(around[sample], settings, drift[sample])
    return drift, running
