"""The video again, with an arrow from each head."""

from pathlib import Path

import cv2
import numpy as np

from gazewise.core.progress import Progress, silent
from gazewise.scene.footage.read import Footage
from gazewise.scene.footage.squares import frames_with_rows
from gazewise.scene.ground import project
from gazewise.scene.model import Directions
from gazewise.video.frames import write_video

ARROW_M = 1.2
SURE_DEG, SURE_RGB, UNSURE_RGB = 35.0, (255, 220, 0), (190, 190, 190)
SOFT_HEAD_PX = 6  # what is left of a large head anywhere in the picture, since trackers miss people
HIDDEN_CELLS = 4  # and of the square around a tracked head, two heads wide


def write_arrows(path: Path, footage: Footage, directions: Directions, blur: bool, progress: Progress = silent) -> None:
    video, tracks, heads, ground, _ = footage
    assert heads.image_px is not None and heads.ground_m is not None
    angle, to_image = np.radians(directions.direction_deg), np.linalg.inv(ground.floor)
    ahead_m = heads.ground_m + ARROW_M * np.c_[np.cos(angle), np.sin(angle)]
    arrow_px = np.nan_to_num(project(to_image, ahead_m) - project(to_image, heads.ground_m)).clip(
        -video.width, video.width
    )
    starts, ends = np.rint([heads.image_px, heads.image_px + arrow_px]).astype(int).tolist()
    head_px, thickness = tracks.head_px, max(1, round(video.height / 360))
    softening = min(1, SOFT_HEAD_PX / np.percentile(head_px, 95))
    with write_video(path, video.rate_hz) as write:
        for frame, rows in frames_with_rows(video, tracks.frame):
            image = frame.image
            if blur:
                for row in rows:
                    left, top = np.maximum(heads.image_px[row] - head_px[row], 0).astype(int)
                    right, bottom = np.maximum(heads.image_px[row] + head_px[row] + 1, 0).astype(int)
                    _coarsen(image[top:bottom, left:right], HIDDEN_CELLS / (2 * head_px[row]))
                _coarsen(image, softening)
            for row in rows:
                colour = SURE_RGB if directions.spread_deg[row] <= SURE_DEG else UNSURE_RGB
                cv2.arrowedLine(image, starts[row], ends[row], colour, thickness, cv2.LINE_AA, tipLength=0.25)
            write(image, frame.time_s)
            progress("Drawing arrows", frame.index + 1, video.frame_count)


def _coarsen(image: np.ndarray, scale: float) -> None:
    """Discard all detail finer than 1 / scale pixels, in place."""
    if image.size:
        size = image.shape[1::-1]
        small = cv2.resize(image, [max(1, round(side * scale)) for side in size], interpolation=cv2.INTER_AREA)
        image[:] = cv2.resize(small, size)
