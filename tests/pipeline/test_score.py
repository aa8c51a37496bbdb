import json

import numpy as np
import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.pipeline.coded import analyze_glances
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.score import score_zones
from gazewise.pipeline.score_result import AGREEMENT_FILES
from gazewise.pipeline.simulate import simulate_drive

START_S = 1.8e9
FRAMES = pl.DataFrame(
    {
        "time_s": START_S + np.arange(100) / 10,
        "zone": np.repeat(["road", "windshield", "other", "road"], [30, 10, 20, 40]),
    }
)


def intervals(*rows, extra=()):
    return pl.DataFrame(rows, schema=["zone", "start_s", "end_s", *extra], orient="row")


CODED = intervals(("forward", 0, 4), ("phone", 4, 7), ("forward", 7, 10))
NAMES = "forward=road,phone=other"


def test_names_and_an_offset():
    summary = score_zones(FRAMES, CODED, names=NAMES, offset_s=START_S).summary()
    assert (summary["labelled_frames"], summary["accuracy_pct"]) == (100, 80)
    assert summary["kappa"] == pytest.approx((0.8 - 0.55) / (1 - 0.55))


def test_zones_are_merged_for_a_coarser_coding():
    summary = score_zones(FRAMES, CODED, names=NAMES, merge="windshield=road", offset_s=START_S).summary()
    assert summary["accuracy_pct"] == 90
    assert summary["off_road_time_error_pct"] == pytest.approx(-100 / 3)


def test_on_and_off_labels():
    agreement = score_zones(FRAMES, intervals(("On", 0, 3), ("off", 3, 7), ("On", 7, 10)), offset_s=START_S)
    assert agreement.zones.select("zone", "recall_pct").rows() == [("road", 100), ("off_road", 75)]
    labels = intervals(("on", 0, 4), ("off", 4, 6), ("on", 6, 10))
    assert score_zones(FRAMES, labels, merge="windshield=road", offset_s=START_S).accuracy_pct == 100


def test_one_subject_is_taken_from_several():
    labels = intervals(("road", 0, 3, "driver"), ("other", 3, 10, "passenger"), extra=["subject"])
    assert score_zones(FRAMES, labels, subject="Driver", offset_s=START_S).summary()["labelled_frames"] == 30
    with pytest.raises(InputError, match="name driver, passenger"):
        score_zones(FRAMES, labels, offset_s=START_S)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (CODED, {"offset_s": START_S}, "not zones: 'forward', 'phone'"),
        (CODED, {"names": NAMES}, "give an offset"),
        (CODED, {"names": NAMES, "offset_s": float("nan")}, "number of seconds"),
        (intervals(("road", 0, 5), ("other", 2, 3)), {"offset_s": START_S}, "overlaps"),
    ],
)
def test_labels_that_cannot_be_compared(labels, options, message):
    with pytest.raises(InputError, match=message):
        score_zones(FRAMES, labels, **options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    drive, folder = simulate_drive(minutes=2), tmp_path_factory.mktemp("p01")
    result = analyze_drive(drive.log, method="centred", windows={"start_s": [20], "end_s": [70]})
    result.save(folder, report=False)
    return drive, result, folder


def test_labels_of_frames_with_rounded_times_fall_on_their_frames(saved, tmp_path):
    drive, result, folder = saved
    agreement = score_zones(folder, {"time_s": drive.log.time_s.round(3), "zone": drive.labels})
    assert agreement.accuracy_pct == pytest.approx(100 * np.mean(result.estimate.zone == drive.zone))
    agreement.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(AGREEMENT_FILES)


def test_a_drives_own_glances_give_its_own_measures(saved):
    _, result, folder = saved
    coded = analyze_glances(folder / "glances.csv", windows={"start_s": [20], "end_s": [70]})
    assert coded.measures["log"][0] == folder.name
    for table in ("zones", "transitions"):
        assert getattr(coded, table).drop("log").equals(getattr(result, table).select(pl.exclude("^moving_.*$")))
    assert coded.measures["off_road_s"].equals(result.measures["off_road_s"])


def test_recordings_in_one_table_are_kept_apart():
    rows = [("road", 0, 2, "a", "radio", 31), ("other", 2, 5, "a", "radio", 31)]
    rows += [("other", 0, 1, "b", "radio", 58), ("road", 1, 4, "b", "radio", 58)]
    table = intervals(*rows, extra=["participant", "task", "age"])
    result = analyze_glances(table)
    assert result.measures.select("participant", "age", "start_s", "off_road_s", "nhtsa_mean_ok").rows() == [
        ("a", "31", 0, 3, False),
        ("b", "58", 0, 1, True),
    ]
    assert result.nhtsa.select("task", "participants", "mean_met").rows() == [("radio", 2, 1)]
    with pytest.raises(InputError, match="overlaps"):
        analyze_glances(table, by=["task"])


def test_when_only_looks_away_were_coded():
    looks, windows = intervals(("phone", 2, 3), ("phone", 5, 7)), {"start_s": [0], "end_s": [10]}
    options = {"names": "phone=phone", "windows": windows}
    assert analyze_glances(looks, **options).measures["unknown_s"][1] == 7
    result = analyze_glances(looks, uncoded="road", **options)
    assert result.measures.select("unknown_s", "off_road_pct").row(1) == (0, 30)
    assert result.zones.filter(task="task_1", zone="phone")["mean_s"].item() == 1.5


def test_each_observation_is_a_participant_and_only_the_drives_own_is_scored(saved, tmp_path):
    looks = [("road", 0, 3), ("other", 3, 4)]
    rows = [(*look, f"p{n:02}", "No focal subject", "radio") for n in range(24) for look in looks]
    table = intervals(*rows, extra=["Observation id", "Subject", "task"])
    assert analyze_glances(table).nhtsa.select("participants", "verdict").rows() == [(24, "pass")]
    pl.DataFrame({"time_s": np.arange(50) / 10, "head_yaw_deg": 0, "head_pitch_deg": 0}).write_csv(tmp_path / "p07.csv")
    result = analyze_drive(tmp_path / "p07.csv", method="fixed")
    assert score_zones(result, table).summary()["labelled_frames"] == 40
    with pytest.raises(InputError, match="subject of this drive"):
        score_zones(result, table.filter(pl.col("Observation id") == "p08"))


def test_labels_of_on_and_off_the_road_are_measured(tmp_path):
    frames = {"looking_road": (0, 89), "not_looking_road": (90, 149)}
    actions = {
        name: {"type": f"gaze_on_road/{name}", "frame_intervals": [{"frame_start": first, "frame_end": last}]}
        for name, (first, last) in frames.items()
    }
    (tmp_path / "a.json").write_text(json.dumps({"openlabel": {"actions": actions}}))
    assert analyze_glances(tmp_path / "a.json", rate_hz=30).measures["off_road_s"].to_list() == [2]


def test_a_poor_drives_glances_are_judged_only_once_they_are_corrected(tmp_path):
    windows, path = {"start_s": [0], "end_s": [4]}, tmp_path / "glances.csv"
    result = analyze_drive({"time_s": np.arange(50) / 10, "head_yaw_deg": [9] * 50, "head_pitch_deg": [9] * 50})
    result.save(tmp_path, report=False)
    assert result.verdict.level == "poor"
    assert analyze_glances(path, windows=windows).measures["nhtsa_total_ok"][1] is None
    intervals(("road", 0, 4)).write_csv(path)
    assert analyze_glances(path, windows=windows).measures["nhtsa_total_ok"][1] is True
