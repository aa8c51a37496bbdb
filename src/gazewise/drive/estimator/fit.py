"""From remembered ticks to a model of the drive: summarise, name, and read off the tracker's warp."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimator.clarity import weighed_by_clarity
from gazewise.drive.estimator.clusters import CLUSTERS
from gazewise.drive.estimator.follower import to_emissions
from gazewise.drive.estimator.frames import Record
from gazewise.drive.estimator.namer import FAULTS, NUMPY, Namer
from gazewise.drive.estimator.points import find_origin, points_by_head
from gazewise.drive.estimator.settings import Settings
from gazewise.drive.estimator.summary import summarise
from gazewise.drive.estimator.weights import load_weights

LOW_DEG = 12.0  # under the road: mirrors and windows lie higher, and a look at them leaves the lids open
WARP_PRIOR_DEG2 = 3.0  # holds the warp to the namer's gains along an axis that the driver barely looks along
_BLAS = ThreadpoolController()


class Fit(NamedTuple):
    """Clusters are those of all cuts together."""

    memory: np.ndarray  # the ticks that it was fitted to
    emissions: Record
    member: np.ndarray  # (ticks) their clusters in the first cut
    names: np.ndarray  # (cuts, clusters, zones + 1) probabilities
    share: np.ndarray  # (cuts, clusters) of the ticks
    direction_deg: np.ndarray  # (cuts, clusters, 2) in the cabin's frame
    faults: dict[str, float]  # the probability of each

    @property
    def seconds(self) -> float:
        """Of tracking, at any frame rate."""
        steps_s = np.diff(self.memory["time_s"])
        return len(self.memory) * float(np.median(steps_s[:1000])) if len(steps_s) else 0.0


def fit_model(memory: np.ndarray, cabin: Cabin, settings: Settings) -> Fit:
    # The matrices are small. Sharing them between cores gains nothing, and costs tenfold beside another busy process.
    with _BLAS.limit(limits=1, user_api="blas"):
        return _fit_model(memory, cabin, settings)


def _fit_model(memory: np.ndarray, cabin: Cabin, settings: Settings) -> Fit:
    origin = find_origin(memory, cabin.side)
    cuts = min(max(settings.cut_ticks // len(memory), 1), settings.most_cuts)
    summary, member = summarise(memory, origin, cabin, range(cuts))
    (*_, naming), mixture = Namer(load_weights())(summary)
    names, by_head = mixture.names[:, :CLUSTERS], points_by_head(memory["angles_deg"])
    names[:] = weighed_by_clarity(names, summary.share, cabin, by_head)
    faults = dict(zip(FAULTS, NUMPY.softmax(mixture.faults.mean(axis=0)).tolist(), strict=True))
    direction_deg = naming.direction_deg * (cabin.side, 1) + cabin.zones[cabin.road].centre_deg
    emissions = to_emissions(origin, naming, mixture)
    gains = naming.scale.mean(axis=0)[0, :2] * (cabin.side, 1)
    emissions["warp"] = _fit_warp(summary.centre.reshape(-1, 5), direction_deg.reshape(-1, 2), summary.share, gains)
    emissions["doubt"], emissions["usually_has_gaze"] = faults["no_glances"], not by_head
    under_deg = [cabin.zones[cabin.road].centre_deg[1] - zone.centre_deg[1] for zone in cabin.zones]
    emissions["is_low"][: cabin.other + 1] = np.array([*under_deg, np.inf]) > LOW_DEG
    return Fit(memory, emissions, member[0], names, summary.share, direction_deg, faults)


def _fit_warp(centre: np.ndarray, direction_deg: np.ndarray, share: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """(3, 2): a direction is (yaw, pitch, 1) of its point times this. Weighted least squares on the clusters."""
    weight = np.sqrt(share.ravel()) * (1.05 - centre[:, 4])
    inputs = np.column_stack([centre[:, :2], np.ones(len(centre))])
    weighted = inputs.T * (weight / weight.sum())
    prior = np.diag([WARP_PRIOR_DEG2, WARP_PRIOR_DEG2, 0])
    return np.linalg.solve(weighted @ inputs + prior, weighted @ direction_deg + prior @ np.eye(3, 2) * gains)
