"""A log as the thesis's methods read it, and their answers as an Estimate."""

from dataclasses import dataclass

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.errors import InputError
from gazewise.drive.baselines import has_gaze
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import LOST, TRACKING, Estimate, Verdict
from gazewise.drive.log import DriveLog

CONE_DEG = float(np.degrees(0.1))  # the gaze cone's radius, used as a deviation (2.1.4)
LOW_QUALITY, HIGH_QUALITY = 0.5, 0.8  # the split of figure 3.1


@dataclass(frozen=True, eq=False)
class Frames:
    """Parallel arrays with forward near zero. A lost angle is NaN in both of its columns."""

    time_s: np.ndarray
    gaze_deg: np.ndarray
    head_deg: np.ndarray
    head_deg_per_s: np.ndarray
    quality: np.ndarray

    @classmethod
    def of(cls, log: DriveLog) -> "Frames":
        head = _facing_forward(log.head_deg, np.isfinite(log.head_deg[:, 0] + log.head_deg[:, 1]))
        velocity = np.zeros_like(head)
        velocity[1:] = np.nan_to_num(np.diff(head, axis=0) / np.diff(log.time_s)[:, None])  # equation 2.1
        quality = np.ones(len(log)) if log.quality is None else np.nan_to_num(log.quality, nan=1)
        return cls(log.time_s, _facing_forward(log.gaze_deg, has_gaze(log)), head, velocity, quality)

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice | np.ndarray) -> "Frames":
        return Frames(*(column[rows] for column in vars(self).values()))

    @property
    def with_gaze(self) -> np.ndarray:
        return np.isfinite(self.gaze_deg[:, 0])

    @property
    def with_head(self) -> np.ndarray:
        return np.isfinite(self.head_deg[:, 0])

    def require_gaze(self) -> "Frames":
        if not self.with_gaze.any():
            raise InputError(
                "this method clusters gaze, and the log has none. Use the default method, or method 'thesis' "
                "with a model that `gazewise train` has learned from logs with both gaze and head pose"
            )
        return self


def as_estimate(
    cabin: Cabin, directions_deg: np.ndarray, probabilities: np.ndarray, *notes: str, **details: object
) -> Estimate:
    """`probabilities` has a row for each direction that is not NaN, and may lack the column for `other`."""
    known = np.isfinite(directions_deg[:, 0])
    table = np.full((len(known), cabin.other + 1), 1 / (cabin.other + 1))
    table[known, -1] = 0
    table[known, : probabilities.shape[1]] = probabilities
    state = np.where(known, TRACKING, LOST)
    reasons = ("This method assumes that the tracker's zero is near the road. It does not check its result.", *notes)
    zone = np.where(known, table.argmax(axis=1), cabin.unknown)
    return Estimate(zone, table, directions_deg, state, Verdict("unrated", reasons), details=details)


def _facing_forward(angles_deg: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Undo the half turn of installations where forward reads 180 degrees, by a vote of the frames so far."""
    yaw = np.where(seen, wrap_deg(angles_deg[:, 0]), np.nan)
    behind = np.cumsum(np.abs(yaw) > 90) > np.cumsum(seen) / 2
    return np.column_stack([np.where(behind, wrap_deg(yaw - 180), yaw), np.where(seen, angles_deg[:, 1], np.nan)])
