"""A simulated route: bends, junctions and stops, and where they put the road ahead."""

from typing import NamedTuple

import numpy as np

from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.noise import log_uniform, wander

STEP_S = 0.25
LOOK_AHEAD_S = 0.7  # the eyes enter a bend this long before the car


class Route(NamedTuple):
    time_s: np.ndarray
    speed_mps: np.ndarray
    yaw_rate_dps: np.ndarray
    ahead_deg: np.ndarray  # (N, 2) where the road ahead lies, against straight ahead
    bustle: np.ndarray  # 0 on an open road, and 1 at a junction or a stop, where the driver looks around
    light_deg: np.ndarray  # (N, 2) the traffic light that the driver waits for, or NaN

    def at(self, time_s: np.ndarray) -> "Route":
        step = np.searchsorted(self.time_s, time_s).clip(max=len(self.time_s) - 1)
        return Route(*(signal[step] for signal in self))


def plan_route(end_s: float, conditions: Conditions, rng: np.random.Generator) -> Route:
    time_s = np.arange(0, end_s + 2 * STEP_S, STEP_S)
    bend_deg = log_uniform(7, 25, rng)
    turn_deg, bustle, moving = np.zeros(len(time_s)), np.zeros(len(time_s)), np.ones(len(time_s))
    light_deg = np.full((len(time_s), 2), np.nan)
    for at_s in _times(end_s, conditions.bends_per_minute, rng):
        turn_deg += np.clip(rng.normal(0, bend_deg), -45, 45) * _bump(time_s, at_s, log_uniform(2, 10, rng))
    for at_s in _times(end_s, conditions.junctions_per_minute, rng):
        turn_deg += rng.choice([-1, 1]) * rng.uniform(25, 55) * _bump(time_s, at_s, rng.uniform(1.5, 3.5))
        bustle += _bump(time_s, at_s - 4, 3.5)
        moving *= 1 - 0.75 * _bump(time_s, at_s - 2, 7)
    for at_s in _times(end_s, conditions.stops_per_minute, rng):
        stopped = np.minimum(1, 1.5 * _bump(time_s, at_s, log_uniform(5, 30, rng)))
        bustle += 0.6 * stopped
        moving *= 1 - stopped
        light_deg[stopped > 0.7] = rng.uniform((-12, 5), (32, 23)) if rng.random() < 0.65 else np.nan
    # A winding road also sways and climbs between its bends.
    sway = wander(time_s, 4, min(conditions.bends_per_minute, 2.5) * rng.uniform(0.3, 1.5), rng) * (1, 0.35)
    turn_deg = np.clip(turn_deg + sway[:, 0], -60, 60) * np.minimum(1, 5 * moving)
    cruise_mps = rng.uniform(9, 18) if conditions.junctions_per_minute > 0.2 else rng.uniform(16, 33)
    speed_mps = moving * np.maximum(cruise_mps + wander(time_s, 20, 2, rng)[:, 0], 3) / (1 + np.abs(turn_deg) / 40)
    yaw_rate_dps = np.interp(time_s - LOOK_AHEAD_S, time_s, turn_deg) * rng.lognormal(-0.2, 0.3)
    ahead_deg = np.column_stack([turn_deg, sway[:, 1] - rng.uniform(0, 0.15) * np.abs(turn_deg)])
    return Route(time_s, speed_mps, yaw_rate_dps, ahead_deg, np.minimum(bustle, 1), light_deg)


def _times(end_s: float, per_minute: float, rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(0, end_s, rng.poisson(per_minute * end_s / 60))


def _bump(time_s: np.ndarray, at_s: float, half_s: float) -> np.ndarray:
    """1 at that time, a half this long before and after, and soon 0."""
    squared = ((time_s - at_s) / half_s) ** 2
    return 1 / (1 + squared * squared)
