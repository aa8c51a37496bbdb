"""From a tracker's raw frames to samples: about ten a second, and one at each saccade.

Everything here depends on the past alone, so offline and live see the same samples.
"""

from typing import Any

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.log import DriveLog
from gazewise.drive.turning import turning_dps
from gazewise.glances.eyes import SHUT_OPENNESS

Record = Any  # one element of a structured array, whose fields Numba reads as attributes

TICK_S = 0.09  # a tracker's errors last about a tenth of a second, so more samples would add little
SHORTEST_STEP_S = 0.012  # between the samples of a saccade
GAZE_JUMP_DEG, HEAD_JUMP_DEG = 3.0, 2.0  # a smaller move does not start a new fixation...
JUMP_NOISES = 3.0  # ...nor does one within this many times the median noise
GAZE_MEAN_S, HEAD_MEAN_S = 0.1, 0.03  # the frames of a fixation are averaged over this long
FLICKER_S = 0.05  # a shorter loss is not seen in the samples

FROZEN_S = 0.15  # a value repeated for longer is a lost frame filled with the last one...
FROZEN_HOLDS = 6  # ...unless this tracker's values are coarse, and repeat for a sixth of that as a habit
LARGEST_VALUE = 1e4  # beyond this a value is a code for "lost"
NEAR_ZERO_DEG = 1.5  # exact zeros are a lost frame, unless the value was on its way there
STALE_S = 2.0  # a vehicle's signal may be slower than the tracker's, and holds this long

NEVER_S = -1e30  # before any frame; finite, so that it can be saved as JSON
UNTOLD = -1  # in place of a known look's zone

# `angles_deg` is the gaze's yaw and pitch, then the head's. NaN is a lost value throughout.
_SIGNALS = [
    ("time_s", "f8"),
    ("angles_deg", "f4", 4),
    ("quality", "f4"),
    ("speed_mps", "f4"),
    ("yaw_rate_dps", "f4"),
    ("known", "i4"),
]
FRAME = np.dtype(
    [
        *_SIGNALS,
        ("openness", "f4"),
        ("unseen_s", "f4"),  # how long there has been neither gaze nor head,
        ("shut_s", "f4"),  # the eyes have been shut,
        ("still_s", "f4"),  # and the head has stood still with no gaze
    ]
)
SAMPLE = np.dtype(
    [
        *_SIGNALS,
        ("fixation_s", "f4"),  # since the last jump
        ("noise_deg", "f4"),
        ("stay", "i4"),  # ticks spent near this direction, counted by `memory.is_remembered`
        ("is_tick", "i4"),  # taken by the clock, and not for a jump
    ]
)
_CHANNEL = np.dtype(
    [
        ("changed_s", "f8"),  # when the raw value last changed
        ("seen_s", "f8"),
        ("jumped_s", "f8"),
        ("usual_hold_s", "f8"),
        ("noise_deg", "f8"),  # running median of the frames' distance from their fixation
        ("frames", "f8"),  # in this fixation
        ("raw_deg", "f8", 2),
        ("mean_deg", "f8", 2),
        ("sampled_deg", "f8", 2),
    ]
)
SAMPLER = np.dtype(
    [
        ("gaze", _CHANNEL),
        ("head", _CHANNEL),
        ("sample", SAMPLE),  # the latest
        *((name, "f8") for name in ("frame_s", "tick_s", "open_s", "speed_s", "yaw_rate_s")),  # when each last came
    ]
)


def new_sampler() -> Record:
    sampler = np.zeros(1, SAMPLER)[0]
    for record in (sampler, sampler["gaze"], sampler["head"], sampler["sample"]):
        for name in record.dtype.names:
            if name.endswith("_s") and name not in ("usual_hold_s", "fixation_s"):
                record[name] = NEVER_S
    sampler["gaze"]["raw_deg"] = sampler["head"]["raw_deg"] = np.nan
    return sampler


def to_frames(log: DriveLog, known: np.ndarray | None = None) -> np.ndarray:
    """`known` has a zone number for each frame, or UNTOLD."""
    frames = np.empty(len(log), FRAME)
    yaw_rate_dps = turning_dps(log.yaw_rate_dps, log.steering_deg, log.speed_mps)
    frames["time_s"], frames["known"] = log.time_s, UNTOLD if known is None else known
    optional = {"quality": log.quality, "speed_mps": log.speed_mps, "openness": log.eye_openness}
    with np.errstate(over="ignore"):  # a tracker's code for "lost" may not fit in single precision
        for axis, column in enumerate((*log.gaze_deg.T, *log.head_deg.T)):
            frames["angles_deg"][:, axis] = column
        for name, column in (optional | {"yaw_rate_dps": yaw_rate_dps}).items():
            frames[name] = np.nan if column is None else column
    return frames


@inlined
def wrap(angle_deg: float) -> float:
    return angle_deg - 360 * np.rint(angle_deg * (1 / 360))


@inlined
def take_frame(frame: Record, sampler: Record) -> bool:
    """Blank the frame's lost values and time its spells. Returns whether `sampler.sample` is a new one."""
    time_s, gaze, head, sample = frame.time_s, sampler.gaze, sampler.head, sampler.sample
    if sampler.frame_s == NEVER_S:
        sampler.open_s = time_s
    sampler.frame_s = time_s
    quality = 1.0 if np.isnan(frame.quality) else min(frame.quality, 1.0)
    is_shut = frame.openness < SHUT_OPENNESS
    if is_shut or quality <= 0:
        frame.angles_deg[0] = np.nan
    has_gaze = _follow(frame, 0, gaze, GAZE_JUMP_DEG, GAZE_MEAN_S)
    _follow(frame, 2, head, HEAD_JUMP_DEG, HEAD_MEAN_S)

    sampler.open_s = sampler.open_s if is_shut else time_s
    frame.shut_s = time_s - sampler.open_s
    frame.unseen_s = time_s - max(gaze.seen_s, head.seen_s)
    frame.still_s = time_s - max(gaze.seen_s, head.jumped_s)
    if has_gaze:
        sample.quality = quality
    if abs(frame.speed_mps) < LARGEST_VALUE:
        sample.speed_mps, sampler.speed_s = frame.speed_mps, time_s
    if abs(frame.yaw_rate_dps) < LARGEST_VALUE:
        sample.yaw_rate_dps, sampler.yaw_rate_s = frame.yaw_rate_dps, time_s

    by_gaze = time_s - gaze.seen_s <= FLICKER_S
    is_tick = time_s - sampler.tick_s >= TICK_S
    moved = _has_moved(gaze, GAZE_JUMP_DEG) if by_gaze else _has_moved(head, HEAD_JUMP_DEG)
    if not (is_tick or (moved and time_s - sample.time_s >= SHORTEST_STEP_S)):
        return False
    sampler.tick_s = time_s if is_tick else sampler.tick_s
    sample.time_s, sample.is_tick, sample.known = time_s, is_tick, frame.known
    for axis in range(2):
        gaze.sampled_deg[axis], head.sampled_deg[axis] = gaze.mean_deg[axis], head.mean_deg[axis]
        sample.angles_deg[axis] = gaze.mean_deg[axis] if by_gaze else np.nan
        sample.angles_deg[2 + axis] = head.mean_deg[axis] if time_s - head.seen_s <= FLICKER_S else np.nan
    sample.quality = sample.quality if by_gaze else 0
    sample.fixation_s = min(time_s - (gaze.jumped_s if by_gaze else head.jumped_s), 60)
    sample.noise_deg = gaze.noise_deg if by_gaze else head.noise_deg
    sample.speed_mps = sample.speed_mps if time_s - sampler.speed_s <= STALE_S else np.nan
    sample.yaw_rate_dps = sample.yaw_rate_dps if time_s - sampler.yaw_rate_s <= STALE_S else np.nan
    return True


def take_frames(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples of a whole log, and the frame at which each was taken. The frames are cleaned in place."""
    samples, taken_at = np.empty(len(frames), SAMPLE), np.empty(len(frames), np.int64)
    count = _take_frames(frames, new_sampler(), samples, taken_at)
    return samples[:count], taken_at[:count]


@compiled
def _take_frames(frames: np.ndarray, sampler: Record, samples: np.ndarray, taken_at: np.ndarray) -> int:
    count = 0
    for number in range(len(frames)):
        if take_frame(frames[number], sampler):
            samples[count], taken_at[count] = sampler.sample, number
            count += 1
    return count


@inlined
def _follow(frame: Record, first: int, channel: Record, jump_deg: float, mean_s: float) -> bool:
    """Add a pair of the frame's angles to the fixation's mean, or start a new fixation. False if they are lost."""
    time_s, yaw, pitch = frame.time_s, frame.angles_deg[first], frame.angles_deg[first + 1]
    if not _is_measured(time_s, yaw, pitch, channel):
        frame.angles_deg[first] = frame.angles_deg[first + 1] = np.nan
        return False
    step_s, channel.seen_s = time_s - channel.seen_s, time_s
    across, up = wrap(yaw - channel.mean_deg[0]), wrap(pitch - channel.mean_deg[1])
    distance = np.sqrt(across * across + up * up)
    channel.frames += 1
    if channel.jumped_s == NEVER_S or distance > max(jump_deg, JUMP_NOISES * channel.noise_deg):
        channel.jumped_s, channel.frames = time_s, 1
    creep = min(step_s, 0.1) * (0.2 + 0.3 * channel.noise_deg)
    channel.noise_deg = max(channel.noise_deg + (creep if distance > channel.noise_deg else -creep), 0)
    rate = min(max(1 / channel.frames, step_s / mean_s), 1)
    channel.mean_deg[0] = wrap(channel.mean_deg[0] + rate * across)
    channel.mean_deg[1] = wrap(channel.mean_deg[1] + rate * up)
    return True


@inlined
def _has_moved(channel: Record, jump_deg: float) -> bool:
    across, up = wrap(channel.mean_deg[0] - channel.sampled_deg[0]), wrap(channel.mean_deg[1] - channel.sampled_deg[1])
    return across * across + up * up > max(jump_deg, JUMP_NOISES * channel.noise_deg) ** 2


@inlined
def _is_measured(time_s: float, yaw: float, pitch: float, channel: Record) -> bool:
    """Whether a pair of angles is a measurement, and not a filler for a lost frame."""
    if not abs(yaw) + abs(pitch) < LARGEST_VALUE:
        return False
    held_s, frozen_s = time_s - channel.changed_s, max(FROZEN_S, FROZEN_HOLDS * channel.usual_hold_s)
    if yaw == channel.raw_deg[0] and pitch == channel.raw_deg[1]:
        return held_s <= frozen_s
    if yaw == 0 and pitch == 0 and not max(abs(channel.raw_deg[0]), abs(channel.raw_deg[1])) < NEAR_ZERO_DEG:
        return False
    channel.usual_hold_s += 0.05 * (min(held_s, frozen_s) - channel.usual_hold_s)
    channel.raw_deg[0], channel.raw_deg[1], channel.changed_s = yaw, pitch, time_s
    return True
