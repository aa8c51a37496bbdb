"""Floors for every named case of the simulator, over several seeds, and the worth of each mechanism."""

import runpy
from pathlib import Path

import pytest

import gazewise
from gazewise.drive.estimator.live import replay
from gazewise.drive.estimator.offline import estimate_zones
from gazewise.drive.simulator.conditions import CASES

BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "drive_mechanisms.py"))
# Accuracy and mean recall in %, offline and then live.
FLOORS = {
    "single_camera": (98, 91, 97, 87),
    "multi_camera": (98, 95, 98, 93),
    "webcam": (97, 86, 96, 82),
    "natural": (97, 89, 96, 76),
    "glasses": (97, 87, 97, 85),
    "busy": (98, 94, 96, 88),
    "scripted": (99, 97, 83, 77),
    "gaze_only": (98, 92, 97, 86),
    "head_only": (96, 82, 94, 70),
    "zero_at_180": (98, 91, 97, 87),
    "blinks": (97, 91, 96, 83),
    "dropouts": (98, 91, 97, 85),
    "uneven_rate": (98, 90, 97, 86),
    "gaps": (98, 91, 97, 87),
    "unix_time": (98, 92, 97, 86),
    "shrunk": (98, 90, 97, 87),
    "flattened": (98, 89, 97, 83),
    "gaze_follows_head": (95, 79, 94, 70),
    "jumps_up": (98, 91, 97, 87),
    "low_quality": (97, 89, 96, 83),
    "sunglasses": (97, 88, 96, 80),
    "lost_as_zeros": (98, 92, 97, 85),
    "lost_as_last": (98, 91, 96, 83),
    "posture": (98, 90, 97, 87),
    "bends": (97, 89, 96, 85),
    "screen_task": (99, 95, 98, 90),
    "phone": (98, 96, 97, 90),
    "lap_loses_eyes": (98, 95, 97, 89),
    "drowsy": (97, 85, 96, 77),
    "camera_moved": (98, 93, 96, 86),
    "seat_moved": (98, 90, 97, 86),
    "driver_changed": (97, 88, 96, 85),
}


@pytest.mark.parametrize("case", CASES)
def test_no_case_falls_below_its_floors(case):
    drives = [gazewise.simulate_drive(5, 20, seed, case=case) for seed in range(4)]
    figures = [figure for method in (estimate_zones, replay) for figure in BENCHMARK["score"](method, drives)]
    assert [min(pair) for pair in zip(figures, FLOORS[case], strict=True)] == list(FLOORS[case])


@pytest.mark.parametrize("mechanism", BENCHMARK["MECHANISMS"])
def test_each_mechanism_helps(mechanism):
    assert max(BENCHMARK["worth"](mechanism)) > 0.3
