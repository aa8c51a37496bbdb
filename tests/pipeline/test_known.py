from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gazewise
from gazewise.formats.recordings import Recording
from gazewise.pipeline.demo import log_table
from gazewise.pipeline.teaching import participant_of

SEDAN = gazewise.read_cabin("sedan")
DRIVE = gazewise.simulate_drive(1.5, 10, case="scripted")
LOOKS = {"zone": ["Left Mirror", "other", "unknown"], "start_s": [10, 20, 30], "end_s": [11, 20.5, 40]}


@pytest.mark.parametrize("live", [False, True])
def test_known_frames_keep_their_zone_and_are_counted(live):
    result = gazewise.analyze_drive(DRIVE.log, known=LOOKS, live=live)
    assert result.frames["zone"][100:110].to_list() == ["left_mirror"] * 10
    assert result.frames["p_other"][200:205].to_list() == [1] * 5
    assert result.summary["known_s"] == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"zone": ["mirror", "road", "road"]}, {}, "not zones: 'mirror'"),
        ({"start_s": [910, 920, 930], "end_s": [911, 921, 931]}, {}, "known looks: the labels run from 910"),
        ({"end_s": [25, 26, 40]}, {}, "overlaps"),
        ({}, {"method": "fixed"}, "takes no known looks"),
    ],
)
def test_looks_that_cannot_be_used_are_refused(changes, options, words):
    with pytest.raises(gazewise.InputError, match=words):
        gazewise.analyze_drive(DRIVE.log, known=LOOKS | changes, **options)


def test_each_log_of_a_study_gets_its_own_and_a_rerun_redoes_only_those_that_changed(tmp_path):
    logs, known = [tmp_path / f"{name}.csv" for name in ("p01", "p02")], tmp_path / "known.csv"
    for log in logs:
        log_table(DRIVE).write_csv(log)

    def run(looks):
        pl.DataFrame(looks, strict=False).write_csv(known)
        study = gazewise.analyze_study(logs, tmp_path / "out", known=known, report=False, jobs=1)
        return [(outcome.status, outcome.summary["known_s"]) for outcome in study.outcomes]

    assert run(LOOKS | {"log": ["p01"] * 3}) == [("analysed", 1.5), ("analysed", 0)]
    assert run(LOOKS | {"log": ["p01"] * 3, "end_s": [12, 21, 40]}) == [("analysed", 3), ("unchanged", 0)]
    with pytest.raises(gazewise.InputError, match="which log each row is for"):
        run(LOOKS)


def test_a_study_learns_where_a_zone_lies_and_saves_the_cabin(tmp_path):
    moved = gazewise.Zone.box("center_stack", (-34, -20), (-38, -26), "other", 0.1)  # drawn at the right
    car = gazewise.Cabin("car", tuple(moved if zone.name == moved.name else zone for zone in SEDAN.zones))
    drives = {f"p{seed}": gazewise.simulate_drive(4, 10, seed, cabin=car, case="busy") for seed in range(3)}
    for name, drive in drives.items():
        log_table(drive).write_csv(tmp_path / f"{name}.csv")
    at_screen = drives["p0"].log.time_s[(drives["p0"].labels == moved.name) & ~drives["p0"].moving][:60]
    known = {"log": ["p0"] * 60, "zone": [moved.name] * 60, "start_s": at_screen, "end_s": at_screen + 0.1}

    def recall(output, **options):
        gazewise.analyze_study([tmp_path / f"{name}.csv" for name in drives], output, report=False, jobs=1, **options)
        said = pl.read_csv(output / "p2" / "frames.csv")["zone"].to_numpy()
        return np.mean(said[(drives["p2"].labels == moved.name) & ~drives["p2"].moving] == moved.name)

    assert recall(tmp_path / "plain") < 0.3
    assert recall(tmp_path / "told", known=known) > 0.9
    assert recall(tmp_path / "told", cabin=tmp_path / "told" / "learned_cabin.toml") > 0.9


def test_only_the_participants_other_drives_are_redone(tmp_path):
    logs = [tmp_path / f"{name}.csv" for name in ("p01_a", "p01_b", "p02_a")]
    for log in logs:
        log_table(DRIVE).write_csv(log)
    start_s = DRIVE.log.time_s[DRIVE.labels == "left_mirror"][10]

    def run(seconds):
        known = {"log": ["p01_a"], "zone": ["left_mirror"], "start_s": [start_s], "end_s": [start_s + seconds]}
        study = gazewise.analyze_study(logs, tmp_path / "out", known=known, report=False, jobs=1)
        return [outcome.status for outcome in study.outcomes]

    assert [run(1), run(1), run(2)] == [["analysed"] * 3, ["unchanged"] * 3, ["analysed", "analysed", "unchanged"]]


@pytest.mark.parametrize(
    ("path", "person"),
    [("s/2027_P07_touch.csv", "p7"), ("Subject 3/day1/gaze.csv", "subject3"), ("x/Anna-run2.csv", "anna")],
)
def test_a_logs_participant(path, person):
    assert participant_of(Recording.at(Path(path))) == person
