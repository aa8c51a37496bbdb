"""From the image to the ground, in metres to the image's right and away from the camera."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.scene.tracks import Tracks, smooth_motion

BODY_M, HEAD_M, HEAD_LEVEL_M = 1.72, 0.25, 1.6  # an adult's box, a head's box, and the height of its centre
USUAL_FOV_DEG, LOG_FOCAL_DOUBT = 55.0, 0.6  # what is believed of a lens before any walker is seen
USUAL_TILT_RAD, TILT_DOUBT_RAD, ROLL_DOUBT_RAD = 0.4, 0.4, 0.03
LOG_STATURE_DOUBT, LOG_BOX_DOUBT = 0.06, 0.04  # people differ in height, and one person's boxes in size
LOG_PACE_DOUBT, LOG_SPEED_DOUBT = 0.15, 0.12  # people differ in pace, and one person's speed varies
SAMPLE_S, MOST_SAMPLES = 1.0, 3000  # boxes closer in time repeat each other
STRIDING_MPS = 0.7
LEAST_CLEARANCE_M = 0.5  # a plane seen edge on tells no distances


@dataclass(frozen=True)
class Ground:
    """Homographies from pixels to metres: for points on the floor, and for the centres of standing people's heads."""

    floor: np.ndarray
    head_level: np.ndarray
    image_size_px: tuple[int, int]  # width, height

    def locate(self, tracks: Tracks) -> np.ndarray:
        """Where each person stands; NaN above the horizon."""
        return project(self.head_level if tracks.of_heads else self.floor, tracks.anchor_px)

    def resized(self, size_px: tuple[int, int]) -> "Ground":
        """For the same view recorded at another resolution."""
        across, down = np.divide(self.image_size_px, size_px)
        if abs(across / down - 1) > 0.01:
            sizes = (" x ".join(map(str, size)) for size in (self.image_size_px, size_px))
            raise InputError("the model is of a {} view and this video is {}; learn a model for it".format(*sizes))
        return Ground(self.floor * (across, down, 1), self.head_level * (across, down, 1), size_px)

    def bearing_deg(self, ground_m: np.ndarray) -> np.ndarray:
        """How far to the left of straight ahead the camera looks to see each place."""
        up = project(self.floor, project(np.linalg.inv(self.floor), ground_m) - (0, 0.01)) - ground_m
        return np.nan_to_num(np.degrees(np.arctan2(-up[:, 0], up[:, 1])))


class Camera(NamedTuple):
    focal_px: float
    tilt_rad: float  # downwards
    roll_rad: float
    height_m: float

    def plane_to_image(self, level_m: float, size_px: tuple[int, int]) -> np.ndarray:
        """The homography from a level plane to pixels. The third coordinate that it gives is depth."""
        down, flat, drop = np.sin(self.tilt_rad), np.cos(self.tilt_rad), self.height_m - level_m
        tilted = np.array([[1, 0, 0], [0, -down, drop * flat], [0, flat, drop * down]])
        cos, sin = self.focal_px * np.cos(self.roll_rad), self.focal_px * np.sin(self.roll_rad)
        return np.array([[cos, -sin, size_px[0] / 2], [sin, cos, size_px[1] / 2], [0, 0, 1]]) @ tilted

    def ground(self, size_px: tuple[int, int]) -> Ground:
        floor, head_level = (np.linalg.inv(self.plane_to_image(level_m, size_px)) for level_m in (0, HEAD_LEVEL_M))
        return Ground(floor, head_level, size_px)


def project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """NaN for points beyond the horizon or behind the camera."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / np.where(mapped[..., 2:] > 0, mapped[..., 2:], np.nan)


def focal_px(fov_deg: float, width_px: int) -> float:
    return width_px / 2 / np.tan(np.radians(fov_deg) / 2)


def fit_camera(tracks: Tracks, time_s: np.ndarray, size_px: tuple[int, int], fov_deg: float | None = None) -> Camera:
    """The camera under which people keep their height wherever they stand, and their pace whichever way they walk."""
    from scipy.optimize import least_squares

    rows = _sample_boxes(tracks, time_s, size_px)
    anchor_px, flow_px = (part[rows] for part in smooth_motion(tracks.track, time_s, tracks.anchor_px))
    height_px, person = tracks.box_px[rows, 3], tracks.track[rows]
    level_m = HEAD_LEVEL_M if tracks.of_heads else 0.0
    usual_focal_px = focal_px(fov_deg or USUAL_FOV_DEG, size_px[0])
    focal_doubt = 1e-4 if fov_deg else LOG_FOCAL_DOUBT

    def camera_of(guess: np.ndarray) -> Camera:
        return Camera(usual_focal_px * np.exp(guess[0]), guess[1], guess[2], level_m + np.exp(guess[3]))

    def measure(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
        """The box height that this camera expects, and the speed that it implies, for each sample."""
        to_image = camera.plane_to_image(level_m, size_px)
        place_m, next_m = project(np.linalg.inv(to_image), np.stack([anchor_px, anchor_px + 0.01 * flow_px]))
        if tracks.of_heads:
            expected_px = camera.focal_px * HEAD_M / (place_m @ to_image[2, :2] + to_image[2, 2])
        else:
            expected_px = anchor_px[:, 1] - project(camera.plane_to_image(BODY_M, size_px), place_m)[:, 1]
        return np.fmax(expected_px, 1), np.hypot(*(next_m - place_m).T) / 0.01

    def misfit(guess: np.ndarray, walks: np.ndarray) -> np.ndarray:
        expected_px, speed_mps = measure(camera_of(guess))
        sizes = _by_person(np.log(expected_px / height_px), person, LOG_STATURE_DOUBT, LOG_BOX_DOUBT)
        prior = (guess[:3] - (0, USUAL_TILT_RAD, 0)) / (focal_doubt, TILT_DOUBT_RAD, ROLL_DOUBT_RAD)
        if not walks.any():
            return np.r_[sizes, prior]
        pace = np.log(np.fmax(speed_mps[walks], 0.01))
        return np.r_[sizes, prior, _by_person(pace - pace.mean(), person[walks], LOG_PACE_DOUBT, LOG_SPEED_DOUBT)]

    # Who walks depends on the camera, so the first fit uses sizes alone. It starts with the horizon out of view.
    guess = np.array([0, np.arctan(size_px[1] / 2 / usual_focal_px) + 0.1, 0, np.log(5)])
    walks = np.zeros(len(rows), bool)
    for _ in range(3):
        guess = least_squares(misfit, guess, args=(walks,), loss="soft_l1", x_scale=0.1, max_nfev=60).x
        walks = measure(camera_of(guess))[1] > STRIDING_MPS
    camera = camera_of(guess)
    if camera.height_m - level_m < LEAST_CLEARANCE_M:
        raise InputError(
            "these boxes do not show where the ground is: the camera seems level with them. "
            "Give boxes of whole bodies, from a camera that looks down on people"
        )
    return camera


def fit_floor(image_px: np.ndarray, ground_m: np.ndarray) -> np.ndarray:
    """The homography through four or more surveyed points, from pixels to the survey's own axes."""
    if len(image_px) < 4:
        raise InputError(f"give at least four ground points, not {len(image_px)}")
    from_image, from_ground = _standardiser(image_px), _standardiser(ground_m)
    seen, true = np.c_[project(from_image, image_px), np.ones(len(image_px))], project(from_ground, ground_m)
    system = np.block([[seen, 0 * seen, -true[:, :1] * seen], [0 * seen, seen, -true[:, 1:] * seen]])
    _, strengths, solutions = np.linalg.svd(system)
    fitted = solutions[-1].reshape(3, 3)
    if strengths[7] < 1e-3 * strengths[0] or np.linalg.cond(fitted) > 1e3:
        raise InputError("the ground points lie too nearly on a line; choose the corners of a wide patch of floor")
    floor = np.linalg.inv(from_ground) @ (fitted * np.sign(fitted[2, 2])) @ from_image
    if not np.hypot(*(project(floor, image_px) - ground_m).T).max() < 0.1 * np.ptp(ground_m, axis=0).max():
        raise InputError("the ground points fit no flat floor; check that each pixel is paired with its own place")
    return floor


def turn_to_camera(floor: np.ndarray, middle_px: np.ndarray) -> np.ndarray:
    """The homography from a survey's axes to ours, given a pixel in the image's middle column. The origin stays."""
    here, right, up = project(floor, middle_px + np.array([(0, 0), (1, 0), (0, -1)]))
    away = (up - here) / np.hypot(*(up - here))
    across = np.array([away[1], -away[0]])
    return np.array([[*across * np.sign(across @ (right - here)), 0], [*away, 0], [0, 0, 1]])


def _standardiser(points: np.ndarray) -> np.ndarray:
    centre, scale = points.mean(0), points.std(0).max() or 1.0
    return np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, scale]]) / scale


def _sample_boxes(tracks: Tracks, time_s: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """About a box a second of each track, without those that the image's edge has cut."""
    corner, far_corner = tracks.box_px[:, :2], tracks.box_px[:, :2] + tracks.box_px[:, 2:]
    is_whole = (corner > 1).all(1) & (far_corner < np.subtract(size_px, 1)).all(1)
    rows = np.flatnonzero(is_whole) if is_whole.any() else np.arange(len(tracks))
    rows = rows[np.r_[True, (np.diff(time_s[rows] // SAMPLE_S) != 0) | (np.diff(tracks.track[rows]) != 0)]]
    return rows[:: -(-len(rows) // MOST_SAMPLES)]


def _by_person(errors: np.ndarray, person: np.ndarray, between: float, within: float) -> np.ndarray:
    """Errors in standard deviations, where each person has an offset of their own."""
    _, index, counts = np.unique(person, return_inverse=True, return_counts=True)
    shared = 1 - within / np.sqrt(within**2 + counts * between**2)
    return (errors - (shared * np.bincount(index, errors) / counts)[index]) / within
