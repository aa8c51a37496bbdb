"""Self-calibration: from unlabelled samples to a model of this driver and tracker."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.model.drift import posture
from gazewise.drive.model.looks import MEAN, WEIGHT, Looks
from gazewise.drive.model.naming import name_places
from gazewise.drive.model.places import Grain, Places, find_places
from gazewise.drive.model.refine import expected_looks, refine
from gazewise.drive.model.signals import SAMPLE_S, TIME
from gazewise.drive.model.tiles import Tiles
from gazewise.drive.model.view import HELPER, POINTER, TRUST, View, choose_view, to_points
from gazewise.drive.model.warp import OFFSET, terms, unwarp

DOUBT_GLANCES = 1.0  # with this few glances, half of what is believed is just the usual shares of time
AGREEMENT = 1.5  # places that share a zone back each other's name, so their pooled odds are sharpened by this power


class Effort(NamedTuple):
    grains: tuple[Grain, ...]  # the places are found and named once for each, and the names are pooled
    beam_width: int


THOROUGH = Effort(
    (Grain(0.06, 1.5, 4), Grain(0.08, 1, 4), Grain(0.1, 2, 3), Grain(0.11, 0.7, 3), Grain(0.13, 1, 3)), 128
)
QUICK = Effort((Grain(0.11, 1.7, 3),), 32)


class Model(NamedTuple):
    view: View
    warp: np.ndarray  # (2, TERMS) from true directions to the pointer
    looks: Looks
    transitions: np.ndarray  # (STEP_KINDS, Z, Z)
    confusion: np.ndarray  # (Z, Z) given the zone as named, the probability of each true name
    spot_deg: np.ndarray  # (Z, 2) where the driver looks in each zone
    zone_seconds: np.ndarray  # (Z)
    places: Places
    log_evidence: float
    drift: np.ndarray  # (N, 4) at each sample
    pull: np.ndarray  # on the drift, after the last sample


def fit_model(samples: np.ndarray, tiles: Tiles, effort: Effort) -> Model:
    view = choose_view(samples)
    points = to_points(samples, *view)
    time_s = samples[:, TIME].copy()
    drift = posture(time_s, points) if view.by_head else np.zeros((len(points), TRUST), np.float32)
    points[:, :TRUST] -= drift
    cuts = find_places(points, effort.grains, view.by_head)
    namings = [name_places(places, tiles, view.by_head, effort.beam_width) for places in cuts]
    names = np.full((len(points), len(tiles.zone_share)), 1e-3, np.float32)
    for places, naming in zip(cuts, namings, strict=True):
        names += np.pad(naming.probabilities, ((0, 1), (0, 0))).astype(np.float32)[places.of_sample]
    # The tiles start from the naming that is most like the rest.
    centres = np.array([naming.tile_centre for naming in namings])
    typical = int(np.abs(centres - np.median(centres, axis=0)).sum(axis=(1, 2)).argmin())
    places, naming = cuts[typical], namings[typical]
    expected = expected_looks(places, naming, tiles, view.by_head)
    fitted = refine(time_s, points, drift, names, expected, tiles, view.by_head)
    warp, spots = _centre_on_road(naming.warp, fitted.looks, tiles)
    seen = ~np.isnan(points[:, POINTER])
    return Model(
        view, warp, fitted.looks, fitted.transitions, _confusion(fitted.beliefs, names, places, tiles), spots,
        seen @ fitted.beliefs * SAMPLE_S, places, naming.log_evidence, fitted.drift, fitted.pull,
    )  # fmt: skip


def _centre_on_road(warp: np.ndarray, looks: Looks, tiles: Tiles) -> tuple[np.ndarray, np.ndarray]:
    """The warp whose offset puts the driver's own road at the cabin's, and each zone's spot under it."""
    member = np.arange(len(tiles.zone_share))[:, None] == tiles.zone
    seen = (member * looks.table[WEIGHT]) @ looks.table[MEAN : MEAN + HELPER].T.astype(float)
    road = (member[tiles.road] * tiles.weight) @ tiles.centre_deg
    warp = warp.copy()
    warp[:, OFFSET] += seen[tiles.road] - (terms(road[None])[0] * warp).sum(axis=1)
    return warp, np.array([unwarp(yaw, pitch, warp) for yaw, pitch in seen])


def _confusion(beliefs: np.ndarray, names: np.ndarray, places: Places, tiles: Tiles) -> np.ndarray:
    """More frames make a zone's cluster surer, but not its name, so the doubt about names is applied afterwards."""
    counts = (beliefs.T @ names + np.eye(len(tiles.zone_share))) ** AGREEMENT
    doubt = DOUBT_GLANCES**2 / (DOUBT_GLANCES**2 + places.arrivals.sum() ** 2) / 2
    return ((1 - doubt) * counts / counts.sum(axis=1, keepdims=True) + doubt * tiles.zone_share).astype(np.float32)
