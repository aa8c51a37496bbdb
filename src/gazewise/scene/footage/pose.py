"""Where heads are and which way they point, by MediaPipe's pretrained pose model, on a sample of the boxes."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from gazewise.core.progress import Progress, silent
from gazewise.files.downloads import fetch_model
from gazewise.scene.footage.crops import Guesses
from gazewise.scene.footage.squares import cut_square, frames_with_rows
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Video
from gazewise.video.networks import Network

MODEL, VIEW_PX = "pose_landmark_full.tflite", 256
NOSE, LEFT_EAR, RIGHT_EAR = 0, 7, 8
LEAST_BODY_PX = 120  # a head of 16 pixels. Of anyone smaller, the model tells the body's direction and not the head's
READINGS = 3000  # at 10 ms each. Short footage is read densely; in long footage the network fills in
SLOWEST_HZ, FASTEST_HZ = 1.0, 15.0  # for each person
VIEW_BODIES, VIEW_MIDDLE = 1.1, 0.47  # the view's side, and its centre from the top of the box, in body heights
SIDE_MARGIN = 0.04  # body heights beside the box; beyond it the view is grey, or the model may follow a neighbour
LEAST_PRESENCE = 0.5
HEAD_LEVELS = (-0.03, 0.25)  # body heights below the top of the box, between which the head of that box can lie
STEADYING = 5  # readings in the running median of a head's place in its box
EAR_LEVEL_HEADS = 0.7  # below the top of a box, which is usually a little above the hair


class Poses(NamedTuple):
    """For each box; NaN where it was not read, or where the model found nobody."""

    centre_px: np.ndarray  # between the ears
    seen_deg: np.ndarray  # 90 for a head that faces straight away from the camera


def read_poses(video: Video, tracks: Tracks, is_wanted: np.ndarray, progress: Progress = silent) -> Poses:
    """Read a sample of the wanted boxes that are large enough. With none, the model is not fetched."""
    poses = Poses(np.full((len(tracks), 2), np.nan), np.full(len(tracks), np.nan))
    body_px = tracks.body_px
    rows = _choose_rows(tracks, is_wanted & (body_px[:, 3] >= LEAST_BODY_PX), video.rate_hz)
    if not len(rows):
        return poses
    reader = _Reader(fetch_model(MODEL))

    def readings() -> Iterator[object]:
        for frame, chosen in frames_with_rows(video, tracks.frame[rows]):
            for number in chosen:  # the model is not symmetric, so every other view is mirrored
                yield delayed(read)(rows[number], frame.image, is_mirrored=number % 2 == 1)

    def read(row: int, image: np.ndarray, is_mirrored: bool) -> None:
        poses.centre_px[row], poses.seen_deg[row] = reader.read(image, body_px[row], is_mirrored)

    for done, _ in enumerate(Parallel(-1, prefer="threads", return_as="generator")(readings()), 1):
        progress("Reading poses", done, len(rows))
    return poses


def guess_heads(tracks: Tracks, poses: Poses) -> Guesses:
    """Between readings a head keeps its place in its box. One that lies low in it is large, as a child's is."""
    if tracks.of_heads:
        return Guesses.from_boxes(tracks)
    top_px, height_px = tracks.box_px[:, :2] + tracks.box_px[:, 2:] * (0.5, 0), tracks.box_px[:, 3]
    across, down = ((poses.centre_px - top_px) / height_px[:, None]).T
    table = pl.DataFrame({"track": tracks.track, "across": across, "down": down}, nan_to_null=True).with_row_index()
    place = pl.col("across", "down")
    read = table.drop_nulls().with_columns(place.rolling_median(STEADYING, min_samples=1, center=True).over("track"))
    filled = table.update(read, on="index").select(
        place.interpolate().forward_fill().backward_fill().over("track"), level=pl.median("down").over("track")
    )
    offset, level = np.split(filled.to_numpy(), [2], axis=1)
    is_posed = np.isfinite(level[:, 0]) & (height_px >= LEAST_BODY_PX)  # far away, the last reading is long out of date
    centre_px = np.where(is_posed[:, None], top_px + offset * height_px[:, None], tracks.head_centre_px)
    head_px = np.fmax(tracks.head_px, is_posed * level[:, 0] * height_px / EAR_LEVEL_HEADS)
    return Guesses(centre_px, head_px, is_posed)


def _choose_rows(tracks: Tracks, is_readable: np.ndarray, rate_hz: float) -> np.ndarray:
    """The first readable box of each track in each tick of a clock that the budget sets."""
    rows = np.flatnonzero(is_readable)
    tick_hz = np.clip(READINGS * rate_hz / max(1, len(rows)), SLOWEST_HZ, FASTEST_HZ)
    tick = np.floor((tracks.frame[rows] + 0.5) * tick_hz / rate_hz)
    return rows[(np.diff(tick, prepend=-1) != 0) | (np.diff(tracks.track[rows], prepend=-1) != 0)]


class _Reader(threading.local):
    """Each thread that uses this gets a model of its own."""

    def __init__(self, path: Path) -> None:
        self.network = Network(path)

    def read(self, image: np.ndarray, body_px: np.ndarray, is_mirrored: bool) -> tuple[np.ndarray | float, float]:
        """The head's centre in the image, and its direction as the camera sees it."""
        width_px, height_px = body_px[2:]
        middle_px, side_px = body_px[:2] + body_px[2:] * (0.5, VIEW_MIDDLE), VIEW_BODIES * height_px
        view = cut_square(image, middle_px, side_px, VIEW_PX)
        reach_px = width_px / 2 + SIDE_MARGIN * height_px
        view[:, np.abs(np.linspace(-0.5, 0.5, VIEW_PX)) * side_px > reach_px] = 128
        sign = -1 if is_mirrored else 1
        in_view, presence, _, _, in_world = self.network(view[:, ::sign])

        ears = in_view.reshape(-1, 5)[[LEFT_EAR, RIGHT_EAR], :2].mean(0) / VIEW_PX - 0.5
        centre_px = middle_px + ears * (sign, 1) * side_px
        level = (centre_px[1] - body_px[1]) / height_px
        is_in_box = HEAD_LEVELS[0] < level < HEAD_LEVELS[1] and abs(centre_px[0] - middle_px[0]) < reach_px
        if presence[0] < LEAST_PRESENCE or not is_in_box:
            return np.nan, np.nan
        nose, left_ear, right_ear = in_world.reshape(-1, 3)[[NOSE, LEFT_EAR, RIGHT_EAR]]
        right, _, away = nose - (left_ear + right_ear) / 2
        return centre_px, np.degrees(np.arctan2(away, sign * right)) % 360
