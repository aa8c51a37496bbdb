"""A sample as a point: gaze and head pose from their commonest direction, and doubt about the gaze.

Whichever of gaze and head is lost is filled in from the other, so one model serves gaze, head pose or both.
"""

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.compiled import compiled, inlined
from gazewise.drive.estimator.frames import Record, wrap

POINT_SIZE = 5  # gaze yaw and pitch, head yaw and pitch, and 1 - quality
USUAL_SLOPES = np.array([2.0, 2.5, 0.4, 0.25])  # degrees of gaze for each of the head, then the reverse
SLOPE_LIMITS = np.array([[0.4, 0.4, 0.0, 0.0], [4.0, 4.0, 1.5, 1.5]])  # the head never turns against the eyes
SLOPE_PRIOR_DEG2 = 100  # what the usual slopes are worth against the driver's own
MODE_RADII_DEG = (8.5, 4.25)  # for gaze, and for the head
MIN_GAZE_SHARE = 0.25  # with less, the head's direction is what points
GOOD_QUALITY = 0.3  # under this, gaze teaches nothing about the head's habit
FEW_TICKS = 400  # are enough for a drive's rough statistics

ORIGIN = np.dtype(
    [
        ("mode_deg", "f4", 4),  # NaN for a source that was never seen
        ("slopes", "f4", 4),
        ("side", "f4"),  # -1 mirrors the yaws, so that every cabin is left-hand drive to the networks
    ]
)


def find_origin(memory: np.ndarray, side: int) -> Record:
    few = memory[:: len(memory) // FEW_TICKS + 1]
    mode_deg = find_mode(few)
    both = wrap_deg(few["angles_deg"] - mode_deg)
    both = both[~np.isnan(both[:, 0] + both[:, 2]) & (few["quality"] >= GOOD_QUALITY)]
    other = both[:, [2, 3, 0, 1]]
    together, alone = np.vecdot(both.T, other.T), np.vecdot(other.T, other.T)
    slopes = (together + SLOPE_PRIOR_DEG2 * USUAL_SLOPES) / (alone + SLOPE_PRIOR_DEG2)
    slopes = np.clip(slopes, *SLOPE_LIMITS) * ~np.isnan(mode_deg[[2, 3, 2, 3]])
    return np.array([(mode_deg, slopes, side)], ORIGIN)[0]


def find_mode(memory: np.ndarray) -> np.ndarray:
    """The gaze and head pose at the commonest direction. NaN for a source that is never seen."""
    angles_deg, mode_deg = np.array(memory["angles_deg"][:: len(memory) // FEW_TICKS + 1]), np.empty(4, np.float32)
    _find_mode(angles_deg, 2 * points_by_head(angles_deg), mode_deg)
    return mode_deg


def points_by_head(angles_deg: np.ndarray) -> bool:
    seen = len(angles_deg) - np.count_nonzero(np.isnan(angles_deg[:, 0]))
    return bool(seen < MIN_GAZE_SHARE * len(angles_deg))


@inlined
def place(sample: Record, origin: Record, point: np.ndarray) -> None:
    """With neither gaze nor head, the point stays where it was."""
    has_gaze = not np.isnan(sample.angles_deg[0] - origin.mode_deg[0])
    has_head = not np.isnan(sample.angles_deg[2] - origin.mode_deg[2])
    point[4] = 1 - sample.quality if has_gaze else 1
    if has_gaze or has_head:
        for axis in range(2):
            sign = 1 if axis else origin.side
            gaze = sign * wrap(sample.angles_deg[axis] - origin.mode_deg[axis])
            head = sign * wrap(sample.angles_deg[2 + axis] - origin.mode_deg[2 + axis])
            point[axis] = gaze if has_gaze else min(max(head * origin.slopes[axis], -120), 120)
            point[2 + axis] = head if has_head else gaze * origin.slopes[2 + axis]


def to_points(samples: np.ndarray, origin: Record) -> np.ndarray:
    points = np.zeros((len(samples), POINT_SIZE), np.float32)
    _place_all(samples, origin, points)
    return points


@compiled
def _place_all(samples: np.ndarray, origin: Record, points: np.ndarray) -> None:
    for number in range(len(samples)):
        place(samples[number], origin, points[number])


@compiled
def _find_mode(angles_deg: np.ndarray, first: int, mode_deg: np.ndarray) -> None:
    """The densest of a few dozen rows, moved to the mean of the rows near it."""
    count, best, most = len(angles_deg), 0, -1.0
    for tried in range(0, count, count // 32 + 1):
        density = 0.0
        for row in range(0, count, 1 + (count > 200)):
            density += _closeness(angles_deg, row, tried, first)
        if density > most:
            best, most = tried, density
    for axis in range(4):
        start, total, weights = angles_deg[best, axis], 0.0, 0.0
        for row in range(count):
            if not np.isnan(angles_deg[row, axis]):
                start = angles_deg[row, axis] if np.isnan(start) else start
                weight = _closeness(angles_deg, row, best, first) + 1e-6
                total, weights = total + weight * wrap(angles_deg[row, axis] - start), weights + weight
        mode_deg[axis] = wrap(start + total / weights)


@inlined
def _closeness(angles_deg: np.ndarray, one: int, other: int, first: int) -> float:
    across = wrap(angles_deg[one, first] - angles_deg[other, first])
    up = wrap(angles_deg[one, first + 1] - angles_deg[other, first + 1])
    closeness = 1 - (across * across + 2 * up * up) / MODE_RADII_DEG[first // 2] ** 2
    return closeness if closeness > 0 else 0.0
