"""The conditions of a simulated drive, and named cases of what users of real trackers report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Conditions:
    """The defaults are ordinary driving, seen by one automotive camera that nobody calibrated."""

    # The driver
    task: Literal["screen", "phone"] | None = None  # a second task, on the busiest non-driving zone or in the lap
    bends_per_minute: float = 0
    posture_drift_deg: float = 1.5  # deviation of the head's slow wander; the measured gaze takes a third of it
    change: Literal["camera", "seat", "driver"] | None = None  # happens halfway

    # The tracker's geometry
    zero_deg: tuple[float, float] = (0, 0)  # what straight ahead is meant to read
    offset_deg: float = 5  # deviation of what it really reads
    gain: tuple[float, float] = (0.9, 0.8)  # yaw and pitch; the thesis's single camera flattens pitch most
    distortion: float = 0.06  # deviation of the gains, as a ratio, and of the tilt, in radians
    flatten_deg: float | None = None  # measured yaw levels off towards this
    eye_gain: float = 1  # how much of the eyes' turn in the head is seen
    jump_up_below_deg: float | None = None  # lids hide eyes that look lower than this, and the gaze reads high

    # Its errors
    noise_deg: float = 2  # at full quality
    view_deg: float = 55  # gaze this far from the camera has half the quality
    blinks_per_minute: float = 15
    dropouts_per_minute: float = 1  # the whole face is lost, for about a second
    poor_share: float = 0  # of the drive, in one stretch of low quality

    # Its log
    gaze: bool = True
    head: bool = True
    quality: bool = True  # without it, a blink reads as a look down
    lost_as: Literal["blank", "zeros", "last"] = "blank"
    uneven: bool = False  # frames are skipped at a changing rate, and time stamps jitter
    gap_share: float = 0  # of the drive, in gaps of about 20 s with no rows
    start_s: float = 0


CASES = {
    "single_camera": Conditions(),
    "multi_camera": Conditions(
        offset_deg=0.5, gain=(1, 1), distortion=0.01, noise_deg=0.8, view_deg=95, dropouts_per_minute=0.2
    ),
    "webcam": Conditions(offset_deg=12, gain=(0.75, 0.65), distortion=0.1, noise_deg=3, quality=False),
    "gaze_only": Conditions(head=False),
    "head_only": Conditions(gaze=False, quality=False),
    "zero_at_180": Conditions(zero_deg=(180, 0)),
    "blinks": Conditions(blinks_per_minute=40, quality=False),
    "dropouts": Conditions(dropouts_per_minute=10),
    "uneven_rate": Conditions(uneven=True),
    "gaps": Conditions(gap_share=0.2),
    "unix_time": Conditions(start_s=1.7e9),
    "shrunk": Conditions(gain=(1 / 3, 1 / 3), noise_deg=0.8),
    "flattened": Conditions(flatten_deg=45),
    "gaze_follows_head": Conditions(eye_gain=0.05),
    "jumps_up": Conditions(jump_up_below_deg=-24),
    "low_quality": Conditions(poor_share=0.3),
    "lost_as_zeros": Conditions(lost_as="zeros", dropouts_per_minute=6, quality=False),
    "lost_as_last": Conditions(lost_as="last", dropouts_per_minute=6, quality=False),
    "posture": Conditions(posture_drift_deg=7),
    "bends": Conditions(bends_per_minute=1.5),
    "screen_task": Conditions(task="screen"),
    "phone": Conditions(task="phone"),
    "camera_moved": Conditions(change="camera"),
    "seat_moved": Conditions(change="seat"),
    "driver_changed": Conditions(change="driver"),
}
