"""Measures that need frames, on logs of true angles that can be worked on paper."""

import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from gazewise.glances.nhtsa import CRITERIA
from gazewise.pipeline.drive import analyze_drive

ROAD, SCREEN, WINDOW, LOST = (0, 0), (30, -25), (-70, 0), (np.nan, np.nan)


def log_of(*story):
    """At 10 Hz, from steps of seconds, gaze and other columns."""
    rows = [
        {"gaze_yaw_deg": float(gaze[0]), "gaze_pitch_deg": float(gaze[1])} | others
        for seconds, gaze, others in story
        for _ in range(round(10 * seconds))
    ]
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(time_s=pl.int_range(pl.len()) / 10)


def test_time_in_motion_stands_beside_the_whole_drive():
    fast, still = {"speed_kmh": 50}, {"speed_kmh": 1}
    story = [(6, ROAD, fast), (1, SCREEN, fast), (0.5, SCREEN, still), (0.5, SCREEN, fast), (4, ROAD, fast)]
    story += [(1, WINDOW, fast), (20, WINDOW, still), (2, LOST, fast), (5, ROAD, fast)]
    result = analyze_drive(log_of(*story), method="fixed", windows={"start_s": [15, 30], "end_s": [25, 40]})
    whole, stopped, leaving = result.measures.rows(named=True)
    assert (whole["off_road_s"], whole["longest_off_road_s"]) == (23, 21)
    assert {name: value for name, value in whole.items() if name.startswith("moving")} == pytest.approx(
        {
            "moving_s": 20,
            "moving_unknown_pct": 10,
            "moving_off_road_s": 3,
            "moving_off_road_pct": 100 * 3 / 18,
            "moving_off_road_glances": 2,
            "moving_mean_off_road_s": 1.5,
            "moving_longest_off_road_s": 2,
            "moving_long_off_road_glances": 0,
            "moving_road_centre_pct": 100 * 15 / 18,
        }
    )
    assert (stopped["moving_s"], stopped["moving_off_road_pct"], leaving["moving_s"]) == (0, None, 7)
    window = result.zones.filter(task="whole_drive", zone="left_window")
    assert window.select("total_s", "moving_total_s").row(0) == (21, 1)


def test_a_stop_outlasts_missing_rows_but_not_a_stale_speed():
    log = log_of((40, ROAD, {"speed_kmh": 0}), (60, ROAD, {})).filter(~pl.col("time_s").is_between(10, 30))
    assert analyze_drive(log, method="fixed").measures["moving_s"][0] == pytest.approx(55.1)


def test_a_drive_that_never_moves_and_one_with_no_speed():
    parked, unsure = (
        analyze_drive(log_of((5, ROAD, speed), (5, SCREEN, speed)), method="fixed").measures
        for speed in ({"speed_kmh": 0}, {})
    )
    assert parked.select("moving_s", "moving_off_road_pct").row(0) == (0, None)
    assert unsure.select("moving_s", "moving_off_road_pct", "eyes_shut_pct").row(0) == (None, None, None)
    assert parked.schema == unsure.schema


def test_shut_eyes_have_a_share_that_leaves_out_blinks_and_looks_down():
    wide, shut = {"eye_openness": 0.9}, {"eye_openness": 0.1}
    story = [(5, ROAD, wide), (0.3, LOST, shut), (4.7, ROAD, wide), (2, LOST, shut), (4, ROAD, wide)]
    story += [(1.5, SCREEN, shut), (2.5, ROAD, wide), (3, LOST, {})]
    result = analyze_drive(log_of(*story), method="fixed")
    assert result.measures.select("eyes_shut_s", "eyes_shut_pct", "microsleep_alerts").row(0) == (2, 10, 1)


def test_a_trial_seen_by_the_head_alone_is_not_judged_unless_a_look_away_hid_the_eyes():
    ahead, down = ({"head_yaw_deg": yaw, "head_pitch_deg": pitch} for yaw, pitch in (ROAD, SCREEN))
    story = [(2, ROAD, ahead), (4, LOST, ahead), (1, LOST, down), (2, LOST, ahead), (1, ROAD, ahead)]
    story += [(1, ROAD, ahead), (8, LOST, down), (1, ROAD, ahead)]
    result = analyze_drive(log_of(*story), method="fixed", windows={"start_s": [0, 10], "end_s": [10, 20]})
    assert result.measures[1:].select("gaze_lost_pct", *CRITERIA).rows() == [
        (70, None, None, None),
        (0, True, False, True),
    ]


@pytest.mark.parametrize(("signal", "alerts"), [({}, 1), ({"yaw_rate_dps": -15}, 0), ({"steering_deg": -120}, 0)])
def test_either_signal_tells_a_turn(signal, alerts):
    log = log_of((2, ROAD, {"speed_kmh": 25}), (4, WINDOW, {"speed_kmh": 25} | signal))
    assert len(analyze_drive(log, method="fixed").alerts) == alerts


def test_simulated_looks_of_four_seconds_raise_an_alert():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "alerts.py"))
    drives = [benchmark["staged_drive"]("single_camera", seed, rate_hz=15)[0] for seed in range(8)]
    assert np.mean([benchmark["raised"](drive) for drive in drives]) >= 0.95
