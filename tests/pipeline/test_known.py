import polars as pl
import pytest

import gazewise
from gazewise.pipeline.demo import log_table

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
        pl.DataFrame(looks).write_csv(known)
        study = gazewise.analyze_study(logs, tmp_path / "out", known=known, report=False, jobs=1)
        return [(outcome.status, outcome.summary["known_s"]) for outcome in study.outcomes]

    assert run(LOOKS | {"log": ["p01"] * 3}) == [("analysed", 1.5), ("analysed", 0)]
    assert run(LOOKS | {"log": ["p01"] * 3, "end_s": [12, 21, 40]}) == [("analysed", 3), ("unchanged", 0)]
    with pytest.raises(gazewise.InputError, match="which log each row is for"):
        run(LOOKS)
