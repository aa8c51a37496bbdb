"""Cutting a centred head out of each tracked box, in one pass through the video."""

from typing import NamedTuple

import cv2
import numpy as np

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.scene.footage.background import Background
from gazewise.scene.footage.squares import cut_square, frames_with_rows
from gazewise.scene.heads import SIDE_PX
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Video

CROP_HEADS = 2.2  # a crop's side, in head heights: room for hair, neck and the line of the shoulders
# Head heights from each side of a box (left, top, right, bottom) within which a pixel may still be the person.
BODY_MARGINS, HEAD_MARGINS = (-0.5, -0.5, 0.5, 0.5), (-1, -0.5, 1, 2)
GRID = 12  # samples to a head's height, when searching
REACH = 9  # samples that a head may lie from where its box suggests
DOUBT_HEADS = (0.5, 0.25)  # how far it usually does, across and down
POSED_DOUBT_HEADS = (0.12, 0.12)  # and from where the pose model put it
SEARCH = 21 + 2 * REACH  # samples across the searched square, for a template of 21
NOISE, CONTRAST = 14, 45  # grey levels from the background at which a pixel may be, and surely is, someone
LEAST_FIGURE = 0.05  # of a crop; a head alone fills about 0.12
KEPT_HEADS = (0.3, 0.5)  # from the centre: nothing is greyed within the first, and it fades in until the second
GREY = np.float32(128)


class Guesses(NamedTuple):
    """Where to look for the head of each box."""

    centre_px: np.ndarray
    head_px: np.ndarray  # its height
    is_posed: np.ndarray  # the pose model placed it, and not the box alone

    @classmethod
    def from_boxes(cls, tracks: Tracks) -> "Guesses":
        return cls(tracks.head_centre_px, tracks.head_px, np.zeros(len(tracks), bool))


class Cuttings(NamedTuple):
    crops: np.ndarray
    time_s: np.ndarray
    centre_px: np.ndarray
    is_empty: np.ndarray  # the crop shows just what is there when the box is not


def cut_heads(
    video: Video, tracks: Tracks, guesses: Guesses, isolate: bool = True, progress: Progress = silent
) -> Cuttings:
    """A crop for each box. A head box is taken at its word; in a body box the head is sought near its guess.

    `isolate` greys out the background, from which a network would learn the way that people walk past each spot.
    """
    centre_px, head_px = guesses.centre_px.copy(), guesses.head_px
    crops, time_s = np.empty((len(tracks), SIDE_PX, SIDE_PX, 3), np.uint8), np.empty(len(tracks))
    background, is_empty, frames = Background(), np.zeros(len(tracks), bool), 0
    corners_px = np.c_[tracks.box_px[:, :2], tracks.box_px[:, :2] + tracks.box_px[:, 2:]]
    occupied_px = corners_px + np.outer(head_px, HEAD_MARGINS if tracks.of_heads else BODY_MARGINS)
    for frame, rows in frames_with_rows(video, tracks.frame):
        background.update(frame, occupied_px[rows])
        for row in rows:
            pair = frame.image, background.image
            if not tracks.of_heads:
                around = [cut_square(image, centre_px[row], SEARCH * head_px[row] / GRID, SEARCH) for image in pair]
                centre_px[row] += _head_offset(_figure(*around), guesses.is_posed[row]) * head_px[row]
            crop, empty = (cut_square(image, centre_px[row], CROP_HEADS * head_px[row], SIDE_PX) for image in pair)
            figure = _figure(crop, empty)
            crops[row] = GREY + np.maximum(figure, _KEPT)[..., None] * (crop - GREY) if isolate else crop
            is_empty[row] = figure.sum() < LEAST_FIGURE * figure.size
        time_s[rows], frames = frame.time_s, frames + 1
        progress("Cutting out heads", frames, video.frame_count)
    if tracks.frame.max() >= frames:
        raise InputError(
            f"the tracks run to frame {tracks.frame.max() + 1:,}, but {video.path} has {frames:,} frames; "
            "give the video that they were made from"
        )
    return Cuttings(crops, time_s, centre_px, is_empty)


def _figure(now: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """How surely each pixel is someone, from 0 to 1."""
    red, green, blue = cv2.split(cv2.absdiff(now, empty))
    return _SURENESS[np.maximum(np.maximum(red, green), blue)]


def _head_offset(figure: np.ndarray, is_posed: bool) -> np.ndarray:
    """In head heights, to the nearby blob that looks most like a head, with clear space above and beside it."""
    match = cv2.matchTemplate(figure, _TEMPLATE, cv2.TM_CCORR) + _NEARNESS[int(is_posed)]
    belief = np.exp(match - match.max())
    return np.array([belief.sum(0), belief.sum(1)]) @ _OFFSETS / belief.sum()


def _template() -> np.ndarray:
    """The log odds that a head at the centre gives each figure pixel: for the head itself, against its surround."""
    down, across = np.mgrid[-10:11, -10:11] / GRID
    radius = np.hypot(across / 0.38, down / 0.5)
    head, surround = radius < 1, (radius > 1.15) & (radius < 1.8) & (down < 0.25)
    return (20 * (head / head.sum() - surround / surround.sum())).astype(np.float32)


_SURENESS = np.interp(np.arange(256), (NOISE, CONTRAST), (0, 1)).astype(np.float32)
_TEMPLATE = _template()
_OFFSETS = np.arange(-REACH, REACH + 1) / GRID
_NEARNESS = [
    -0.5 * ((_OFFSETS / across) ** 2 + (_OFFSETS[:, None] / down) ** 2)
    for across, down in (DOUBT_HEADS, POSED_DOUBT_HEADS)
]
_PIXELS = (np.arange(SIDE_PX) - (SIDE_PX - 1) / 2) * CROP_HEADS / SIDE_PX
# A face may match the wall behind it.
_KEPT = np.interp(np.hypot(_PIXELS, _PIXELS[:, None]), KEPT_HEADS, (1, 0)).astype(np.float32)
