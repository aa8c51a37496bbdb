"""A tracker's log of one drive."""

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class DriveLog:
    """Parallel float64 arrays, one row a frame. A lost value is NaN.

    Yaw is positive to the driver's right and pitch up; zero may be anywhere. `read_log` builds and checks one.
    """

    time_s: np.ndarray  # (N), rising
    gaze_deg: np.ndarray  # (N, 2) yaw and pitch; all NaN when the tracker gives no gaze
    head_deg: np.ndarray  # (N, 2) likewise
    quality: np.ndarray | None = None  # (N) of the gaze, 0 to 1
    speed_mps: np.ndarray | None = None  # (N)
    eye_m: np.ndarray | None = None  # (N, 3) right, up, forward, in the cabin's frame
    left_out: dict[str, int] = field(default_factory=dict)  # rows of the source not here, by reason
    yaw_rate_dps: np.ndarray | None = None  # (N) the vehicle's, positive to the right
    steering_deg: np.ndarray | None = None  # (N) the steering wheel's angle, positive to the right
    eye_openness: np.ndarray | None = None  # (N) 0 (shut) to 1

    def __len__(self) -> int:
        return len(self.time_s)

    def mirrored(self) -> "DriveLog":
        """The log that an unmirrored camera would have given."""
        return replace(self, gaze_deg=self.gaze_deg * [-1, 1], head_deg=self.head_deg * [-1, 1])
