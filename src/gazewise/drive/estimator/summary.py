"""A drive and a cabin as the namer reads them: a row of features for each cluster and each zone.

The divisors only bring the features to a size near 1. A change here needs the weights trained again.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.cabin import USUAL_ZONES, Cabin
from gazewise.drive.estimator.clusters import CLUSTERS, cut, without_spikes
from gazewise.drive.estimator.frames import UNTOLD, Record
from gazewise.drive.estimator.points import POINT_SIZE, to_points

LAGS = (1, 3, 10, 30)  # in ticks: how the gaze arrives and leaves is told at each of these
DENSITY_RADII_DEG2 = np.array([18, 72, 300], np.float32)
OTHER_BOX_DEG = [[-15, -65], [35, -35]]  # a look at no zone is mostly at the lap
TRAITS = 2 * len(LAGS) + 19


class Summary(NamedTuple):
    """For B cuts of K clusters, and Z zones with `other` last."""

    drive: Any  # (B, features)
    clusters: Any  # (B, K, features)
    centre: Any  # (B, K, POINT_SIZE)
    share: Any  # (B, K) of the ticks
    neighbours: Any  # (B, K, K) the share of a cluster's neighbours in time that lie in each cluster
    votes: Any  # (B, K, Z) from known looks
    zones: Any  # (B, Z, features)
    box: Any  # (B, Z, 4) each zone's centre from the road's, and half its size


def summarise(memory: np.ndarray, origin: Record, cabin: Cabin, seeds: range) -> tuple[Summary, np.ndarray]:
    """One cut for each seed, and the (B, N) cluster of each tick."""
    raw = to_points(memory, origin)
    points = without_spikes(raw)
    member = np.stack([cut(points, seed) for seed in seeds])
    means = np.zeros((len(seeds), CLUSTERS, TRAITS + 2 * POINT_SIZE), np.float32)
    neighbours = np.zeros((len(seeds), CLUSTERS, CLUSTERS), np.float32)
    count = np.zeros((len(seeds), CLUSTERS), np.float32)
    _add_up(memory, raw, points, member, count, means, neighbours)
    means /= np.maximum(count, 1)[..., None]
    neighbours /= np.maximum(neighbours.sum(axis=2, keepdims=True), 1)
    centre, squares, traits = np.split(means, [POINT_SIZE, 2 * POINT_SIZE], axis=2)
    traits[..., -2] *= cabin.side  # the yaw rate
    share = count / len(points)

    few = np.sort(points[:: len(points) // 400 + 1, :4], axis=0)
    low, median, high = few[[len(few) // 50, len(few) // 2, -1 - len(few) // 50]]
    reach = (high - low) / 2 + 2
    angles = centre[..., :4]
    clusters = [
        angles / (30, 15, 20, 8),
        np.tanh(angles / (10, 5, 6, 3)),
        np.tanh((angles - median) / reach / 2) * 2,
        centre[..., 4:] * 2,
        np.log1p(np.maximum(squares - centre**2, 0)[..., :4]) - 1,
        np.log(share + 1e-4)[..., None] / 2 + 2.5,
        np.log1p(count)[..., None] / 2 - 1.5,
        traits,
        _crowding(centre, share),
        _standing(angles, share, neighbours),
    ]
    drive = np.r_[
        np.log(len(points) / 1000) / 2,
        np.log(reach / 12),
        median / (20, 10, 10, 5),
        origin["slopes"],
        np.isnan(origin["mode_deg"][::2]),
        share[0] @ traits[0],
    ]
    zones, box = describe_zones(cabin)
    votes = _votes(memory["known"], member, len(zones))
    clusters.append(votes.sum(axis=2, keepdims=True))
    told = votes.sum(axis=1)[..., None]
    told_at = votes.swapaxes(1, 2) @ (angles / (30, 15, 20, 8)) / (told + 0.01)
    drive, zones, box = (np.repeat(part[None], len(seeds), axis=0) for part in (drive, zones, box))
    zones = np.concatenate([zones, np.tanh(2 * told), told_at], axis=2)
    parts = drive, np.concatenate(clusters, axis=2), centre, share, neighbours, votes, zones, box
    return Summary(*(part.astype(np.float32) for part in parts)), member


@lru_cache(maxsize=8)
def describe_zones(cabin: Cabin) -> tuple[np.ndarray, np.ndarray]:
    """Features and boxes. A right-hand-drive cabin is mirrored, as its drive is, so the namer learns one side."""
    bounds = np.array([zone.bounds_deg for zone in cabin.zones]) - cabin.zones[cabin.road].centre_deg
    bounds = np.concatenate([bounds * (cabin.side, 1), [OTHER_BOX_DEG]])
    centre, half = bounds.mean(axis=1), np.abs(bounds[:, 1] - bounds[:, 0]) / 2
    area = half.prod(axis=1)
    within = (np.abs(centre[:, None] - centre) < half).all(axis=2) & (area[:, None] < area)
    shares = np.array([zone.share for zone in cabin.zones])
    shares = shares / shares[cabin.road]
    kinds = [
        [zone.name == "road", zone.is_outside, zone.is_mirror, zone.name in USUAL_ZONES, zone.role == "other", False]
        for zone in cabin.zones
    ]
    features = [
        centre / (30, 15),
        np.tanh(centre / (15, 8)),
        np.log(half + 1) - 2,
        (centre - half) / (40, 20),
        (centre + half) / (40, 20),
        [*kinds, [False] * 5 + [True]],
        np.clip(np.log(np.r_[shares, 0.01]) + 2.5, -3, 3),
        within.any(axis=1),
        within.any(axis=0),
        np.full(len(bounds), np.log(len(bounds) / 10)),
    ]
    return np.column_stack(features), np.column_stack([centre, half])


def _crowding(centre: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The density around each cluster at several scales, and the gap to the nearest place that is twice as dense."""
    yaw, pitch = centre[..., 0], centre[..., 1]
    apart = (yaw[..., None] - yaw[:, None]) ** 2 + 2 * (pitch[..., None] - pitch[:, None]) ** 2
    closeness = np.exp(-np.minimum(apart[:, None] / DENSITY_RADII_DEG2[:, None, None], 30))
    density = (closeness @ share[:, None, :, None])[..., 0].swapaxes(1, 2)
    gap = np.where(density[:, None, :, 0] > 2 * density[..., :1], apart, 3000).min(axis=2, keepdims=True)
    return np.concatenate([np.log(density + 1e-4) / 2 + 2, np.log1p(gap) / 2 - 2], axis=2)


def _standing(angles: np.ndarray, share: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Each cluster's offset from those near it and from the rest of its looks, and its rank on each axis."""
    looks = neighbours @ neighbours
    sized = angles / np.array([14, 9, 14, 9], np.float32)
    length = np.vecdot(sized, sized)
    apart = length[..., None] + length[:, None] - 2 * sized @ sized.swapaxes(1, 2)
    weight = np.sqrt(share)[:, None] + np.float32(1e-9)
    company = np.stack([weight / (1 + apart) ** 3, weight / (4 + apart) ** 3, looks @ looks + np.float32(1e-9)], 1)
    offset = angles[:, None] - company @ angles[:, None] / company.sum(axis=3, keepdims=True)
    offset = np.tanh(offset / np.array([6, 4, 5, 3], np.float32)).swapaxes(1, 2).reshape(*share.shape, -1)
    columns = np.ascontiguousarray(angles.swapaxes(1, 2))
    rank = (np.sign(columns[..., None] - columns[:, :, None]) @ share[:, None, :, None])[..., 0].swapaxes(1, 2)
    return 2 * np.concatenate([offset, rank], axis=2)


def _votes(known: np.ndarray, member: np.ndarray, zones: int) -> np.ndarray:
    told = np.flatnonzero(known != UNTOLD)
    votes = np.zeros((len(member), CLUSTERS, zones), np.float32)
    np.add.at(votes, (np.arange(len(member))[:, None], member[:, told], known[told]), 1)
    return votes / (votes.sum(axis=2, keepdims=True) + 2)


@compiled
def _add_up(
    memory: np.ndarray, raw: np.ndarray, points: np.ndarray, member: np.ndarray, count: np.ndarray, sums: np.ndarray,
    neighbours: np.ndarray,
) -> None:  # fmt: skip
    """For each cluster: its ticks, the sums of their points, squares and traits, and who their neighbours are."""
    row, last = np.empty(sums.shape[2], np.float32), len(points) - 1
    for tick in range(len(points)):
        for axis in range(POINT_SIZE):
            row[axis], row[POINT_SIZE + axis] = points[tick, axis], points[tick, axis] ** 2
        _write_traits(memory, raw, points, tick, row[2 * POINT_SIZE :])
        for one in range(len(member)):
            cluster = member[one, tick]
            count[one, cluster] += 1
            for column in range(len(row)):
                sums[one, cluster, column] += row[column]
            for lag in (-4, -2, -1, 1, 2, 4):
                neighbours[one, cluster, member[one, min(max(tick + lag, 0), last)]] += 1 / abs(lag)


@compiled
def _write_traits(memory: np.ndarray, raw: np.ndarray, points: np.ndarray, tick: int, traits: np.ndarray) -> None:
    sample, last = memory[tick], len(points) - 1
    for number, lag in enumerate(LAGS):
        before, after = max(tick - lag, 0), min(tick + lag, last)
        came, went = _apart(points, tick, before, 0), _apart(points, tick, after, 0)
        traits[2 * number], traits[2 * number + 1] = 4 * min(came, went) - 1, 4 * max(came, went) - 2
    before, after, next_one = max(tick - 10, 0), min(tick + 10, last), min(tick + 1, last)
    from_around = (points[before, 0] + points[after, 0]) / 2 - points[tick, 0]
    below_around = (points[before, 1] + points[after, 1]) / 2 - points[tick, 1]
    has_speed, has_turn = not np.isnan(sample.speed_mps), not np.isnan(sample.yaw_rate_dps)
    turn = sample.yaw_rate_dps if has_turn else 0.0
    spike = abs(raw[tick, 0] - points[tick, 0]) + abs(raw[tick, 1] - points[tick, 1])
    for number, trait in enumerate((
        2.0 * tick / (last + 1) - 1,
        3.0 * (2.0 * tick / (last + 1) - 1) ** 2 - 1,
        2.0 * (tick < 15),
        from_around / 20.0,
        below_around / 8.0,
        4.0 * _apart(points, tick, max(tick - 2, 0), 2),
        4.0 * _apart(points, tick, min(tick + 2, last), 2),
        4.0 * spike / (spike + 4.0),
        2.0 * np.isnan(sample.angles_deg[0]),
        2.0 * np.isnan(sample.angles_deg[2]),
        3.0 * (memory[next_one].time_s - sample.time_s > 0.17),
        4.0 * sample.fixation_s / (sample.fixation_s + 0.5) - 2,
        4.0 * sample.stay / (sample.stay + 20.0) - 2,
        3.0 * sample.noise_deg / (sample.noise_deg + 1.5) - 1,
        1.0 * has_speed,
        2.0 * max(1 - abs(sample.speed_mps) / 14.0, 0.0) if has_speed else 0.0,
        1.0 * has_turn,
        3.0 * turn / (abs(turn) + 15.0),
        3.0 * abs(turn) / (abs(turn) + 15.0),
    )):  # fmt: skip
        traits[2 * len(LAGS) + number] = trait


@compiled
def _apart(points: np.ndarray, one: int, other: int, first: int) -> float:
    """The distance between two ticks' gaze or head, from 0 to 1."""
    distance = abs(points[one, first] - points[other, first]) + abs(points[one, first + 1] - points[other, first + 1])
    return distance / (distance + 8.0)
