"""How the model looks at a tracker's rows: which angles point, and where their zero is."""

from typing import NamedTuple

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.compiled import compiled
from gazewise.drive.model.signals import GAZE, HEAD, QUALITY, TURN, wrap

MIN_GAZE_SHARE = 0.25  # with gaze in fewer of the frames that have a head pose, the head points instead
MIN_TRUST = 0.1  # gaze of lower quality says nothing about where a place is
MIN_REACH_DEG, MAX_REACH_DEG = 10.0, 50.0
USUAL_LEAD_S = 0.12  # the eyes reach a zone this long before the head
MAX_LEAD_S = 0.25

# A point: the pointer (yaw, pitch), the helper (yaw, pitch), and the pointer's quality.
POINTER, HELPER, TRUST, POINT_WIDTH = 0, 2, 4, 5


class View(NamedTuple):
    """Gaze is the pointer and the head its helper; without gaze, the head is the pointer and has no helper."""

    by_head: bool
    zero_deg: np.ndarray  # (4) of gaze and head: the middle of the data, far from where angles wrap
    lead_s: float  # the head is read where it will be this much later


def choose_view(rows: np.ndarray) -> View:
    zero = np.nan_to_num(np.append(middle_deg(rows[:, GAZE:HEAD]), middle_deg(rows[:, HEAD:QUALITY])))
    both = rows[~np.isnan(rows[:, GAZE] + rows[:, HEAD])]
    by_head = points_by_head(rows)
    return View(by_head, zero, USUAL_LEAD_S if by_head or len(both) < 50 else _lead_s(both, zero))


def points_by_head(rows: np.ndarray) -> bool:
    good_gaze = ~np.isnan(rows[:, GAZE]) & (rows[:, QUALITY] >= MIN_TRUST)
    return bool(np.count_nonzero(good_gaze) < MIN_GAZE_SHARE * np.count_nonzero(~np.isnan(rows[:, HEAD])))


def middle_deg(angles_deg: np.ndarray) -> np.ndarray:
    """The circular mean of (N, 2) angles, from a few hundred of them; NaN if all are lost."""
    return _middle_deg(np.ascontiguousarray(angles_deg))  # one layout, so that it is compiled once


@compiled
def _middle_deg(angles_deg: np.ndarray) -> np.ndarray:
    sums, seen, every = np.zeros((2, 2)), 0, len(angles_deg) // 200 + 1
    for row in range(len(angles_deg)):
        if not np.isnan(angles_deg[row, 0]):
            if seen % every == 0:
                for axis in range(2):
                    sums[axis, 0] += np.sin(np.radians(angles_deg[row, axis]))
                    sums[axis, 1] += np.cos(np.radians(angles_deg[row, axis]))
            seen += 1
    middle = np.empty(2)
    for axis in range(2):
        middle[axis] = np.degrees(np.arctan2(sums[axis, 0], sums[axis, 1])) if seen else np.nan
    return middle


def yaw_from_middle(angles_deg: np.ndarray) -> np.ndarray:
    """The yaws of (N, 2) angles that are not lost, from their circular mean."""
    yaw = angles_deg[:, 0]
    return wrap_deg(yaw[~np.isnan(yaw)] - middle_deg(angles_deg)[0])


def reach_deg(yaw_deg: np.ndarray) -> float:
    """How far the driver looks to the sides, in the tracker's degrees: the scale of everything in this log."""
    if not len(yaw_deg):
        return MIN_REACH_DEG
    ordered, tail = np.sort(yaw_deg), len(yaw_deg) // 100
    return float(min(max((ordered[-1 - tail] - ordered[tail]) / 2, MIN_REACH_DEG), MAX_REACH_DEG))


def _lead_s(rows: np.ndarray, zero_deg: np.ndarray) -> float:
    """How much of the head's turning speed, added to its yaw, best foretells how the gaze moves."""
    gaze, head = wrap_deg(rows[:, GAZE] - zero_deg[0]), wrap_deg(rows[:, HEAD] - zero_deg[2])
    moments = np.cov([x[2:] - x[:-2] for x in (head, rows[:, TURN], gaze)])
    by_angle, by_speed = np.linalg.solve(moments[:2, :2] + 1e-6 * np.eye(2), moments[:2, 2])
    return float(np.clip(by_speed / by_angle, 0, MAX_LEAD_S)) if by_angle > 0 else 0.0


@compiled
def to_points(rows: np.ndarray, by_head: bool, zero_deg: np.ndarray, lead_s: float) -> np.ndarray:
    points = np.empty((len(rows), POINT_WIDTH), np.float32)
    for frame in range(len(rows)):
        for axis in range(2):
            gaze = wrap(rows[frame, GAZE + axis] - zero_deg[axis])
            head = wrap(rows[frame, HEAD + axis] - zero_deg[2 + axis]) + lead_s * rows[frame, TURN + axis]
            points[frame, POINTER + axis] = head if by_head else gaze
            points[frame, HELPER + axis] = np.nan if by_head else head
        points[frame, TRUST] = 1.0 if by_head else rows[frame, QUALITY]
    return points
