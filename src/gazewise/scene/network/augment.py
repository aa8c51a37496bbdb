"""Changes to a crop that leave its direction known, so that the network learns heads and not individuals."""

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.scene.heads import SIDE_PX

SHIFT_PX = 1.5  # each of these is a standard deviation
LOG_ZOOM = 0.12
TILT_RAD = 0.08
LOG_GAIN = 0.25
LOG_TINT = 0.08
LOG_SATURATION = 0.3
OFFSET = 12.0  # grey levels
DYE_SHARE = 0.4  # of crops have their dark parts lightened, so that dark hair also teaches fair hair and hoods
DARK = 120.0  # grey levels
PATCH_PX = 10  # each crop has a patch painted over, as clothes, hats and passers-by differ


def augment(crops: np.ndarray, rows: np.ndarray, flipped: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The chosen crops as float32, each moved, recoloured, partly hidden and perhaps flipped."""
    count = len(rows)
    zoom, tilt = np.exp(rng.normal(0, LOG_ZOOM, count)), rng.normal(0, TILT_RAD, count)
    cos, sin, side = zoom * np.cos(tilt), zoom * np.sin(tilt), np.where(flipped, -1, 1)
    shift = rng.normal(0, SHIFT_PX, (2, count))
    warps = np.stack([side * cos, -sin, shift[0], side * sin, cos, shift[1]], 1)

    saturation = np.exp(rng.normal(0, LOG_SATURATION, (count, 1, 1)))
    gain = np.exp(rng.normal(0, LOG_GAIN, (count, 1, 1)) + rng.normal(0, LOG_TINT, (count, 3, 1)))
    hue = rng.uniform(-np.pi, np.pi, (count, 1, 1))  # the colour of hair and clothes tells who, not which way
    grey, quarter_turn = np.full((3, 3), 1 / 3), np.cross(np.eye(3), np.ones(3) / np.sqrt(3))
    mix = gain * (grey + saturation * (np.cos(hue) * (np.eye(3) - grey) + np.sin(hue) * quarter_turn))
    dye = rng.uniform(0, 220, (count, 1, 1)) * np.exp(rng.normal(0, 0.15, (count, 3, 1)))
    dye *= rng.random((count, 1, 1)) < DYE_SHARE
    colours = np.concatenate([mix, rng.normal(0, OFFSET, (count, 1, 1)).repeat(3, 1), dye], 2)

    changed = _resample(crops, rows, warps.astype(np.float32), colours.astype(np.float32))
    corners = rng.integers(1 - PATCH_PX, SIDE_PX, (count, 2))
    _paint(changed, corners, rng.uniform(0, 200, (count, 3)))
    return changed


@compiled
def _resample(crops: np.ndarray, rows: np.ndarray, warps: np.ndarray, colours: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), SIDE_PX, SIDE_PX, 3), np.float32)
    middle, last = (SIDE_PX - 1) / 2, SIDE_PX - 1.001
    for index in range(len(rows)):
        crop, warp, colour = crops[rows[index]], warps[index], colours[index]
        for row in range(SIDE_PX):
            for column in range(SIDE_PX):
                x = min(max(warp[0] * (column - middle) + warp[1] * (row - middle) + warp[2] + middle, 0), last)
                y = min(max(warp[3] * (column - middle) + warp[4] * (row - middle) + warp[5] + middle, 0), last)
                red, green, blue = _sample(crop, x, y, 0), _sample(crop, x, y, 1), _sample(crop, x, y, 2)
                darkness = max(0.0, 1 - (red + green + blue) / (3 * DARK))
                for c in range(3):
                    value = colour[c, 0] * red + colour[c, 1] * green + colour[c, 2] * blue + colour[c, 3]
                    out[index, row, column, c] = min(max(value + darkness * colour[c, 4], 0), 255)
    return out


@compiled
def _sample(crop: np.ndarray, x: float, y: float, channel: int) -> float:
    left, top = np.uint32(x), np.uint32(y)
    across, down = x - left, y - top
    upper = crop[top, left, channel] * (1 - across) + crop[top, left + 1, channel] * across
    lower = crop[top + 1, left, channel] * (1 - across) + crop[top + 1, left + 1, channel] * across
    return upper * (1 - down) + lower * down


@compiled
def _paint(crops: np.ndarray, corners: np.ndarray, paints: np.ndarray) -> None:
    for index in range(len(corners)):
        top, left = corners[index, 0], corners[index, 1]
        for row in range(max(top, 0), min(top + PATCH_PX, SIDE_PX)):
            for column in range(max(left, 0), min(left + PATCH_PX, SIDE_PX)):
                for channel in range(3):
                    crops[index, row, column, channel] = paints[index, channel]
