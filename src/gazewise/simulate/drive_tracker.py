"""A simulated tracker: what it writes down of a driver's behaviour."""

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.drive.log import DriveLog
from gazewise.simulate.drive_cases import Conditions
from gazewise.simulate.drive_driver import Behaviour, wander

CAMERA_DEG = (0, -12)  # on the steering column
BLINK_S, DROPOUT_S, GAP_S = 0.18, 1.2, 20
BLINK_DROP_DEG = 25  # how far down a closing lid drags the gaze
LOST_QUALITY = 0.08  # below this the eyes are not found
POSTURE_PERIOD_S = 240


def track(time_s: np.ndarray, truth: Behaviour, conditions: Conditions, rng: np.random.Generator) -> DriveLog:
    """A row for every frame, on a clock from 0."""
    quality = _quality(time_s, truth, conditions, rng)
    gaze, head = _distort(time_s, truth, conditions, rng)

    # Half of the error lasts for a fixation, so that averaging frames cannot remove it.
    lasting = rng.standard_normal((truth.fixation.max() + 1, 2))[truth.fixation]
    deviation = conditions.noise_deg * (1 + 4 * (1 - quality) ** 2) / np.sqrt(2)
    gaze += deviation[:, None] * (lasting + rng.standard_normal(gaze.shape))
    head += rng.normal(0, conditions.noise_deg / 4, head.shape)

    blink = _spells(time_s, conditions.blinks_per_minute, BLINK_S, rng)
    no_face = _spells(time_s, conditions.dropouts_per_minute, DROPOUT_S, rng)
    no_eyes = no_face | (quality < LOST_QUALITY)
    if conditions.quality:
        no_eyes |= blink
    else:
        gaze[blink, 1] -= BLINK_DROP_DEG * conditions.gain[1]
    quality[no_eyes] = 0
    return DriveLog(
        time_s,
        _written(gaze, no_eyes, conditions) if conditions.gaze else np.full_like(gaze, np.nan),
        _written(head, no_face, conditions) if conditions.head else np.full_like(head, np.nan),
        quality if conditions.quality else None,
        truth.speed_mps,
    )


def logged_frames(
    time_s: np.ndarray, rate_hz: float, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Which frames reach the log, and their time stamps."""
    kept = ~_spells(time_s, conditions.gap_share * 60 / GAP_S, GAP_S, rng)
    if conditions.uneven:
        kept &= rng.random(len(time_s)) < np.clip(0.65 + wander(time_s, 15, 0.3, rng)[:, 0], 0.25, 1)
        time_s = time_s + rng.uniform(0, 0.6, len(time_s)) / rate_hz
    kept[0] = True
    return np.flatnonzero(kept), conditions.start_s + time_s[kept]


def _quality(time_s: np.ndarray, truth: Behaviour, conditions: Conditions, rng: np.random.Generator) -> np.ndarray:
    """High while the eyes face the camera, and low in the periphery."""
    aside = np.hypot(*(truth.gaze_deg - CAMERA_DEG).T)
    quality = 0.95 / (1 + (aside / conditions.view_deg) ** 3) + wander(time_s, 2, 0.06, rng)[:, 0]
    into_poor = time_s / (time_s[-1] + 1e-9) - rng.uniform(0, 1 - conditions.poor_share)
    quality[(into_poor >= 0) & (into_poor < conditions.poor_share)] *= 0.3
    return np.clip(quality + rng.normal(0, 0.02, len(time_s)), 0, 1)


def _distort(
    time_s: np.ndarray, truth: Behaviour, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Gaze and head pose with the tracker's systematic errors."""
    posture = wander(time_s, POSTURE_PERIOD_S, conditions.posture_drift_deg, rng)
    gaze = truth.head_deg + conditions.eye_gain * (truth.gaze_deg - truth.head_deg) + posture / 3
    head = truth.head_deg + posture
    if conditions.jump_up_below_deg is not None:
        gaze[truth.gaze_deg[:, 1] < conditions.jump_up_below_deg, 1] += 22
    if conditions.flatten_deg:
        gaze[:, 0] = conditions.flatten_deg * np.tanh(gaze[:, 0] / conditions.flatten_deg)

    later = time_s > time_s[-1] / 2
    if conditions.change == "seat":  # sitting further back and higher draws the cabin together and down
        gaze[later] = gaze[later] * rng.uniform(0.82, 0.9) - (0, rng.uniform(4, 8))
        head[later] += rng.normal(0, 4, 2)
    if conditions.change == "driver":  # the tracker misreads each face in its own way
        gaze[later] = gaze[later] * rng.lognormal(0, 0.1, 2) + rng.normal(0, 5, 2)
        head[later] += rng.normal(0, 5, 2)

    tilt = rng.normal(0, conditions.distortion)
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    zero = conditions.zero_deg + rng.normal(0, conditions.offset_deg, 2) * (1, 0.7)
    gaze = gaze @ turn * conditions.gain * rng.lognormal(0, conditions.distortion, 2) + zero
    head = head @ turn + zero + rng.normal(0, 2, 2)
    if conditions.change == "camera":
        bump = rng.uniform([8, 5], [16, 10]) * rng.choice([-1, 1], 2)
        gaze[later] += bump
        head[later] += bump
    return gaze, head


def _spells(time_s: np.ndarray, per_minute: float, typical_s: float, rng: np.random.Generator) -> np.ndarray:
    """Whether each frame falls in one of some randomly placed spells."""
    starts_s = rng.uniform(0, time_s[-1], round(per_minute * time_s[-1] / 60))
    stops_s = starts_s + typical_s * rng.uniform(0.5, 1.5, len(starts_s))
    return np.searchsorted(np.sort(starts_s), time_s) > np.searchsorted(np.sort(stops_s), time_s)


def _written(angles_deg: np.ndarray, lost: np.ndarray, conditions: Conditions) -> np.ndarray:
    angles_deg = np.column_stack([wrap_deg(angles_deg[:, 0]), np.clip(angles_deg[:, 1], -90, 90)])
    if conditions.lost_as == "last":
        return angles_deg[np.maximum.accumulate(np.where(lost, 0, np.arange(len(lost))))]
    angles_deg[lost] = 0 if conditions.lost_as == "zeros" else np.nan
    return angles_deg
