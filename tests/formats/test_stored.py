"""Files as each released version of a format wrote them, from a simulated drive. They must open for ever."""

from pathlib import Path

import gazewise

STORED = Path(__file__).with_name("stored")


def looks_to_the_left_mirror(tracker):
    yaw, pitch = gazewise.read_calibration(STORED / "calibration-v1.json").offset_deg
    for step in range(8):
        answer = tracker.update(30 + step / 10, (yaw - 38 + step / 10, pitch - 8), 0.7)
    return answer.zone


def test_a_version_1_calibration():
    assert looks_to_the_left_mirror(gazewise.DriveTracker(calibration=STORED / "calibration-v1.json")) == "left_mirror"


def test_a_version_1_tracker():
    assert looks_to_the_left_mirror(gazewise.DriveTracker.load(STORED / "tracker-v1.json")) == "left_mirror"
