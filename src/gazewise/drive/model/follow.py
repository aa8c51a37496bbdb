"""The live tracker's loop over frames, under one model."""

import numpy as np

from gazewise.core.chain import condition, propagate
from gazewise.core.compiled import compiled
from gazewise.drive.estimate import LOST, WARMING_UP
from gazewise.drive.model.answers import answer
from gazewise.drive.model.drift import add_pull, fade, resolve
from gazewise.drive.model.habits import step_kind
from gazewise.drive.model.looks import sum_by_zone, temper, tile_densities
from gazewise.drive.model.sampling import NEVER_S, is_sample
from gazewise.drive.model.signals import TIME, clean_rows, is_seen
from gazewise.drive.model.view import to_points

# Without the future to lean on, evidence must count faster than it does offline, or every glance is seen late.
OBSERVATION_S = 0.035
FLOOR = 0.0003

# The entries of `clock`.
COUNT, LAST_S, LAST_SEEN_S = range(3)
# The columns of `codes` and of `values`.
ZONE, STATE = 0, 1
DIRECTION, PROBABILITIES = 0, 2


def new_clock() -> np.ndarray:
    return np.array([0, NEVER_S, NEVER_S])


@compiled
def follow(
    rows: np.ndarray, codes: np.ndarray, values: np.ndarray, first: int, due: int, warm_s: float,
    samples: np.ndarray, clock: np.ndarray, history: np.ndarray, belief: np.ndarray, pull: np.ndarray,
    stay: np.ndarray, stay_column: int, stay_deg: float,
    by_head: bool, zero_deg: np.ndarray, lead_s: float, table: np.ndarray, tile_zone: np.ndarray, noise: np.ndarray,
    transitions: np.ndarray, confusion: np.ndarray, warp: np.ndarray, spot_deg: np.ndarray, settings: np.ndarray,
) -> int:  # fmt: skip
    """Answer raw rows from `first` until they run out or there are `due` samples. Returns where it stopped.

    The arguments are flat because Numba takes microseconds to unpack a tuple from Python.
    """
    densities, drift = np.empty((2, len(tile_zone)), np.float32), np.empty(4, np.float32)
    prior, density, likelihood = np.empty((3, len(belief)), np.float32)
    for frame in range(first, len(rows)):
        if clock[COUNT] >= due:
            return frame
        clean_rows(rows[frame : frame + 1], history)
        row, point = rows[frame], to_points(rows[frame : frame + 1], by_head, zero_deg, lead_s)[0]
        step_s, clock[LAST_S] = row[TIME] - clock[LAST_S], row[TIME]
        if is_seen(row):
            clock[LAST_SEEN_S] = row[TIME]
        fade(pull, step_s, settings)
        resolve(pull, settings, drift)
        for channel in range(4):
            point[channel] -= drift[channel]

        tile_densities(point, table, noise, densities)
        sum_by_zone(densities, tile_zone, density)
        for zone in range(len(belief)):
            likelihood[zone] = density[zone]
        temper(likelihood, FLOOR, min(1.0, step_s / OBSERVATION_S))
        propagate(belief, transitions[step_kind(step_s)], prior)
        condition(prior, likelihood, belief)
        named, state = answer(
            point, belief, row[TIME] - clock[LAST_SEEN_S], by_head, confusion, warp, spot_deg,
            values[frame, PROBABILITIES:], values[frame, DIRECTION:PROBABILITIES],
        )  # fmt: skip
        codes[frame, ZONE], codes[frame, STATE] = named, state if row[TIME] >= warm_s or state == LOST else WARMING_UP

        if is_sample(row, stay, stay_column, stay_deg):
            for column in range(len(row)):
                samples[int(clock[COUNT]), column] = row[column]
            clock[COUNT] += 1
            for zone in range(len(belief)):
                density[zone] = belief[zone] / density[zone]
            add_pull(point, drift, table, tile_zone, densities, density, pull)
    return len(rows)
