"""Which frames to learn from: about ten a second, and few of a very long look, lest a phone outweigh the road."""

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.model.signals import GAZE, HEAD, SAMPLE_S, STAYED, TIME, is_seen, wrap
from gazewise.drive.model.view import points_by_head, reach_deg, yaw_from_middle

LONGEST_STAY_SAMPLES = 500  # after this many in one place...
THINNING = 20  # ...only one in this many is kept
STAY_RADIUS = 0.3  # as a share of how far the driver looks to the sides...
MIN_STAY_DEG = 5.0  # ...and at least this
STAY_SCATTERS = 3.5  # a noisy stay's radius grows to this many times its median distance
LEAVING_SAMPLES = 4  # in a row outside that radius end the stay; a blink does not
NEVER_S = -1e30  # before any frame; finite, so that it can be saved as JSON

_LAST_S, _STAYED, _OUTSIDE, _LOST, _SCATTER, _CENTRE = range(6)


def new_stay() -> np.ndarray:
    return np.array([NEVER_S, 0, 0, 0, 0, 0, 0])


def stay_rule(rows: np.ndarray) -> tuple[int, float]:
    """The column that points, and the radius of a stay in its degrees."""
    column = HEAD if points_by_head(rows) else GAZE
    return column, max(MIN_STAY_DEG, STAY_RADIUS * reach_deg(yaw_from_middle(rows[:, column : column + 2])))


@inlined
def is_sample(row: np.ndarray, stay: np.ndarray, column: int, radius_deg: float) -> bool:
    """Also follows the stay, and notes its length in the row."""
    if row[TIME] - stay[_LAST_S] < 0.9 * SAMPLE_S or not is_seen(row):
        return False
    stay[_LAST_S] = row[TIME]
    stay[_STAYED] += 1
    yaw, pitch = wrap(row[column] - stay[_CENTRE]), wrap(row[column + 1] - stay[_CENTRE + 1])
    stay[_LOST] = stay[_LOST] + 1 if np.isnan(yaw) else 0  # with the pointer long lost, there is no telling
    distance, rate = np.hypot(yaw, pitch), 1 / min(stay[_STAYED], LONGEST_STAY_SAMPLES)
    if distance <= min(max(radius_deg, STAY_SCATTERS * stay[_SCATTER]), STAY_SCATTERS * radius_deg):
        stay[_OUTSIDE] = 0
        stay[_SCATTER] += 0.02 * radius_deg * np.sign(distance - stay[_SCATTER])  # a running median
        stay[_CENTRE] += rate * yaw
        stay[_CENTRE + 1] += rate * pitch
    elif not np.isnan(yaw):
        stay[_OUTSIDE] += 1
    if stay[_OUTSIDE] >= LEAVING_SAMPLES:
        stay[_STAYED], stay[_OUTSIDE], stay[_SCATTER] = 1, 0, 0
        stay[_CENTRE], stay[_CENTRE + 1] = row[column], row[column + 1]
    row[STAYED] = min(stay[_STAYED], LONGEST_STAY_SAMPLES)
    return stay[_STAYED] <= LONGEST_STAY_SAMPLES or stay[_STAYED] % THINNING == 0 or stay[_LOST] > LONGEST_STAY_SAMPLES


def choose_samples(rows: np.ndarray) -> np.ndarray:
    """The numbers of the frames to learn from."""
    return _choose(rows, new_stay(), *stay_rule(rows[:: len(rows) // 10_000 + 1]))


@compiled
def _choose(rows: np.ndarray, stay: np.ndarray, column: int, radius_deg: float) -> np.ndarray:
    chosen, count = np.empty(len(rows), np.int64), 0
    for frame in range(len(rows)):
        if is_sample(rows[frame], stay, column, radius_deg):
            chosen[count], count = frame, count + 1
    return chosen[:count].copy()
