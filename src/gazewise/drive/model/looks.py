"""What the tracker reports while the driver looks at each tile, and so how well a point fits each zone."""

from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.model.view import HELPER, POINTER, TRUST

# The rows of a table with a column for each tile. MEAN and VARIANCE have four: the pointer's yaw and pitch, then
# the helper's. SLOPE and RESIDUAL have two, for the regression of the helper on the pointer.
MEAN, VARIANCE, SLOPE, RESIDUAL, WEIGHT = 0, 4, 8, 10, 12
# The entries of `noise`.
BLINK_SHARE, BLINK_DROP, BLINK_YAW_VARIANCE, BLINK_PITCH_VARIANCE, NO_QUALITY_VARIANCE, NO_QUALITY_SHARE = range(6)
SOUND, THROWN = 0, 1  # the pointer is a true reading, or a blink or glint has thrown it
SLIGHT = 0.02  # a tile's part in a sample that is too small to learn from

f32 = np.float32  # single precision doubles the tiles that one instruction handles


class Looks(NamedTuple):
    table: np.ndarray  # (13, C) float32
    tile_zone: np.ndarray  # (C)
    noise: np.ndarray  # (6) float32


@inlined
def _student(dx: f32, dy: f32, vx: f32, vy: f32) -> f32:
    """A Student-t density with 6 degrees of freedom, up to a constant."""
    volume = vx * vy  # arranged for a single division, which is most of the cost
    share = f32(6) / (f32(6) * volume + dx * dx * vy + dy * dy * vx)
    fit = share * volume
    return fit * fit * fit * share * np.sqrt(volume)


@inlined
def _loose(dx: f32, dy: f32, vx: f32, vy: f32) -> f32:
    """The same with 2: heads often do their own thing."""
    volume = vx * vy
    share = f32(2) / (f32(2) * volume + dx * dx * vy + dy * dy * vx)
    return share * volume * share * np.sqrt(volume)


@inlined
def tile_densities(point: np.ndarray, table: np.ndarray, noise: np.ndarray, out: np.ndarray) -> None:
    """Into (2, C): the point's density under each tile, SOUND and THROWN. A lost pointer counts as thrown."""
    yaw, pitch, helper_yaw, helper_pitch = point[POINTER], point[POINTER + 1], point[HELPER], point[HELPER + 1]
    pointed, helped = not np.isnan(yaw), not np.isnan(helper_yaw)
    doubt = (f32(1) - point[TRUST]) ** 2
    thrown = noise[BLINK_SHARE] + noise[NO_QUALITY_SHARE] * doubt * doubt
    extra, drop = noise[NO_QUALITY_VARIANCE] * doubt, noise[BLINK_DROP]
    yaw_throw, pitch_throw = noise[BLINK_YAW_VARIANCE], noise[BLINK_PITCH_VARIANCE]
    for tile in range(table.shape[1]):
        dx, dy = yaw - table[MEAN, tile], pitch - table[MEAN + 1, tile]
        vx, vy = table[VARIANCE, tile] + extra, table[VARIANCE + 1, tile] + extra
        sound = _student(dx, dy, vx, vy) * (f32(1) - thrown)
        blink = _student(dx, dy + drop, vx + yaw_throw, vy + pitch_throw) * thrown
        hx, hy = helper_yaw - table[MEAN + HELPER, tile], helper_pitch - table[MEAN + HELPER + 1, tile]
        alone = _loose(hx, hy, table[VARIANCE + HELPER, tile], table[VARIANCE + HELPER + 1, tile])
        rx, ry = hx - table[SLOPE, tile] * dx, hy - table[SLOPE + 1, tile] * dy
        along = _loose(rx, ry, table[RESIDUAL, tile], table[RESIDUAL + 1, tile])
        out[SOUND, tile] = table[WEIGHT, tile] * (sound * (along if helped else f32(1)) if pointed else f32(0))
        out[THROWN, tile] = table[WEIGHT, tile] * (blink if pointed else f32(1)) * (alone if helped else f32(1))


@inlined
def sum_by_zone(densities: np.ndarray, tile_zone: np.ndarray, out: np.ndarray) -> None:
    out[:] = 1e-30
    for tile in range(len(tile_zone)):
        out[tile_zone[tile]] += densities[SOUND, tile] + densities[THROWN, tile]


@inlined
def temper(likelihood: np.ndarray, floor: float, power: float) -> None:
    """In place: let no zone fall below `floor` of the best, then count the frame as `power` of an observation."""
    best = f32(0)
    for zone in range(len(likelihood)):
        best = max(best, likelihood[zone])
    lowest = np.exp(f32(power) * np.log(f32(floor)))
    for zone in range(len(likelihood)):
        ratio = likelihood[zone] / best
        likelihood[zone] = lowest if ratio <= floor else ratio if ratio == 1 or power == 1 else ratio ** f32(power)


@compiled
def likelihood_table(points: np.ndarray, looks: Looks, floor: float, powers: np.ndarray) -> np.ndarray:
    table, tile_zone, noise = looks
    likelihoods = np.empty((len(points), tile_zone[-1] + 1), np.float32)
    densities = np.empty((2, len(tile_zone)), np.float32)
    for frame in range(len(points)):
        tile_densities(points[frame], table, noise, densities)
        sum_by_zone(densities, tile_zone, likelihoods[frame])
        temper(likelihoods[frame], floor, powers[frame])
    return likelihoods


@inlined
def learning_weights(
    point: np.ndarray, table: np.ndarray, densities: np.ndarray, tile: int, scale: float
) -> tuple[float, float]:
    """How much a point teaches a tile about the pointer and the helper: less if it is far out, NaN if it is lost.

    `scale` is the belief in the tile's zone over that zone's density.
    """
    pointer = helper = 6.0
    for axis in range(2):
        pointer += (point[axis] - table[MEAN + axis, tile]) ** 2 / table[VARIANCE + axis, tile]
        channel = HELPER + axis
        helper += (point[channel] - table[MEAN + channel, tile]) ** 2 / table[VARIANCE + channel, tile]
    sound = scale * densities[SOUND, tile]
    return sound * 8 / pointer, (sound + scale * densities[THROWN, tile]) * 8 / helper
