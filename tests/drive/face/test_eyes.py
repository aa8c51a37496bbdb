"""What is made of the eyes, from sightings and landmarks built by hand."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazewise.core.angles import to_angles, to_vectors
from gazewise.drive.face.eyes import SIGHTING, read_eyes
from gazewise.drive.face.landmarks import LEFT_EYE, RIGHT_EYE, Eye
from gazewise.drive.face.pose import eye_direction

RATE_HZ = 10


def seen(seconds, **changes):
    """Two clear eyes that face the camera. A pair of values is the right eye's and the left's."""
    sightings = np.zeros((round(seconds * RATE_HZ), 2), SIGHTING)
    for name, value in ({"direction": (0, 0, 1), "width_px": 30, "gap": 0.3, "contrast": 0.5} | changes).items():
        sightings[name] = value
    return sightings


def read(*spells):
    return read_eyes(np.concatenate(spells), RATE_HZ)


@pytest.mark.parametrize("yaw_deg", [-20, 20])
@pytest.mark.parametrize("look_deg", [-25, 0, 25])
def test_the_gaze_holds_still_while_the_head_turns(yaw_deg, look_deg):
    # A right eye of 30 mm, whose ball lies 5 mm behind its corners. An image's axes oppose the driver's.
    axes = Rotation.from_euler("y", yaw_deg, degrees=True).as_matrix().T
    outer, inner, other_outer, ball = np.array([[45, 0, 0], [15, 0, 0], [-45, 0, 0], [31, 2, -5]]) @ axes
    iris = ball + 10.5 * to_vectors(np.array([look_deg, 0]))
    mesh, lids = np.zeros((468, 3)), np.zeros((16, 2))
    mesh[RIGHT_EYE[0]], mesh[LEFT_EYE[0]], lids[0], lids[8] = -outer, -other_outer, -outer[:2], -inner[:2]
    direction = eye_direction(Eye(np.empty(0), lids, -iris[None, :2], np.eye(2, 3)), mesh, axes, RIGHT_EYE)
    assert to_angles(direction) == pytest.approx((look_deg, 0), abs=0.15 * 20)


@pytest.mark.parametrize(
    "poor", [{"width_px": 8}, {"contrast": 0.081}, {"gap": 0.09}, {"averted_deg": (-54, 54)}, {"width_px": np.nan}]
)
def test_poor_eyes_give_no_gaze(poor):
    eyes = read(seen(5), seen(1, **poor))
    assert np.isnan(eyes.gaze[:, 0]).tolist() == [False] * 50 + [True] * 10
    assert eyes.quality.tolist() == [1] * 50 + [0] * 10


def test_an_eye_behind_the_nose_or_outside_the_picture_has_no_say():
    wrong = {"direction": [(0, 0, 1), (1, 0, 0)]}
    for hidden in ({"averted_deg": (-40, 40)}, {"width_px": (30, 0)}):
        eyes = read(seen(1, **hidden, **wrong), seen(1, **hidden, gap=(0.03, 0.3)))
        assert to_angles(eyes.gaze[0]).tolist() == [0, 0]
        assert eyes.openness[[0, -1]] == pytest.approx([1, 0])


def test_eyes_that_show_only_in_looks_at_the_camera_are_not_used():
    eyes = read(*[seen(8, averted_deg=(-55, 55)), seen(2)] * 10)
    assert np.isnan(eyes.gaze).all() and np.isnan(eyes.openness).all() and not eyes.quality.any()


def test_sunglasses_cost_only_the_time_that_they_are_worn():
    eyes = read(seen(100), seen(300, contrast=0), seen(100))
    assert (eyes.quality[:990] == 1).all() and (eyes.quality[-990:] == 1).all()
    assert np.isnan(eyes.openness[1000:4000]).all()


def test_a_long_sleep_stays_shut_and_a_long_absence_costs_nothing():
    eyes = read(seen(5), seen(200, gap=0.04, contrast=0), np.full((2000, 2), np.nan, SIGHTING), seen(5))
    assert (eyes.openness[50:2050] == 0).all()
    assert (eyes.quality[:50] == 1).all() and (eyes.quality[-50:] == 1).all()
