import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gazewise.core.errors import InputError
from gazewise.formats.logs import is_log, read_log

NAN = np.nan
TIME_S = np.arange(1200) / 60
LOOKS_DEG = np.repeat(np.random.default_rng(0).choice([0, 0, 30, -40], 40), 30) + 2.0
OWN = {"time_s": TIME_S, "gaze_yaw_deg": LOOKS_DEG, "gaze_pitch_deg": LOOKS_DEG / -4}


def saved(tmp_path, text, name="log.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def test_own_columns(tmp_path):
    log = read_log(
        saved(
            tmp_path,
            "time_s,gaze_yaw_deg,gaze_pitch_deg,gaze_quality,head_yaw_deg,head_pitch_deg,speed_kmh\n"
            "1700000000.0,10,-5,0.9,4,1,36\n1700000000.1,,-5,,4,1,\n1700000000.1,1,1,1,1,1,1\n,1,1,1,1,1,1\n"
            "1700000000.2,0,0,0,-999,-999,72\n1700000000.3,1",
        )
    )
    assert_array_equal(log.time_s, [1700000000.0, 1700000000.1, 1700000000.2])
    assert_array_equal(log.gaze_deg, [[10, -5], [NAN, NAN], [0, 0]])
    assert_array_equal(log.head_deg, [[4, 1], [4, 1], [NAN, NAN]])
    assert_array_equal(log.quality, [0.9, NAN, 0])
    assert_allclose(log.speed_mps, [10, NAN, 20])
    assert log.left_out == {"cut last line": 1, "no time stamp": 1, "repeated time stamp": 1}


def test_the_callers_arrays_are_left_alone():
    yaw = np.where(TIME_S < 1, -999, LOOKS_DEG)
    log = read_log(OWN | {"gaze_yaw_deg": yaw})
    assert np.isnan(log.gaze_deg[0]).all() and np.isnan(log.head_deg).all() and yaw[0] == -999
    assert read_log(log) is log


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time_s": None}, "no column 'time_s'"),
        ({"gaze_pitch_deg": None}, "no column 'gaze_pitch_deg'"),
        ({"gaze_yaw_deg": None, "gaze_pitch_deg": None, "x": TIME_S}, "column map"),
        ({"head_yaw": TIME_S, "head_pitch": TIME_S}, "'head_yaw' states no unit"),
        ({"time_s": TIME_S % 10}, "row 601: time runs backwards"),
        ({"time_s": TIME_S * 1000}, "not in seconds"),
        ({"time_s": TIME_S / 60}, "5 to 1000"),
        ({"time_s": TIME_S.round()}, "decimals"),
        ({"time_s": TIME_S * NAN}, "no times"),
        ({"gaze_yaw_deg": np.radians(LOOKS_DEG), "gaze_pitch_deg": np.radians(LOOKS_DEG / 4)}, "radians"),
        ({"gaze_yaw_deg": np.radians((LOOKS_DEG + 358) % 360), "gaze_pitch_deg": TIME_S * 0}, "radians"),
        ({"gaze_yaw_deg": LOOKS_DEG * 100}, "unit"),
        ({"gaze_quality": TIME_S * 0 + 90}, "0 to 1"),
    ],
)
def test_faults_name_their_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        read_log({name: column for name, column in (OWN | change).items() if column is not None})


@pytest.mark.parametrize("spread_deg", [0, 0.2, 20])
def test_constants_and_noise_are_read_for_the_estimator_to_judge(spread_deg):
    yaw, pitch = np.random.default_rng(1).normal(0.5, spread_deg, (2, len(TIME_S)))
    assert len(read_log(OWN | {"gaze_yaw_deg": yaw, "gaze_pitch_deg": pitch})) == len(TIME_S)


SMART_EYE = {
    "FrameNumber": [600, 601, 602, 603],
    "FrameRate": [60.0, 59.0, 61.0, 60.0],
    "TimeStamp": [80_000_000, 80_200_000, 80_400_000, 80_600_000],
    "RealTimeClock": [132223104000000000 + 200_000 * n for n in range(4)],  # from the start of 2020
    "GazeHeading": [np.pi / 4, 0, 0.1, 0.1],
    "GazePitch": [np.pi / 6, 0, 0.1, 0.1],
    "GazeDirectionQ": [0.5, 0, 0.5, 0.5],
    "Blink": [0, 0, 7, 0],
    "FilteredGazeHeading": [1.0] * 4,
    "FilteredGazePitch": [1.0] * 4,
    "HeadHeading": [-np.pi / 2] * 4,
    "HeadPitch": [np.pi / 18] * 4,
    "HeadPositionQ": [1, 1, 1, 0.2],
}


def test_smart_eye(tmp_path):
    pl.DataFrame(SMART_EYE, strict=False).write_csv(tmp_path / "p.log", separator="\t")
    log = read_log(tmp_path / "p.log")
    assert_allclose(log.time_s, [8, 8.02, 8.04, 8.06])
    assert_allclose(log.gaze_deg[:3], [[45, 30], [NAN, NAN], [NAN, NAN]])
    assert_allclose(log.head_deg[2:], [[-90, 10], [NAN, NAN]])


def test_smart_eye_clocks_and_vectors():
    unset = SMART_EYE | {"TimeStamp": [0] * 4}
    assert_allclose(read_log(unset).time_s - 1577836800, [0, 0.02, 0.04, 0.06], atol=3e-6)
    assert_allclose(read_log(unset | {"RealTimeClock": [0] * 4}).time_s, np.arange(600, 604) / 60)
    vectors = {"GazeDirection.x": [-1, 0], "GazeDirection.y": [0, 1], "GazeDirection.z": [1, -1]}
    log = read_log(vectors | {"TimeStamp": [0, 200_000]})
    assert_allclose(abs(log.gaze_deg), [[45, 0], [180, 45]])
    assert log.gaze_deg[0, 0] > 0


OPENFACE = "frame, face_id, timestamp, confidence, success, {}, pose_Tz, pose_Rx, pose_Ry, x_0, X_0\n"
EYES = "gaze_0_x, gaze_0_y, gaze_0_z, gaze_1_x, gaze_1_y, gaze_1_z"


def test_openface_pitch_is_an_elevation_and_failures_are_lost(tmp_path):
    eye = "-0.612372, 0.5, -0.612372"  # towards the image's left, and down
    text = f"1, 0, 0.0, 0.98, 1, {eye}, {eye}, 500, 0.1, 0.2, 1, 1\n2, 0, 0.04, 0.02, 0, {eye}, {eye}, 0, 0, 0, 0, 0\n"
    log = read_log(saved(tmp_path, OPENFACE.format(EYES) + text))
    assert_allclose(log.gaze_deg, [[45, -30], [NAN, NAN]], atol=1e-3)
    assert_allclose(log.head_deg, np.degrees([[0.2, -0.1], [NAN, NAN]]))


def test_openface_keeps_the_nearer_of_two_faces_unless_told(tmp_path):
    rows = [
        f"{n}, {face}, {n / 25}, 0.9, 1, {0.1 + face / 10}, 0.05, {900 - 400 * face}, 0, 0, 0, 0\n"
        for n in range(5)
        for face in (0, 1)
    ]
    path = saved(tmp_path, OPENFACE.format("gaze_angle_x, gaze_angle_y") + "".join(rows))
    log = read_log(path)
    assert log.left_out == {"another face": 5}
    assert_allclose(log.gaze_deg, np.degrees([[-0.2, -0.05]] * 5))
    told = read_log(path, {"extends": "openface", "face": {"column": "face_id", "id": 0}})
    assert_allclose(told.gaze_deg[:, 0], np.degrees(-0.1))


MAP = """
time = { column = "T", unit = "ms" }
gaze = { yaw = "-az", pitch = "el", unit = "rad", quality = "conf", quality_max = 100, lost_when = ["ok != 1"] }
head = { vectors = [["nx", "-ny", "nz"]] }
eye = { position = ["nx", "ny", "nz"], unit = "mm" }
"""
OTHER = "T,az,el,conf,ok,nx,ny,nz\nms,rad,rad,%,,,,\n1000,0.5,0.25,80,1,1,0,1\n1020,0.5,0.25,10,0,0,-1,1\n"


def test_a_column_map(tmp_path):
    log = read_log(saved(tmp_path, OTHER), saved(tmp_path, MAP, "map.toml"))
    assert_allclose(log.time_s, [1, 1.02])
    assert_allclose(log.gaze_deg, np.degrees([[-0.5, 0.25], [NAN, NAN]]))
    assert_allclose(log.head_deg, [[45, 0], [0, 45]])
    assert_allclose(log.quality, [0.8, 0.1])
    assert_allclose(log.eye_m[1], [0, -0.001, 0.001])


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('"conf"', '"confidence"', "log.csv: there is no column 'confidence'"),
        ('"-ny"', '"-y"', "log.csv: there is no column 'y'"),
        ('unit = "rad", ', "", "map.toml: gaze: give either"),
        ("lost_when", "lost", "map.toml: gaze.lost: there is no such setting"),
        ("ok != 1", "not ok", "map.toml: .*valid == 0"),
        ('"ms"', '"frames"', "log.csv: .*give the frame rate"),
    ],
)
def test_faults_in_a_column_map(tmp_path, right, wrong, cause):
    with pytest.raises(InputError, match=cause):
        read_log(saved(tmp_path, OTHER), saved(tmp_path, MAP.replace(right, wrong), "map.toml"))


def test_telling_logs_from_their_neighbours(tmp_path):
    assert is_log(saved(tmp_path, "time_s,gaze_yaw_deg\n"))
    assert is_log(saved(tmp_path, ""))
    assert not is_log(saved(tmp_path, "time_s,zone\n0,road\n"))
