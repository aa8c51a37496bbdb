"""Which samples to learn from: the ticks, but few of a very long look, lest a phone outweigh the road."""

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.estimator.frames import Record, wrap

TICKS_PER_S = 10
MEMORY_TICKS = 3000  # five minutes: enough to learn from
LONGEST_STAY_TICKS = 500  # after this many in one place...
THINNING = 20  # ...only one in this many is kept
GAZE_STAY_DEG, HEAD_STAY_DEG = 11.0, 5.0  # the radius of a stay, unless the noise needs more
STAY_NOISES = 3.5
LEAVING_TICKS = 4  # in a row outside that radius end the stay; a blink does not

STAY = np.dtype([("ticks", "i8"), ("outside", "i8"), ("centre_deg", "f8", 4)])


@inlined
def is_remembered(sample: Record, stay: Record) -> bool:
    """Also follows the stay, and notes its length in the sample."""
    first = 2 if np.isnan(sample.angles_deg[0]) else 0
    if not sample.is_tick or np.isnan(sample.angles_deg[first]):
        return False
    across = wrap(sample.angles_deg[first] - stay.centre_deg[first])
    up = wrap(sample.angles_deg[first + 1] - stay.centre_deg[first + 1])
    radius_deg = max(HEAD_STAY_DEG if first else GAZE_STAY_DEG, STAY_NOISES * sample.noise_deg)
    stay.outside = 0 if across * across + up * up <= radius_deg**2 else stay.outside + 1
    if stay.outside >= LEAVING_TICKS or not stay.ticks:
        stay.ticks = stay.outside = 0
    stay.ticks += 1
    sample.stay = min(stay.ticks, LONGEST_STAY_TICKS)
    if not stay.outside:
        for axis in range(4):
            if not np.isnan(sample.angles_deg[axis]):
                stay.centre_deg[axis] += wrap(sample.angles_deg[axis] - stay.centre_deg[axis]) / min(stay.ticks, 50)
    return stay.ticks <= LONGEST_STAY_TICKS or stay.ticks % THINNING == 0 or stay.outside > 0


def remembered(samples: np.ndarray) -> np.ndarray:
    """The numbers of the samples to learn from."""
    kept = np.empty(len(samples), bool)
    _mark(samples, np.zeros(1, STAY)[0], kept)
    return np.flatnonzero(kept)


@compiled
def _mark(samples: np.ndarray, stay: Record, kept: np.ndarray) -> None:
    for number in range(len(samples)):
        kept[number] = is_remembered(samples[number], stay)
