"""The conditions of a simulated drive, and named cases of what users of real trackers report."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Conditions:
    """The defaults are ordinary driving, seen by one automotive camera that nobody calibrated.

    A pair is for yaw and pitch, and a deviation is a standard deviation.
    """

    # The route
    bends_per_minute: float = 0.3
    junctions_per_minute: float = 0  # the driver slows, scans the side roads and turns
    stops_per_minute: float = 0

    # Where the driver looks
    away_share: float = 0.16  # of the time, in looks at zones other than the road
    glance_s: float = 0.75  # the usual length of such a look
    taste: float = 0.35  # deviation of the logarithm of each zone's share, against the cabin's
    unvisited_share: float = 0  # of the zones, that are never looked at
    stray_share: float = 0.015  # of the looks away, that go to no zone
    road_spread_deg: tuple[float, float] = (3, 1.6)  # deviation of the fixations on the road
    scan_share: float = 0.03  # of those fixations, that sweep the horizon instead
    roam_share: float = 0.15  # of the fixations in a zone, that go anywhere in it and not to a favourite spot
    glass_looks: float = 1  # scales the looks at the windshield and windows that are no part of such sweeps
    misplace_deg: float = 0  # deviation of each zone's real place from the cabin's drawing
    scripted: bool = False  # the driver is told to look at each zone in turn
    task: Literal["screen", "phone"] | None = None  # a second task, on the busiest non-driving zone or in the lap
    task_share: float = 1  # of the drive, in one stretch
    stare_s: float = 0  # one unbroken look at the screen or the lap

    # How the driver moves
    head_share: tuple[float, float] | None = None  # of a look that the head takes; by default the seed picks it
    head_settle_s: float = 0.1
    head_creep: float = 0  # the share of a turn that the head makes slowly, over the following seconds
    head_wander_deg: float = 1.2  # deviation of the head's sway over seconds
    posture_drift_deg: float = 1.5  # and over minutes; the measured gaze takes a third of this
    change: Literal["camera", "seat", "driver"] | None = None  # happens halfway
    blinks_per_minute: float = 15
    blink_s: float = 0.16
    sleeps_per_minute: float = 0  # the eyes shut for about three seconds

    # The tracker's geometry
    zero_deg: tuple[float, float] = (0, 0)  # what straight ahead is meant to read
    offset_deg: float = 5  # deviation of what it really reads
    gain: tuple[float, float] = (0.9, 0.8)  # the thesis's single camera flattens pitch most
    distortion: float = 0.06  # deviation of the gains, as a ratio, and of the tilt and the horizon's arch, in radians
    ripple_deg: float = 0  # deviation of an error of the gaze that changes smoothly with its direction
    flatten_deg: float | None = None  # measured yaw levels off towards this
    eye_gain: float = 1  # how much of the eyes' turn in the head is seen
    jump_up_below_deg: float | None = None  # lids hide eyes that look lower than this, and the gaze reads high
    lose_below_deg: float | None = None  # or the eyes are lost there
    lose_aside_deg: float | None = None  # or this far to the side

    # Its errors
    noise_deg: float = 2  # at full quality
    lasting_share: float = 0.5  # of the noise's variance lasts for a fixation, so that averaging cannot remove it
    head_noise_deg: float | None = None  # by default a quarter of the gaze's
    smoothing_s: float = 0  # the tracker's own low-pass filter
    view_deg: float = 55  # gaze this far from the camera has half the quality
    blink_dip_deg: float | None = None  # a blink reads this far down; by default it is lost if there is a quality
    blink_recovery_s: float = 0.04
    glints_per_minute: float = 0  # a frame or two lands anywhere
    swings_per_minute: float = 0  # the fit of the face slips, and gaze and head swing aside for half a second
    head_lag_s: float = 0  # glasses add the head's turn to the eyes' this late, so that a look slides
    flicker_share: float = 0  # of the gaze is lost, a few frames at a time
    dropouts_per_minute: float = 1  # the whole face is lost, for about a second
    poor_share: float = 0  # of the drive, in one stretch of low quality in which the gaze sags
    sunglasses_share: float = 0  # of the drive, in one stretch with no gaze

    # Its log
    gaze: bool = True
    head: bool = True
    quality: bool = True
    openness: bool = False
    speed: bool = True
    yaw_rate: bool = False
    lost_as: Literal["blank", "zeros", "last"] = "blank"
    uneven: bool = False  # frames are skipped at a changing rate, and time stamps jitter
    gap_share: float = 0  # of the drive, in gaps of about 20 s with no rows
    start_s: float = 0


_NATURAL = Conditions(
    bends_per_minute=1.5,
    junctions_per_minute=0.4,
    stops_per_minute=0.2,
    away_share=0.04,
    glance_s=0.5,
    taste=0.8,
    unvisited_share=0.2,
    road_spread_deg=(5, 2.2),
    scan_share=0.12,
    glass_looks=0.1,
    misplace_deg=2,
)
_GLASSES = {"gain": (1, 1), "noise_deg": 0.6, "view_deg": 120, "blink_dip_deg": 0, "flicker_share": 0.1}

CASES = {
    "single_camera": Conditions(),
    "multi_camera": Conditions(
        offset_deg=0.5, gain=(1, 1), distortion=0.01, noise_deg=0.8, view_deg=95, dropouts_per_minute=0.2
    ),
    "webcam": Conditions(offset_deg=12, gain=(0.75, 0.65), distortion=0.1, noise_deg=3, quality=False),
    "natural": _NATURAL,
    "glasses": replace(_NATURAL, head=False, quality=False, glints_per_minute=6, yaw_rate=True, **_GLASSES),  # type: ignore[arg-type]
    "busy": Conditions(away_share=0.4),
    "scripted": Conditions(scripted=True, bends_per_minute=0, scan_share=0, roam_share=0, head_share=(0.7, 0.5)),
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
    "sunglasses": Conditions(sunglasses_share=0.4),
    "lost_as_zeros": Conditions(lost_as="zeros", dropouts_per_minute=6, quality=False),
    "lost_as_last": Conditions(lost_as="last", dropouts_per_minute=6, quality=False),
    "posture": Conditions(posture_drift_deg=7),
    "bends": Conditions(bends_per_minute=3),
    "screen_task": Conditions(task="screen"),
    "phone": Conditions(task="phone"),
    "lap_loses_eyes": Conditions(task="phone", lose_below_deg=-30),
    "drowsy": Conditions(sleeps_per_minute=1, openness=True),
    "camera_moved": Conditions(change="camera"),
    "seat_moved": Conditions(change="seat"),
    "driver_changed": Conditions(change="driver"),
}
