"""Rests: the stretches of time in which eyes and head hold still."""

from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.model.view import POINTER

BLINK_SAMPLES = 2  # on each side: dips in pitch of up to twice this many samples are blinks


class Rests(NamedTuple):
    of_sample: np.ndarray  # (N) the rest that each sample is in, or -1
    mean: np.ndarray  # (R, 4)
    samples: np.ndarray  # (R)


@compiled
def steady(angles: np.ndarray) -> None:
    """In place on (N, 4): fill the dips that blinks leave in the pointer's pitch, then take out lone spikes."""
    count, pitch = len(angles), POINTER + 1
    upper = np.empty(count, np.float32)
    for i in range(count):
        upper[i] = angles[i, pitch]
        for near in range(max(0, i - BLINK_SAMPLES), min(count, i + BLINK_SAMPLES + 1)):
            upper[i] = max(upper[i], angles[near, pitch])
    for i in range(count):
        angles[i, pitch] = upper[i]
        for near in range(max(0, i - BLINK_SAMPLES), min(count, i + BLINK_SAMPLES + 1)):
            angles[i, pitch] = min(angles[i, pitch], upper[near])
    for channel in range(4):
        before = angles[0, channel]
        for i in range(1, count - 1):
            now, after = angles[i, channel], angles[i + 1, channel]
            angles[i, channel], before = max(min(before, now), min(max(before, now), after)), now


@compiled
def find_rests(scaled: np.ndarray, min_samples: int) -> Rests:
    """A rest goes on while the (N, 4) samples stay within 1 of its mean."""
    of_sample = np.full(len(scaled), -1)
    mean, samples = np.zeros((len(scaled) + 1, 4), np.float32), np.zeros(len(scaled) + 1, np.float32)
    count = start = 0
    for i in range(len(scaled)):
        for channel in range(4):
            mean[count, channel] += (scaled[i, channel] - mean[count, channel]) / (i - start + 1)
        distance = 0.0
        for channel in range(4):
            distance += (scaled[i + 1, channel] - mean[count, channel]) ** 2 if i + 1 < len(scaled) else 1.0
        if distance > 1:
            if i + 1 - start >= min_samples:
                of_sample[start : i + 1], samples[count] = count, i + 1 - start
                count += 1
            start = i + 1
    return Rests(of_sample, mean[:count], samples[:count])
