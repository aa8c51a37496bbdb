"""Boxes that follow people through a video."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.core.errors import InputError

BODY_ASPECT = 1.6  # height over width: heads are about 1.2 and standing bodies about 2.5
HEAD_SHARE = 0.135  # of a body's box, in height
BODY_HEADS = 2.6  # a body's width, in head heights
SMOOTHING_S = 0.45  # about a step, so that a walker's sway and a box's jitter average out


@dataclass(frozen=True)
class Tracks:
    """A row for each box, in order of track and frame."""

    frame: np.ndarray  # from 0
    track: np.ndarray
    box_px: np.ndarray  # (N, 4): left, top, width, height
    of_heads: bool

    def __post_init__(self) -> None:
        if not (np.shape(self.frame) == np.shape(self.track) == np.shape(self.box_px)[:1] and np.ndim(self.frame) == 1):
            raise InputError("tracks need a frame, an id and a box for each row")
        if np.shape(self.box_px)[1:] != (4,) or not np.isfinite(self.box_px).all():
            raise InputError("each box of a track must be four finite numbers: left, top, width and height")
        next_track, next_frame = np.diff(self.track), np.diff(self.frame)
        if ((next_track < 0) | ((next_track == 0) & (next_frame <= 0))).any():
            raise InputError("tracks must be in order of id and frame, with one box for each; `Tracks.of` sorts them")

    @classmethod
    def of(cls, frame: np.ndarray, track: np.ndarray, box_px: np.ndarray, of_heads: bool | None = None) -> Self:
        """Put rows in order. Unless told, tell heads from bodies by the boxes' shape."""
        if of_heads is None:
            of_heads = bool(np.median(box_px[:, 3] / box_px[:, 2]) < BODY_ASPECT)
        order = np.lexsort((frame, track))
        return cls(frame[order].astype(np.int64), track[order].astype(np.int64), box_px[order].astype(float), of_heads)

    def __len__(self) -> int:
        return len(self.frame)

    def select(self, rows: np.ndarray) -> Self:
        return type(self)(self.frame[rows], self.track[rows], self.box_px[rows], self.of_heads)

    @property
    def anchor_px(self) -> np.ndarray:
        """The point that moves in a level plane: between a body's feet, or the centre of a head."""
        return self.box_px[:, :2] + self.box_px[:, 2:] * (0.5, 0.5 if self.of_heads else 1.0)

    @property
    def head_px(self) -> np.ndarray:
        """The height of each head, as its box suggests."""
        return self.box_px[:, 3] * (1 if self.of_heads else HEAD_SHARE)

    @property
    def head_centre_px(self) -> np.ndarray:
        """The centre of each head, as its box suggests."""
        return self.box_px[:, :2] + np.c_[self.box_px[:, 2], self.head_px] / 2

    @property
    def body_px(self) -> np.ndarray:
        """The box of each body. Below a head box, it is that of an adult who stands."""
        if not self.of_heads:
            return self.box_px
        size_px = np.outer(self.head_px, (BODY_HEADS, 1 / HEAD_SHARE))
        return np.c_[self.head_centre_px[:, 0] - size_px[:, 0] / 2, self.box_px[:, 1], size_px]


def smooth_motion(
    track: np.ndarray, time_s: np.ndarray, points: np.ndarray, width_s: float = SMOOTHING_S
) -> tuple[np.ndarray, np.ndarray]:
    """Steadied (N, 2) points and their velocities, from a line through each one's neighbours. NaN if it has none."""
    sums = _moments(track, time_s, np.ascontiguousarray(points, float), width_s)
    with np.errstate(invalid="ignore", divide="ignore"):
        lag_s, lag_squared, mean, product = np.split(sums[:, 1:] / sums[:, :1], [1, 2, 4], axis=1)
        velocity = (product - lag_s * mean) / (lag_squared - lag_s**2)
    velocity[~np.isfinite(velocity)] = np.nan
    return points + mean - lag_s * np.nan_to_num(velocity), velocity


@compiled
def _moments(track: np.ndarray, time_s: np.ndarray, points: np.ndarray, width_s: float) -> np.ndarray:
    """Weighted sums of 1, lag, lag squared, offset and lag times offset."""
    sums = np.zeros((len(track), 7))
    first = 0
    for row in range(len(track)):
        while track[first] != track[row] or time_s[row] - time_s[first] > 3 * width_s:
            first += 1
        for other in range(first, len(track)):
            lag = time_s[other] - time_s[row]
            if track[other] != track[row] or lag > 3 * width_s:
                break
            x, y = points[other, 0] - points[row, 0], points[other, 1] - points[row, 1]
            if np.isnan(x):
                continue
            weight = np.exp(-0.5 * (lag / width_s) ** 2)
            for column, term in enumerate((1.0, lag, lag * lag, x, y, lag * x, lag * y)):
                sums[row, column] += weight * term
    return sums
