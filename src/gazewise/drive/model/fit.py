"""Self-calibration: from unlabelled samples to a model of this driver and tracker."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.model.doubt import confuse, doubt, jumpiness
from gazewise.drive.model.drift import posture
from gazewise.drive.model.looks import MEAN, WEIGHT, Looks
from gazewise.drive.model.naming import Naming, name_places
from gazewise.drive.model.places import Grain, Places, find_places
from gazewise.drive.model.refine import expected_looks, refine
from gazewise.drive.model.signals import SAMPLE_S, TIME
from gazewise.drive.model.tiles import Tiles
from gazewise.drive.model.view import HELPER, POINTER, TRUST, View, choose_view, to_points
from gazewise.drive.model.warp import OFFSET, terms, unwarp


class Effort(NamedTuple):
    grains: tuple[Grain, ...]  # the places are found and named once for each, and the names are pooled
    beam_width: int
    agreement: float  # namings that agree back each other up, so their pooled odds are sharpened by this power


THOROUGH = Effort(
    (Grain(0.06, 1.5, 4), Grain(0.08, 1, 4), Grain(0.1, 2, 3), Grain(0.11, 0.7, 3), Grain(0.13, 1, 3)), 128, 1.5
)
QUICK = Effort((Grain(0.08, 1.5, 3), Grain(0.12, 1, 4)), 24, 1.15)


class Model(NamedTuple):
    view: View
    warp: np.ndarray  # (2, TERMS) from true directions to the pointer
    looks: Looks
    transitions: np.ndarray  # (STEP_KINDS, Z, Z)
    confusion: np.ndarray  # (Z, Z) given the zone as named, the probability of each true name
    spot_deg: np.ndarray  # (Z, 2) where the driver looks in each zone
    zone_seconds: np.ndarray  # (Z)
    places: Places
    jumpiness: float
    sample_zone: np.ndarray  # (N)
    drift: np.ndarray  # (N, 4) at each sample
    pull: np.ndarray  # on the drift, after the last sample


def fit_model(samples: np.ndarray, tiles: Tiles, effort: Effort) -> Model:
    """Find the driver's own places, name them after the cabin's zones, and fit those zones to the samples."""
    view = choose_view(samples)
    time_s, points = samples[:, TIME].copy(), to_points(samples, *view)
    drift = posture(time_s, points) if view.by_head else np.zeros((len(points), TRUST), np.float32)
    points[:, :TRUST] -= drift

    cuts = find_places(time_s, points, effort.grains, view.by_head)
    namings = [name_places(places, tiles, view.by_head, effort.beam_width) for places in cuts]
    names, typical = _pool(cuts, namings)
    places, naming = cuts[typical], namings[typical]

    expected = expected_looks(places, naming, tiles, view.by_head)
    looks, transitions, beliefs, drift, pull = refine(time_s, points, drift, names, expected, tiles, view.by_head)

    warp, spot_deg = _centre_on_road(naming.warp, looks, tiles)
    seen = ~np.isnan(points[:, POINTER])
    jumpy = jumpiness(points[seen, POINTER])
    confusion = confuse(beliefs, names, effort.agreement, doubt(places, jumpy, warp if view.by_head else None))
    seconds, zone = seen.astype(np.float32) @ beliefs * SAMPLE_S, beliefs.argmax(axis=1)
    return Model(view, warp, looks, transitions, confusion, spot_deg, seconds, places, jumpy, zone, drift, pull)


def _pool(cuts: list[Places], namings: list[Naming]) -> tuple[np.ndarray, int]:
    """Each sample's (N, Z) summed odds for the names of its places, and which naming is most like the rest."""
    names = np.float32(1e-3) + sum(
        np.pad(naming.probabilities, ((0, 1), (0, 0))).astype(np.float32).take(places.of_sample, axis=0)
        for places, naming in zip(cuts, namings, strict=True)
    )
    centres = np.array([naming.tile_centre for naming in namings])
    unlikeness = np.abs(centres - np.median(centres, axis=0)).sum(axis=(1, 2))
    return np.asarray(names), int(np.argmax(unlikeness < unlikeness.min() + 1e-6))  # two always tie: take the first


def _centre_on_road(warp: np.ndarray, looks: Looks, tiles: Tiles) -> tuple[np.ndarray, np.ndarray]:
    """The warp whose offset puts the driver's own road at the cabin's, and each zone's spot under it."""
    member = np.arange(len(tiles.zone_share))[:, None] == tiles.zone
    seen = (member * looks.table[WEIGHT]) @ looks.table[MEAN : MEAN + HELPER].T.astype(float)
    road = (member[tiles.road] * tiles.weight) @ tiles.centre_deg
    warp = warp.copy()
    warp[:, OFFSET] += seen[tiles.road] - (terms(road[None])[0] * warp).sum(axis=1)
    return warp, np.array([unwarp(yaw, pitch, warp) for yaw, pitch in seen])
