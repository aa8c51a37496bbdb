"""A simulated tracker: what it writes down of a driver's behaviour."""

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.drive.log import DriveLog
from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.driver import Behaviour
from gazewise.drive.simulator.noise import log_uniform, low_pass, spells, stretch, wander

CAMERA_DEG = (0, -8)  # on the steering column
SWING_S, DROPOUT_S, GLINT_S, GAP_S = 0.6, 1.2, 0.04, 20
BLINK_DIP_DEG = 25  # how far down a closing lid drags the gaze
LOST_QUALITY = 0.08  # below this the eyes are not found
POSTURE_PERIOD_S = (15, 240)


def track(
    time_s: np.ndarray, rate_hz: float, truth: Behaviour, conditions: Conditions, rng: np.random.Generator
) -> DriveLog:
    """The log of a driver's behaviour at these evenly spaced times, with a row for every one."""
    shut = spells(time_s, conditions.blinks_per_minute, conditions.blink_s, rng) | truth.asleep
    poor = stretch(time_s, conditions.poor_share, rng)
    quality = _quality(time_s, truth, poor, conditions, rng)
    dip_deg = conditions.blink_dip_deg
    dip_deg = BLINK_DIP_DEG * (not conditions.quality) if dip_deg is None else dip_deg
    lid = np.maximum(shut, low_pass(shut * 1.0, conditions.blink_recovery_s, rate_hz))

    gaze = _read_eyes(time_s, truth, lid * (dip_deg > 0), dip_deg, conditions, rng)
    gaze[:, 1] -= poor * rng.uniform(0, 22) * (1 + wander(time_s, 1.5, 0.4, rng)[:, 0])
    gaze += low_pass(truth.head_deg, conditions.head_lag_s, rate_hz) - truth.head_deg
    gaze, head = _swing(time_s, gaze, truth.head_deg.copy(), conditions, rng)
    gaze, head = _distort(time_s, gaze, head, conditions, rng)
    gaze += _noise(time_s, truth, quality, conditions, rng)
    head_noise_deg = conditions.noise_deg / 4 if conditions.head_noise_deg is None else conditions.head_noise_deg
    head += rng.normal(0, head_noise_deg, head.shape)
    gaze, head = (low_pass(angles, conditions.smoothing_s, rate_hz) for angles in (gaze, head))
    glint = np.flatnonzero(spells(time_s, conditions.glints_per_minute, GLINT_S, rng))
    gaze[glint] += rng.normal((0, -rng.uniform(0, 10)), rng.uniform(4, 22, 2), (len(glint), 2))

    no_face = spells(time_s, conditions.dropouts_per_minute, DROPOUT_S, rng)
    no_eyes = no_face | (quality < LOST_QUALITY) | (shut & (dip_deg == 0)) | _hidden(time_s, truth, conditions, rng)
    quality *= np.where(no_eyes, 0, 1 - rng.uniform(0.3, 0.95) * lid)
    openness = np.clip((1 - lid) * (0.9 + np.minimum(truth.gaze_deg[:, 1] - truth.head_deg[:, 1], 0) / 90), 0, 1)
    return DriveLog(
        time_s,
        _written(gaze, no_eyes, conditions) if conditions.gaze else np.full_like(gaze, np.nan),
        _written(head, no_face, conditions) if conditions.head else np.full_like(head, np.nan),
        quality if conditions.quality else None,
        truth.speed_mps if conditions.speed else None,
        yaw_rate_dps=truth.yaw_rate_dps + wander(time_s, 0.7, 1, rng)[:, 0] if conditions.yaw_rate else None,
        eye_openness=np.where(no_face, np.nan, openness) if conditions.openness else None,
    )


def logged_frames(
    time_s: np.ndarray, rate_hz: float, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Which frames reach the log, and their time stamps."""
    kept = ~spells(time_s, conditions.gap_share * 60 / GAP_S, GAP_S, rng)
    if conditions.uneven:
        kept &= rng.random(len(time_s)) < np.clip(0.65 + wander(time_s, 15, 0.3, rng)[:, 0], 0.25, 1)
        time_s = time_s + rng.uniform(0, 0.6, len(time_s)) / rate_hz
    kept[0] = True
    return np.flatnonzero(kept), conditions.start_s + time_s[kept]


def _quality(
    time_s: np.ndarray, truth: Behaviour, poor: np.ndarray, conditions: Conditions, rng: np.random.Generator
) -> np.ndarray:
    """High while the eyes face the camera, and low in the periphery."""
    aside = (truth.gaze_deg - CAMERA_DEG) * (1, rng.uniform(1, 1.5)) / conditions.view_deg
    quality = rng.uniform(0.85, 1) / (1 + (aside[:, 0] ** 2 + aside[:, 1] ** 2) ** rng.uniform(1.5, 3))
    quality *= 1 + wander(time_s, log_uniform(0.3, 3, rng), rng.uniform(0.02, 0.1), rng)[:, 0]
    return np.clip(quality * np.where(poor, rng.uniform(0.15, 0.45), 1), 0, 1)


def _read_eyes(
    time_s: np.ndarray, truth: Behaviour, lid: np.ndarray, dip_deg: float, conditions: Conditions,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """The gaze as the head plus what is seen of the eyes' turn. A closing lid hides that turn, and reads as down."""
    eyes = conditions.eye_gain * (truth.gaze_deg - truth.head_deg)
    if dip_deg:
        eyes *= 1 - rng.uniform(0, 0.8) * lid[:, None]
        eyes[:, 1] -= lid * dip_deg * np.abs(0.8 + wander(time_s, rng.choice([0.05, 1]), 0.3, rng)[:, 0])
    if conditions.jump_up_below_deg is not None:
        eyes[truth.gaze_deg[:, 1] < conditions.jump_up_below_deg, 1] += rng.uniform(18, 45)
    return truth.head_deg + eyes


def _swing(
    time_s: np.ndarray, gaze: np.ndarray, head: np.ndarray, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each swing goes part of the way to where the face is at some other time, and never rests there."""
    for start_s in rng.uniform(0, time_s[-1], rng.poisson(conditions.swings_per_minute * time_s[-1] / 60)):
        frames = slice(*np.searchsorted(time_s, [start_s, start_s + SWING_S * rng.uniform(0.4, 1.6)]))
        peak = np.clip(rng.uniform(-0.7, 1.7), 0.01, 0.99)
        way = np.interp(np.linspace(0.02, 0.98, frames.stop - frames.start), [0, peak, 1], [0, 1, 0])[:, None] ** 1.5
        others = rng.integers(len(time_s), size=3)
        other = others[np.argmax(np.abs(head[others] - head[min(frames.start, len(head) - 1)]).sum(axis=1))]
        for angles in (gaze, head):
            angles[frames] += way * rng.uniform(0.7, 1) * (angles[other] - angles[frames])
    return gaze, head


def _distort(
    time_s: np.ndarray, gaze: np.ndarray, head: np.ndarray, conditions: Conditions, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Gaze and head pose with the tracker's systematic errors."""
    posture = wander(time_s, log_uniform(*POSTURE_PERIOD_S, rng), conditions.posture_drift_deg, rng)
    gaze, head = gaze + posture / 3, head + posture
    if conditions.ripple_deg:
        phases = gaze @ rng.normal(0, [[1 / 14], [1 / 12]], (2, 4)) + rng.uniform(0, 2 * np.pi, 4)
        waves = np.sin(phases, dtype=np.float32)
        gaze += waves @ rng.normal(0, conditions.ripple_deg / 2**0.5, (4, 2))
    if conditions.flatten_deg:
        gaze[:, 0] = conditions.flatten_deg * np.tanh(gaze[:, 0] / conditions.flatten_deg)

    later = slice(len(time_s) // 2, None)
    if conditions.change == "seat":  # sitting further back and higher draws the cabin together and down
        gaze[later] = gaze[later] * rng.uniform(0.82, 0.9) - (0, rng.uniform(4, 8))
        head[later] += rng.normal(0, 4, 2)
    if conditions.change == "driver":  # the tracker misreads each face in its own way
        gaze[later] = gaze[later] * rng.lognormal(0, 0.1, 2) + rng.normal(0, 5, 2)
        head[later] += rng.normal(0, 5, 2)

    tilt, arch = rng.normal(0, conditions.distortion, 2)  # a camera above or below the eyes arches the horizon
    for angles in (gaze, head):
        yaw, pitch = angles.T.copy()
        angles[:, 0], angles[:, 1] = yaw - tilt * pitch, pitch + tilt * yaw + arch * yaw**2 / 60
        tilt, arch = rng.normal((tilt, arch), conditions.distortion / 2)  # the head's differ a little
    zero = conditions.zero_deg + rng.normal(0, conditions.offset_deg, 2) * (1, 0.7)
    gaze = gaze * (conditions.gain * rng.lognormal(0, conditions.distortion, 2)) + zero
    head += zero + rng.normal(0, 2, 2)
    if conditions.change == "camera":
        bump = rng.uniform([8, 5], [16, 10]) * rng.choice([-1, 1], 2)
        gaze[later] += bump
        head[later] += bump
    return gaze, head


def _noise(
    time_s: np.ndarray, truth: Behaviour, quality: np.ndarray, conditions: Conditions, rng: np.random.Generator
) -> np.ndarray:
    """Part lasts for a fixation, part wobbles for a tenth of a second, and part is new in every frame."""
    lasting = rng.standard_normal((truth.fixation.max() + 1, 2)).take(truth.fixation, 0)
    white = rng.uniform(0.05, 1)
    passing = wander(time_s, 0.12, 1.2 * np.sqrt(1 - white), rng)
    passing += rng.laplace(0, np.sqrt(white / 2), lasting.shape)
    noise = np.sqrt(conditions.lasting_share) * lasting + np.sqrt(1 - conditions.lasting_share) * passing
    deviation = conditions.noise_deg * (1 + rng.uniform(2, 4) * (1 - quality) ** 2)
    return noise * deviation[:, None] * (1, rng.lognormal(0, 0.15))


def _hidden(time_s: np.ndarray, truth: Behaviour, conditions: Conditions, rng: np.random.Generator) -> np.ndarray:
    """Where open eyes are lost although the face is found."""
    flicker_s = log_uniform(0.03, 0.4, rng)
    hidden = spells(time_s, 60 * conditions.flicker_share / flicker_s, flicker_s, rng)
    if conditions.flicker_share and rng.random() < 0.5:
        hidden |= truth.moving
    if conditions.flicker_share and rng.random() < 0.5:  # lashes get in the way of most frames of a look down
        hidden |= (truth.gaze_deg[:, 1] < -12) & spells(time_s, rng.uniform(400, 1600), 0.08, rng)
    if conditions.lose_below_deg is not None:
        hidden |= truth.gaze_deg[:, 1] < conditions.lose_below_deg
    if conditions.lose_aside_deg is not None:
        hidden |= np.abs(truth.gaze_deg[:, 0] - rng.uniform(-15, 15)) > conditions.lose_aside_deg
    return hidden | stretch(time_s, conditions.sunglasses_share, rng)


def _written(angles_deg: np.ndarray, lost: np.ndarray, conditions: Conditions) -> np.ndarray:
    angles_deg = np.column_stack([wrap_deg(angles_deg[:, 0]), np.clip(angles_deg[:, 1], -90, 90)])
    if conditions.lost_as == "last":
        return angles_deg[np.maximum.accumulate(np.where(lost, 0, np.arange(len(lost))))]
    angles_deg[lost] = 0 if conditions.lost_as == "zeros" else np.nan
    return angles_deg
