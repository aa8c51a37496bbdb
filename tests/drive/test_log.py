import numpy as np
import pytest

from gazewise import DriveLog, InputError, Zone, analyze_drive

TIME_S = np.arange(300) / 10
ANGLES_DEG = np.repeat([[0, 0], [30, -20], [0, 0]], 100, axis=0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time_s": TIME_S % 20}, r"time_s\[199\] is 19.9 and the next is 0"),
        ({"time_s": np.where(TIME_S == 5, np.nan, TIME_S)}, "must rise"),
        ({"time_s": np.r_[TIME_S[:-1], np.inf]}, "finite"),
        ({"gaze_deg": ANGLES_DEG.T}, r"gaze_deg must have the shape \(300, 2\)"),
        ({"head_deg": None}, "head_deg must have the shape"),
        ({"steering_deg": TIME_S[1:]}, "steering_deg"),
        ({"quality": TIME_S * 0 + 90}, "from 0 to 1"),
        ({"speed_mps": ["fast"] * 300}, "numbers"),
        ({"time_s": TIME_S * 1000}, "not in seconds"),
        ({"gaze_deg": np.radians(ANGLES_DEG)}, "radians"),
    ],
)
def test_a_log_built_by_hand_is_checked(change, cause):
    with pytest.raises(InputError, match=cause):
        analyze_drive(DriveLog(**{"time_s": TIME_S, "gaze_deg": ANGLES_DEG, "head_deg": ANGLES_DEG} | change))


def test_lists_and_whole_numbers_become_floats_and_a_selection_keeps_every_signal():
    log = DriveLog([0, 1, 2], [[1, 2]] * 3, [[np.nan, np.nan]] * 3, yaw_rate_dps=[4, 5, 6]).select(np.s_[1:])
    assert log.gaze_deg.dtype == float and log.yaw_rate_dps.tolist() == [5, 6]


@pytest.mark.parametrize("arguments", [((0, np.nan), (0, 1)), ((0, 1), (0, 1), "raod"), ((0, 1), (0, 1), "road", -1)])
def test_so_is_a_zone(arguments):
    with pytest.raises(InputError, match="zone 'a' needs"):
        Zone.box("a", *arguments)
