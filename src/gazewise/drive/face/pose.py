"""From landmarks to directions. Vectors are (right, up, forward) for a driver who faces the camera."""

import cv2
import numpy as np

from gazewise.drive.face.landmarks import EYE_CROP, LEFT_EYE, RIGHT_EYE, Eye, to_image

# Mesh points on bone, which speech and blinks leave alone.
_RIGHT_SIDE, _LEFT_SIDE = [33, 133, 127, 234, 116, 103, 54], [263, 362, 356, 454, 345, 332, 284]
_FOREHEAD, _UPPER_JAW = [10, 109, 338], [203, 423, 206, 426]

# An average adult, in millimetres. The drive's calibration absorbs most of what differs in a real one.
OUTER_CORNERS_MM = 90.0
IRIS_ORBIT_MM = 10.5  # from the eyeball's centre of rotation to the iris
EYEBALL_MM = np.array([1.0, 2.0, -5.5])  # that centre from the middle of the eye's corners: outwards, up, forward
# The eye model's corners follow the iris by about this share, seen in photographs with the iris moved. The mesh's
# corners do not, but they shift with the crop by as much as a glance.
CORNER_DRAG = 0.4

DIAGONAL_VIEW_DEG = 70.0  # a usual webcam. An error here matters only as far as the head moves about the image
SHUT, OPEN = 0.12, 0.22  # the gap between the lids, in eye widths, between which the iris comes into view
CLOSED, WIDE = 0.06, 0.30  # and for an openness of 0 and 1: the model never quite closes the lids
BLANK, CLEAR = 0.08, 0.25  # how much darker than the white beside it the iris is, as a share of the white
MIN_CONTRAST_LEVELS = 30  # of 255: a white darker than this is too near the sensor's noise to divide by
TINY_PX, SHARP_PX = 6.0, 16.0  # an eye's width in the image


def head_axes(mesh: np.ndarray) -> np.ndarray:
    """(3, 3): the head's right, up and forward, as rows."""
    right = (mesh[_LEFT_SIDE] - mesh[_RIGHT_SIDE]).sum(axis=0)  # each of the driver's axes opposes the image's
    right /= np.linalg.norm(right)
    up = mesh[_UPPER_JAW].mean(axis=0) - mesh[_FOREHEAD].mean(axis=0)
    up -= (up @ right) * right
    up /= np.linalg.norm(up)
    return np.array([right, up, np.cross(right, up)])


def eye_direction(eye: Eye, mesh: np.ndarray, axes: np.ndarray, corners: list[int]) -> np.ndarray:
    """The unit vector from the eyeball's centre, which the head carries, to the iris."""
    px_per_mm = np.linalg.norm(mesh[RIGHT_EYE[0]] - mesh[LEFT_EYE[0]]) / OUTER_CORNERS_MM
    middle, iris = to_image(np.array([(eye.lids[0] + eye.lids[8]) / 2, eye.iris[0]]), eye.back)
    eyeball_mm = (EYEBALL_MM * [1 if corners == RIGHT_EYE else -1, 1, 1]) @ axes
    sideways = ((middle - iris) / px_per_mm - eyeball_mm[:2]) / IRIS_ORBIT_MM
    sideways = axes[2, :2] + (sideways - axes[2, :2]) / (1 - CORNER_DRAG)
    sideways /= max(1, np.hypot(*sideways))
    return np.append(sideways, np.sqrt(max(0, 1 - sideways @ sideways)))


def eye_quality(eye: Eye) -> float:
    """0 to 1. The model draws an iris on shut lids and on sunglasses, so the pixels have to bear it out."""
    size = _ramp(_width_px(eye), TINY_PX, SHARP_PX)
    return size * _ramp(_lid_gap(eye), SHUT, OPEN) * _ramp(_iris_contrast(eye), BLANK, CLEAR)


def eye_openness(eye: Eye) -> float:
    """0 (shut) to 1, or NaN for an eye that is too small to tell."""
    return _ramp(_lid_gap(eye), CLOSED, WIDE) if _width_px(eye) >= (TINY_PX + SHARP_PX) / 2 else np.nan


def _width_px(eye: Eye) -> float:
    outer, inner = to_image(eye.lids[[0, 8]], eye.back)
    return float(np.hypot(*(outer - inner)))


def _lid_gap(eye: Eye) -> float:
    return float((eye.lids[3:6, 1] - eye.lids[11:14, 1]).mean() * EYE_CROP / len(eye.pixels))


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


def _ramp(value: float, none: float, full: float) -> float:
    return min(1.0, max(0.0, (value - none) / (full - none)))


def to_camera_axes(vectors: np.ndarray, place_px: np.ndarray, width: int, height: int) -> np.ndarray:
    """Turn (N, 3) vectors by their faces' (N, 2) bearings from the image's centre.

    The models see a crop, so their "forward" is towards the camera: a driver who only leans would seem to turn.
    """
    focal_px = np.hypot(width, height) / 2 / np.tan(np.radians(DIAGONAL_VIEW_DEG / 2))
    ray = np.column_stack([place_px - [(width - 1) / 2, (height - 1) / 2], np.full(len(place_px), focal_px)])
    ray /= np.linalg.norm(ray, axis=1, keepdims=True)
    axis = np.cross([0, 0, 1], ray)
    return vectors + np.cross(axis, vectors) + np.cross(axis, np.cross(axis, vectors)) / (1 + ray[:, 2:])
