"""The namer: a small transformer that reads a drive's clusters beside the cabin's zones, and says which is which.

It works in rounds. Each guesses the tracker's warp, lays the clusters over the cabin, names them, and tells the next
round what it found. The code runs on NumPy arrays, and in training on PyTorch's.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gazewise.drive.estimator.summary import Summary

ROUNDS = (2, 1, 2)  # attention layers in each
HEADS, MESSAGE_SIZE = 2, 16
FAULTS = ("none", "mirrored", "upside_down", "exchanged", "opposed", "no_glances")
QUERY_SIZE = 16

Array = Any  # of either library
Weights = Mapping[str, Array]


class Backend(NamedTuple):
    """The array library, and the steps that it has a quicker way to do."""

    xp: Any
    linear: Callable[[Array, Array, Array], Array]
    relu: Callable[[Array], Array]
    norm: Callable[[Array], Array]
    softmax: Callable[[Array], Array]
    split: Callable[[Array, list[int], int], Sequence[Array]]  # into parts of these sizes, along an axis


class Naming(NamedTuple):
    """What one round found, for B cuts of K clusters and Z zones."""

    logits: Array  # (B, K, Z)
    direction_deg: Array  # (B, K, 2) where each cluster really lies, from the road's centre
    road: Array  # (B, 1, 4) the point at which the tracker reports the road
    scale: Array  # (B, 1, 4) true degrees for each reported one


class Mixture(NamedTuple):
    """What the follower needs: a component for each cluster, and one for each zone where the warp puts it."""

    mean: Array  # (B, K + Z, POINT_SIZE)
    precision: Array  # (B, K + Z, POINT_SIZE)
    weight: Array  # (B, K + Z)
    names: Array  # (B, K + Z, Z) each component's probability of each zone
    keys: Array  # (B, Z, QUERY_SIZE) what the follower knows of each zone
    context: Array  # (B, follower's width) and of the drive
    faults: Array  # (B, len(FAULTS)) logits


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))  # clear of slow subnormals
    return odds / odds.sum(axis=-1, keepdims=True)


def _norm(rows: np.ndarray) -> np.ndarray:
    rows = rows - rows @ np.full((rows.shape[-1], 1), 1 / rows.shape[-1], np.float32)
    return rows / np.sqrt(np.vecdot(rows, rows)[..., None] / rows.shape[-1] + 1e-5)


NUMPY = Backend(
    np,
    lambda rows, matrix, bias: rows @ matrix + bias,
    lambda rows: np.maximum(rows, 0),
    _norm,
    _softmax,
    lambda rows, sizes, axis: np.split(rows, list(accumulate(sizes[:-1])), axis),
)


class Namer:
    def __init__(self, weights: Weights, backend: Backend = NUMPY) -> None:
        self.weights, self.backend, self.xp = weights, backend, backend.xp

    def __call__(self, summary: Summary) -> tuple[list[Naming], Mixture]:
        """Every round's naming, of which the last is the answer."""
        sizes, relu = [summary.share.shape[1], summary.box.shape[1]], self.backend.relu
        drive = self._dense("drive", summary.drive)[:, None]
        clusters = self._dense("cluster.out", relu(self._dense("cluster.in", summary.clusters) + drive))
        zones = self._dense("zone.out", relu(self._dense("zone.in", summary.zones)))
        tokens, namings = self._join([clusters, zones], 1), []
        for number, layers in enumerate(ROUNDS):
            for layer in range(layers):
                tokens = self._layer(f"round{number}.layer{layer}", tokens, summary.neighbours)
            clusters, zones = self.backend.split(self.backend.norm(tokens), sizes, 1)
            namings.append(self._name(f"round{number}", clusters, zones, summary))
            if number + 1 < len(ROUNDS):
                tokens = tokens + self._tell(f"round{number}", clusters, zones, namings[-1], summary)
        return namings, self._mixture(clusters, zones, namings[-1], summary)

    def _dense(self, name: str, rows: Array) -> Array:
        return self.backend.linear(rows, self.weights[f"{name}.matrix"], self.weights[f"{name}.bias"])

    def _join(self, parts: list[Array], axis: int = -1) -> Array:
        return self.xp.concatenate(parts, axis=axis)

    def _layer(self, name: str, tokens: Array, neighbours: Array) -> Array:
        """Attention, with one more head by which a cluster hears from its neighbours in time."""
        cuts, length, width = tokens.shape
        count, split = neighbours.shape[1], self.backend.split
        *heads, message = split(
            self._dense(f"{name}.heads", self.backend.norm(tokens)), [width] * 3 + [MESSAGE_SIZE], 2
        )
        query, key, value = (head.reshape(cuts, length, HEADS, -1).swapaxes(1, 2) for head in heads)
        heard = self.backend.softmax(query / 6 @ key.swapaxes(2, 3)) @ value
        of_clusters, of_zones = split(message, [count, length - count], 1)
        in_time = self._join([neighbours @ of_clusters, of_zones], 1)
        heard = self._join([heard.swapaxes(1, 2).reshape(cuts, length, width), in_time])
        tokens = tokens + self._dense(f"{name}.merge", heard)
        thought = self.backend.relu(self._dense(f"{name}.widen", self.backend.norm(tokens)))
        return tokens + self._dense(f"{name}.narrow", thought)

    def _name(self, name: str, clusters: Array, zones: Array, summary: Summary) -> Naming:
        xp, angles = self.xp, summary.centre[..., :4]
        said, asked = self._dense(f"{name}.say", clusters), self._dense(f"{name}.ask", zones)
        roadness = said[..., 0] + xp.log(summary.share + 1e-6)
        road = self.backend.softmax(roadness)[:, None] @ angles
        scale = xp.exp(said[..., 1:5].mean(axis=1, keepdims=True) / 2)
        direction_deg = ((angles - road) * scale)[..., :2] + 6 * said[..., 5:7]

        box = summary.box[:, None]
        across, up = (abs(direction_deg[..., axis, None] - box[..., axis]) for axis in range(2))
        beyond = self.backend.relu(across - box[..., 2]) ** 2 + 2 * self.backend.relu(up - box[..., 3]) ** 2
        off_centre = (across / (box[..., 2] + 3)) ** 2 + (up / (box[..., 3] + 3)) ** 2
        strict = 1 + asked[:, None, :, :3]
        logits = said[..., 8:] @ asked[..., 8:].swapaxes(1, 2) / 4 + 8 * strict[..., 2] * summary.votes
        logits = logits - strict[..., 0] * xp.log1p(beyond / 25) - strict[..., 1] * xp.log1p(off_centre)
        return Naming(logits, direction_deg, road, scale)

    def _tell(self, name: str, clusters: Array, zones: Array, naming: Naming, summary: Summary) -> Array:
        """A cluster learns where it lies and which zones it may be. A zone learns who claims it, and how much."""
        xp, names = self.xp, self.backend.softmax(naming.logits)
        miss = naming.direction_deg - names @ summary.box[..., :2]
        placed = self._join([naming.direction_deg / 25, xp.tanh(miss / 8), (names * names).sum(axis=2, keepdims=True)])
        claims = (names * summary.share[..., None] ** 0.5).swapaxes(1, 2)
        claimed = claims.sum(axis=2, keepdims=True) + 0.01
        to_clusters = self._dense(f"{name}.to_cluster", self._join([names @ zones, 2 * placed]))
        from_clusters = claims @ self._join([clusters, 2 * placed]) / claimed
        to_zones = self._dense(f"{name}.to_zone", self._join([from_clusters, xp.log(claimed) + 2]))
        return self._join([to_clusters, to_zones], 1)

    def _mixture(self, clusters: Array, zones: Array, naming: Naming, summary: Summary) -> Mixture:
        xp = self.xp
        of_clusters, of_zones = self._dense("cluster.component", clusters), self._dense("zone.component", zones)
        of_drive = self._dense("verdict", self.backend.relu(self._dense("pool", clusters)).mean(axis=1))
        gaze = summary.box[..., :2] / naming.scale[..., :2]
        head = gaze * of_drive[:, None, :2] / 2
        expected = self._join([self._join([gaze, head]) + naming.road, 0 * gaze[..., :1]])
        said = self._join([of_clusters, of_zones[..., : of_clusters.shape[2]]], 1)
        shift = self._join([3 * said[..., :4], said[..., 4:5] / 4])
        precision = xp.exp(self._join([said[..., 5:9] - 2.5, said[..., 9:10] + 1]).clip(-12, 4))
        weight = self._join([summary.share**0.5 + 1e-6, 0.03 + 0 * gaze[..., 0]]) * xp.exp(said[..., 10].clip(-8, 8))
        own = xp.eye(zones.shape[1], dtype=xp.float32) + 0 * gaze[..., :1]
        return Mixture(
            self._join([summary.centre, expected], 1) + shift,
            precision,
            weight,
            self._join([self.backend.softmax(naming.logits), own], 1),
            of_zones[..., -QUERY_SIZE:],
            of_drive[:, 2 + len(FAULTS) :],
            of_drive[:, 2 : 2 + len(FAULTS)],
        )
