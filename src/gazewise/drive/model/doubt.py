"""Keeping the probabilities honest. More frames make a cluster surer but not its name, so doubt comes afterwards."""

import numpy as np

from gazewise.drive.model.places import Places
from gazewise.drive.model.warp import GAIN

MAX_DOUBT = 0.6  # of the probability, spread over all zones, when nothing could be learned
DOUBT_GLANCES, DOUBT_SAMPLES = 1.5, 60  # with this few of either, half of that
JUMPINESS = (1.7, 2.2)  # from what noise has to what the least clear driving has
EYES_ALONE = 0.12  # the doubt about a head that never turns, since the eyes may be elsewhere


def jumpiness(yaw_deg: np.ndarray) -> float:
    """The root mean square of a step over its median. Glances are rests and jumps; noise and drift give 1.5."""
    steps = np.sort(np.abs(yaw_deg[3:] - yaw_deg[:-3]))
    return float(np.sqrt(np.mean(steps**2)) / max(steps[len(steps) // 2], 0.01)) if len(steps) else 0.0


def doubt(places: Places, jumpy: float, head_warp: np.ndarray | None) -> float:
    """The share of the probability that the model cannot vouch for. `head_warp` is given if the head points."""
    few_glances = 1 / (1 + (places.arrivals.sum() / DOUBT_GLANCES) ** 2)
    few_samples = 1 / (1 + (len(places.of_sample) / DOUBT_SAMPLES) ** 4)
    unseen = 0 if head_warp is None else EYES_ALONE * (1 - head_warp[0, GAIN])
    return float(max(unseen, MAX_DOUBT * max(few_glances, few_samples, np.interp(jumpy, JUMPINESS, (1, 0)))))


def confuse(beliefs: np.ndarray, names: np.ndarray, agreement: float, doubted: float) -> np.ndarray:
    """(Z, Z) Given the zone that a frame is put in, the probability of each true name."""
    counts = (beliefs.T @ names + np.eye(names.shape[1])) ** agreement
    return ((1 - doubted) * counts / counts.sum(axis=1, keepdims=True) + doubted / len(counts)).astype(np.float32)
