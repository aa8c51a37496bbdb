"""Going through a video's boxes, and cutting squares out of its frames."""

from collections.abc import Iterator

import cv2
import numpy as np

from gazewise.video.frames import Frame, Video


def frames_with_rows(video: Video, frame_of_row: np.ndarray) -> Iterator[tuple[Frame, np.ndarray]]:
    order = np.argsort(frame_of_row, kind="stable")
    in_order = frame_of_row[order]
    for frame in video:
        yield frame, order[slice(*np.searchsorted(in_order, [frame.index, frame.index + 1]))]


def cut_square(image: np.ndarray, centre_px: np.ndarray, side_px: float, samples: int) -> np.ndarray:
    """A square of the image, resampled without aliasing. Edge pixels fill what lies outside."""
    fine = samples * min(8, max(1, round(side_px / samples)))
    step = side_px / fine
    left, top = centre_px - 0.5 - step * (fine - 1) / 2
    warp, flags = np.array([[step, 0, left], [0, step, top]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(image, warp, (fine, fine), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(square, (samples, samples), interpolation=cv2.INTER_AREA) if fine > samples else square
