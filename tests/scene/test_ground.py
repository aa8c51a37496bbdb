import cv2
import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.directions import error_deg
from gazewise.scene.ground import Camera, fit_camera, fit_floor, project
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.site import Area, Site
from gazewise.scene.tracks import Tracks, smooth_motion

SIZE = (1280, 720)
CROWD = simulate_crowd(40, 0.1)
TIME_S = CROWD.frame / 10


def photograph(camera, ground_m, level_m):
    """Pixels and depths, by OpenCV's own pinhole model."""
    world = np.c_[ground_m[:, 0], np.broadcast_to(camera.height_m - level_m, len(ground_m)), ground_m[:, 1]]
    lens = np.array([[camera.focal_px, 0, SIZE[0] / 2], [0, camera.focal_px, SIZE[1] / 2], [0, 0, 1]])
    turn = np.array([camera.tilt_rad, 0, 0])
    return cv2.projectPoints(world, turn, np.zeros(3), lens, None)[0][:, 0], world @ cv2.Rodrigues(turn)[0][2]


def boxes(camera, of_heads=False):
    rng = np.random.default_rng(0)
    stature_m = rng.normal(1.72, 0.07, 40)[CROWD.track]
    if of_heads:
        centre, depth = photograph(camera, CROWD.ground_m, stature_m - 0.12)
        side = camera.focal_px * 0.25 / depth
        box_px = np.c_[centre - side[:, None] / 2, side, side]
    else:
        feet, crown = (photograph(camera, CROWD.ground_m, level)[0] for level in (0, stature_m))
        height = feet[:, 1] - crown[:, 1]
        box_px = np.c_[feet[:, 0] - height / 6, crown[:, 1], height / 3, height]
    return Tracks.of(CROWD.frame, CROWD.track, box_px + rng.normal(0, 0.7, box_px.shape))


def heading_error_deg(ground, tracks):
    velocity = smooth_motion(CROWD.track, TIME_S, ground.locate(tracks))[1]
    headings = (np.angle(each @ (1, 1j), deg=True) for each in (velocity, CROWD.velocity_mps))
    return error_deg(*headings)[CROWD.velocity_mps.any(1)].mean()


@pytest.mark.parametrize("of_heads", [False, True])
@pytest.mark.parametrize("camera", [Camera(700, 0.3, 0, 4), Camera(1900, 0.4, 0, 6), Camera(1100, 0.8, 0, 14)])
def test_boxes_alone_give_headings_on_the_ground(camera, of_heads):
    tracks = boxes(camera, of_heads)
    assert tracks.of_heads == of_heads
    assert heading_error_deg(fit_camera(tracks, TIME_S, SIZE).ground(SIZE), tracks) < 4


def test_a_stated_field_of_view_is_kept():
    found = fit_camera(boxes(Camera(640, 0.3, 0, 4)), TIME_S, SIZE, fov_deg=90)
    assert found == pytest.approx((640, 0.3, 0, 4), rel=0.05, abs=0.01)


@pytest.mark.parametrize("of_heads", [False, True])
@pytest.mark.parametrize("axes", [[[0.6, 0.8], [-0.8, 0.6]], [[0, 1], [1, 0]]])
def test_a_survey_in_any_axes_gives_our_directions(axes, of_heads):
    camera, corners_m = Camera(900, 0.35, 0, 5), np.array([[-4.0, 9], [3, 10], [5, 18], [-4, 17]])
    survey_m = corners_m @ axes + (500_000, 6_000_000)
    site = Site(None, photograph(camera, corners_m, 0)[0], survey_m, (Area("door", survey_m[:2]),))
    tracks = boxes(camera, of_heads)
    ground = site.find_ground(tracks, TIME_S, SIZE, None)
    assert heading_error_deg(ground, tracks) < 3
    door_m = site.place_areas(ground)[0].outline
    assert door_m[1] - door_m[0] == pytest.approx((7, 1), abs=0.02)
    assert door_m == pytest.approx(project(ground.floor, site.survey_px[:2]), abs=0.02)


@pytest.mark.parametrize(
    ("image_px", "message"),
    [([[0, 0], [50, 0], [100, 0], [0, 100]], "on a line"), ([[0, 0], [100, 0], [10, 90], [120, 100]], "no flat floor")],
)
def test_bad_surveys_are_refused(image_px, message):
    with pytest.raises(InputError, match=message):
        fit_floor(np.array(image_px, float), np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))


def test_a_line_is_followed_exactly_at_uneven_times():
    time_s = np.sort(np.random.default_rng(0).uniform(0, 5, 50))
    places = np.outer(time_s, (1.0, -2.0))
    steadied, velocity = smooth_motion(np.r_[np.zeros(49, int), 1], time_s, places)
    assert steadied == pytest.approx(places)
    assert velocity[:-1] == pytest.approx(np.tile((1, -2), (49, 1)))
    assert np.isnan(velocity[-1]).all()  # one box has no velocity
