"""Which zone a simulated driver looks at, and when."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.noise import log_uniform

GLANCE_SPREAD = 0.4  # deviation of the logarithm of a glance's length
SHORTEST_GLANCE_S = 0.25
CHAINED_SHARE = 0.15  # of looks away that go on to another zone before the road
FIXATION_S = 0.35


class Glances(NamedTuple):
    zone: np.ndarray
    start_s: np.ndarray


def plan_glances(
    end_s: float, cabin: Cabin, visible: np.ndarray, conditions: Conditions, rng: np.random.Generator
) -> Glances:
    """`visible` says which zones, `other` last, have any part that is not hidden by a smaller one."""
    if conditions.scripted:
        return _script(end_s, np.flatnonzero(visible), cabin, rng)
    shares = np.array([zone.share for zone in cabin.zones] + [0.0])
    shares *= rng.lognormal(0, conditions.taste, len(shares)) * (rng.random(len(shares)) >= conditions.unvisited_share)
    shares[cabin.road] = 0
    shares[:-1] *= [conditions.glass_looks if zone.is_outside else 1 for zone in cabin.zones]
    shares[cabin.other] = conditions.stray_share * shares.sum()
    shares *= visible
    shares *= conditions.away_share / max(shares.sum(), 1e-9)
    typical_s = conditions.glance_s * rng.lognormal(0, 0.2, len(shares))
    glances = _from_the_road(end_s, shares, typical_s, cabin.road, rng)

    screen = int(np.argmax([(zone.role == "other") + (zone.name != "road") + zone.share for zone in cabin.zones]))
    place = cabin.other if conditions.task == "phone" else screen
    if conditions.task and visible[place]:
        share, typical_s[place] = (0.3, 2.6) if conditions.task == "phone" else (0.52, 1.7)
        typical_s[place] *= rng.lognormal(0, 0.25)
        shares *= 1 - share
        shares[place] = share
        from_s = rng.uniform(0, 1 - conditions.task_share) * end_s
        task = _from_the_road(end_s, shares, typical_s, cabin.road, rng)
        glances = _splice(glances, task, from_s, from_s + conditions.task_share * end_s)
    if conditions.stare_s and visible[place]:
        from_s = rng.uniform(0.2, 0.8) * max(end_s - conditions.stare_s, 0)
        glances = _splice(glances, Glances(np.array([place]), np.zeros(1)), from_s, from_s + conditions.stare_s)
    return glances


def split_into_fixations(glances: Glances, end_s: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The glance that each fixation belongs to, and its start."""
    lengths_s = np.maximum(np.diff(glances.start_s, append=end_s), 0)
    counts = np.maximum(lengths_s // (FIXATION_S * rng.lognormal(0, 0.2)), 1).astype(int)
    glance = np.repeat(np.arange(len(lengths_s)), counts)
    parts = rng.uniform(1, 3, len(glance))
    parts_s = parts / np.bincount(glance, parts)[glance] * lengths_s[glance]
    return glance, np.r_[0, np.cumsum(parts_s)[:-1]]


def _from_the_road(
    end_s: float, shares: np.ndarray, typical_s: np.ndarray, road: int, rng: np.random.Generator
) -> Glances:
    """The road is the hub that the other glances leave from and return to."""
    rates = shares / typical_s
    if not rates.any():
        return Glances(np.array([road]), np.zeros(1))
    typical_s = typical_s.copy()
    typical_s[road] = max(1 - shares.sum(), 0.05) / rates.sum() / (1 - CHAINED_SHARE)
    count = int(2 * end_s * rates.sum()) + 20
    zone = np.column_stack([np.full(count, road), rng.choice(len(rates), count, p=rates / rates.sum())])
    made = np.ones((count, 2), bool)
    made[1:, 0] = rng.random(count - 1) > CHAINED_SHARE
    zone = zone[made]
    spread = np.where(zone == road, 2, 1) * GLANCE_SPREAD
    lengths_s = np.maximum(typical_s[zone] * rng.lognormal(-(spread**2) / 2, spread), SHORTEST_GLANCE_S)
    return _until(end_s, zone, lengths_s)


def _script(end_s: float, zones: np.ndarray, cabin: Cabin, rng: np.random.Generator) -> Glances:
    """Each zone in turn, from side to side or shuffled, with or without the road between them."""
    zones = zones[(zones != cabin.other) & ((rng.random(len(zones)) > 0.03) | (zones == cabin.road))]
    if rng.random() < 0.5:
        zones = rng.permutation(zones)
    else:
        zones = zones[np.argsort([cabin.zones[zone].centre_deg[0] + rng.normal(0, 25) for zone in zones])]
    order = np.column_stack([np.full(len(zones), cabin.road), zones])
    kept = np.column_stack([rng.random(len(zones)) < rng.choice([0, 0.2, 1], p=[0.5, 0.3, 0.2]), zones >= 0])
    kept[0, 0] |= rng.random() < 0.6
    order = order[kept]
    look_s = min(end_s / len(order) * rng.uniform(0.85, 1), log_uniform(4, 40, rng))
    order = np.tile(order, int(2 * end_s / look_s / len(order)) + 1)
    return _until(end_s, order, look_s * rng.lognormal(0, 0.25, len(order)))


def _until(end_s: float, zone: np.ndarray, lengths_s: np.ndarray) -> Glances:
    start_s = np.cumsum(lengths_s) - lengths_s
    return Glances(zone[start_s < end_s], start_s[start_s < end_s])


def _splice(usual: Glances, other: Glances, from_s: float, to_s: float) -> Glances:
    """The other glances between these times, and the usual ones before and after."""
    start_s = np.unique(np.r_[usual.start_s, other.start_s, from_s, to_s])
    usual_zone, other_zone = (one.zone[np.searchsorted(one.start_s, start_s, "right") - 1] for one in (usual, other))
    zone = np.where((start_s >= from_s) & (start_s < to_s), other_zone, usual_zone)
    changed = np.diff(zone, prepend=-1) != 0
    return Glances(zone[changed], start_s[changed])
