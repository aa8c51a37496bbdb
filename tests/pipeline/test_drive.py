import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.simulate import simulate_drive

DRIVE = simulate_drive(minutes=3, rate_hz=30)


def staged(start_s=0.0, **columns):
    """20 s at 10 Hz with true angles: the road, 4 s on the screen, the road, 2 s lost, the road."""
    angles = np.repeat([[0, 0], [30, -25], [0, 0], [np.nan, np.nan], [0, 0]], [50, 40, 50, 20, 40], axis=0)
    time_s = start_s + np.arange(200) / 10
    return pl.DataFrame({"time_s": time_s, "gaze_yaw_deg": angles[:, 0], "gaze_pitch_deg": angles[:, 1], **columns})


def test_a_staged_drive_gives_the_measures_worked_on_paper():
    result = analyze_drive(staged(), method="fixed")
    assert result.glances.select("zone", "duration_s").rows() == [
        ("road", 5),
        ("center_stack", 4),
        ("road", 5),
        ("road", 4),
    ]
    measures = result.summary["measures"]
    assert (measures["off_road_s"], measures["unknown_s"], measures["long_off_road_glances"]) == (4, 2, 1)
    assert measures["road_centre_pct"] == pytest.approx(100 * 14 / 18)
    assert result.alerts.select("alert", "start_s").rows() == [("attend", 7), ("long_distraction", 8)]


def test_speed_gates_the_alerts():
    result = analyze_drive(staged(speed_mps=np.full(200, 3.0)), method="fixed")
    assert result.alerts.is_empty()
    assert result.summary["settings"]["alerts_gated_by_speed"]


def test_the_files_of_the_default_method(tmp_path):
    log = replace(DRIVE.log, time_s=DRIVE.log.time_s + 1.8e9, left_out={"cut last line": 1})
    result = analyze_drive(log)
    result.save(tmp_path, report=False)
    frames = pl.read_csv(tmp_path / "frames.csv", infer_schema_length=None)
    chances = [f"p_{name}" for name in DRIVE.cabin.labels[:-1]]
    assert frames.columns == result.frames.columns == ["time_s", "zone", *chances, "yaw_deg", "pitch_deg", "state"]
    assert (frames["time_s"].to_numpy() == log.time_s).all()
    assert np.allclose(frames.select(chances).sum_horizontal(), 1, rtol=0, atol=1e-6)
    assert np.allclose(frames.select(chances), result.frames.select(chances), atol=1e-3)
    assert (frames["zone"].to_numpy() == DRIVE.labels).mean() > 0.85
    assert pl.read_csv(tmp_path / "glances.csv").columns[:4] == ["zone", "start_s", "end_s", "duration_s"]
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["rows"] == {"accepted": len(log), "left_out": 1, "left_out_by_reason": {"cut last line": 1}}
    assert summary["verdict"]["level"] == result.verdict.level
    assert set(result.estimate.details) <= set(summary)
    again = analyze_drive(log, calibration=tmp_path / "calibration.json")
    assert DRIVE.accuracy(again.estimate.zone) > 0.85
    with pytest.raises(InputError, match="would be overwritten"):
        again.save(tmp_path)


def test_a_mirrored_camera_is_undone():
    mirrored = staged().with_columns(-pl.col("gaze_yaw_deg"))
    plain = analyze_drive(staged(), method="fixed")
    assert analyze_drive(mirrored, method="fixed", mirrored=True).frames.equals(plain.frames)
    assert not analyze_drive(mirrored, method="fixed").frames.equals(plain.frames)


def test_windows_are_measured_and_their_columns_carried():
    windows = {"start_s": [4, 10], "end_s": [8, 14], "task": ["radio", None], "participant": ["007", "007"]}
    measures = analyze_drive(staged(), method="fixed", windows=windows).measures
    assert measures.select("task", "participant", "off_road_s", "nhtsa_mean_ok", "attend_alerts").rows() == [
        ("whole_drive", "007", 4, None, 1),
        ("radio", "007", 3, False, 1),
        ("task_2", "007", 0, True, 0),
    ]


def test_a_drive_with_a_poor_verdict_meets_no_criterion():
    result = analyze_drive(staged(), windows={"start_s": [0], "end_s": [4]})
    assert result.verdict.level == "poor"
    assert result.measures["nhtsa_total_ok"].to_list() == [None, None]


def test_windows_on_another_clock_or_of_other_people_are_refused():
    windows = {"start_s": [4, 10], "end_s": [8, 14]}
    with pytest.raises(InputError, match="own clock"):
        analyze_drive(staged(1.8e9), method="fixed", windows=windows)
    with pytest.raises(InputError, match="'log' column"):
        analyze_drive(staged(), method="fixed", windows=windows | {"participant": ["p1", "p2"]})


def test_users_text_is_no_formula_in_a_spreadsheet(tmp_path):
    windows = {"start_s": [4], "end_s": [8], "task": ["=1+1"], "@level": ["-2"]}
    analyze_drive(staged(), method="fixed", windows=windows).save(tmp_path, report=False)
    assert pl.read_csv(tmp_path / "measures.csv").select("task", "'@level").row(1) == ("'=1+1", -2)


def test_a_failed_write_leaves_no_summary_and_no_part_of_a_file(tmp_path, monkeypatch):
    write_csv = pl.DataFrame.write_csv

    def fill_the_disk(table, path=None):
        if path is None:
            return write_csv(table)
        path.write_text("time_s,zo")
        raise OSError("No space left on device")

    result = analyze_drive(staged(), method="fixed")
    result.save(tmp_path, report=False)
    before = {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")}
    monkeypatch.setattr(pl.DataFrame, "write_csv", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        result.save(tmp_path, report=False)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_vehicle_signals_are_read_off_at_the_logs_times_and_not_across_a_gap():
    vehicle = {"clock": [0, 1000, 2000, 9000, 10_000], "wheel": [0, 10, 20, 0, 0]}
    vehicle_map = {"time": {"column": "clock", "unit": "ms"}, "steering": {"column": "-wheel", "unit": "deg"}}
    result = analyze_drive(staged(), method="fixed", vehicle=vehicle, vehicle_map=vehicle_map)
    np.testing.assert_allclose(result.log.steering_deg[[5, 20, 21, 90, 101]], [-5, -20, np.nan, 0, np.nan])
    assert result.summary["notes"] == ["the vehicle's signals cover 16% of the frames"]
    with pytest.raises(InputError, match="own clock"):
        analyze_drive(staged(1.8e9), method="fixed", vehicle=vehicle, vehicle_map=vehicle_map)


def test_windows_after_midnight_fall_on_a_drive_that_began_before_it():
    result = analyze_drive(staged(86_398), method="fixed", windows={"start": ["00:00:02"], "end": ["00:00:06"]})
    assert result.measures["off_road_s"][1] == 3
