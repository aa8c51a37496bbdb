import numpy as np

from gazewise.core.angles import to_angles
from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.rays import ray_zones

EYE = np.zeros(3)


def panel(name, left, right, low, high, forward):
    corners = [[left, low, forward], [right, low, forward], [right, high, forward], [left, high, forward]]
    return Zone.panel(name, corners, EYE)


# The mirror lies beyond the window, and the screen is close, so that moving the eye changes what a ray meets.
CABIN = Cabin(
    "test",
    (
        Zone.box("road", (-10, 10), (-5, 5)),
        panel("window", -1.0, -0.3, -0.2, 0.2, 0.5),
        panel("mirror", -1.0, -0.8, -0.1, 0.1, 1.0),
        Zone.panel("screen", [[0.2, -0.4, 0.5], [0.4, -0.4, 0.45], [0.4, -0.2, 0.55], [0.2, -0.2, 0.6]], EYE),
    ),
    EYE,
)


def names(gaze, **columns):
    gaze = np.array(gaze, float)
    log = DriveLog(np.arange(len(gaze)) / 10, gaze, gaze * np.nan, **columns)
    return [CABIN.labels[number] for number in ray_zones(log, CABIN)]


def test_from_the_cabins_eye_rays_agree_with_the_outlines():
    gaze = np.random.default_rng(0).uniform((-80, -50), (80, 30), (5000, 2))
    assert np.mean(np.array(names(gaze)) == np.array(CABIN.labels)[CABIN.zone_at(gaze)]) > 0.998


def test_the_ray_starts_at_each_frames_eye():
    at_screen = to_angles(np.array([0.3, -0.3, 0.525]))
    eyes = np.array([[0, 0, 0], [0.2, 0, 0], [np.nan] * 3, [0.6, -0.6, 1.05]])  # the last is past the panel
    assert names([at_screen] * 4, eye_m=eyes) == ["screen", "other", "screen", "other"]


def test_a_mirror_wins_over_its_window_and_poor_frames_have_no_label():
    gaze = [[-42, 0], [-55, 0], [0, 0], [0, 0], [np.nan, np.nan]]
    assert names(gaze, quality=np.array([1, 1, 1, 0.3, 1])) == ["mirror", "window", "road", "unknown", "unknown"]
