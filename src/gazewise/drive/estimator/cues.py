"""What the follower reads of each sample: where it lies, how it got there, and what the car is doing."""

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.estimator.frames import NEVER_S, Record
from gazewise.drive.estimator.points import POINT_SIZE, place

# Each offset is four angles. They are the point itself, then how far it lies from: the last sample, the last third of
# a second, the slow course of the gaze, the drift, what the other source foretells, and where the car is turning.
OFFSET_SIZES_DEG = np.array([18, 5, 6, 9, 3, 8, 12], np.float32)
OFFSETS, FLAGS = len(OFFSET_SIZES_DEG), 12

RECENT_S = 0.3
COURSE_S, COURSE_DEG = 0.6, 4.0  # the course follows a bend, but is too slow to follow a glance
DRIFT_S = (15.0, 2.0)  # how fast the zero of the gaze, and of the head, may wander...
DRIFT_DEG = (6.0, 3.0)  # ...as told by samples this near to it
DRIFT_LEAK_S = 40.0

CUES = np.dtype([("offsets_deg", "f4", (OFFSETS, 4)), ("flags", "f4", FLAGS)])  # the first flag is the point's doubt
TRAIL = np.dtype(
    [("time_s", "f8"), ("point", "f4", POINT_SIZE), *((name, "f4", 4) for name in ("recent", "course", "drift"))],
    align=True,
)


def new_trail() -> Record:
    trail = np.zeros(1, TRAIL)[0]
    trail["time_s"] = NEVER_S
    return trail


@inlined
def read_cues(sample: Record, origin: Record, trail: Record, cues: Record) -> None:
    offsets, point = cues.offsets_deg, trail.point
    step_s, trail.time_s = min(sample.time_s - trail.time_s, 60.0), sample.time_s
    has_speed, has_turn = not np.isnan(sample.speed_mps), not np.isnan(sample.yaw_rate_dps)
    turn = origin.side * min(max(sample.yaw_rate_dps, -60), 60) if has_turn else 0.0
    for axis in range(4):
        offsets[1, axis] = -point[axis]
    place(sample, origin, point)
    for axis in range(4):
        source, angle = axis // 2, point[axis]
        offsets[0, axis] = angle
        offsets[1, axis] += angle
        offsets[2, axis] = angle - trail.recent[axis]
        offsets[3, axis] = angle - trail.course[axis]
        offsets[4, axis] = trail.drift[axis]
        offsets[5, axis] = angle - origin.slopes[axis] * point[axis ^ 2] if origin.slopes[axis] else 0
        offsets[6, axis] = 0 if axis % 2 else turn * (origin.slopes[axis] if source else 1)
        trail.recent[axis] += offsets[2, axis] * step_s / (step_s + RECENT_S)
        pull = min(max(offsets[3, axis], -COURSE_DEG), COURSE_DEG)
        trail.course[axis] += offsets[3, axis] if step_s > 1 else pull * step_s / (step_s + COURSE_S)
    for source in range(2):
        across, up = point[2 * source] - trail.drift[2 * source], point[2 * source + 1] - trail.drift[2 * source + 1]
        far = (across * across + up * up) / DRIFT_DEG[source] ** 2
        rate, keep = min(step_s, 0.2) / DRIFT_S[source] / (1 + far * far), 1 - min(step_s, 0.2) / DRIFT_LEAK_S
        trail.drift[2 * source] = keep * trail.drift[2 * source] + rate * across
        trail.drift[2 * source + 1] = keep * trail.drift[2 * source + 1] + rate * up
    for number, flag in enumerate((
        1.0 * point[4],
        1.0 * np.isnan(sample.angles_deg[0] - origin.mode_deg[0]),
        1.0 * np.isnan(sample.angles_deg[2] - origin.mode_deg[2]),
        2.0 * step_s / (step_s + 0.1) - 1,
        2.0 * step_s / (step_s + 1.0),
        2.0 * sample.fixation_s / (sample.fixation_s + 0.05) - 1,
        2.0 * sample.fixation_s / (sample.fixation_s + 0.6) - 1,
        2.0 * sample.noise_deg / (sample.noise_deg + 1.5) - 0.5,
        1.0 * sample.is_tick,
        1.0 * has_speed,
        max(1 - abs(sample.speed_mps) / 14.0, 0.0) if has_speed else 0.0,
        1.0 * has_turn,
    )):  # fmt: skip
        cues.flags[number] = flag


def read_all_cues(samples: np.ndarray, origin: Record) -> np.ndarray:
    cues = np.empty(len(samples), CUES)
    _read_all(samples, origin, new_trail(), cues)
    return cues


@compiled
def _read_all(samples: np.ndarray, origin: Record, trail: Record, cues: np.ndarray) -> None:
    for number in range(len(samples)):
        read_cues(samples[number], origin, trail, cues[number])
