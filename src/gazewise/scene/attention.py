"""Who faces which way from where, and a map of where that falls on the ground."""

from typing import NamedTuple

import numpy as np

VAGUEST_DEG = 60.0  # a direction with a wider spread points at nothing in particular
MAP_NEAR_M, MAP_FAR_M = 1.0, 8.0  # a head's direction gives no distance, so a look is spread over this range
MAP_RAYS, MAP_CELLS = 400_000, 120


class Sightlines(NamedTuple):
    """Parallel arrays, in order of track and time."""

    track: np.ndarray
    time_s: np.ndarray
    span_s: np.ndarray
    ground_m: np.ndarray
    direction_deg: np.ndarray
    spread_deg: np.ndarray
    walking_deg: np.ndarray  # NaN for someone who stands


class AttentionMap(NamedTuple):
    seconds_per_m2: np.ndarray  # rows run away from the camera
    times_chance: np.ndarray  # against the same people in the same places, facing any way
    extent_m: tuple[float, float, float, float]  # left, right, near, far


def map_attention(lines: Sightlines) -> AttentionMap | None:
    """Seconds of looking per square metre, from rays scattered by each direction's own spread."""
    from scipy.ndimage import gaussian_filter

    rng = np.random.default_rng(0)
    weight_s = lines.span_s * (np.isfinite(lines.ground_m).all(1) & (lines.spread_deg <= VAGUEST_DEG))
    if not weight_s.any():
        return None
    rows = rng.choice(len(weight_s), MAP_RAYS, p=weight_s / weight_s.sum())
    reach_m = rng.uniform(MAP_NEAR_M, MAP_FAR_M, MAP_RAYS)
    looked, anywhere = (
        lines.ground_m[rows] @ (1, 1j) + reach_m * np.exp(1j * np.radians(direction_deg))
        for direction_deg in (
            rng.normal(lines.direction_deg[rows], lines.spread_deg[rows]),
            rng.uniform(0, 360, MAP_RAYS),
        )
    )
    (left, right), (near, far) = np.percentile([looked.real, looked.imag], [0.2, 99.8], axis=1).T
    counts, by_chance = (
        gaussian_filter(np.histogram2d(ends.imag, ends.real, MAP_CELLS, [(near, far), (left, right)])[0], 2)
        for ends in (looked, anywhere)
    )
    cell_m2 = (right - left) * (far - near) / MAP_CELLS**2
    floor = MAP_RAYS / MAP_CELLS**2 / 4  # places that few people come near stay close to 1
    times_chance = (counts + floor) / (by_chance + floor)
    return AttentionMap(counts * weight_s.sum() / MAP_RAYS / cell_m2, times_chance, (left, right, near, far))
