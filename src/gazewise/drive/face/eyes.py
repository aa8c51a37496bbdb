"""How open the eyes are, and how far to trust them. The model draws an iris on anything, even on sunglasses."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from gazewise.drive.face.landmarks import EYE_CROP, RIGHT_EYE, Eye, to_image
from gazewise.drive.face.pose import eye_direction
from gazewise.drive.face.search import Face

# Each pair is where a ramp is 0, and where it is 1. An eye's quality is the product of the first five.
WIDTH_PX = (6.0, 16.0)  # at 9 pixels the gaze jitters by 4 degrees
IRIS_GAP = (0.08, 0.20)  # the iris comes into view. A look down narrows the gap to about 0.15
CONTRAST = (0.08, 0.25)
FAR_EYE_DEG = (30.0, 15.0)  # as the head turns, the far eye goes behind the nose and its own curve...
NEAR_EYE_DEG = (-55.0, -45.0)  # ...and at last the near eye's iris covers its inner corner
OPEN_GAP = (0.06, 0.30)  # for `eye_openness`: the model never quite closes the lids

MIN_QUALITY = 0.3  # under this the head is the better guide
MIN_CONTRAST_LEVELS = 30  # of 255: a white darker than this is too near the sensor's noise to divide by
TRUST_S, MIN_READ_SHARE = 60.0, 0.5  # eyes that are read for less of the time than this are not seen on the road

SIGHTING = np.dtype(
    [
        ("direction", "f4", 3),
        ("width_px", "f4"),  # 0 for an eye beyond the picture's edge
        ("averted_deg", "f4"),  # how far the head is turned to this eye's side, as the camera sees it
        ("gap", "f4"),  # between the lids, in eye widths
        ("contrast", "f4"),  # how much darker than the white beside it the iris is, as a share of the white
    ]
)


class Eyes(NamedTuple):
    """Both eyes together, for each frame. What cannot be told is NaN, with a quality of 0."""

    gaze: np.ndarray  # (N, 3)
    quality: np.ndarray
    openness: np.ndarray


def sight_eye(eye: Eye, face: Face, corners: list[int], image: np.ndarray) -> tuple:
    """One eye in one frame, as a SIGHTING."""
    ends = to_image(eye.lids[[0, 8]], eye.back)
    width_px = np.hypot(*(ends[0] - ends[1])) * ((ends >= 0) & (ends < image.shape[1::-1])).all()
    averted_deg = np.degrees(np.arcsin(face.axes[0, 2])) * (-1 if corners == RIGHT_EYE else 1)
    gap = (eye.lids[3:6, 1] - eye.lids[11:14, 1]).mean() * EYE_CROP / len(eye.pixels)
    return eye_direction(eye, face.mesh, face.axes, corners), width_px, averted_deg, gap, _iris_contrast(eye)


def read_eyes(sightings: np.ndarray, rate_hz: float) -> Eyes:
    """From a whole video's (N, 2) sightings, which are NaN where there is no face."""
    size, facing = _ramp(sightings["width_px"], WIDTH_PX), _ramp(sightings["averted_deg"], FAR_EYE_DEG)
    uncovered, contrast = _ramp(sightings["gap"], IRIS_GAP), _ramp(sightings["contrast"], CONTRAST)
    qualities = size * facing * uncovered * contrast * _ramp(sightings["averted_deg"], NEAR_EYE_DEG)
    quality = (qualities.max(axis=1) + qualities.mean(axis=1)) / 2  # one good eye is most of the answer
    gaze = (qualities[..., None] * sightings["direction"]).sum(axis=1)

    is_lowered = uncovered < 0.5
    shows_lids = (np.minimum(size, facing) > 0.5) & (is_lowered | (contrast > 0))
    # The driver sees while either eye is open.
    openness = np.fmax.reduce(np.where(shows_lids, _ramp(sightings["gap"], OPEN_GAP), np.nan), axis=1)

    # From a camera at the side, the eyes show only when the driver looks at it, and that would pass for the road.
    is_read = (quality >= MIN_QUALITY) | (shows_lids & is_lowered).any(axis=1)
    lead = np.where(np.isnan(quality), 0, is_read - MIN_READ_SHARE)
    is_trusted = uniform_filter1d(lead, round(TRUST_S * rate_hz), mode="constant") > 0
    has_gaze = is_trusted & (quality >= MIN_QUALITY)
    gaze[~has_gaze], quality[~has_gaze], openness[~is_trusted] = np.nan, 0, np.nan
    return Eyes(gaze, quality, openness)


def _iris_contrast(eye: Eye) -> float:
    grey = cv2.cvtColor(eye.pixels, cv2.COLOR_RGB2GRAY)
    opening, disc = np.zeros((2, *grey.shape), np.uint8)
    cv2.fillPoly(opening, [np.concatenate([eye.lids[:9], eye.lids[:8:-1]]).astype(np.int32)], 1)
    radius = np.hypot(*(eye.iris[1] - eye.iris[3])) / 2
    cv2.circle(disc, eye.iris[0].astype(int).tolist(), round(radius), 1, -1)
    iris, white = opening & disc, opening & ~disc
    if not (iris.any() and white.any()):
        return 0.0
    iris_level, white_level = cv2.mean(grey, iris)[0], cv2.mean(grey, white)[0]
    return (white_level - iris_level) / max(white_level, MIN_CONTRAST_LEVELS)


def _ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return np.clip((values.astype(float) - ends[0]) / (ends[1] - ends[0]), 0, 1)
