"""A simulated driver: glances, the fixations within them, and a head that follows the eyes."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.cabin import Cabin, Zone
from gazewise.simulate.drive_cases import Conditions

GLANCE_S = 0.75  # a typical look away from the road
GLANCE_SPREAD = 0.4  # deviation of the logarithm of its length
SHORTEST_GLANCE_S = 0.25
CHAINED_SHARE = 0.15  # of looks away that go on to another zone before the road
FIXATION_S = 0.4
SACCADE_S, SACCADE_S_PER_DEG = 0.025, 0.002  # the main sequence: a move takes longer the further it goes
HEAD_DELAY_S, HEAD_SETTLE_S = 0.05, 0.1  # together, the 0.15 s by which the eyes lead
EYE_RANGE_DEG = 40  # the head takes all of a turn beyond this
BEND_S = 10
CRUISE_MPS = 25

# Where people look when they look at no zone.
LAP = Zone.box("lap", (-12, 22), (-62, -42))
ROOF = Zone.box("roof", (-20, 30), (28, 42))


class Behaviour(NamedTuple):
    """What really happened, one row a frame."""

    zone: np.ndarray
    gaze_deg: np.ndarray
    head_deg: np.ndarray
    moving: np.ndarray
    fixation: np.ndarray  # numbered from 0
    speed_mps: np.ndarray


def behave(time_s: np.ndarray, cabin: Cabin, conditions: Conditions, seed: list[int]) -> Behaviour:
    """One new driver, at evenly spaced times from 0."""
    habits, rng = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    end_s = time_s[-1] + 1
    places = [_visible(zone, number, cabin, habits) for number, zone in enumerate(cabin.zones)]
    elsewhere = LAP if conditions.task == "phone" or habits.random() < 0.7 else ROOF
    places.append(_visible(elsewhere, cabin.other, cabin, habits))
    liking = [_liking(points, habits) for points in places]
    head_gain = habits.uniform([0.3, 0.2], [0.75, 0.55])  # from mostly eyes to mostly head

    zones, lengths_s = _glances(end_s, cabin, conditions, [len(points) > 0 for points in places], habits, rng)
    zones, starts_s = _fixations(zones, lengths_s, rng)
    targets = np.zeros((len(zones), 2))
    for number in np.unique(zones):
        targets[zones == number] = rng.choice(places[number], np.sum(zones == number), p=liking[number])
    bend_deg = _bends(end_s, conditions.bends_per_minute, starts_s, rng)
    targets[:, 0] += np.where(zones == cabin.road, bend_deg, 0)

    fixation = np.searchsorted(starts_s, time_s, "right") - 1
    jumps = np.diff(targets, axis=0, prepend=targets[:1])
    saccade_s = SACCADE_S + SACCADE_S_PER_DEG * np.hypot(*jumps.T)
    to_go = np.clip(1 - (time_s - starts_s[fixation]) / saccade_s[fixation], 0, 1)
    gaze = targets[fixation] - jumps[fixation] * (to_go**2 * (3 - 2 * to_go))[:, None]

    aims = targets * head_gain * rng.lognormal(0, 0.15, (len(zones), 1))
    aims = np.clip(aims, targets - EYE_RANGE_DEG, targets + EYE_RANGE_DEG)
    head = _follow(aims, starts_s + HEAD_DELAY_S, time_s) + wander(time_s, 3, 1.2, rng)
    speed = CRUISE_MPS / (1 + np.abs(np.interp(time_s, starts_s, bend_deg)) / 15) + wander(time_s, 30, 1, rng)[:, 0]
    moving = (to_go > 0) & (np.diff(zones, prepend=zones[0]) != 0)[fixation]
    return Behaviour(zones[fixation], gaze, head, moving, fixation, np.maximum(speed, 0))


def wander(time_s: np.ndarray, period_s: float, deviation: float, rng: np.random.Generator) -> np.ndarray:
    """(N, 2) slow noise that takes a new value every period."""
    knots = np.arange(0, time_s[-1] + 2 * period_s, period_s)
    return np.column_stack([np.interp(time_s, knots, rng.normal(0, deviation, len(knots))) for _ in range(2)])


def _visible(area: Zone, number: int, cabin: Cabin, rng: np.random.Generator) -> np.ndarray:
    """Random points of an area that the cabin gives this zone number, so none behind a smaller zone."""
    points = rng.uniform(area.bounds_deg[0], area.bounds_deg[1], (3000, 2))
    return points[cabin.zone_at(points) == number]


def _liking(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How often each point is looked at: mostly around one favourite spot, which lies off the centre."""
    if not len(points):
        return np.empty(0)
    size = points.std(axis=0) + 1e-3
    central = np.exp(-0.5 * np.sum(((points - points.mean(axis=0)) / size) ** 2, axis=1))
    spot = rng.choice(points, p=central / central.sum())
    scatter = np.minimum(size * rng.uniform(0.3, 0.6), 5)
    near = np.exp(-0.5 * np.sum(((points - spot) / scatter) ** 2, axis=1))
    return 0.9 * near / near.sum() + 0.1 * central / central.sum()


def _glances(
    end_s: float,
    cabin: Cabin,
    conditions: Conditions,
    visible: list[bool],
    habits: np.random.Generator,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The zone and length of each glance. The road is the hub that the others leave from and return to."""
    shares = np.array([zone.share for zone in cabin.zones] + [0])
    shares[cabin.other] = 0.005 * shares.sum()
    shares *= habits.lognormal(0, 0.35, len(shares)) * visible
    typical_s = GLANCE_S * habits.lognormal(0, 0.2, len(shares))
    if conditions.task:
        screens = [(zone.role == "other", zone.name != "road", zone.share) for zone in cabin.zones]
        task, ratio, length_s = (
            (cabin.other, 0.5, 3.0) if conditions.task == "phone" else (screens.index(max(screens)), 1.4, 1.8)
        )
        shares[task], typical_s[task] = ratio * shares[cabin.road] * visible[task], length_s
    rates = shares / typical_s
    rates[cabin.road] = 0
    if not rates.any():
        return np.array([cabin.road]), np.array([end_s])
    typical_s[cabin.road] = shares[cabin.road] / rates.sum() / (1 - CHAINED_SHARE)

    count = int(end_s / SHORTEST_GLANCE_S) + 1
    zones = np.column_stack([np.full(count, cabin.road), rng.choice(len(rates), count, p=rates / rates.sum())])
    made = np.ones((count, 2), bool)
    made[1:, 0] = rng.random(count - 1) > CHAINED_SHARE
    zones = zones[made & np.take(visible, zones)]
    spread = np.where(zones == cabin.road, 2, 1) * GLANCE_SPREAD
    lengths_s = np.maximum(typical_s[zones] * rng.lognormal(-(spread**2) / 2, spread), SHORTEST_GLANCE_S)
    needed = np.searchsorted(np.cumsum(lengths_s), end_s) + 1
    return zones[:needed], lengths_s[:needed]


def _fixations(zones: np.ndarray, lengths_s: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Split glances into fixations: the zone and start of each."""
    glance = np.repeat(np.arange(len(zones)), np.maximum(lengths_s // FIXATION_S, 1).astype(int))
    parts = rng.uniform(1, 2, len(glance))
    parts_s = parts / np.bincount(glance, parts)[glance] * lengths_s[glance]
    return zones[glance], np.r_[0, np.cumsum(parts_s)[:-1]]


def _bends(end_s: float, per_minute: float, at_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How far to the side the road lies at these times."""
    knots = np.arange(0, end_s + BEND_S, BEND_S / 2)
    bent = rng.random(len(knots)) < per_minute * BEND_S / 2 / 60
    return np.interp(at_s, knots, bent * rng.uniform(15, 45, len(knots)) * rng.choice([-1, 1], len(knots)))


def _follow(aims: np.ndarray, starts_s: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """A first-order lag behind a series of steps, exact at any rate."""
    decays = np.exp(-np.diff(starts_s) / HEAD_SETTLE_S)
    behind = np.zeros_like(aims)
    steps = -np.diff(aims, axis=0)
    for _ in range(8):  # steps further back than this have died away
        behind[1:] = behind[:-1] * decays[:, None] + steps
    step = np.maximum(np.searchsorted(starts_s, time_s, "right") - 1, 0)
    return aims[step] + behind[step] * np.exp((starts_s[step] - time_s) / HEAD_SETTLE_S)[:, None]
