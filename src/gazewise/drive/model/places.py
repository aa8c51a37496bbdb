"""The places that this driver keeps coming back to, found without the cabin."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.model.rests import find_rests, steady
from gazewise.drive.model.signals import SAMPLE_S
from gazewise.drive.model.view import HELPER, MIN_TRUST, POINTER, TRUST, reach_deg

MAX_PLACES = 24
# Sizes are shares of how far the driver looks to the sides, for the pointer's yaw and pitch and then the helper's.
SHAPE = np.array([1, 2 / 3, 1, 2 / 3])  # zones lie closer together in pitch
LARGEST = np.array([0.17, 0.13, 0.5, 0.5])
HEAD_SIZES = (0.7, 0.5)  # of a first radius and of the largest: a head turns far only for the outer zones
WANDER_SAMPLES = 4  # the usual change over this many samples measures the tracker's noise
WANDER_RADII = np.array([1, 1, 4, 4])  # the head lands elsewhere on each visit, far more than it trembles
SEEDS = 12  # rests tried as the middle of each place
GROWTH_SD = 2.7  # a place grows to this many of its own standard deviations
HALO = 1.8  # rests out to this many times its size are its fringe, and belong to no place
MOVE_RADII = 2.0  # a step this long is an arrival from elsewhere


class Grain(NamedTuple):
    """How finely to cut the data into places."""

    radius: float  # at first, without noise
    noise_weight: float
    min_samples: int  # in a rest


class Places(NamedTuple):
    of_sample: np.ndarray  # (N) the place that each sample rests on, or -1
    centre: np.ndarray  # (P, 4) pointer and helper
    samples: np.ndarray  # (P)
    arrivals: np.ndarray  # (P)
    quality: np.ndarray  # (P) the mean there


def find_places(time_s: np.ndarray, points: np.ndarray, grains: Sequence[Grain], by_head: bool) -> list[Places]:
    """The places at each grain."""
    of_sample = np.full(len(points), -1)
    seen = np.flatnonzero(~np.isnan(points[:, POINTER]) & (points[:, TRUST] >= MIN_TRUST))
    if len(seen) <= WANDER_SAMPLES:
        return [Places(of_sample, np.zeros((0, 4)), *np.zeros((3, 0)))]
    if np.median(np.diff(time_s[-200:])) > 1.5 * SAMPLE_S:
        seen = np.repeat(seen, 2)  # a slow tracker's frame stands for two samples
    angles = points[seen, :TRUST]
    unhelped = np.isnan(angles[:, HELPER])
    angles[unhelped, HELPER:] = 0 if unhelped.all() else angles[~unhelped, HELPER:].mean(axis=0)
    steady(angles)
    steps = np.sort(np.abs(angles[WANDER_SAMPLES::3] - angles[:-WANDER_SAMPLES:3]), axis=0)
    noise = WANDER_RADII * steps[len(steps) // 2]
    first, largest = reach_deg(angles[:, POINTER]) * np.array(HEAD_SIZES if by_head else (1, 1))
    cuts = []
    for grain in grains:
        radius = np.hypot(grain.radius * first * SHAPE, grain.noise_weight * noise).astype(np.float32)
        rests = find_rests(angles / radius, grain.min_samples)
        place, centres = _cover(rests.mean, rests.samples, np.maximum(1, largest * LARGEST / radius))
        of_sample[seen] = np.append(place, -1)[rests.of_sample]
        count, quality = (np.bincount(of_sample + 1, x, len(centres) + 1)[1:] for x in (None, points[:, TRUST]))
        samples, arrivals = np.bincount(place + 1, rests.samples, len(centres) + 1)[1:], _arrivals(place, centres)
        cuts.append(
            Places(of_sample.copy(), centres * radius.astype(float), samples, arrivals, quality / np.maximum(count, 1))
        )
    return cuts


def _arrivals(place: np.ndarray, centres: np.ndarray) -> np.ndarray:
    visited = place[place >= 0]
    step = centres[visited[1:], :HELPER] - centres[visited[:-1], :HELPER]
    return np.bincount(visited[1:], np.hypot(*step.T) > MOVE_RADII, len(centres))


@inlined
def _inside(rests: np.ndarray, rest: int, centre: np.ndarray, radii: np.ndarray) -> bool:
    distance = 0.0
    for channel in range(4):
        distance += ((rests[rest, channel] - centre[channel]) / radii[channel]) ** 2
    return distance < 1


@compiled
def _grow(
    rests: np.ndarray, lengths: np.ndarray, free: np.ndarray, largest: np.ndarray, centre: np.ndarray,
    radii: np.ndarray, halo: np.ndarray,
) -> None:  # fmt: skip
    """Move an ellipsoid to the mean of the rests inside it and size it to their spread, a few times over."""
    for _ in range(6):
        sums, total = np.zeros((2, 4)), 1e-9
        for rest in free:
            if _inside(rests, rest, centre, radii):
                total += lengths[rest]
                for channel in range(4):
                    sums[0, channel] += lengths[rest] * rests[rest, channel]
                    sums[1, channel] += lengths[rest] * rests[rest, channel] ** 2
        for channel in range(4):
            centre[channel] = sums[0, channel] / total
            spread = np.sqrt(max(0.0, sums[1, channel] / total - centre[channel] ** 2))
            size = min(GROWTH_SD * spread, largest[channel])
            radii[channel], halo[channel] = max(1.0, size), max(1.0, HALO * size)


@compiled
def _cover(rests: np.ndarray, lengths: np.ndarray, largest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Again and again, grow a place at the densest spot that is left. Returns each rest's place, and the centres."""
    free: np.ndarray = np.arange(len(rests))
    place = np.full(len(rests), -1)
    centres = np.zeros((MAX_PLACES, 4), np.float32)
    for number in range(MAX_PLACES):
        if not len(free):
            return place, centres[:number]
        centre, radii, halo = centres[number], np.ones(4, np.float32), np.ones(4, np.float32)
        most, seeds = 0.0, min(SEEDS, len(free))
        for i in range(seeds):
            seed, total = rests[free[(2 * i + 1) * len(free) // (2 * seeds)]], 0.0
            for rest in free:
                total += lengths[rest] * _inside(rests, rest, seed, radii)
            if total > most:
                most = total
                for channel in range(4):
                    centre[channel] = seed[channel]
        _grow(rests, lengths, free, largest, centre, radii, halo)
        kept = 0
        for rest in free:
            if _inside(rests, rest, centre, radii):
                place[rest] = number
            elif not _inside(rests, rest, centre, halo):
                free[kept] = rest
                kept += 1
        free = free[:kept]
    return place, centres


def head_on_gaze(places: Places) -> tuple[np.ndarray, np.ndarray]:
    """For yaw and pitch, the line (slope, intercept) that gives a place's helper from its pointer."""
    weights = np.sqrt(places.samples)
    mean = weights @ places.centre / max(weights.sum(), 1)
    pointer, helper = places.centre[:, :HELPER] - mean[:HELPER], places.centre[:, HELPER:] - mean[HELPER:]
    usual_slope, its_weight = 0.5, 200.0  # until there are places far apart
    slope = (weights @ (pointer * helper) + usual_slope * its_weight) / (weights @ pointer**2 + its_weight)
    slope *= places.centre[:, HELPER:].any()
    return slope, mean[HELPER:] - slope * mean[:HELPER]
