"""Directions in degrees. Yaw is positive to the right and pitch up; vectors are (right, up, forward)."""

import numpy as np


def wrap_deg(angle_deg: np.ndarray) -> np.ndarray:
    """The same angles, from -180 to 180."""
    return angle_deg - 360 * np.rint(angle_deg / 360)


def to_angles(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) vectors of any length to (..., 2) yaw and pitch."""
    right, up, forward = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.stack([np.arctan2(right, forward), np.arctan2(up, np.hypot(right, forward))], -1))


def to_vectors(angles_deg: np.ndarray) -> np.ndarray:
    """(..., 2) yaw and pitch to (..., 3) unit vectors."""
    yaw, pitch = np.moveaxis(np.radians(angles_deg), -1, 0)
    return np.stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)], -1)


def turned_by_head(gaze_deg: np.ndarray, head_deg: np.ndarray, roll_deg: np.ndarray | float = 0.0) -> np.ndarray:
    """(..., 2) directions relative to a head, in the frame of its own angles. Roll is positive to the right."""
    right, up, forward = np.moveaxis(to_vectors(gaze_deg), -1, 0)
    yaw, pitch = np.moveaxis(np.radians(head_deg), -1, 0)
    # Each turn is in one plane, where it is a product of complex numbers.
    rolled = (up + 1j * right) * np.exp(1j * np.radians(roll_deg))
    pitched = (forward + 1j * rolled.real) * np.exp(1j * pitch)
    turned = (pitched.real + 1j * rolled.imag) * np.exp(1j * yaw)
    return to_angles(np.stack([turned.imag, pitched.imag, turned.real], -1))
