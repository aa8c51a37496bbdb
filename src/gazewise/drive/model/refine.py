"""Fit each tile to the driver's own samples, starting from the named places and tied to their names.

Left free, this fit would follow the likelihood into calling the road's cluster a mirror, so it gets few rounds.
"""

from typing import NamedTuple

import numpy as np

from gazewise.core.chain import smooth_chain
from gazewise.core.compiled import compiled
from gazewise.drive.model.drift import add_pull, drift_settings, smooth_drift
from gazewise.drive.model.habits import learn_transitions, step_kinds
from gazewise.drive.model.looks import (
    MEAN,
    NO_QUALITY_VARIANCE,
    RESIDUAL,
    SLIGHT,
    SLOPE,
    SOUND,
    THROWN,
    VARIANCE,
    WEIGHT,
    Looks,
    learning_weights,
    likelihood_table,
    sum_by_zone,
    tile_densities,
)
from gazewise.drive.model.naming import Naming
from gazewise.drive.model.places import Places, head_on_gaze
from gazewise.drive.model.tiles import Tiles
from gazewise.drive.model.view import HELPER
from gazewise.drive.model.warp import GAIN

NAME_SHARPNESS = 2  # near-tied names would blur two zones into one, so the likeliest is favoured
ROUNDS = ((0.3, 1e-3), (1.0, 0.1))  # each one's power of the likelihood, and its odds of leaving a place's name
FLOOR = 0.003  # of the likelihood, so that one wild sample never makes a glance

# In true degrees, which shrink with the tracker's gain.
NOISE_DEG = 2.0
MIN_SD_DEG = 1.5
NO_QUALITY_SD_DEG = 4.0
BLINK_DROP_DEG = 8.0
BLINK_SD_DEG = (4.0, 8.0)
BLINK_SHARE = 0.05
NO_QUALITY_SHARE = 0.3  # of gaze at quality 0 that is thrown as in a blink
HELPER_SD_DEG = 3.0  # the least spread of the head in one tile: it lands elsewhere on each visit
HEAD_NOISE_DEG = 1.0
HEAD_EFFORT_SD = 0.2  # how far the head turns for one zone varies by this share

# Samples' worth of belief in what the cabin and the warp foretell.
MEAN_PRIOR, VARIANCE_PRIOR, WEIGHT_PRIOR = 15.0, 7.0, 150.0

COUNT, SUM, SQUARE, PAIRS, CROSS = range(5)  # of each tile's errors


class Refined(NamedTuple):
    looks: Looks
    transitions: np.ndarray
    beliefs: np.ndarray  # (N, Z)
    drift: np.ndarray  # (N, 4)
    pull: np.ndarray  # on the drift, after the last sample


def refine(
    time_s: np.ndarray,
    points: np.ndarray,
    drift: np.ndarray,
    names: np.ndarray,
    expected: Looks,
    tiles: Tiles,
    by_head: bool,
) -> Refined:
    """`points` have `drift` taken out. `names` (N, Z) holds the odds of each name for each sample's place."""
    anchors = names**NAME_SHARPNESS
    anchors /= anchors.sum(axis=1, keepdims=True)
    looks, transitions = expected, learn_transitions(tiles, np.zeros(0, int))
    kinds = step_kinds(time_s)
    for power, slack in ROUNDS:
        likelihoods = likelihood_table(points, looks, FLOOR ** (1 / power), np.full(len(points), power))
        likelihoods *= anchors + np.float32(slack)
        beliefs = smooth_chain(transitions[-1, 0], transitions, kinds, likelihoods).probabilities
        moments, pulls = _gather(points, drift, beliefs, looks)
        looks = _fit_looks(moments, looks, expected)
        transitions = learn_transitions(tiles, beliefs.argmax(axis=1))
    return Refined(looks, transitions, beliefs, *smooth_drift(time_s, pulls, drift_settings(by_head)))


def expected_looks(places: Places, naming: Naming, tiles: Tiles, by_head: bool) -> Looks:
    """The looks that the cabin and the warp foretell."""
    gain = naming.warp[:, GAIN]
    shrink = np.sqrt(gain.prod())
    slope, intercept = head_on_gaze(places)
    variance = gain**2 * tiles.variance + (shrink * NOISE_DEG) ** 2
    if by_head:
        variance += HEAD_NOISE_DEG**2 + (HEAD_EFFORT_SD * gain * tiles.centre_deg) ** 2
    errors = places.centre[:, HELPER:] - intercept - slope * places.centre[:, :HELPER]
    residual = np.sqrt(places.samples) @ errors**2 / max(np.sqrt(places.samples).sum(), 1) + HELPER_SD_DEG**2
    table = np.empty((WEIGHT + 1, len(tiles.zone)), np.float32)
    table[MEAN:VARIANCE] = np.hstack([naming.tile_centre, intercept + slope * naming.tile_centre]).T
    table[VARIANCE:SLOPE] = np.hstack([variance, residual + slope**2 * variance]).T
    table[SLOPE:RESIDUAL], table[RESIDUAL:WEIGHT], table[WEIGHT] = slope[:, None], residual[:, None], tiles.weight
    spreads = np.square(shrink * np.array([*BLINK_SD_DEG, NO_QUALITY_SD_DEG]))
    noise = [1e-3 if by_head else BLINK_SHARE, shrink * BLINK_DROP_DEG, *spreads, NO_QUALITY_SHARE]
    return Looks(table, tiles.zone, np.array(noise, np.float32))


def _fit_looks(moments: np.ndarray, last: Looks, expected: Looks) -> Looks:
    """Each tile's mean, spread and weight from its errors under `last`, drawn towards what was expected."""
    prior, table = expected.table, expected.table.copy()
    count = moments[COUNT] + 1e-9
    error = moments[SUM] / count
    seen = last.table[MEAN:VARIANCE] + error
    table[MEAN:VARIANCE] = (count * seen + MEAN_PRIOR * prior[MEAN:VARIANCE]) / (count + MEAN_PRIOR)
    variance = (moments[SQUARE] - count * error**2 + VARIANCE_PRIOR * prior[VARIANCE:SLOPE]) / (count + VARIANCE_PRIOR)
    least = expected.noise[NO_QUALITY_VARIANCE] * (MIN_SD_DEG / NO_QUALITY_SD_DEG) ** 2
    table[VARIANCE:SLOPE] = np.maximum(variance, np.repeat([least, HELPER_SD_DEG**2], 2)[:, None])
    pointer, helper = table[VARIANCE : VARIANCE + HELPER], table[VARIANCE + HELPER : SLOPE]
    pairs = moments[PAIRS, :HELPER]
    cross = moments[CROSS, :HELPER] - pairs * error[:HELPER] * error[HELPER:]
    cross += VARIANCE_PRIOR * prior[SLOPE:RESIDUAL] * prior[VARIANCE : VARIANCE + HELPER]
    table[SLOPE:RESIDUAL] = slope = np.clip(cross / (pairs + VARIANCE_PRIOR) / pointer, 0, 1)
    table[RESIDUAL:WEIGHT] = np.maximum(helper - slope**2 * pointer, HELPER_SD_DEG**2)
    weight = count[0] + WEIGHT_PRIOR * prior[WEIGHT]
    table[WEIGHT] = weight / np.bincount(expected.tile_zone, weight)[expected.tile_zone]
    return expected._replace(table=table)


@compiled
def _gather(points: np.ndarray, drift: np.ndarray, beliefs: np.ndarray, looks: Looks) -> tuple[np.ndarray, np.ndarray]:
    """The (5, 4, C) moments of each tile's errors, and each sample's pull on the drift."""
    table, tile_zone, noise = looks
    moments, pulls = np.zeros((CROSS + 1, 4, len(tile_zone))), np.zeros((len(points), 2, 4))
    densities, scales = np.empty((2, len(tile_zone)), np.float32), np.empty(beliefs.shape[1], np.float32)
    for sample, point in enumerate(points):
        tile_densities(point, table, noise, densities)
        sum_by_zone(densities, tile_zone, scales)
        for zone in range(len(scales)):
            scales[zone] = beliefs[sample, zone] / scales[zone]
        add_pull(point, drift[sample], table, tile_zone, densities, scales, pulls[sample])
        for tile, zone in enumerate(tile_zone):
            if scales[zone] * (densities[SOUND, tile] + densities[THROWN, tile]) <= SLIGHT:
                continue
            weights = learning_weights(point, table, densities, tile, scales[zone])
            for channel in range(4):
                weight, error = weights[channel // HELPER], point[channel] - table[MEAN + channel, tile]
                if weight > 0:
                    moments[COUNT, channel, tile] += weight
                    moments[SUM, channel, tile] += weight * error
                    moments[SQUARE, channel, tile] += weight * error**2
                if weight > 0 and channel < HELPER and weights[1] > 0:
                    helper_error = point[HELPER + channel] - table[MEAN + HELPER + channel, tile]
                    moments[PAIRS, channel, tile] += min(weights)
                    moments[CROSS, channel, tile] += min(weights) * error * helper_error
    return moments, pulls
