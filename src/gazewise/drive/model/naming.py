"""Which zone each place is, and the warp that this implies."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.model.beam import Evidence, Expectation, search
from gazewise.drive.model.places import Places, head_on_gaze
from gazewise.drive.model.tiles import TILE_DEG, Tiles
from gazewise.drive.model.view import HELPER
from gazewise.drive.model.warp import GAIN, OFFSET, SIDES, TERMS, TILT, terms

# The search starts from each kind of tracker: yaw gain, pitch gain, extra yaw gain at the sides, plausibility.
GAZE_KINDS = (
    (0.95, 0.9, -0.1, 1.0),
    (0.85, 0.6, -0.1, 0.7),
    (0.6, 0.55, -0.05, 0.1),
    (0.6, 0.35, 0.1, 0.05),
    (0.35, 0.3, 0.0, 0.05),
    (0.35, 0.2, 0.4, 0.02),  # gaze that only follows the head
)
HEAD_KINDS = (  # from those who turn the head to those who move only the eyes
    (0.9, 0.7, 0.0, 0.3),
    (0.75, 0.5, 0.15, 0.7),
    (0.6, 0.4, 0.3, 1.0),
    (0.45, 0.3, 0.45, 1.0),
    (0.33, 0.2, 0.55, 1.0),
    (0.22, 0.14, 0.6, 0.7),
)
# How far a tracker strays from its kind. All but the offset and the sides shrink with the gain.
OFFSET_SD_DEG = 40.0
SIDES_SD = 0.1
GAIN_SD = 0.15
TILT_SD = 0.07
ARCH_SD = 0.1  # pitch that rises or falls towards the sides
SHIFT_SD_DEG = 2.5  # of a whole zone: the seat's position, and errors in the cabin's drawing
SPOT_SHARE = 0.3  # of a tile's variance that is one favourite spot, and not scatter
SCATTER_DEG = 2.0  # of a place, straight ahead...
SCATTER_GROWTH = 0.03  # ...and its growth with each degree off-centre

# A place is one whole observation with this many samples and this share of the time; less counts as its root.
WHOLE_SAMPLES = 40
WHOLE_SHARE = 0.02
MANY_ARRIVALS, NARROW_BEAM = 100, 32
APART_DEG = 30.0  # places this far from each other tell wholly different things about the warp
SHARE_POWER = 0.75  # how far the usual shares of time decide the name of a single place
HABIT_WEIGHT = 7.0  # observations' worth of belief that the busiest places, by arrivals, are the usual zones
HABIT_ARRIVALS = 20  # with fewer arrivals than this, time counts instead
TASK_FROM_SHARE = 0.1  # a place busier than this may be a task...
TASK_SHARE = 0.5  # ...so this much of its excess counts as usual for zones that are not for driving
OTHER_ODDNESS = 1.2  # log odds against calling a place `other`, which would otherwise explain any misfit
# The fall in quality from the best place's: usual anywhere, total this far off-centre, and its spread beyond those.
USUAL_FALL, NO_QUALITY_DEG, FALL_SD = 0.2, 90.0, 0.08


class Naming(NamedTuple):
    probabilities: np.ndarray  # (P, Z) over all hypotheses
    warp: np.ndarray  # (2, TERMS) of the best
    tile_centre: np.ndarray  # (C, 2) where it expects the tracker to report each tile
    log_evidence: float


def name_places(places: Places, tiles: Tiles, by_head: bool, beam_width: int) -> Naming:
    evidence = _evidence(places, tiles)
    order = _telling_first(evidence)
    evidence = Evidence(*(column[order] for column in evidence))
    expected = _expectation(tiles, np.array(HEAD_KINDS if by_head else GAZE_KINDS))
    # Many arrivals single the road out at once, and then a narrow beam loses nothing.
    found = search(
        evidence, expected, min(NARROW_BEAM, beam_width) if places.arrivals.sum() > MANY_ARRIVALS else beam_width
    )
    best = int(np.argmax(found.score))
    odds = np.exp(found.score - found.score[best])
    names = np.eye(len(tiles.zone_share))[found.names[:, np.argsort(order)]]
    warp, shifts = found.mean[best, :, :TERMS].copy(), found.mean[best, :, TERMS:]
    warp[:, GAIN] = np.maximum(warp[:, GAIN], 0.05)
    warp[0, SIDES] = max(warp[0, SIDES], -0.8 * warp[0, GAIN])  # the sides may flatten, but not fold back
    return Naming(
        np.tensordot(odds / odds.sum(), names, 1),
        warp,
        (expected.terms * warp).sum(axis=-1) + shifts.T[tiles.zone],
        float(found.score[best] + np.log(odds.sum())),
    )


def _telling_first(evidence: Evidence) -> np.ndarray:
    """The busiest place, then always a busy one far from those before: these pin the warp down soonest."""
    apart = np.linalg.norm(evidence.centre[:, None] - evidence.centre, axis=-1) + 1e-6
    order, nearest = [], np.full(len(apart), APART_DEG)
    for _ in apart:
        order.append(int(np.argmax(np.sqrt(evidence.share) * nearest)))
        nearest = np.minimum(nearest, apart[order[-1]])
        nearest[order[-1]] = -1
    return np.array(order, int)


def _evidence(places: Places, tiles: Tiles) -> Evidence:
    # The head is a second reading of where a place is, worth the more the further it turns.
    slope, intercept = head_on_gaze(places)
    pointer, helper = places.centre[:, :HELPER], places.centre[:, HELPER:]
    centre = pointer + (helper - intercept - slope * pointer) * slope / (slope**2 + 1)
    total, arrivals = max(places.samples.sum(), 1), places.arrivals.sum()
    share = places.samples / total
    weight = np.sqrt(np.minimum(1, places.samples / max(WHOLE_SAMPLES, WHOLE_SHARE * total)))
    busy = (places.arrivals + HABIT_ARRIVALS * share) / (arrivals + HABIT_ARRIVALS)
    belief = HABIT_WEIGHT * (arrivals + HABIT_ARRIVALS / 4) / (arrivals + HABIT_ARRIVALS)
    usual = tiles.zone_share + TASK_SHARE * np.outer(np.maximum(0, share - TASK_FROM_SHARE), tiles.is_task)
    reward = belief * busy[:, None] * np.log(usual) - weight[:, None] * _oddness(places, tiles)
    return Evidence(centre, weight, share, reward)


def _oddness(places: Places, tiles: Tiles) -> np.ndarray:
    """(P, Z) Quality falls as the eyes turn away, so a place of low quality is not a zone near the middle."""
    off_centre_deg = np.bincount(tiles.zone, tiles.weight * np.linalg.norm(tiles.centre_deg * [1, 1.5], axis=1))
    fall = 1 - places.quality / places.quality.max(initial=1e-3)
    excess = np.maximum(0, fall[:, None] - np.maximum(USUAL_FALL, off_centre_deg / NO_QUALITY_DEG))
    oddness = (excess / FALL_SD) ** 2 / 2
    oddness[:, -1] += OTHER_ODDNESS * (1 - 2 * fall)
    return oddness


def _expectation(tiles: Tiles, kinds: np.ndarray) -> Expectation:
    gain, sides, plausibility = kinds[:, :2], kinds[:, 2], kinds[:, 3]
    tile_terms = terms(tiles.centre_deg)
    shrink = np.sqrt(gain * gain[:, :1])  # errors in pitch shrink less than its gain does

    mean = np.zeros((len(kinds), 2, TERMS + len(tiles.zone_share)))
    mean[:, :, GAIN], mean[:, 0, SIDES] = gain, sides
    spread = np.empty(mean.shape[1:])
    spread[:, GAIN], spread[:, TILT], spread[:, SIDES] = GAIN_SD, TILT_SD, ARCH_SD
    spots = SPOT_SHARE * tiles.weight * np.minimum(tiles.variance, TILE_DEG**2 / 12).T
    spot_variance = np.array([np.bincount(tiles.zone, axis) for axis in spots])
    spot_variance[:, -1] = 0  # `other` is many places, which do not move together
    spread[:, TERMS:], spread[:, OFFSET] = np.sqrt(SHIFT_SD_DEG**2 + spot_variance), 0
    variance = (spread * shrink[..., None]) ** 2
    variance[:, :, OFFSET], variance[:, 0, SIDES] = OFFSET_SD_DEG**2, SIDES_SD**2

    tile_gain = gain[:, None] + np.outer(sides, tile_terms[:, 0, SIDES] != 0)[..., None] * [1, 0]
    scatter = SCATTER_DEG + SCATTER_GROWTH * np.linalg.norm(tiles.centre_deg, axis=1, keepdims=True)
    noise = tile_gain**2 * (1 - SPOT_SHARE) * tiles.variance + (shrink[:, None] * scatter) ** 2
    prior = tiles.weight * tiles.zone_share[tiles.zone] ** SHARE_POWER
    return Expectation(tiles.zone, tile_terms, prior, noise, mean, variance, np.log(plausibility))
