"""A simulated driver: glances, the fixations within them, and a head that follows the eyes."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.noise import log_uniform, low_pass, spells, wander
from gazewise.drive.simulator.route import plan_route
from gazewise.drive.simulator.schedule import plan_glances, split_into_fixations
from gazewise.drive.simulator.targets import Targets

SACCADE_S, SACCADE_S_PER_DEG = 0.025, 0.002  # the main sequence: a move takes longer the further it goes
EYE_RANGE_DEG = 40  # the head takes all of a turn beyond this
SLEEP_S, CREEP_S = 3.0, 0.8


class Behaviour(NamedTuple):
    """What really happened, one row a frame."""

    zone: np.ndarray
    gaze_deg: np.ndarray
    head_deg: np.ndarray
    moving: np.ndarray
    fixation: np.ndarray  # numbered from 0
    asleep: np.ndarray
    speed_mps: np.ndarray
    yaw_rate_dps: np.ndarray


def behave(time_s: np.ndarray, cabin: Cabin, conditions: Conditions, seed: list[int]) -> Behaviour:
    """One new driver, at evenly spaced times from 0."""
    habits, rng = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    end_s = time_s[-1] + 1
    places, route = Targets(cabin, conditions, habits), plan_route(end_s, conditions, rng)
    glances = plan_glances(end_s, cabin, places.visible, conditions, habits)
    glance, starts_s = split_into_fixations(glances, end_s, rng)
    zone = glances.zone[glance]
    targets = places.in_zones(zone, glance, rng)
    if len(ahead := np.flatnonzero(zone == cabin.road)):
        targets[ahead], zone[ahead] = places.outside(route.at(starts_s[ahead]), rng)

    fixation = np.searchsorted(starts_s, time_s, "right") - 1
    jumps = np.diff(targets, axis=0, prepend=targets[:1])
    saccade_s = SACCADE_S + SACCADE_S_PER_DEG * np.hypot(*jumps.T)
    to_go = np.clip(1 - (time_s - starts_s[fixation]) / saccade_s[fixation], 0, 1)
    gaze = targets.take(fixation, 0) - jumps.take(fixation, 0) * (to_go**2 * (3 - 2 * to_go))[:, None]

    aims = _head_aims(targets, zone, glance, cabin, conditions, habits)
    head = _follow(aims, starts_s + conditions.head_settle_s / 2, time_s, conditions.head_settle_s)
    if conditions.head_creep:
        head += conditions.head_creep * (low_pass(head, CREEP_S, 1 / time_s[1]) - head)
    head += wander(time_s, 3 * habits.lognormal(0, 0.7), conditions.head_wander_deg, rng)
    moving = (to_go > 0) & (np.diff(zone, prepend=zone[0]) != 0)[fixation]
    asleep = spells(time_s, conditions.sleeps_per_minute, SLEEP_S, rng)
    vehicle = (np.interp(time_s, route.time_s, signal) for signal in (route.speed_mps, route.yaw_rate_dps))
    return Behaviour(np.where(asleep, cabin.unknown, zone[fixation]), gaze, head, moving, fixation, asleep, *vehicle)


def _head_aims(
    targets: np.ndarray, zone: np.ndarray, glance: np.ndarray, cabin: Cabin, conditions: Conditions,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Drivers range from mostly eyes to mostly head, and each has a manner of their own for each zone."""
    usual = rng.uniform([0.3, 0.2], [0.75, 0.55])
    effort = rng.lognormal(0, rng.uniform(0.03, 0.3), (glance[-1] + 1, 1))[glance]
    manner = rng.normal(0, rng.uniform(0, 0.8), (cabin.other + 1, 4))
    manner[cabin.road] = 0
    share = np.minimum((conditions.head_share or usual) * effort * np.exp(0.25 * manner[zone, :2]), 1)
    aims = targets * share + 2.5 * manner[zone, 2:]
    aims += rng.normal(0, log_uniform(0.1, 2, rng), (glance[-1] + 1, 2))[glance]  # no two looks are quite alike
    return np.clip(aims, targets - EYE_RANGE_DEG, targets + EYE_RANGE_DEG)


def _follow(aims: np.ndarray, starts_s: np.ndarray, time_s: np.ndarray, settle_s: float) -> np.ndarray:
    """A first-order lag behind a series of steps, exact at any rate."""
    decays = np.exp(-np.diff(starts_s) / settle_s)
    behind = np.zeros_like(aims)
    steps = -np.diff(aims, axis=0)
    for _ in range(6):  # steps further back than this have died away
        behind[1:] = behind[:-1] * decays[:, None] + steps
    step = np.maximum(np.searchsorted(starts_s, time_s, "right") - 1, 0)
    return aims.take(step, 0) + behind.take(step, 0) * np.exp((starts_s[step] - time_s) / settle_s)[:, None]
