"""Other trackers, by built-in maps and by users' own."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from gazewise.core.angles import to_angles, to_vectors
from gazewise.core.errors import InputError
from gazewise.formats.logs import read_log
from gazewise.formats.messages import LineReader

NAN = np.nan
OWN = {"time_s": [0, 0.1], "gaze_yaw_deg": [10, 20], "gaze_pitch_deg": [-5, 5]}
OPENFACE = {"frame": [1, 2], "timestamp": [0, 0.1], "gaze_angle_x": [0.1, 0.2], "gaze_angle_y": [0, 0]}
SMART_EYE = {"TimeStamp": [0, 10**6], "FilteredGazeHeading": [0.1, 0.2], "FilteredGazePitch": [0, 0]}


def both_ways(columns, column_map=None, **options):
    """The log of these columns, once the stream has been seen to read each row alike."""
    log, reader = read_log(columns, column_map, **options), LineReader(column_map, **options)
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    samples = [sample for row in rows if (sample := reader(json.dumps(row)))]
    for name, values in log.arrays().items():
        sent = [getattr(sample, name.removesuffix("_deg") if values.ndim > 1 else name) for sample in samples]
        assert_allclose([np.full(values.shape[1:], NAN) if each is None else each for each in sent], values, atol=1e-9)
    return log


@pytest.mark.parametrize("tracker", [OWN, OPENFACE, SMART_EYE], ids=["own", "openface", "smarteye"])
def test_signals_under_our_names_go_with_any_tracker(tracker):
    signals = {"Speed [km/h]": [36, 72], "Yaw rate (rad/s)": [np.pi, None], "Steering (°)": [-9, 4]}
    log = both_ways(tracker | signals | {"eye_openness [%]": [100, 25]})
    for each in (log, log.mirrored(), log.select(np.s_[:])):
        assert_allclose(
            [each.speed_mps, each.yaw_rate_dps, each.steering_deg, each.eye_openness],
            [[10, 20], [180, NAN], [-9, 4], [1, 0.25]],
        )


@pytest.mark.parametrize("name", ["speed_mps", "Speed [m/s]", "speed (m s-1)", "speed_m_s", "SpeedMps"])
def test_speed_however_it_is_headed(name):
    assert_array_equal(both_ways(OWN | {name: [3, 4]}).speed_mps, [3, 4])


def test_angles_and_time_in_other_units():
    log = both_ways({"Time (ms)": [0, 100], "Gaze yaw (°)": [1, 2], "gaze_pitch_rad": [np.pi / 6, 0]})
    assert_allclose(np.c_[log.time_s, log.gaze_deg], [[0, 1, 30], [0.1, 2, 0]])


@pytest.mark.parametrize("name", ["speed", "Vehicle velocity", "steering_angle", "confidence", "YawRate"])
def test_a_column_that_looks_like_ours_is_named(name, caplog):
    (note,) = read_log(OWN | {name: [1, 1]}).notes
    assert repr(name) in note and note in caplog.text
    assert not read_log(OWN | {"speed_limit": [1, 1], "lane": [1, 1]}).notes


def test_eye_openness_from_a_blink_unit_or_the_lids():
    assert_allclose(both_ways(OPENFACE | {"AU45_r": [0, 4.0], "AU45_c": [1, 0]}).eye_openness, [1, 0])
    assert_allclose(both_ways(OPENFACE | {"AU45_c": [1, 0], "success": [1, 0]}).eye_openness, [0, NAN])
    assert_allclose(both_ways(SMART_EYE | {"EyelidOpening": [0.012, 0.002]}).eye_openness, [1, 0.2])
    with pytest.raises(InputError, match="row 1: the eye openness is 80"):
        read_log(OWN | {"eye_openness": [80, 90]})


def test_filtered_gaze_takes_its_own_quality_or_else_the_plain_one():
    plain = SMART_EYE | {"GazeDirectionQ": [0.8, 0]}
    assert_array_equal(np.isnan(both_ways(plain).gaze_deg[:, 0]), [False, True])
    assert not np.isnan(both_ways(plain | {"FilteredGazeDirectionQ": [0.7, 0.6]}).gaze_deg).any()


COUNTED = {
    "openface 3": {
        "timestamp": ["2026-03-02 10:00:00"] * 2,
        "frame_index": [0, 2],
        "face_id": [0, 0],
        "face_detection": ["[10.0, 20.0, 90.0, 120.0, 0.99]"] * 2,
        "gaze_yaw": [np.pi / 6, 0],
        "gaze_pitch": [0, np.pi / 18],
    },
    "py-feat": {"FaceScore": [0.9, 0.9], "Pitch": [0, np.pi / 18], "Yaw": [np.pi / 6, 0], "frame": [0, 2]},
    "images": {"frame": [1, 3], "timestamp": [0, 0], "pose_Ry": [np.pi / 6, 0], "pose_Rx": [0, -np.pi / 18]},
}


@pytest.mark.parametrize("tracker", COUNTED)
def test_trackers_that_count_frames_ask_for_the_rate(tracker):
    with pytest.raises(InputError, match="give the frame rate"):
        read_log(COUNTED[tracker])
    log = both_ways(COUNTED[tracker], rate_hz=20)
    assert_allclose(log.time_s, [0, 0.1])
    assert_allclose(log.gaze_deg if tracker == "openface 3" else log.head_deg, [[30, 0], [0, 10]])


def test_a_simulators_file(tmp_path):
    (tmp_path / "a.dat").write_text("SimTime DatTime GAZE_HEADING GAZE_PITCH \n1 0.0 . . \n1 0.1 0.5 -0.25 \n")
    log = read_log(tmp_path / "a.dat")
    assert_allclose(np.c_[log.time_s, np.radians(log.gaze_deg)], [[0, NAN, NAN], [0.1, 0.5, -0.25]])


def test_a_map_tests_text_picks_rows_and_splits_vectors():
    columns = {
        "Stamp [ms]": [0, 5, 20, 40],
        "Sensor": ["Eye Tracker", "Gyroscope", "eye tracker", "Eye Tracker"],
        "Ray": ["(1, 0, 1)", None, "(0, 1, 1)", "(0, 0, 1)"],
        "Validity": ["Valid", None, "Valid", "Invalid"],
    }
    gaze = {"vectors": [["-Ray[0]", "Ray[1]", "Ray[2]"]], "lost_when": ["Validity != Valid"]}
    log = both_ways(columns, {"time": {"column": "Stamp"}, "gaze": gaze, "keep_when": ["Sensor == Eye Tracker"]})
    assert_allclose(np.c_[log.time_s, log.gaze_deg], [[0, -45, 0], [0.02, 0, 45], [0.04, NAN, NAN]])
    assert log.left_out == {"not picked by the map": 1}


def test_sensors_that_share_a_time_stamp_make_one_frame():
    gaze, head = [None, None, 3.0] * 3, [None, 7.0, None] * 3
    angles = {"gaze_yaw_deg": gaze, "gaze_pitch_deg": gaze, "head_yaw_deg": head, "head_pitch_deg": head}
    log = read_log(pl.DataFrame({"time_s": np.repeat([0, 0.1, 0.2], 3)} | angles))
    assert_array_equal(np.c_[log.gaze_deg, log.head_deg], [[3, 3, 7, 7]] * 3)


def test_gaze_that_is_relative_to_the_head():
    rng = np.random.default_rng(0)
    eyes_deg, head_deg = rng.uniform(-30, 30, (20, 2)), rng.uniform(-60, 60, (20, 3))
    cells = np.c_[np.arange(20) / 10, eyes_deg, head_deg % 360].T.tolist()
    column_map = {
        "time": {"column": "t"},
        "gaze": {"yaw": "a", "pitch": "b", "unit": "deg", "relative_to_head": True},
        "head": {"yaw": "y", "pitch": "p", "roll": "r", "unit": "deg"},
    }
    log = both_ways(dict(zip("tabypr", cells, strict=True)), column_map)
    turn = Rotation.from_euler("YXZ", head_deg * [1, -1, -1], degrees=True)  # about up, right and forward
    assert_allclose(log.gaze_deg, to_angles(turn.apply(to_vectors(eyes_deg))))
    assert_allclose(log.head_deg, head_deg[:, :2])
    del column_map["head"]
    with pytest.raises(InputError, match="needs the head's angles"):
        read_log(dict(zip("tabypr", cells, strict=True)), column_map)


@pytest.mark.parametrize(
    ("stamps", "first_s"),
    [(["23:59:59.9", "00:00:00.0", "00:00:00.1"], 86399.9), (["59:59.9", "00:00.0", "00:00.1"], 3599.9)],
)
def test_a_clock_that_starts_again_at_midnight_or_on_the_hour(stamps, first_s):
    log = read_log({"time_s": stamps, "head_yaw_deg": [1, 2, 3], "head_pitch_deg": [1, 2, 3]})
    assert_allclose(log.time_s - first_s, [0, 0.1, 0.2], atol=1e-9)
