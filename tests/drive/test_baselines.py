import numpy as np
import pytest

from gazewise.drive.estimate import HEAD_ONLY, LOST, TRACKING, WARMING_UP
from gazewise.drive.log import DriveLog
from gazewise.drive.methods import run_method
from gazewise.drive.vehicles import built_in_cabin

CABIN = built_in_cabin("sedan")
NOTHING = (np.nan, np.nan)


def story(*parts):
    """Directions at 20 Hz, from pairs of seconds and a direction."""
    return np.concatenate([np.tile(np.array(where, float), (round(20 * seconds), 1)) for seconds, where in parts])


def run(method, gaze, head, **columns):
    return run_method(method, DriveLog(np.arange(len(gaze)) / 20, np.array(gaze), np.array(head), **columns), CABIN)


def names(estimate):
    return [CABIN.labels[number] for number in estimate.zone]


def test_fixed_zones_read_the_gaze_and_fall_back_on_the_head():
    gaze, head = [(0, -20), (0, 0), NOTHING, (0, 70), NOTHING], [(0, 0), (30, -20), (0, 0), (0, 0), NOTHING]
    estimate = run("fixed", gaze, head, quality=np.array([1, 0, 1, 1, 1]))
    assert names(estimate) == ["instruments", "center_stack", "road", "other", "unknown"]
    assert estimate.state.tolist() == [TRACKING, HEAD_ONLY, HEAD_ONLY, TRACKING, LOST]


@pytest.mark.parametrize("zero", [(25, -9), (179, 0)])
def test_centring_takes_the_commonest_direction_for_the_road(zero):
    gaze = story((4, (0, 0)), (3, (30, -25)), (3, (60, -6))) + np.random.default_rng(0).normal(zero, 0.7, (200, 2))
    gaze[:, 0] = (gaze[:, 0] + 180) % 360 - 180
    assert names(run("centred", gaze, gaze * np.nan)) == ["road"] * 80 + ["center_stack"] * 60 + ["right_mirror"] * 60


def test_openpilot_learns_forward_and_flags_turns_that_last():
    looks = [(2, (0, -22)), (2, (0, 0)), (0.1, (40, 0)), (1.9, (0, 0)), (2, (20, 25)), (2, (-31, 0))]
    head = story((70, (0, 0)), *looks) + np.array([170, 12])
    estimate = run("openpilot", head * np.nan, head)
    away_s = np.flatnonzero(estimate.zone == CABIN.other) / 20
    np.testing.assert_allclose(away_s[[0, 39, 40, -1]], [70.15, 72.1, 78.15, 79.95], atol=0.051)
    assert (estimate.state[[1190, 1210]] == [WARMING_UP, HEAD_ONLY]).all()


def test_openpilot_learns_nothing_at_low_speed():
    head = story((1, (0, 0)), (100, (0, -25)))
    crawling = run("openpilot", head * np.nan, head, speed_mps=np.full(len(head), 5.0))
    assert (names(crawling)[-1], crawling.state[-1]) == ("other", WARMING_UP)
    assert names(run("openpilot", head * np.nan, head))[-1] == "road"
