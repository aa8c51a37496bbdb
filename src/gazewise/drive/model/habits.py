"""How long the driver stays in each zone, and where they go next."""

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.model.signals import SAMPLE_S
from gazewise.drive.model.tiles import Tiles

ROAD_DWELL_S = 2.0
GLANCE_DWELL_S = 0.9
RETURN_SHARE = 0.85  # of glances away, that end back on the road: 86% do in the 100-Car study's coded glances
PRIOR_GLANCES = 2.0  # what these habits are worth, for each zone, against the driver's own
PRIOR_MOVES = 6.0
PRIOR_S = 30.0  # and what the usual shares of time are worth

# Steps between frames are rounded to these lengths. After the longest, the driver may be looking anywhere.
SHORTEST_STEP_S, STEPS_PER_DOUBLING, STEP_KINDS = 0.001, 3, 32
STEP_LENGTHS_S = SHORTEST_STEP_S * 2 ** (np.arange(STEP_KINDS) / STEPS_PER_DOUBLING)


@compiled
def step_kind(step_s: float) -> int:
    if not step_s < STEP_LENGTHS_S[-1]:
        return STEP_KINDS - 1
    return max(0, int(STEPS_PER_DOUBLING * np.log2(step_s / SHORTEST_STEP_S) + 0.5))


@compiled
def step_kinds(time_s: np.ndarray) -> np.ndarray:
    kinds = np.full(len(time_s), STEP_KINDS - 1)
    for frame in range(1, len(time_s)):
        kinds[frame] = step_kind(time_s[frame] - time_s[frame - 1])
    return kinds


def learn_transitions(tiles: Tiles, zone: np.ndarray) -> np.ndarray:
    """(STEP_KINDS, Z, Z) from the usual habits and the samples' zones. Every row of the last is the start."""
    zones = len(tiles.zone_share)
    counts = np.bincount(zone[:-1] * zones + zone[1:], minlength=zones**2).reshape(zones, zones)
    elsewhere = 1 - np.eye(zones)
    moves = counts * elsewhere
    seconds = counts.sum(axis=1) * SAMPLE_S
    is_road = np.arange(zones) == tiles.road
    dwell_s = seconds + PRIOR_GLANCES * np.where(is_road, ROAD_DWELL_S, GLANCE_DWELL_S)
    dwell_s /= moves.sum(axis=1) + PRIOR_GLANCES
    targets = (tiles.zone_share * PRIOR_S + moves.sum(axis=0)) * ~is_road
    targets = (1 - RETURN_SHARE) * targets / targets.sum() + RETURN_SHARE * is_road
    usual = elsewhere * targets
    moves += PRIOR_MOVES * usual / usual.sum(axis=1, keepdims=True)
    stay = np.exp(-STEP_LENGTHS_S[:, None, None] / dwell_s[:, None])
    transitions = stay * np.eye(zones) + (1 - stay) * moves / moves.sum(axis=1, keepdims=True)
    shares = seconds + PRIOR_S * tiles.zone_share
    transitions[-1] = shares / shares.sum()
    return transitions.astype(np.float32)
