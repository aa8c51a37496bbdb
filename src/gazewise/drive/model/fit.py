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

MAX_DOUBT = 0.6  # of the probability, spread over all zones, when nothing could be learned
DOUBT_GLANCES, DOUBT_SAMPLES = 1.5, 60  # with this few of either, half of that
JUMPINESS = (1.7, 2.2)  # from what noise has to what the least clear driving has


class Effort(NamedTuple):
    grains: tuple[Grain, ...]  # the places are found and named once for each, and the names are pooled
    beam_width: int
    agreement: float  # namings that agree back each other up, so their pooled odds are sharpened by this power


THOROUGH = Effort(
    (Grain(0.06, 1.5, 4), Grain(0.08, 1, 4), Grain(0.1, 2, 3), Grain(0.11, 0.7, 3), Grain(0.13, 1, 3)), 128, 1.5
)
QUICK = Effort((Grain(0.11, 1.7, 3),), 32, 1.0)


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
    view = choose_view(samples)
    points = to_points(samples, *view)
    time_s = samples[:, TIME].copy()
    drift = posture(time_s, points) if view.by_head else np.zeros((len(points), TRUST), np.float32)
    points[:, :TRUST] -= drift
    cuts = find_places(time_s, points, effort.grains, view.by_head)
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
    jumpiness = _jumpiness(points[seen, POINTER])
    return Model(
        view, warp, fitted.looks, fitted.transitions, _confusion(fitted.beliefs, names, places, jumpiness, effort.agreement), spots,
        seen @ fitted.beliefs * SAMPLE_S, places, jumpiness, fitted.beliefs.argmax(axis=1),
        fitted.drift, fitted.pull,
    )  # fmt: skip


def _centre_on_road(warp: np.ndarray, looks: Looks, tiles: Tiles) -> tuple[np.ndarray, np.ndarray]:
    """The warp whose offset puts the driver's own road at the cabin's, and each zone's spot under it."""
    member = np.arange(len(tiles.zone_share))[:, None] == tiles.zone
    seen = (member * looks.table[WEIGHT]) @ looks.table[MEAN : MEAN + HELPER].T.astype(float)
    road = (member[tiles.road] * tiles.weight) @ tiles.centre_deg
    warp = warp.copy()
    warp[:, OFFSET] += seen[tiles.road] - (terms(road[None])[0] * warp).sum(axis=1)
    return warp, np.array([unwarp(yaw, pitch, warp) for yaw, pitch in seen])


def _jumpiness(yaw_deg: np.ndarray) -> float:
    """The root mean square of a step over its median. Glances are rests and jumps; noise and drift give 1.5."""
    steps = np.sort(np.abs(yaw_deg[3:] - yaw_deg[:-3]))
    return float(np.sqrt(np.mean(steps**2)) / max(steps[len(steps) // 2], 0.01)) if len(steps) else 0.0


def _confusion(
    beliefs: np.ndarray, names: np.ndarray, places: Places, jumpiness: float, agreement: float
) -> np.ndarray:
    """More frames make a zone's cluster surer, but not its name, so the doubt about names is applied afterwards."""
    counts = (beliefs.T @ names + np.eye(names.shape[1])) ** agreement
    few_glances = 1 / (1 + (places.arrivals.sum() / DOUBT_GLANCES) ** 2)
    few_samples = 1 / (1 + (len(beliefs) / DOUBT_SAMPLES) ** 4)
    doubt = MAX_DOUBT * max(few_glances, few_samples, float(np.interp(jumpiness, JUMPINESS, (1, 0))))
    return ((1 - doubt) * counts / counts.sum(axis=1, keepdims=True) + doubt / len(counts)).astype(np.float32)
