"""Gaussian Binary Gravity (2.3.4): clusters of fixed size, each pulled by the points that it wins."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.cabin import Cabin
from gazewise.drive.thesis.frames import CONE_DEG

# Run to convergence, rare clusters wander by tens of degrees; stopping early is what holds them.
TOLERANCE_DEG = 0.1
MAX_ITERATIONS = 40


class Clusters(NamedTuple):
    """One Gaussian for each zone, in the cabin's order."""

    centres_deg: np.ndarray  # (K, 2)
    deviations_deg: np.ndarray  # (K, 2)


def start_clusters(cabin: Cabin) -> Clusters:
    """On each zone, with a quarter of its size as the deviation, widened by the gaze cone."""
    sizes = np.array([zone.bounds_deg[1] - zone.bounds_deg[0] for zone in cabin.zones])
    return Clusters(np.array([zone.centre_deg for zone in cabin.zones]), np.hypot(sizes / 4, CONE_DEG))


def settle(
    clusters: Clusters, points_deg: np.ndarray, quality: np.ndarray, predict: Callable[[Clusters], np.ndarray]
) -> Clusters:
    """Move the centres until they rest (equation 2.24). `predict` gives the points' probabilities."""
    for _ in range(MAX_ITERATIONS if len(points_deg) else 0):
        moves = _pull(clusters.centres_deg, points_deg, quality, predict(clusters))
        clusters = clusters._replace(centres_deg=clusters.centres_deg + moves)
        if np.hypot(*moves.T).max() < TOLERANCE_DEG:
            break
    return clusters


def memberships(points_deg: np.ndarray, clusters: Clusters) -> np.ndarray:
    """(N, K): the clusters' densities at each point, normalised (equation 2.21)."""
    table = _log_densities(points_deg, *clusters)
    np.exp(table, out=table)  # NumPy's exponential is vectorised and Numba's is not
    table /= np.einsum("nk->n", table)[:, None]
    return table


@compiled
def _log_densities(points_deg: np.ndarray, centres_deg: np.ndarray, deviations_deg: np.ndarray) -> np.ndarray:
    """Each row relative to its highest, so that far points do not underflow."""
    count = len(centres_deg)
    table = np.empty((len(points_deg), count))
    heights, scales = np.empty(count), np.empty((count, 2))
    for k in range(count):
        heights[k] = -np.log(deviations_deg[k, 0] * deviations_deg[k, 1])
        scales[k, 0], scales[k, 1] = 1 / deviations_deg[k, 0], 1 / deviations_deg[k, 1]
    for point in range(len(points_deg)):
        highest = -1e300
        for k in range(count):
            across = (points_deg[point, 0] - centres_deg[k, 0]) * scales[k, 0]
            up = (points_deg[point, 1] - centres_deg[k, 1]) * scales[k, 1]
            table[point, k] = heights[k] - (across * across + up * up) / 2
            highest = max(highest, table[point, k])
        for k in range(count):
            table[point, k] = max(table[point, k] - highest, -100.0)
    return table


@compiled
def _pull(centres_deg: np.ndarray, points_deg: np.ndarray, quality: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """Equations 2.22 and 2.23, where M counts all the points."""
    moves = np.zeros(centres_deg.shape)
    for point in range(len(points_deg)):
        winner = 0
        for k in range(len(centres_deg)):
            if beliefs[point, k] > beliefs[point, winner]:
                winner = k
        weight = beliefs[point, winner] * quality[point] / len(points_deg)
        for axis in range(2):
            moves[winner, axis] += (points_deg[point, axis] - centres_deg[winner, axis]) * weight
    return moves
