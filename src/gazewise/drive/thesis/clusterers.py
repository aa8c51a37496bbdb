"""The clusterers that the thesis weighs and sets aside (2.3). Each cluster is named after the nearest zone."""

import warnings
from collections.abc import Callable
from functools import wraps

import numpy as np
from scipy.sparse import block_array, coo_array, csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import Estimate
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.frames import Frames, as_estimate
from gazewise.drive.thesis.gravity import memberships, start_clusters

SAMPLE_FRAMES = 5000  # the fit sees this many, evenly spread; DBSCAN's memory grows with the square
FUZZINESS, FUZZY_TOLERANCE, FUZZY_ITERATIONS = 2, 1e-3, 200  # m and epsilon of equations 2.9 to 2.11
RADIUS_DEG, CORE_SHARE = 2.0, 0.003  # a core point has this share of the sample within about a tracker's error
ANCHOR_DEG = 3.0  # points this near to a zone's centre must be linked, and cannot be linked to another's

# From the sample, all the points and the cabin, to the points' (N, zones + 1) probabilities.
Clusterer = Callable[[np.ndarray, np.ndarray, Cabin], np.ndarray]


def _method(cluster: Clusterer) -> Callable[[DriveLog, Cabin], Estimate]:
    @wraps(cluster)
    def run(log: DriveLog, cabin: Cabin) -> Estimate:
        frames = Frames.of(log).require_gaze()
        points = frames.gaze_deg[frames.with_gaze]
        if len(points) <= cabin.other:
            raise InputError(f"{len(points)} frames of gaze are too few for {cabin.other} clusters; give a longer log")
        sample = points[np.linspace(0, len(points) - 1, min(len(points), SAMPLE_FRAMES)).astype(int)]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the verdict is "unrated"
            return as_estimate(cabin, frames.gaze_deg, cluster(sample, points, cabin))

    return run


@_method
def em(sample: np.ndarray, points: np.ndarray, cabin: Cabin) -> np.ndarray:
    """Started where Gaussian Binary Gravity is, but free to change the clusters' shapes and weights."""
    centres, deviations = start_clusters(cabin)
    mixture = GaussianMixture(
        len(centres),
        weights_init=np.full(len(centres), 1 / len(centres)),
        means_init=centres,
        precisions_init=np.eye(2) / deviations[:, None] ** 2,
        random_state=0,
    ).fit(sample)
    return mixture.predict_proba(points) @ _names(mixture.means_, cabin)


@_method
def kmeans(sample: np.ndarray, points: np.ndarray, cabin: Cabin) -> np.ndarray:
    means = KMeans(cabin.other, random_state=0).fit(sample)
    return _names(means.cluster_centers_, cabin)[means.predict(points)]


@_method
def fuzzy(sample: np.ndarray, points: np.ndarray, cabin: Cabin) -> np.ndarray:
    def belonging(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
        nearness = (cdist(points, centres, "sqeuclidean") + 1e-9) ** (-1 / (FUZZINESS - 1))
        return nearness / nearness.sum(axis=1, keepdims=True)

    shares = np.random.default_rng(0).dirichlet(np.ones(cabin.other), len(sample))
    for _ in range(FUZZY_ITERATIONS):
        weights = shares**FUZZINESS
        centres = weights.T @ sample / weights.sum(axis=0)[:, None]
        shares, before = belonging(sample, centres), shares
        if np.abs(shares - before).max() < FUZZY_TOLERANCE:
            break
    return belonging(points, centres) @ _names(centres, cabin)


@_method
def dbscan(sample: np.ndarray, points: np.ndarray, cabin: Cabin) -> np.ndarray:
    cores, groups = _dense_cores(sample)
    return _spread(cores, _group_names(cores, groups, cabin), points, cabin)


@_method
def cdbscan(sample: np.ndarray, points: np.ndarray, cabin: Cabin) -> np.ndarray:
    """Neighbours are linked nearest first, except where that would join the anchors of two zones."""
    cores = np.unique(_dense_cores(sample)[0].round(1), axis=0)  # thinned, which bounds the number of links
    distances, anchors = KDTree(start_clusters(cabin).centres_deg).query(cores)
    anchored = distances < ANCHOR_DEG
    # With every anchor tied to one extra node first, a spanning tree can hold no other path between two anchors.
    links = KDTree(cores).sparse_distance_matrix(KDTree(cores), RADIUS_DEG, output_type="coo_matrix")
    links.data += 2  # a weight of zero would mean no link
    ties = coo_array(anchored[:, None].astype(float))
    forest = csgraph.minimum_spanning_tree(block_array([[links, ties], [ties.T, None]], format="csr"))
    groups = csgraph.connected_components(forest[:-1, :-1], directed=False)[1]
    zones = np.full(len(cores), -1)
    zones[groups[anchored]] = anchors[anchored]
    names = _group_names(cores, groups, cabin)
    held = zones[groups] >= 0
    names[held] = np.eye(cabin.other + 1)[zones[groups][held]]
    return _spread(cores, names, points, cabin)


def _dense_cores(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """DBSCAN's core points, and the cluster of each."""
    found = DBSCAN(RADIUS_DEG, min_samples=max(4, round(CORE_SHARE * len(sample)))).fit(sample)
    return found.components_, found.labels_[found.core_sample_indices_]


def _spread(cores: np.ndarray, names: np.ndarray, points: np.ndarray, cabin: Cabin) -> np.ndarray:
    """Each point takes the name of the nearest core point in reach. Noise is `other`."""
    nearest = KDTree(cores).query(points, distance_upper_bound=RADIUS_DEG)[1]
    return np.vstack([names, np.eye(cabin.other + 1)[cabin.other]])[nearest]


def _group_names(cores: np.ndarray, groups: np.ndarray, cabin: Cabin) -> np.ndarray:
    centres = np.column_stack([np.bincount(groups, axis) / np.bincount(groups) for axis in cores.T])
    return _names(centres, cabin)[groups]


def _names(centres_deg: np.ndarray, cabin: Cabin) -> np.ndarray:
    """(clusters, zones + 1), with a 1 at the nearest zone. Distance is measured by the zones' own sizes."""
    return np.eye(cabin.other + 1)[memberships(centres_deg, start_clusters(cabin)).argmax(axis=1)]
