"""Noticing that the camera, the seat or the driver has changed.

Where the pointer has been makes a picture. If the recent picture matches the earlier one far better once it is
shifted, everything has moved together, which no bend or task does.
"""

from typing import NamedTuple

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.compiled import compiled
from gazewise.drive.model.signals import GAZE, HEAD, QUALITY, STAYED, TIME
from gazewise.drive.model.view import middle_deg, points_by_head, reach_deg

CELLS = np.array([72, 48])  # of a picture, in yaw and pitch
CELL_SIZE = np.array([0.055, 0.04])  # as a share of how far the driver looks to the sides
MAX_LAG = 14  # cells by which two pictures may differ, once each is centred
FULL_SHARE = 0.01  # of the samples fills a cell, so that the road counts for little more than a mirror
MEMORY_SAMPLES = 3000  # five minutes: enough to learn from, and to compare with
LONG_AGO_S = 60.0  # borrowed samples end this long before the rest
MIN_SAMPLES = 100  # too few to line up with earlier ones
ELSEWHERE_DEG = 70.0  # no task is this far from the road, so the tracker's zero must have moved
MIN_STAYS = 6  # in each picture: one long stare could be at anything
COUNTED_SAMPLES = 50  # of each stay, so that a long look does not dominate its picture
MIN_SHIFT_DEG = {GAZE: 4.0, HEAD: 7.0}  # less is left to the drift
SMALL_SHIFT_DEG = 8.0  # too small to be a task's cluster mistaken for the road's
MARGIN = 0.15  # by which the shifted likeness must beat the unshifted
SIDEWAYS_MARGIN = 0.1  # and by this much more if the shift is sideways, as a long bend's would be
MISSED = 0.75  # unshifted, the samples fit the earlier picture less than this share as well
UNREACHED_LIKENESS = 0.05  # two real pictures always differ by this much
MIN_LIKENESS = 0.55  # for a shift to count at all
SAME_DRIVER_LIKENESS = 0.6  # for earlier samples to be worth borrowing


class Match(NamedTuple):
    shift_deg: np.ndarray  # (2) from the earlier picture to the recent
    likeness: float  # 0 to 1, once shifted
    moved: bool
    first_moved: int  # the recent sample at which the shift sets in


def find_change(samples: np.ndarray, recent: int) -> int | None:
    """The sample from which everything has moved, among the last `recent`, or more if those hold few glances."""
    starts = np.flatnonzero(samples[-3 * recent :, STAYED][::-1] == 1)
    split = len(samples) - max(recent, int(starts[: 2 * MIN_STAYS].max(initial=0)) + 1)
    if split < recent:
        return None
    match = _match(samples[max(0, split - MEMORY_SAMPLES) : split], samples[split:], skip_alike=True)
    return split + match.first_moved if match and match.moved else None


def topped_up(samples: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Few samples borrow from earlier ones, moved into line with them, unless those are too unlike to be of use."""
    wanted = MEMORY_SAMPLES - len(samples)
    if wanted <= 0 or not len(earlier):
        return samples
    borrowed = earlier[-wanted:].copy()
    match = _match(earlier, samples) if len(samples) >= MIN_SAMPLES else None
    column = HEAD if points_by_head(earlier) else GAZE
    if not match and _apart_deg(earlier[:, column : column + 2], samples[:, column : column + 2]) > ELSEWHERE_DEG:
        return samples
    if match:
        if match.likeness < SAME_DRIVER_LIKENESS:
            return samples
        if match.moved or np.hypot(*match.shift_deg) <= SMALL_SHIFT_DEG:
            borrowed[:, GAZE:QUALITY] += np.tile(match.shift_deg, 2)
        if not points_by_head(samples):  # a new seat position moves the head differently from the gaze
            borrowed[:, HEAD:QUALITY] += np.nan_to_num(
                _head_at_rest(samples, samples) - _head_at_rest(borrowed, samples)
            )
    if len(samples):
        borrowed[:, TIME] += samples[0, TIME] - borrowed[-1, TIME] - LONG_AGO_S
    return np.vstack([borrowed, samples])


def _apart_deg(some: np.ndarray, others: np.ndarray) -> float:
    return float(np.hypot(*wrap_deg(middle_deg(some) - middle_deg(others))))


def _head_at_rest(samples: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The head's direction when the gaze is near the middle of the reference's."""
    distance = np.abs(wrap_deg(samples[:, GAZE:HEAD] - middle_deg(reference[:, GAZE:HEAD]))).sum(axis=1)
    return middle_deg(samples[np.argsort(distance)[: len(samples) // 4 + 1], HEAD:QUALITY])


def _match(earlier: np.ndarray, recent: np.ndarray, skip_alike: bool = False) -> Match | None:
    """None if there is too little to go by, or with `skip_alike` if no shift could win."""
    if min(_stays(earlier), _stays(recent)) < MIN_STAYS:
        return None
    column = HEAD if points_by_head(recent) else GAZE
    before, after = (
        np.where(rows[:, STAYED, None] <= COUNTED_SAMPLES, rows[:, column : column + 2], np.nan)
        for rows in (earlier[:: len(earlier) // 1000 + 1], recent)
    )
    middle = middle_deg(before)
    before = wrap_deg(before - middle)
    seen = before[~np.isnan(before[:, 0]), 0]
    if not len(seen) or np.isnan(after).all():
        return None
    cell_deg = CELL_SIZE * reach_deg(seen)
    apart = np.rint(wrap_deg(middle_deg(after) - middle) / cell_deg)
    cells = wrap_deg(after - middle - apart * cell_deg) / cell_deg
    picture = _draw(before / cell_deg)
    if skip_alike and (picture * _draw(cells + apart)).sum() > 1 - MARGIN - UNREACHED_LIKENESS:
        return None
    likeness = _likeness(picture, _draw(cells))
    best = np.array(np.unravel_index(likeness.argmax(), likeness.shape))
    lag = best - MAX_LAG
    unshifted = likeness[tuple(MAX_LAG - apart.astype(int))] if np.abs(apart).max() <= MAX_LAG else 0.0
    shift_deg = (apart + lag) * cell_deg
    margin = MARGIN + SIDEWAYS_MARGIN * np.cos(np.arctan2(shift_deg[1], shift_deg[0])) ** 2
    moved = likeness.max() > max(MIN_LIKENESS, unshifted + margin) and np.hypot(*shift_deg) > MIN_SHIFT_DEG[column]
    first = 0
    if moved:
        # It must also hold from its onset on: the samples miss the old picture, and still look like driving.
        stayed, shifted = _fit(picture, cells + apart), _fit(picture, cells - lag)
        first = int(np.argmin(np.cumsum(np.append(0, shifted - stayed))[:-1]))
        moved = stayed[first:].sum() < MISSED * shifted[first:].sum() and _stays(recent[first:]) >= MIN_STAYS
    return Match(shift_deg, float(likeness.max()), bool(moved), first)


def _stays(samples: np.ndarray) -> int:
    return int(np.count_nonzero(samples[:, STAYED] == 1))


def _fit(picture: np.ndarray, cells: np.ndarray) -> np.ndarray:
    index = np.clip(np.nan_to_num(cells + CELLS / 2), 0, CELLS - 1).astype(int)
    return picture[index[:, 0], index[:, 1]] * ~np.isnan(cells[:, 0])


@compiled
def _draw(cells: np.ndarray) -> np.ndarray:
    """A blurred, saturating histogram of unit length."""
    picture = np.zeros((CELLS[0], CELLS[1]), np.float32)
    count = 0
    for yaw, pitch in cells:
        x, y = yaw + CELLS[0] / 2, pitch + CELLS[1] / 2
        if 1 <= x < CELLS[0] - 1 and 1 <= y < CELLS[1] - 1:
            count += 1
            for i in range(-1, 2):
                for j in range(-1, 2):
                    picture[int(x) + i, int(y) + j] += (2 - abs(i)) * (2 - abs(j)) / 16
    flat, full, total = picture.ravel(), np.float32(FULL_SHARE * (count + 1)), 1e-9
    for i in range(len(flat)):
        flat[i] /= flat[i] + full
        total += flat[i] ** 2
    for i in range(len(flat)):
        flat[i] /= np.sqrt(total)
    return picture


@compiled
def _likeness(earlier: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """The two pictures' correlation for every lag of the recent one, with no lag in the middle."""
    side = 2 * MAX_LAG + 1
    flipped = np.zeros((CELLS[0] + side, CELLS[1] + side), np.float32)
    for x in range(CELLS[0]):
        for y in range(CELLS[1]):
            flipped[CELLS[0] - 1 - x + MAX_LAG, CELLS[1] - 1 - y + MAX_LAG] = earlier[x, y]
    likeness = np.zeros((side, side), np.float32)
    for x in range(CELLS[0]):
        for y in range(CELLS[1]):
            value = recent[x, y]
            if value > 0:
                for i in range(side):
                    source, target = flipped[CELLS[0] - 1 - x + i, CELLS[1] - 1 - y :], likeness[i]
                    for j in range(side):
                        target[j] += value * source[j]
    return likeness
