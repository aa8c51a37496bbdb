"""Distributions over 32 directions on the ground: 0 is towards the image's right, 90 away from the camera."""

import numpy as np

from gazewise.core.angles import wrap_deg

DIRECTIONS = 32
BIN_DEG = 360 / DIRECTIONS
DIRECTIONS_DEG = np.arange(DIRECTIONS) * BIN_DEG
MIRRORED = (DIRECTIONS // 2 - np.arange(DIRECTIONS)) % DIRECTIONS  # each direction, in a flipped image
SPREAD_SHARE = 0.68  # of the probability lies within the spread, as within one standard deviation

_UNIT = np.stack([np.cos(np.radians(DIRECTIONS_DEG)), np.sin(np.radians(DIRECTIONS_DEG))], 1).astype(np.float32)


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(-1, keepdims=True)


def bell(offset_deg: np.ndarray, width_deg: float) -> np.ndarray:
    """A von Mises distribution along the last axis, whose standard deviation is about `width_deg`."""
    return normalised(np.exp((np.cos(np.radians(offset_deg)) - 1) / np.radians(width_deg) ** 2))


def nearest_bin(direction_deg: np.ndarray) -> np.ndarray:
    return np.rint(np.nan_to_num(direction_deg) / BIN_DEG).astype(int) % DIRECTIONS


def resultant(probabilities: np.ndarray) -> np.ndarray:
    """The mean unit vector of each row, as a complex number. The surer the row, the longer it is."""
    right, away = (probabilities @ _UNIT).T
    return right + 1j * away


def mean_deg(probabilities: np.ndarray) -> np.ndarray:
    return np.angle(resultant(probabilities), deg=True) % 360


def spread_deg(probabilities: np.ndarray, centre_deg: np.ndarray) -> np.ndarray:
    """Half the width of the arc around each centre that holds SPREAD_SHARE of the row, each bin filled evenly."""
    rows = np.arange(len(probabilities))
    below = np.cumsum(probabilities, 1) - probabilities

    def mass_below(angle_deg: np.ndarray) -> np.ndarray:
        position = angle_deg / BIN_DEG + 0.5
        turns, bins = np.divmod(np.floor(position).astype(int), DIRECTIONS)
        return turns + below[rows, bins] + (position - np.floor(position)) * probabilities[rows, bins]

    spread = np.full(len(rows), 90.0)
    for halving in range(1, 11):
        is_wide = mass_below(centre_deg + spread) - mass_below(centre_deg - spread) > SPREAD_SHARE
        spread += np.where(is_wide, -90, 90) / 2**halving
    return spread


def error_deg(said_deg: np.ndarray, true_deg: np.ndarray) -> np.ndarray:
    return np.abs(wrap_deg(said_deg - true_deg))
