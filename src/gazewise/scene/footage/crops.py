"""Cutting a centred head out of each tracked box, in one pass through the video."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gazewise.core.errors import InputError
from gazewise.scene.footage.background import Background
from gazewise.scene.heads import SIDE_PX
from gazewise.scene.progress import Progress, silent
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Frame, Video

HEAD_SHARE = 0.135  # of a body's box, in height
CROP_HEADS = 2.2  # a crop's side, in head heights: room for hair, neck and the line of the shoulders
# Head heights from each side of a box (left, top, right, bottom) within which a pixel may still be the person.
BODY_MARGINS, HEAD_MARGINS = (-0.5, -0.5, 0.5, 0.5), (-1, -0.5, 1, 2)
GRID = 12  # samples to a head's height, when searching
REACH = 9  # samples that a head may lie from where its box suggests
DOUBT_HEADS = (0.5, 0.25)  # how far it usually does, across and down
SEARCH = 21 + 2 * REACH  # samples across the searched square, for a template of 21
NOISE, CONTRAST = 14, 45  # grey levels from the background at which a pixel may be, and surely is, someone
LEAST_FIGURE = 0.05  # of a crop; a head alone fills about 0.12
GREY = np.float32(128)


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


def cut_heads(video: Video, tracks: Tracks, isolate: bool = True, progress: Progress = silent) -> Cuttings:
    """A crop for each box. A head box is taken at its word; in a body box the head is searched for.

    `isolate` greys out the background, from which a network would learn the way that people walk past each spot.
    """
    head_px = head_height_px(tracks)
    centre_px = tracks.box_px[:, :2] + np.c_[tracks.box_px[:, 2], head_px] / 2
    crops, time_s = np.empty((len(tracks), SIDE_PX, SIDE_PX, 3), np.uint8), np.empty(len(tracks))
    background, is_empty, frames = Background(), np.zeros(len(tracks), bool), 0
    corners_px = np.c_[tracks.box_px[:, :2], tracks.box_px[:, :2] + tracks.box_px[:, 2:]]
    occupied_px = corners_px + np.outer(head_px, HEAD_MARGINS if tracks.of_heads else BODY_MARGINS)
    for frame, rows in frames_with_rows(video, tracks.frame):
        background.update(frame, occupied_px[rows])
        for row in rows:
            pair = frame.image, background.image
            if not tracks.of_heads:
                around = [_square(image, centre_px[row], SEARCH * head_px[row] / GRID, SEARCH) for image in pair]
                centre_px[row] += _head_offset(_figure(*around)) * head_px[row]
            crop, empty = (_square(image, centre_px[row], CROP_HEADS * head_px[row], SIDE_PX) for image in pair)
            figure = _figure(crop, empty)
            crops[row] = GREY + figure[..., None] * (crop - GREY) if isolate else crop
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


_SURENESS = np.interp(np.arange(256), (NOISE, CONTRAST), (0, 1)).astype(np.float32)
_TEMPLATE = _template()
_OFFSETS = np.arange(-REACH, REACH + 1) / GRID
_NEARNESS = -0.5 * ((_OFFSETS / DOUBT_HEADS[0]) ** 2 + (_OFFSETS[:, None] / DOUBT_HEADS[1]) ** 2)
