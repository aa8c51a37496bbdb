"""Equation 4.4, the mean of the memberships over each frame's Gaussian, without sampling.

Frames share a few covariances. For each, the mean is the field of memberships blurred by that Gaussian and read
at the frame. On a lattice sheared to make the Gaussian round, the blur is two one-dimensional passes, so the
quadrature is done once for all frames.
"""

from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.thesis.gravity import Clusters, memberships

# The lattice must resolve both the Gaussian and the borders between clusters.
STEP_DEVIATIONS, STEP_DEG = 0.5, 3.0
REACH_DEVIATIONS = 3.5


class _Lattice(NamedTuple):
    rows: np.ndarray  # the frames that it serves
    places: np.ndarray  # (rows, 2) their means, in steps from the first node
    nodes_deg: np.ndarray  # (G, 2) line by line
    line: int  # nodes in a line
    kernels: list[np.ndarray]  # across lines, then along them


class Quadrature:
    """Call with clusters for the (N, K) probabilities of the Gaussians N(means[n], covariances[kinds[n]])."""

    def __init__(self, means_deg: np.ndarray, kinds: np.ndarray, covariances_deg2: np.ndarray) -> None:
        self._count = len(means_deg)
        self._lattices = [
            _lay_out(means_deg, np.flatnonzero(kinds == kind), covariances_deg2[kind])
            for kind in np.flatnonzero(np.bincount(kinds))
        ]

    def __call__(self, clusters: Clusters) -> np.ndarray:
        zones = len(clusters.centres_deg)
        table = np.empty((self._count, zones))
        for rows, places, nodes_deg, line, (across, along) in self._lattices:
            field = memberships(nodes_deg, clusters).ravel()
            field = _blur(_blur(field, across, line * zones), along, zones)
            _read(field, line, places, rows, table)
        return table


def _lay_out(means_deg: np.ndarray, rows: np.ndarray, covariance_deg2: np.ndarray) -> _Lattice:
    root = np.linalg.cholesky(covariance_deg2)
    steps = np.minimum(STEP_DEVIATIONS, STEP_DEG / np.linalg.norm(root, axis=0))
    basis = root * steps
    # Nodes lie on whole steps from zero, so that no frame's answer depends on which others are here.
    places = np.einsum("ij,nj->in", np.linalg.inv(basis), means_deg[rows], order="C")
    first, last = np.floor(places.min(axis=1)), np.floor(places.max(axis=1)) + 1
    kernels, ticks = [], []
    for axis, step in enumerate(steps):
        reach = int(np.ceil(REACH_DEVIATIONS / step))
        # Reading between nodes blurs too, by a variance of 1/6 of a step squared.
        kernel = np.exp(-0.5 * np.arange(-reach, reach + 1) ** 2 / (step**-2 - 1 / 6))
        kernels.append(kernel / kernel.sum())
        ticks.append(np.arange(first[axis] - reach, last[axis] + reach + 1))
    nodes = ticks[0][:, None, None] * basis[:, 0] + ticks[1][:, None] * basis[:, 1]
    return _Lattice(rows, np.ascontiguousarray(places.T - first), nodes.reshape(-1, 2), len(ticks[1]), kernels)


@compiled
def _blur(field: np.ndarray, kernel: np.ndarray, stride: int) -> np.ndarray:
    """Convolve a flat array at a stride. The result starts at the first entry with a whole neighbourhood."""
    blurred = np.zeros(len(field) - (len(kernel) - 1) * stride)
    for tap in range(len(kernel)):
        shifted = field[tap * stride :]
        for entry in range(len(blurred)):
            blurred[entry] += kernel[tap] * shifted[entry]
    return blurred


@compiled
def _read(field: np.ndarray, line: int, places: np.ndarray, rows: np.ndarray, table: np.ndarray) -> None:
    """Bilinear interpolation into these rows of the table."""
    zones = table.shape[1]
    nodes = field.reshape(-1, zones)
    for place in range(len(rows)):
        i, j = int(places[place, 0]), int(places[place, 1])
        u, v = places[place, 0] - i, places[place, 1] - j
        near, far, row = np.uint64(i * line + j), np.uint64((i + 1) * line + j), np.uint64(rows[place])
        one = np.uint64(1)  # unsigned indices skip the test for negative ones
        for k in range(zones):
            table[row, k] = (1 - u) * ((1 - v) * nodes[near, k] + v * nodes[near + one, k]) + u * (
                (1 - v) * nodes[far, k] + v * nodes[far + one, k]
            )
