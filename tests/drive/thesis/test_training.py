import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.frames import Frames
from gazewise.drive.thesis.training import train_grid, train_perceptron


def frames(head, gaze, quality=None):
    return Frames.of(DriveLog(np.arange(len(head)) / 10, np.array(gaze, float), np.array(head, float), quality))


def driver(seed, gaze_of, count=2000):
    head = np.random.default_rng(seed).uniform((-30, -15), (30, 15), (count, 2))
    return frames(head, gaze_of(head))


def test_velocity_is_in_degrees_per_second():
    np.testing.assert_allclose(frames([[0, 0], [2, -1]], [[0, 0]] * 2).head_deg_per_s, [[0, 0], [20, -10]])


def test_a_grid_bin_holds_the_weighted_mean_and_covariance():
    # Offsets of 10, 16 and 99 at qualities that weigh 1, 1/2 and 0: the mean is 12 and the variance 8.
    head = np.array([[21, 1]] * 120 + [[-21, 1]] * 60)
    offsets = np.array([[10, 0], [16, 0], [99, 0]] * 40 + [[-12, 0]] * 60)
    grid = train_grid([frames(head, head + offsets, np.array([0.95, 0.7, 0.4] * 40 + [1] * 60))])
    means, kinds, covariances = grid.predict(frames([[22, 3], [-20, 2], [300, 80]], np.zeros((3, 2))))
    np.testing.assert_allclose(means[:2], [[34, 3], [-32, 2]])
    np.testing.assert_allclose(covariances[kinds[0]], [[8 + 1, 0], [0, 1]], atol=1e-9)
    np.testing.assert_allclose(covariances[kinds[2]], [[148 + 1, 0], [0, 1]], atol=1e-9)  # an empty bin: all frames


def test_the_perceptron_learns_a_curve_and_its_covariance_comes_from_the_held_out_driver():
    def curve(head):
        return 50 * np.tanh(head / 25)

    model = train_perceptron([driver(0, curve), driver(1, curve), driver(2, lambda head: np.add(curve(head), (6, 0)))])
    unseen = driver(3, curve)
    assert np.abs(model.predict(unseen)[0] - unseen.gaze_deg).mean() < 0.7
    np.testing.assert_allclose(model.covariance_deg2, [[36 + 1, 0], [0, 1]], atol=2.5)


def test_velocity_helps_when_the_gaze_depends_on_it():
    head = 20 * np.sin(np.arange(3000)[:, None] * (0.31, 0.17))
    moving = frames(head, head)
    moving = frames(head, head + 0.15 * moving.head_deg_per_s)
    plain, informed = (np.trace(train_perceptron([moving], velocity).covariance_deg2) for velocity in (False, True))
    assert informed < 4 < 40 < plain


@pytest.mark.parametrize("train", [train_grid, train_perceptron])
def test_poor_frames_teach_nothing(train):
    with pytest.raises(InputError, match="too few frames"):
        train([frames(np.zeros((500, 2)), np.zeros((500, 2)), np.full(500, 0.4))])
