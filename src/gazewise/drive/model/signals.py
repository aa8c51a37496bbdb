"""From a tracker's raw frames to the rows that the model reads. Each row depends on the past alone."""

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.log import DriveLog

# A row: time, gaze (yaw, pitch), head (yaw, pitch), gaze quality, the head's turning speed (yaw, pitch) in deg/s,
# and, in a row chosen as a sample, how many samples the pointer has stayed in one place.
TIME, GAZE, HEAD, QUALITY, TURN, STAYED, ROW_WIDTH = 0, 1, 3, 5, 6, 8, 9

SAMPLE_S = 0.1  # a tracker's errors last about this long, so learning needs no more frames than one in each
TURN_SMOOTHING_S = 0.06  # long enough to calm the noise, short beside a head turn
FROZEN_S = 0.15  # a value repeated for longer is a lost frame filled with the last one...
FROZEN_HOLDS = 6  # ...unless this tracker's values are coarse, and repeat for a sixth of that as a habit
LARGEST_DEG = 1e4  # beyond this a value is a code for "lost"
NEAR_ZERO_DEG = 1.5  # exact zeros are a lost frame, unless the value was on its way there

# What is remembered of each pair of angles between frames.
_LAST, _CHANGED_S, _USUAL_HOLD_S, _SMOOTH, _SMOOTH_S, _PAIR_WIDTH = 0, 2, 3, 4, 6, 7


def new_history() -> np.ndarray:
    history = np.full((2, _PAIR_WIDTH), np.nan)
    history[:, _USUAL_HOLD_S] = 0
    return history


def raw_rows(log: DriveLog) -> np.ndarray:
    rows = np.empty((len(log), ROW_WIDTH))
    rows[:, TIME], rows[:, GAZE:HEAD], rows[:, HEAD:QUALITY] = log.time_s, log.gaze_deg, log.head_deg
    rows[:, QUALITY] = 1 if log.quality is None else log.quality
    return rows


@compiled
def wrap(angle_deg: float) -> float:
    return angle_deg - 360 * np.rint(angle_deg / 360)


@inlined
def _is_measured(time_s: float, yaw: float, pitch: float, past: np.ndarray) -> bool:
    """Whether a pair of angles is a measurement, and not a filler for a lost frame."""
    if not abs(yaw) + abs(pitch) < LARGEST_DEG:
        return False
    held_s = time_s - past[_CHANGED_S]
    frozen_s = max(FROZEN_S, FROZEN_HOLDS * past[_USUAL_HOLD_S])
    if yaw == past[_LAST] and pitch == past[_LAST + 1]:
        return held_s <= frozen_s
    if yaw == 0 and pitch == 0 and not max(abs(past[_LAST]), abs(past[_LAST + 1])) < NEAR_ZERO_DEG:
        return False
    if held_s > 0:
        past[_USUAL_HOLD_S] += 0.05 * (min(held_s, frozen_s) - past[_USUAL_HOLD_S])
    past[_LAST], past[_LAST + 1], past[_CHANGED_S] = yaw, pitch, time_s
    return True


@inlined
def clean_rows(rows: np.ndarray, history: np.ndarray) -> None:
    """In place: blank the lost values, and fill in the head's turning speed."""
    gaze_past, head_past = history[0], history[1]
    for row in rows:
        row[QUALITY] = 1.0 if np.isnan(row[QUALITY]) else min(row[QUALITY], 1.0)
        if row[QUALITY] <= 0 or not _is_measured(row[TIME], row[GAZE], row[GAZE + 1], gaze_past):
            row[GAZE] = row[GAZE + 1] = np.nan
        if not _is_measured(row[TIME], row[HEAD], row[HEAD + 1], head_past):
            row[HEAD] = row[HEAD + 1] = np.nan
            row[TURN] = row[TURN + 1] = 0
            continue
        step_s = row[TIME] - head_past[_SMOOTH_S]
        for axis in range(2):
            turned = wrap(row[HEAD + axis] - head_past[_SMOOTH + axis])
            row[TURN + axis] = turned / (TURN_SMOOTHING_S + step_s) if step_s > 0 else 0.0
            head_past[_SMOOTH + axis] = row[HEAD + axis] - TURN_SMOOTHING_S * row[TURN + axis]
        head_past[_SMOOTH_S] = row[TIME]


@inlined
def is_seen(row: np.ndarray) -> bool:
    return not (np.isnan(row[GAZE]) and np.isnan(row[HEAD]))


def are_samples(rows: np.ndarray) -> bool:
    """Whether stored rows could have been samples: in order, each with whole pairs of angles and nothing infinite."""
    lost = np.isnan(rows)
    gaze, head = lost[:, GAZE], lost[:, HEAD]
    whole = (gaze == lost[:, GAZE + 1]) & (head == lost[:, HEAD + 1]) & ~(gaze & head)
    rest = np.column_stack([rows[:, TIME], rows[:, QUALITY:]])
    bounded = np.isfinite(rest).all() and not (np.abs(rows[:, GAZE:]) > LARGEST_DEG).any()
    return bool(whole.all() and bounded and (np.diff(rows[:, TIME]) > 0).all())
