"""The simple methods that any other has to beat."""

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.compiled import compiled
from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import HEAD_ONLY, LOST, TRACKING, WARMING_UP, Estimate, Verdict
from gazewise.drive.log import DriveLog

MODE_CELL_DEG = 3  # about a tracker's error, so that the road's cloud has one peak

# openpilot's driver monitor, from descriptions of it.
LEARN_ABOVE_MPS = 13  # slower driving has too many turns to show where forward is
WARM_UP_S, MEMORY_S = 60, 360
OUTLIER_DEG = 30  # after the warm-up, poses further than this from forward do not move it
DOWN_DEG, SIDEWAYS_DEG = 18, 26  # its sideways limit runs from 23 to 29 with the driving situation
LOW_PASS_S = 0.25


def fixed(log: DriveLog, cabin: Cabin) -> Estimate:
    """Believe the tracker."""
    directions, state = _best_directions(log)
    return certain(cabin.zone_at(directions), directions, state, cabin)


def centred(log: DriveLog, cabin: Cabin) -> Estimate:
    """Take the commonest direction for the middle of the road."""
    directions, state = _best_directions(log)
    for source, seen in ((TRACKING, directions[state == TRACKING]), (HEAD_ONLY, log.head_deg)):
        rows = state == source
        directions[rows] = wrap_deg(directions[rows] - _commonest(seen))
    directions += cabin.zones[cabin.road].centre_deg
    return certain(cabin.zone_at(directions), directions, state, cabin)


def openpilot(log: DriveLog, cabin: Cabin) -> Estimate:
    """On the road or not, from head pose alone. Off the road is reported as `other`."""
    seen = np.isfinite(log.head_deg).all(axis=1)
    if not seen.any():
        raise InputError("method 'openpilot' reads head pose alone, and this log has none; choose another method")
    fast = np.ones(len(log), bool) if log.speed_mps is None else ~(log.speed_mps <= LEARN_ABOVE_MPS)
    directions = np.full((len(log), 2), np.nan)
    zone, state = np.full(len(log), cabin.unknown), np.full(len(log), LOST)
    directions[seen], away, warm = _watch_head(log.time_s[seen], log.head_deg[seen], fast[seen])
    zone[seen], state[seen] = np.where(away, cabin.other, cabin.road), np.where(warm, HEAD_ONLY, WARMING_UP)
    return certain(zone, directions, state, cabin)


def certain(zone: np.ndarray, directions_deg: np.ndarray, state: np.ndarray, cabin: Cabin) -> Estimate:
    """The estimate of a method that has no probabilities: all on its answer, or spread evenly when it has none."""
    choices = cabin.other + 1
    rows = np.vstack([np.eye(choices), np.full(choices, 1 / choices)])
    verdict = Verdict("unrated", ("This is a baseline for comparison. It does not check its own result.",))
    return Estimate(zone, rows[zone], directions_deg, state, verdict)


def has_gaze(log: DriveLog) -> np.ndarray:
    """Whether each frame has a gaze. At quality 0 trackers write zeros or stale values."""
    seen = np.isfinite(log.gaze_deg[:, 0] + log.gaze_deg[:, 1])
    return seen if log.quality is None else seen & (log.quality != 0)


def _best_directions(log: DriveLog) -> tuple[np.ndarray, np.ndarray]:
    """Gaze, or head pose where there is none, and the state that says which."""
    state = np.where(has_gaze(log), TRACKING, np.where(np.isfinite(log.head_deg).all(axis=1), HEAD_ONLY, LOST))
    directions = wrap_deg(np.where((state == TRACKING)[:, None], log.gaze_deg, log.head_deg))
    directions[state == LOST] = np.nan
    return directions, state


def _commonest(directions_deg: np.ndarray) -> np.ndarray:
    """The mean direction in the fullest block of three by three cells."""
    directions_deg = directions_deg[np.isfinite(directions_deg).all(axis=1)]
    if not len(directions_deg):
        return np.zeros(2)
    side = 360 // MODE_CELL_DEG
    cells = (directions_deg // MODE_CELL_DEG).astype(int) % side
    counts = np.bincount(cells @ (side, 1), minlength=side**2).reshape(side, side)
    for axis in (0, 1):
        counts = counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)
    peak = (np.array(divmod(counts.argmax(), side)) + 0.5) * MODE_CELL_DEG
    around = wrap_deg(directions_deg - peak)
    return peak + around[np.abs(around).max(axis=1) < 1.5 * MODE_CELL_DEG].mean(axis=0)


@compiled
def _watch_head(
    time_s: np.ndarray, head_deg: np.ndarray, fast: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's pose from the learned forward, whether that counts as away, and whether the warm-up is over."""
    turned = np.empty_like(head_deg)
    away, warm = np.empty(len(time_s), np.bool_), np.empty(len(time_s), np.bool_)
    forward_yaw, forward_pitch = head_deg[0, 0], head_deg[0, 1]
    learned_s, level = 0.0, 0.0
    for frame in range(len(time_s)):
        step_s = min(time_s[frame] - time_s[max(frame - 1, 0)], LOW_PASS_S)
        yaw, pitch = (head_deg[frame, 0] - forward_yaw + 180) % 360 - 180, head_deg[frame, 1] - forward_pitch
        warm[frame] = learned_s >= WARM_UP_S
        if step_s > 0 and fast[frame] and not (warm[frame] and np.hypot(yaw, pitch) > OUTLIER_DEG):
            learned_s = min(learned_s + step_s, MEMORY_S)
            forward_yaw += yaw * step_s / learned_s
            forward_pitch += pitch * step_s / learned_s
        flagged = 1.0 if abs(yaw) > SIDEWAYS_DEG or pitch < -DOWN_DEG else 0.0
        level += (flagged - level) * step_s / (LOW_PASS_S + step_s)
        turned[frame, 0], turned[frame, 1], away[frame] = yaw, pitch, level > 0.5
    return turned, away, warm
