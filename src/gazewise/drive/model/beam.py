"""The search for the places' names.

Once places have names, the warp and each zone's own small shift follow by linear regression. So a hypothesis is a
list of names with a Kalman filter over those unknowns, and a beam search names the places one by one.
On each axis the unknowns are the warp's TERMS and then one shift for each zone.
"""

from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.model.warp import TERMS

BRANCHING_PLACES = 12  # later places are slight, and each hypothesis just takes its best name for them
HOPELESS = 12.0  # log odds behind the best at which a hypothesis is dropped
# Drivers look at every zone sooner or later, so time in a zone earns COVERAGE * log(share + SLIGHT_SHARE).
COVERAGE = 2.25
SLIGHT_SHARE = 0.015


class Evidence(NamedTuple):
    """The places, in the order in which they are named."""

    centre: np.ndarray  # (P, 2)
    weight: np.ndarray  # (P) the share of a whole observation that each is
    share: np.ndarray  # (P) of the time
    reward: np.ndarray  # (P, Z) added to the log score for each name


class Expectation(NamedTuple):
    """The cabin's tiles, and what each of K kinds of tracker would make of them."""

    zone: np.ndarray  # (C)
    terms: np.ndarray  # (C, 2, TERMS)
    prior: np.ndarray  # (C)
    noise: np.ndarray  # (K, C, 2) variance of a place around its tile
    mean: np.ndarray  # (K, 2, unknowns)
    variance: np.ndarray  # (K, 2, unknowns)
    log_prior: np.ndarray  # (K)


class Hypotheses(NamedTuple):
    score: np.ndarray  # (H)
    kind: np.ndarray  # (H)
    names: np.ndarray  # (H, P)
    zone_share: np.ndarray  # (H, Z) of the time named so far
    mean: np.ndarray  # (H, 2, unknowns)
    covariance: np.ndarray  # (H, 2, unknowns, unknowns)


def search(evidence: Evidence, expected: Expectation, width: int) -> Hypotheses:
    """The surviving hypotheses, with their log scores."""
    (places, zones), (kinds, _, unknowns) = evidence.reward.shape, expected.mean.shape
    first, second = (
        Hypotheses(
            *(np.zeros(width), np.zeros(width, int), np.zeros((width, places), int), np.zeros((width, zones))),
            *(np.zeros((width, 2, unknowns)), np.zeros((width, 2, unknowns, unknowns))),
        )
        for _ in range(2)
    )
    first.score[:kinds], first.kind[:kinds], first.mean[:kinds] = expected.log_prior, range(kinds), expected.mean
    first.covariance[:kinds] = expected.variance[..., None] * np.eye(unknowns)
    last, alive = _search(evidence, expected, first, second, kinds)
    return Hypotheses(*(column[:alive] for column in last))


@compiled
def _search(
    evidence: Evidence, expected: Expectation, parents: Hypotheses, children: Hypotheses, alive: int
) -> tuple[Hypotheses, int]:
    (places, zones), width = evidence.reward.shape, len(parents.score)
    cost, nearest = np.empty((width, zones)), np.zeros((width, zones), np.int64)
    for place in range(places):
        _cost_names(evidence, expected, parents, alive, place, cost, nearest)
        costs = cost[:alive].ravel()
        lowest, alive = costs.min(), 0
        while alive < width:
            best = np.argmin(costs)
            if costs[best] > lowest + HOPELESS:
                break
            children.score[alive], costs[best] = -costs[best], np.inf
            parent, zone = divmod(best, zones)
            _adopt(evidence, expected, parents, parent, place, nearest[parent, zone], children, alive)
            alive += 1
        parents, children = children, parents
    return parents, alive


@inlined
def _foresee(
    mean: np.ndarray, covariance: np.ndarray, h: int, axis: int, terms: np.ndarray, tile: int, shift: int
) -> tuple[float, float]:
    """On one axis, where hypothesis h expects a tile, and the variance of that guess."""
    position, variance = mean[h, axis, shift], covariance[h, axis, shift, shift]
    for i in range(TERMS):
        position += terms[tile, axis, i] * mean[h, axis, i]
        row = 2 * covariance[h, axis, shift, i]
        for j in range(TERMS):
            row += covariance[h, axis, i, j] * terms[tile, axis, j]
        variance += terms[tile, axis, i] * row
    return position, variance


@inlined
def _misfit(
    centre: np.ndarray, place: int, expected: Expectation, mean: np.ndarray, covariance: np.ndarray, h: int,
    kind: int, tile: int,
) -> tuple[float, float]:  # fmt: skip
    """A Student-t's weight for the place under this tile (1 at best), and the product of its two variances."""
    distance, volume = 0.0, 1.0
    for axis in range(2):
        position, variance = _foresee(mean, covariance, h, axis, expected.terms, tile, TERMS + expected.zone[tile])
        variance += expected.noise[kind, tile, axis]
        distance += (centre[place, axis] - position) ** 2 / variance
        volume *= variance
    return 1 / (1 + distance / 6), volume


@compiled
def _cost_names(
    evidence: Evidence, expected: Expectation, parents: Hypotheses, alive: int, place: int, cost: np.ndarray,
    nearest: np.ndarray,
) -> None:  # fmt: skip
    """For each hypothesis and each name of this place: the negative log score, and the tile that fits best."""
    zones, weight = cost.shape[1], evidence.weight[place]
    odds, peak = np.empty(zones), np.empty(zones)
    for h in range(alive):
        odds[:], peak[:] = 1e-300, -1.0
        for tile, zone in enumerate(expected.zone):
            fit, volume = _misfit(
                evidence.centre, place, expected, parents.mean, parents.covariance, h, parents.kind[h], tile
            )
            density = expected.prior[tile] * fit**4 / np.sqrt(volume)
            odds[zone] += density
            if density > peak[zone]:
                peak[zone], nearest[h, zone] = density, tile
        for zone in range(zones):
            coverage = COVERAGE * np.log(1 + evidence.share[place] / (SLIGHT_SHARE + parents.zone_share[h, zone]))
            odds[zone] *= np.exp((coverage + evidence.reward[place, zone]) / weight)
        # A slight place moves the family's score less, and the children share that score by their odds.
        total, favourite = odds.sum(), np.argmax(odds)
        family = parents.score[h] + weight * np.log(total)
        for zone in range(zones):
            if place < BRANCHING_PLACES:
                cost[h, zone] = -family - np.log(odds[zone] / total)
            else:
                cost[h, zone] = -family if zone == favourite else np.inf


@compiled
def _adopt(
    evidence: Evidence, expected: Expectation, parents: Hypotheses, h: int, place: int, tile: int,
    children: Hypotheses, child: int,
) -> None:  # fmt: skip
    """Write the child of hypothesis h that puts this place on this tile: one Kalman update on each axis."""
    zone, kind, mean, covariance = expected.zone[tile], parents.kind[h], parents.mean, parents.covariance
    children.kind[child] = kind
    for earlier in range(place):
        children.names[child, earlier] = parents.names[h, earlier]
    children.names[child, place] = zone
    for other in range(parents.zone_share.shape[1]):
        children.zone_share[child, other] = parents.zone_share[h, other] + evidence.share[place] * (other == zone)
    fit, _ = _misfit(evidence.centre, place, expected, mean, covariance, h, kind, tile)
    link = np.empty(mean.shape[2])
    for axis in range(2):
        position, variance = _foresee(mean, covariance, h, axis, expected.terms, tile, TERMS + zone)
        variance += expected.noise[kind, tile, axis] / (evidence.weight[place] * fit * 4 / 3)
        for i in range(len(link)):
            link[i] = covariance[h, axis, TERMS + zone, i]
            for j in range(TERMS):
                link[i] += covariance[h, axis, j, i] * expected.terms[tile, axis, j]
        for i in range(len(link)):
            gain = link[i] / variance
            children.mean[child, axis, i] = mean[h, axis, i] + gain * (evidence.centre[place, axis] - position)
            for j in range(len(link)):
                children.covariance[child, axis, i, j] = covariance[h, axis, i, j] - gain * link[j]
