"""Noticing that the camera, the seat or the driver has changed.

Where the driver has looked makes a picture. If the commonest direction has moved, and the recent picture matches the
earlier one far better once it is moved back, then everything has moved together, which no bend or task does.
"""

from typing import NamedTuple

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.compiled import compiled
from gazewise.drive.estimator.memory import MEMORY_TICKS
from gazewise.drive.estimator.points import find_mode, points_by_head

CELLS = np.array([72, 48])  # of a picture, in yaw and pitch
CELL_SIZE = np.array([0.065, 0.045])  # as a share of how far the driver looks to the sides...
REACH_DEG = (10, 70)  # ...which is taken to lie within these limits
FULL_SHARE = 0.01  # of the ticks fills a cell, so that the road counts for little more than a mirror
COUNTED_TICKS = 50  # of each stay, so that a long look does not dominate its picture
MIN_STAYS = 6  # in each picture: one long stare could be at anything

SETTLED_TICKS = 600  # before a change: a shorter start may be all one bend or one stop
GAZE_SHIFT_DEG, HEAD_SHIFT_DEG = 4.0, 7.0  # a smaller shift is left to the follower
MIN_LIKENESS = 0.55  # for a shift to count at all
MARGIN = 0.15  # by which the shifted likeness must beat the unshifted
SIDEWAYS_MARGIN = 0.1  # and by this much more if the shift is sideways, as a long bend's would be
MISSED = 0.75  # unshifted, the ticks fit the earlier picture less than this share as well
MIN_RETURNS = 3  # to the new road: it is the hub of glances, and a screen that is read for minutes is not
NEAR_CELLS, FAR_CELLS = 4, 10

MIN_TICKS = 100  # too few to line up with earlier ones
SAME_DRIVER_LIKENESS = 0.55  # for earlier ticks to be worth borrowing
SMALL_SHIFT_DEG = 8.0  # too small to be a task's cluster mistaken for the road's
ELSEWHERE_DEG = 70.0  # no task is this far from the road, so the tracker's zero must have moved
LONG_AGO_S = 60.0  # borrowed ticks end this long before the rest


class Match(NamedTuple):
    likeness: float  # 0 to 1, once shifted
    unshifted_likeness: float
    first_moved: int | None  # the tick from which everything has moved, if it has, counted from the first recent one


def find_change(memory: np.ndarray, recent_ticks: int) -> int | None:
    """The tick from which everything has moved, among the recent ones, or more if those hold few glances."""
    starts = np.flatnonzero(memory["stay"][-3 * recent_ticks :][::-1] == 1)
    split = len(memory) - max(recent_ticks, int(starts[: 2 * MIN_STAYS].max(initial=0)) + 1)
    if split < SETTLED_TICKS:
        return None
    earlier, recent = memory[max(0, split - MEMORY_TICKS) : split], memory[split:]
    shift_deg, source = _shift_deg(earlier, recent)
    if not np.hypot(*shift_deg[source]) > (HEAD_SHIFT_DEG if source.start else GAZE_SHIFT_DEG):
        return None
    match = _match(earlier, recent, shift_deg[source], source)
    return None if match is None or match.first_moved is None else split + match.first_moved


def topped_up(memory: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Few ticks borrow from earlier ones, moved into line with them, unless those are too unlike to be of use."""
    wanted = MEMORY_TICKS - len(memory)
    if wanted <= 0 or not len(earlier) or not len(memory):
        return memory if len(memory) else earlier
    borrowed = earlier[-wanted:].copy()
    shift_deg, source = _shift_deg(earlier, memory)
    apart_deg = np.hypot(*shift_deg[source])
    if match := _match(earlier, memory, shift_deg[source], source) if len(memory) >= MIN_TICKS else None:
        if max(match.likeness, match.unshifted_likeness) < SAME_DRIVER_LIKENESS:
            return memory
        if match.first_moved is not None or apart_deg <= SMALL_SHIFT_DEG:
            borrowed["angles_deg"] += np.nan_to_num(shift_deg)
    elif apart_deg > ELSEWHERE_DEG:
        return memory
    return preceded(memory, borrowed)


def preceded(memory: np.ndarray, borrowed: np.ndarray) -> np.ndarray:
    joined = np.concatenate([borrowed, memory])
    joined["time_s"][: len(borrowed)] += memory["time_s"][0] - borrowed["time_s"][-1] - LONG_AGO_S
    return joined


def count_stays(memory: np.ndarray) -> int:
    return int(np.count_nonzero(memory["stay"] == 1))


def _shift_deg(earlier: np.ndarray, recent: np.ndarray) -> tuple[np.ndarray, slice]:
    """How far the commonest direction has moved in all four angles, and which two of them point."""
    source = slice(2, 4) if points_by_head(recent["angles_deg"]) else slice(0, 2)
    return wrap_deg(_mode_deg(recent) - _mode_deg(earlier)), source


def _mode_deg(ticks: np.ndarray) -> np.ndarray:
    few = ticks[:: len(ticks) // 1000 + 1]
    counted = np.flatnonzero(few["stay"] <= COUNTED_TICKS)
    return find_mode(few.take(counted) if len(counted) else few)


def _match(earlier: np.ndarray, recent: np.ndarray, shift_deg: np.ndarray, source: slice) -> Match | None:
    """None if there is too little to go by."""
    if min(count_stays(earlier), count_stays(recent)) < MIN_STAYS or np.isnan(shift_deg[0]):
        return None
    mode_deg = _mode_deg(earlier)[source]

    def counted(ticks: np.ndarray) -> np.ndarray:
        angles_deg = wrap_deg(ticks["angles_deg"][:, source] - mode_deg)
        return np.where(ticks["stay"][:, None] <= COUNTED_TICKS, angles_deg, np.nan)

    before = counted(earlier[:: len(earlier) // 1000 + 1])
    yaws = np.sort(before[~np.isnan(before[:, 0]), 0])
    if not len(yaws):
        return None
    cell_deg = CELL_SIZE * np.clip((yaws[-1 - len(yaws) // 100] - yaws[len(yaws) // 100]) / 2, *REACH_DEG)
    lead = min(len(recent), len(earlier)) // 2  # the shift may have set in before the recent ticks
    late = np.concatenate([earlier[len(earlier) - lead :], recent])
    picture, after = _draw(before / cell_deg), counted(late)
    as_is, moved_back = after / cell_deg, wrap_deg(after - shift_deg) / cell_deg
    likeness, unshifted = (float((picture * _draw(cells[lead:])).sum()) for cells in (moved_back, as_is))
    margin = MARGIN + SIDEWAYS_MARGIN * np.cos(np.arctan2(shift_deg[1], shift_deg[0])) ** 2
    if likeness <= max(MIN_LIKENESS, unshifted + margin):
        return Match(likeness, unshifted, None)
    # It must also hold from its onset on: the ticks miss the old picture, and still look like driving.
    stayed, shifted = _read_off(picture, as_is), _read_off(picture, moved_back)
    first = int(np.argmin(np.cumsum(np.append(0, shifted - stayed))[:-1]))
    holds = stayed[first:].sum() < MISSED * shifted[first:].sum() and count_stays(late[first:]) >= MIN_STAYS
    holds = holds and _count_returns(np.hypot(*moved_back[first:].T)) >= MIN_RETURNS
    return Match(likeness, unshifted, first - lead if holds else None)


def _count_returns(cells: np.ndarray) -> int:
    """How often the gaze comes back to the middle from afar, given each tick's distance from the middle."""
    is_far = cells[(cells < NEAR_CELLS) | (cells > FAR_CELLS)] > FAR_CELLS
    is_far = is_far[:-1] & is_far[1:]  # a glint is no glance
    return int(np.count_nonzero(is_far[:-1] > is_far[1:]))


def _read_off(picture: np.ndarray, cells: np.ndarray) -> np.ndarray:
    index = np.clip(np.nan_to_num(cells + CELLS / 2), 0, CELLS - 1).astype(int)
    return picture[index[:, 0], index[:, 1]] * ~np.isnan(cells[:, 0])


def _draw(cells: np.ndarray) -> np.ndarray:
    """A blurred, saturating histogram of unit length."""
    picture = np.zeros(CELLS, np.float32)
    _blot(cells, picture)
    picture /= picture + FULL_SHARE * (picture.sum() + 1)
    return picture / (np.linalg.norm(picture) + 1e-9)


@compiled
def _blot(cells: np.ndarray, picture: np.ndarray) -> None:
    for tick in range(len(cells)):
        x, y = cells[tick, 0] + CELLS[0] / 2, cells[tick, 1] + CELLS[1] / 2
        if 1 <= x < CELLS[0] - 1 and 1 <= y < CELLS[1] - 1:
            for i in range(-1, 2):
                for j in range(-1, 2):
                    picture[int(x) + i, int(y) + j] += (2 - abs(i)) * (2 - abs(j)) / 16
