"""Signs that a log's numbers are not what its columns claim."""

from collections.abc import Callable

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.log import MAX_SHARE, DriveLog
from gazewise.formats.map_parts import Direction

Place = Callable[[int], str]

MIN_RATE_HZ, MAX_RATE_HZ = 5, 1000
MAX_ANGLE_DEG = 720  # zero may be anywhere, so one turn is not enough
_RATE_SLACK = 1.25
# A head can keep within a few degrees for a while; eyes cannot.
_STILL_S = {"gaze": 5.0, "head": 30.0}


def check_units(log: DriveLog) -> None:
    """For a log that was built by hand. A head may keep very still, so it is judged only where there is no gaze."""
    if not len(log):
        raise InputError("the log has no frames")
    check_rate(log.time_s)
    kind = "head" if np.isnan(log.gaze_deg[:, 0]).all() else "gaze"
    refuse_radians(log.time_s, getattr(log, f"{kind}_deg"), kind)


def repeated_times(time_s: np.ndarray, place: Place, measured: np.ndarray | slice = np.s_[:]) -> np.ndarray:
    """Which rows have the time of the row before. Time that runs backwards is an error.

    So are many repeats among the rows that are `measured`, as against another sensor's.
    """
    steps = np.diff(time_s, prepend=-np.inf)
    if (steps < 0).any():
        row = int(np.argmax(steps < 0))
        raise InputError(
            f"{place(row)}: time runs backwards, from {time_s[row - 1]:.15g} to {time_s[row]:.15g} s; "
            "sort the rows by time or, if the clock was restarted, split the file there"
        )
    repeated = steps == 0
    again = np.diff(time_s[measured], prepend=-np.inf) == 0
    if again.sum() > 0.6 * len(again):  # every row written twice is still only half
        raise InputError(
            f"{repeated.sum():,} of {len(time_s):,} rows repeat the time of the row before; "
            "save the times with all their decimals"
        )
    return repeated


def check_rate(time_s: np.ndarray) -> None:
    if len(time_s) < 3:
        return
    steps = np.diff(time_s)
    slow = np.count_nonzero(steps > _RATE_SLACK / MIN_RATE_HZ) > 0.75 * len(steps)
    if slow or steps.mean() * _RATE_SLACK * MAX_RATE_HZ < 1:
        raise InputError(
            f"rows are {np.median(steps):.3g} s apart, outside the limits of {MIN_RATE_HZ} to {MAX_RATE_HZ} a second; "
            "if the times are not in seconds, convert them or give their unit in a column map"
        )


def check_angles(angles_deg: np.ndarray, part: Direction, place: Place) -> None:
    """One impossible value, such as -999, is a tracker's mark for a lost frame and becomes NaN. Many are an error."""
    if not ((angles_deg > MAX_ANGLE_DEG).any() or (angles_deg < -MAX_ANGLE_DEG).any()):
        return
    wild = np.abs(angles_deg) > MAX_ANGLE_DEG
    if len(np.unique(np.abs(angles_deg[wild]))) > 1:
        row, axis = np.argwhere(wild)[0]
        raise InputError(
            f"{place(row)}: '{part.needed[axis]}' comes to {angles_deg[row, axis]:.6g} degrees; "
            "check the column's unit and decimal mark"
        )
    angles_deg[wild.any(axis=1)] = np.nan


def refuse_radians(time_s: np.ndarray, angles_deg: np.ndarray, kind: str) -> None:
    """Radians are small and yet move like a person. A constant does not move, and noise has no memory."""
    if time_s[-1] - time_s[0] < _STILL_S[kind] or any(
        (np.abs(pitch) > np.pi / 2).any()
        for pitch in (angles_deg[::100, 1], angles_deg[:, 1])  # a few usually tell
    ):
        return
    yaw = angles_deg[~np.isnan(angles_deg[:, 0]), 0]
    if len(yaw) < 10 or np.abs(yaw).max() > 2 * np.pi:
        return
    turn = np.exp(1j * yaw)  # forward may be where the angle wraps
    spread = np.var(turn)
    if spread > 0.02**2 and np.mean(np.abs(np.diff(turn)) ** 2) < 1.4 * spread:  # 2 for white noise
        raise InputError(
            f"the {kind} angles look like radians (yaw stays between {yaw.min():.2f} and {yaw.max():.2f}); "
            "convert them to degrees, or give their unit in a column map"
        )


def checked_share(values: np.ndarray, name: str, place: Place) -> np.ndarray | None:
    """A quality or an openness within 0 to 1, or None for a column with nothing in it."""
    highest = np.fmax.reduce(values)
    if highest > MAX_SHARE:
        row, key = int(np.argmax(values > MAX_SHARE)), "quality_max" if name == "quality" else "open"
        raise InputError(
            f"{place(row)}: the {name.replace('_', ' ')} is {values[row]:g}, but must be 0 to 1; "
            f"rescale it, or give {key} in a column map"
        )
    if np.isnan(highest):
        return None
    return np.clip(values, 0, 1)
