"""From landmarks to directions. Vectors are (right, up, forward) for a driver who faces the camera."""

import numpy as np

from gazewise.drive.face.landmarks import LEFT_EYE, RIGHT_EYE, Eye, to_image

# Mesh points on bone, which speech and blinks leave alone.
_RIGHT_SIDE, _LEFT_SIDE = [33, 133, 127, 234, 116, 103, 54], [263, 362, 356, 454, 345, 332, 284]
_FOREHEAD, _UPPER_JAW = [10, 109, 338], [203, 423, 206, 426]

# An average adult, in millimetres. The drive's calibration absorbs most of what differs in a real one.
OUTER_CORNERS_MM = 90.0
IRIS_ORBIT_MM = 10.5  # from the eyeball's centre of rotation to the iris
EYEBALL_MM = np.array([1.0, 2.0, -5.5])  # that centre from the middle of the eye's corners: outwards, up, forward
# The eye model's corners follow the iris by these shares, sideways and upwards: the lids go up and down with the gaze,
# and take the corners along. With them the gaze holds still while a head turns and nods around a fixed look. The mesh's
# corners are no better: they shift with the crop by as much as a glance.
CORNER_DRAG = np.array([0.05, 0.4])

FURTHEST_TURN_DEG = 55.0  # the mesh never turns further, even on a full profile
DIAGONAL_VIEW_DEG = 70.0  # a usual webcam. An error here matters only as far as the head moves about the image


def head_axes(mesh: np.ndarray) -> np.ndarray:
    """(3, 3): the head's right, up and forward, as rows."""
    right = (mesh[_LEFT_SIDE] - mesh[_RIGHT_SIDE]).sum(axis=0)  # each of the driver's axes opposes the image's
    right /= np.linalg.norm(right)
    up = mesh[_UPPER_JAW].mean(axis=0) - mesh[_FOREHEAD].mean(axis=0)
    up -= (up @ right) * right
    up /= np.linalg.norm(up)
    return np.array([right, up, np.cross(right, up)])


def turned_away(axes: np.ndarray) -> np.ndarray:
    """The axes of a head in profile, whose mesh tells little but the side: turned as far as a mesh goes."""
    yaw = np.copysign(np.radians(FURTHEST_TURN_DEG), axes[2, 0])
    forward = np.array([np.sin(yaw), axes[2, 1], np.cos(yaw)])
    forward /= np.linalg.norm(forward)
    right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
    return np.array([right, np.cross(forward, right), forward])


def eye_direction(eye: Eye, mesh: np.ndarray, axes: np.ndarray, corners: list[int]) -> np.ndarray:
    """The unit vector from the eyeball's centre, which the head carries, to the iris."""
    px_per_mm = np.linalg.norm(mesh[RIGHT_EYE[0]] - mesh[LEFT_EYE[0]]) / OUTER_CORNERS_MM
    middle, iris = to_image(np.array([(eye.lids[0] + eye.lids[8]) / 2, eye.iris[0]]), eye.back)
    eyeball_mm = (EYEBALL_MM * [1 if corners == RIGHT_EYE else -1, 1, 1]) @ axes
    in_head = ((middle - iris) / px_per_mm - eyeball_mm[:2]) / IRIS_ORBIT_MM - axes[2, :2]
    x, y = axes[1, :2] / np.hypot(*axes[1, :2])
    unrolled = np.array([[y, -x], [x, y]])
    sideways = axes[2, :2] + (unrolled @ in_head / (1 - CORNER_DRAG)) @ unrolled
    sideways /= max(1, np.hypot(*sideways))
    return np.append(sideways, np.sqrt(max(0, 1 - sideways @ sideways)))


def to_camera_axes(vectors: np.ndarray, place_px: np.ndarray, width: int, height: int) -> np.ndarray:
    """Turn (N, 3) vectors by their faces' (N, 2) bearings from the image's centre.

    The models see a crop, so their "forward" is towards the camera: a driver who only leans would seem to turn.
    """
    focal_px = np.hypot(width, height) / 2 / np.tan(np.radians(DIAGONAL_VIEW_DEG / 2))
    ray = np.column_stack([place_px - [(width - 1) / 2, (height - 1) / 2], np.full(len(place_px), focal_px)])
    ray /= np.linalg.norm(ray, axis=1, keepdims=True)
    axis = np.cross([0, 0, 1], ray)
    return vectors + np.cross(axis, vectors) + np.cross(axis, np.cross(axis, vectors)) / (1 + ray[:, 2:])
