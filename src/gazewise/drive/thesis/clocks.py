"""Pairing the frames of two trackers that recorded one drive (3.4)."""

import numpy as np

from gazewise.core.errors import InputError

WINDOWS_TO_UNIX_S = 11_644_473_600  # from 1601 to 1970


def epoch_s(time_s: np.ndarray) -> float:
    """What to subtract to turn seconds of the Windows epoch into Unix time. No other clock reads that high."""
    return WINDOWS_TO_UNIX_S if time_s[0] > WINDOWS_TO_UNIX_S else 0


def pair_frames(time_s: np.ndarray, reference_time_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a reference frame within one of its steps, and the nearest reference row of each."""
    ours, theirs = time_s - epoch_s(time_s), reference_time_s - epoch_s(reference_time_s)
    nearest = np.searchsorted(theirs[:-1] + np.diff(theirs) / 2, ours)
    rows = np.flatnonzero(np.abs(theirs[nearest] - ours) <= usual_step_s(theirs))
    if not len(rows):
        raise InputError(
            f"the log runs from {ours[0]:.0f} to {ours[-1]:.0f} s and its reference from {theirs[0]:.0f} to "
            f"{theirs[-1]:.0f} s, so they share no frames; both need one clock, or the Unix and Windows clocks"
        )
    return rows, nearest[rows]


def usual_step_s(time_s: np.ndarray) -> float:
    return float(np.median(np.diff(time_s))) if len(time_s) > 1 else 0.0
