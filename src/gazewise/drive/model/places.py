"""The places that this driver keeps coming back to, found without the cabin."""

from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.model.rests import find_rests, steady
from gazewise.drive.model.signals import LONGEST_STAY_SAMPLES
from gazewise.drive.model.view import HELPER, MIN_TRUST, POINTER, TRUST, reach_deg

MAX_PLACES = 32
# What a degree counts for: zones lie closer in pitch than in yaw, and the head varies more than the gaze.
STRETCH = np.array([1.0, 1.4, 0.6, 0.85])
SEEDS = 12  # rests tried as the middle of each place
GROWTH_SD = 3.0  # a place grows to this many of its own standard deviations...
MAX_GROWTH = 2.5  # ...and at most to this many times its first radius
MOVE_RADII = 2.0  # a step this long is an arrival from elsewhere


class Grain(NamedTuple):
    """How finely to cut the data into places."""

    radius: float  # as a share of how far the driver looks to the sides
    min_samples: int  # in a rest


class Places(NamedTuple):
    of_sample: np.ndarray  # (N) the place that each sample rests on, or -1
    centre: np.ndarray  # (P, 4) pointer and helper
    samples: np.ndarray  # (P) a very long stay counts only in part
    arrivals: np.ndarray  # (P)


def find_places(points: np.ndarray, grain: Grain) -> Places:
    of_sample = np.full(len(points), -1)
    seen = np.flatnonzero(~np.isnan(points[:, POINTER]) & (points[:, TRUST] >= MIN_TRUST))
    if not len(seen):
        return Places(of_sample, np.zeros((0, 4)), np.zeros(0), np.zeros(0))
    angles = points[seen, :TRUST]
    unhelped = np.isnan(angles[:, HELPER])
    angles[unhelped, HELPER:] = 0 if unhelped.all() else angles[~unhelped, HELPER:].mean(axis=0)
    steady(angles)
    scale = (STRETCH / (grain.radius * reach_deg(angles[:, POINTER]))).astype(np.float32)
    rests = find_rests(angles * scale, grain.min_samples)
    place, centres = _cover(rests.mean, rests.samples)
    of_sample[seen] = np.append(place, -1)[rests.of_sample]
    return Places(of_sample, (centres / scale).astype(float), *_count_stays(place, rests.samples, centres))


@compiled
def _count_stays(place: np.ndarray, lengths: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    samples, arrivals = np.zeros(len(centres)), np.zeros(len(centres))
    last, stayed = -1, 0.0
    for rest, here in enumerate(place):
        if here < 0:
            continue
        step = np.hypot(centres[here, 0] - centres[last, 0], centres[here, 1] - centres[last, 1])
        if last >= 0 and step > MOVE_RADII:
            arrivals[here], stayed = arrivals[here] + 1, 0.0
        samples[here] += max(1.0, min(lengths[rest], LONGEST_STAY_SAMPLES - stayed))
        last, stayed = here, stayed + lengths[rest]
    return samples, arrivals


@compiled
def _inside(rests: np.ndarray, rest: int, centre: np.ndarray, radii: np.ndarray) -> bool:
    distance = 0.0
    for channel in range(4):
        distance += ((rests[rest, channel] - centre[channel]) / radii[channel]) ** 2
    return distance < 1


@compiled
def _grow(rests: np.ndarray, lengths: np.ndarray, free: np.ndarray, centre: np.ndarray, radii: np.ndarray) -> None:
    """Move an ellipsoid to the mean of the rests inside it and size it to their spread, a few times over."""
    for _ in range(6):
        sums, total = np.zeros((2, 4)), 0.0
        for rest in free:
            if _inside(rests, rest, centre, radii):
                total += lengths[rest]
                for channel in range(4):
                    sums[0, channel] += lengths[rest] * rests[rest, channel]
                    sums[1, channel] += lengths[rest] * rests[rest, channel] ** 2
        for channel in range(4):
            centre[channel] = sums[0, channel] / total
            spread = np.sqrt(max(0.0, sums[1, channel] / total - centre[channel] ** 2))
            radii[channel] = min(max(1.0, GROWTH_SD * spread), MAX_GROWTH)


@compiled
def _cover(rests: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Again and again, grow a place at the densest spot that is left. Returns each rest's place, and the centres."""
    free, place = np.arange(len(rests)), np.full(len(rests), -1)
    centres = np.zeros((MAX_PLACES, 4), np.float32)
    for number in range(MAX_PLACES):
        if not len(free):
            return place, centres[:number]
        centre, radii = centres[number], np.ones(4, np.float32)
        most, seeds = 0.0, min(SEEDS, len(free))
        for i in range(seeds):
            seed, total = rests[free[(2 * i + 1) * len(free) // (2 * seeds)]], 0.0
            for rest in free:
                total += lengths[rest] * _inside(rests, rest, seed, radii)
            if total > most:
                most = total
                for channel in range(4):
                    centre[channel] = seed[channel]
        _grow(rests, lengths, free, centre, radii)
        kept = 0
        for rest in free:
            if _inside(rests, rest, centre, radii):
                place[rest] = number
            else:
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
