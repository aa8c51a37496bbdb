"""How a tracker bends true directions.

Each reported angle is a weighted sum of four terms: 1 (the offset), the same true angle (the gain), the other true
angle (the tilt), and a term for the sides, where trackers flatten and heads take over from the eyes.
A warp is the (2, 4) array of those weights, for yaw and pitch.
"""

import numpy as np

from gazewise.core.compiled import inlined

OFFSET, GAIN, TILT, SIDES, TERMS = range(5)
SIDES_DEG = 35.0  # about as far as the eyes turn with comfort


def terms(directions_deg: np.ndarray) -> np.ndarray:
    """(N, 2) true directions to (N, 2, TERMS)."""
    yaw, pitch = directions_deg.T
    beyond = yaw - np.clip(yaw, -SIDES_DEG, SIDES_DEG)
    one = np.ones_like(yaw)
    return np.array([[one, yaw, pitch, beyond], [one, pitch, yaw, np.abs(beyond)]]).transpose(2, 0, 1).copy()


@inlined
def unwarp(yaw_seen: float, pitch_seen: float, warp: np.ndarray) -> tuple[float, float]:
    """The true direction that is reported so. The tilt is small, so a few rounds of substitution settle it."""
    per_yaw, per_pitch = 1 / warp[0, GAIN], 1 / warp[1, GAIN]
    at_the_sides = warp[0, GAIN] / (warp[0, GAIN] + warp[0, SIDES])
    yaw = pitch = 0.0
    for _ in range(3):
        yaw = (yaw_seen - warp[0, OFFSET] - warp[0, TILT] * pitch) * per_yaw
        within = min(max(yaw, -SIDES_DEG), SIDES_DEG)
        beyond = (yaw - within) * at_the_sides
        yaw = within + beyond
        pitch = (pitch_seen - warp[1, OFFSET] - warp[1, TILT] * yaw - warp[1, SIDES] * abs(beyond)) * per_pitch
    return min(max(yaw, -180.0), 180.0), min(max(pitch, -90.0), 90.0)
