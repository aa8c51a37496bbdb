"""The gaze estimator (4.1): a Gaussian for each frame, from its gaze, its head pose or both, by quality."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.thesis.frames import CONE_DEG, HIGH_QUALITY, LOW_QUALITY, Frames
from gazewise.drive.thesis.models import HeadModel

CONE_DEG2 = CONE_DEG**2 * np.eye(2)


class Gaussians(NamedTuple):
    means_deg: np.ndarray  # (N, 2), NaN where nothing is known
    kinds: np.ndarray  # (N) the number of each frame's covariance
    covariances_deg2: np.ndarray  # (kinds, 2, 2)
    from_head: np.ndarray  # (N) the gaze played no part


def gate(frames: Frames, model: HeadModel | None) -> Gaussians:
    """The cone above the high threshold, the model below the low one, and their product in between.

    A frame that lacks one of the two sources takes the other, whatever its quality.
    """
    means, kinds = frames.gaze_deg.copy(), np.zeros(len(frames), int)
    if model is None:
        return Gaussians(means, kinds, CONE_DEG2[None], np.zeros(len(frames), bool))

    helped = frames.with_head & ~(frames.with_gaze & (frames.quality > HIGH_QUALITY))
    from_head = helped & ~(frames.with_gaze & (frames.quality >= LOW_QUALITY))
    guesses, numbers, covariances = model.predict(frames[helped])

    # Equations 4.1 and 4.2. The weight of the guess is the identity minus that of the gaze.
    gaze_weights = covariances @ np.linalg.inv(covariances + CONE_DEG2)
    fused = guesses + np.einsum("nij,nj->ni", gaze_weights[numbers], means[helped] - guesses)
    alone = from_head[helped]
    means[helped] = np.where(alone[:, None], guesses, fused).clip(-180, 180)  # a model can extrapolate wildly
    kinds[helped] = 1 + numbers + np.where(alone, 0, len(covariances))
    return Gaussians(means, kinds, np.concatenate([CONE_DEG2[None], covariances, gaze_weights @ CONE_DEG2]), from_head)
