"""Cutting a centred head out of each tracked box, in one pass through the video."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError, needs_extra
from gazewise.scene.heads import SIDE_PX
from gazewise.scene.progress import Progress, silent
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Frame, Video

with needs_extra("video"):
    import cv2

HEAD_SHARE = 0.135  # of a body's box, in height
CROP_HEADS = 1.9  # a crop's side, in head heights: room for hair, neck and the line of the shoulders
GRID = 12  # samples to a head's height, when searching
REACH = 9  # samples that a head may lie from where its box suggests
DOUBT_HEADS = (0.5, 0.25)  # how far it usually does, across and down
CONTRAST = 45.0  # grey levels from the background at which a pixel is surely someone
LEAST_FIGURE = 0.02  # of the searched square; a head alone fills 0.06
BACKGROUND_EVERY_S, BACKGROUND_GAIN = 0.5, 0.3


class Cuttings(NamedTuple):
    crops: np.ndarray
    time_s: np.ndarray
    centre_px: np.ndarray
    is_empty: np.ndarray  # the crop shows just what is there when the box is not


def head_height_px(tracks: Tracks) -> np.ndarray:
    return tracks.box_px[:, 3] * (1 if tracks.of_heads else HEAD_SHARE)


def frames_with_rows(video: Video, frame_of_row: np.ndarray) -> Iterator[tuple[Frame, np.ndarray]]:
    order = np.argsort(frame_of_row, kind="stable")
    in_order = frame_of_row[order]
    for frame in video:
        yield frame, order[slice(*np.searchsorted(in_order, [frame.index, frame.index + 1]))]


def cut_heads(video: Video, tracks: Tracks, progress: Progress = silent) -> Cuttings:
    """A crop for each box. A head box is taken at its word; in a body box the head is searched for."""
    head_px = head_height_px(tracks)
    centre_px = tracks.box_px[:, :2] + np.c_[tracks.box_px[:, 2], head_px] / 2
    crops, time_s = np.empty((len(tracks), SIDE_PX, SIDE_PX, 3), np.uint8), np.empty(len(tracks))
    background, is_empty, frames = _Background(video), np.zeros(len(tracks), bool), 0
    for frame, rows in frames_with_rows(video, tracks.frame):
        background.update(frame, tracks.box_px[rows])
        for row in rows:
            figure = background.find_figure(frame.image, centre_px[row], head_px[row])
            is_empty[row] = figure is not None and np.mean(figure > 0.5) < LEAST_FIGURE
            if figure is not None and not tracks.of_heads:
                centre_px[row] += _head_offset(figure) * head_px[row]
            crops[row] = _square(frame.image, centre_px[row], CROP_HEADS * head_px[row], SIDE_PX)
        time_s[rows], frames = frame.time_s, frames + 1
        progress("Cutting out heads", frames, video.frame_count)
    if tracks.frame.max() >= frames:
        raise InputError(
            f"the tracks run to frame {tracks.frame.max() + 1:,}, but {video.path} has {frames:,} frames; "
            "give the video that they were made from"
        )
    return Cuttings(crops, time_s, centre_px, is_empty)


class _Background:
    """The scene without its people. It is never learned inside a box, so those who stand still stay out of it."""

    def __init__(self, video: Video) -> None:
        self.image = np.zeros((video.height, video.width, 3), np.uint8)
        self.seen = np.zeros((video.height, video.width), np.uint8)
        self.due_s = 0.0

    def update(self, frame: Frame, boxes_px: np.ndarray) -> None:
        if frame.time_s < self.due_s:
            return
        self.due_s = frame.time_s + BACKGROUND_EVERY_S
        is_free = np.full_like(self.seen, 255)
        for left, top, width, height in boxes_px:
            margin = HEAD_SHARE * height
            corners = np.maximum([top - margin, top + height, left - margin, left + width + margin], 0).astype(int)
            is_free[corners[0] : corners[1], corners[2] : corners[3]] = 0
        cv2.copyTo(frame.image, is_free & ~self.seen, self.image)
        cv2.copyTo(
            cv2.addWeighted(frame.image, BACKGROUND_GAIN, self.image, 1 - BACKGROUND_GAIN, 0), is_free, self.image
        )
        self.seen |= is_free

    def find_figure(self, image: np.ndarray, centre_px: np.ndarray, head_px: float) -> np.ndarray | None:
        """Around a head, how surely each sample is someone, from 0 to 1. None if it was never seen empty."""
        side = len(_TEMPLATE) + 2 * REACH
        now, empty, seen = (_square(x, centre_px, side * head_px / GRID, side) for x in (image, self.image, self.seen))
        red, green, blue = cv2.split(cv2.absdiff(now, empty))
        return np.minimum(np.maximum(np.maximum(red, green), blue) / np.float32(CONTRAST), 1) if seen.all() else None


def _head_offset(figure: np.ndarray) -> np.ndarray:
    """In head heights, to the nearby blob that looks most like a head, with clear space above and beside it."""
    match = cv2.matchTemplate(figure, _TEMPLATE, cv2.TM_CCORR) + _NEARNESS
    belief = np.exp(match - match.max())
    return np.array([belief.sum(0), belief.sum(1)]) @ _OFFSETS / belief.sum()


def _square(image: np.ndarray, centre_px: np.ndarray, side_px: float, samples: int) -> np.ndarray:
    """A square of the image, resampled without aliasing. Edge pixels fill what lies outside."""
    fine = samples * min(8, max(1, round(side_px / samples)))
    step = side_px / fine
    left, top = centre_px - 0.5 - step * (fine - 1) / 2
    warp, flags = np.array([[step, 0, left], [0, step, top]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(image, warp, (fine, fine), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(square, (samples, samples), interpolation=cv2.INTER_AREA) if fine > samples else square


def _template() -> np.ndarray:
    """The log odds that a head at the centre gives each figure pixel: for the head itself, against its surround."""
    down, across = np.mgrid[-10:11, -10:11] / GRID
    radius = np.hypot(across / 0.38, down / 0.5)
    head, surround = radius < 1, (radius > 1.15) & (radius < 1.8) & (down < 0.25)
    return (20 * (head / head.sum() - surround / surround.sum())).astype(np.float32)


_TEMPLATE = _template()
_OFFSETS = np.arange(-REACH, REACH + 1) / GRID
_NEARNESS = -0.5 * ((_OFFSETS / DOUBT_HEADS[0]) ** 2 + (_OFFSETS[:, None] / DOUBT_HEADS[1]) ** 2)
