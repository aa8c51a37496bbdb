import numpy as np
import pytest

from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.log import DriveLog
from gazewise.drive.methods import run_method

CABIN = Cabin(
    "test",
    (Zone.box("road", (-10, 10), (-5, 5)), Zone.box("a", (20, 40), (-5, 5)), Zone.box("b", (-10, 10), (-35, -25))),
)


def zones(method, gaze):
    return run_method(method, DriveLog(np.arange(len(gaze)) / 10, gaze, gaze * np.nan), CABIN).zone


@pytest.mark.parametrize("method", ["em", "kmeans", "fuzzy", "dbscan", "cdbscan"])
def test_clear_clusters_take_the_nearest_zones_names(method):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=1500)
    gaze = np.array([zone.centre_deg for zone in CABIN.zones])[truth] + rng.normal((7, -7), 1.5, (1500, 2))
    assert np.mean(zones(method, gaze) == truth) > 0.99


def test_constraints_cut_a_bridge_that_dbscan_crosses():
    yaw = np.r_[np.linspace(-5, 15, 400), np.linspace(16, 35, 300), 80]  # the widest gap is from 15 to 16
    gaze = np.column_stack([yaw, np.zeros_like(yaw)])
    assert zones("dbscan", gaze).tolist() == [0] * 700 + [CABIN.other]
    assert zones("cdbscan", gaze).tolist() == [0] * 400 + [1] * 300 + [CABIN.other]
