"""Files as each released version of a format wrote them, from a simulated drive. They must open for ever."""

from pathlib import Path

import numpy as np
import pytest

import gazewise

STORED = Path(__file__).with_name("stored")


def looks_to_the_left_mirror(tracker):
    yaw, pitch = gazewise.read_calibration(STORED / "calibration-v1.json").offset_deg
    for step in range(8):
        answer = tracker.update(30 + step / 10, (yaw - 38 + step / 10, pitch - 8), 0.7)
    return answer.zone


@pytest.mark.parametrize("version", [1, 2])
def test_a_calibration(version):
    tracker = gazewise.DriveTracker(calibration=STORED / f"calibration-v{version}.json")
    assert looks_to_the_left_mirror(tracker) == "left_mirror"


@pytest.mark.parametrize("version", [1, 2])
def test_a_tracker(version):
    assert looks_to_the_left_mirror(gazewise.DriveTracker.load(STORED / f"tracker-v{version}.json")) == "left_mirror"


def test_a_version_1_cabin():
    cabin = gazewise.read_cabin(STORED / "cabin-v1.toml")
    zones = [(z.name, z.role, z.share, round(z.area_deg2), z.bounds_deg.round(2).ravel().tolist()) for z in cabin.zones]
    assert cabin.name == "van"
    assert zones == [
        ("road", "road", 0.65, 312, [-12, -7, 12, 6]),
        ("left_mirror", "driving", 0.04, 117, [-50, -13, -36, -3]),
        ("instruments", "other", 0.06, 240, [-10, -28, 10, -16]),
        ("tablet", "other", 0.1, 196, [21.8, -27.71, 38.16, -12.14]),
    ]


def five_looks(with_gaze):
    """Of eight frames each. Every fourth frame's gaze is poor."""
    time_s = np.arange(40) / 10
    yaw, pitch = np.repeat([[0.0, 0], [-25, -4], [0, 0], [20, -15], [14, 8]], 8, axis=0).T
    gaze = {
        "gaze_yaw_deg": 1.7 * yaw + np.sin(9 * time_s),
        "gaze_pitch_deg": 1.7 * pitch + np.cos(7 * time_s),
        "gaze_quality": np.tile([0.9, 0.9, 0.9, 0.2], 10),
    }
    return {"time_s": time_s, "head_yaw_deg": yaw, "head_pitch_deg": pitch} | (gaze if with_gaze else {})


@pytest.mark.parametrize(
    ("kind", "zones", "yaws_deg"),  # as release 0.1.0 answered with each model
    [
        ("mlp", "road instruments road center_stack windshield", [0, -20.613, 0, 17.065, 13.822]),
        ("mlp-velocity", "road left_mirror road center_stack windshield", [0.057, -31.439, 0.057, 18.211, 19.777]),
        ("grid", "road left_mirror road center_stack rear_mirror", [0, -24.754, 0, 20.246, 22.881]),
        ("hmm", "road left_mirror road center_stack windshield", [0.38, -43.005, -1.031, 33.213, 23.837]),
    ],
)
def test_a_version_1_trained_model_answers_as_it_did(kind, zones, yaws_deg):
    method, model = "hmm" if kind == "hmm" else "thesis", STORED / f"model-{kind}-v1.json"
    frames = gazewise.analyze_drive(five_looks(kind == "hmm"), method=method, model=model).frames[3::8]
    assert frames["zone"].to_list() == zones.split()
    np.testing.assert_allclose(frames["yaw_deg"], yaws_deg, atol=0.002)
