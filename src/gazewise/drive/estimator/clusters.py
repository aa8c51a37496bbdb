"""Cutting a drive's points into small clusters. One zone takes several; the namer tells which belong together."""

import numpy as np

from gazewise.core.compiled import compiled, inlined

CLUSTERS = 48
AXIS_WEIGHTS = np.array([1, 1.4, 1, 1.4, 8], np.float32)  # zones lie closer in pitch than in yaw
ROUNDS = 2  # of k-means; the cut need not be a good one


def without_spikes(points: np.ndarray) -> np.ndarray:
    """A running median of three, so that no cluster is spent on a glint or on eyes in flight."""
    calm = points.copy()
    before, after = points[:-2], points[2:]
    calm[1:-1] = np.clip(points[1:-1], np.minimum(before, after), np.maximum(before, after))
    return calm


def cut(points: np.ndarray, seed: int) -> np.ndarray:
    """Each point's cluster, by k-means++. Its seeds favour far points, so that a rare look gets a cluster."""
    member, nearest = np.zeros(len(points), np.int32), np.empty(len(points), np.float32)
    columns = np.ascontiguousarray((points * AXIS_WEIGHTS).T)
    centres = np.zeros((CLUSTERS, len(columns)), np.float32)
    _cut(columns, np.random.default_rng(seed).random(CLUSTERS), centres, member, nearest)
    return member


@compiled
def _cut(columns: np.ndarray, draws: np.ndarray, centres: np.ndarray, member: np.ndarray, nearest: np.ndarray) -> None:
    count = len(member)
    for point in range(count):
        nearest[point] = 1e9
    for cluster in range(CLUSTERS):
        chosen = _draw(nearest, draws[cluster])
        for axis in range(len(columns)):
            centres[cluster, axis] = columns[axis, chosen]
        _claim(columns, centres[cluster], cluster, member, nearest)
    for _ in range(ROUNDS):
        sums = np.zeros((CLUSTERS, len(columns) + 1))
        for point in range(count):
            nearest[point] = 1e9
            sums[member[point], -1] += 1
            for axis in range(len(columns)):
                sums[member[point], axis] += columns[axis, point]
        for cluster in range(CLUSTERS):
            if sums[cluster, -1]:
                for axis in range(len(columns)):
                    centres[cluster, axis] = sums[cluster, axis] / sums[cluster, -1]
                _claim(columns, centres[cluster], cluster, member, nearest)


@inlined
def _draw(weights: np.ndarray, draw: float) -> int:
    """A point in proportion to its weight, out of every other one: neighbours in time are alike."""
    left = 0.0
    for point in range(0, len(weights), 2):
        left += weights[point]
    left *= draw
    for point in range(0, len(weights), 2):
        left -= weights[point]
        if left <= 0:
            return point
    return 0


@inlined
def _claim(columns: np.ndarray, centre: np.ndarray, cluster: int, member: np.ndarray, nearest: np.ndarray) -> None:
    a, b, c, d, e = centre[0], centre[1], centre[2], centre[3], centre[4]
    for point in range(len(member)):
        distance = (columns[0, point] - a) ** 2 + (columns[1, point] - b) ** 2 + (columns[2, point] - c) ** 2
        distance += (columns[3, point] - d) ** 2 + (columns[4, point] - e) ** 2
        member[point] = np.int32(cluster) if distance < nearest[point] else member[point]
        nearest[point] = min(distance, nearest[point])
