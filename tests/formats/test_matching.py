import random
from pathlib import Path

import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.formats.matching import match_rows
from gazewise.formats.recordings import Recording


def matched(logs, **columns):
    """For each log, the numbers of its rows. Unless told, row n runs from 10 n s to 10 n + 5 s."""
    count = len(next(iter(columns.values())))
    spans = {"start_s": [10.0 * n for n in range(count)], "end_s": [10.0 * n + 5 for n in range(count)]}
    table = pl.DataFrame(spans | columns).with_row_index()
    match = match_rows(table, [Recording.at(Path("/data/radio_study", log)) for log in logs.split()])
    return [share["index"].to_list() for share in match.shares]


@pytest.mark.parametrize(
    ("logs", "columns"),
    [
        ("p01.csv p02.csv", {"participant_id": ["p01", "P02"]}),
        ("p01.csv p02.csv", {"whoever": ["p01", "p02"]}),
        ("p01.csv p02.csv", {"Participant No.": ["1", "2"]}),
        ("p01.csv p02.csv", {"Observation id": ["p01_coded", "p02_coded"]}),
        ("data.csv bo.csv", {"participant": ["data", "bo"]}),
        ("data/run.csv bo/run.csv", {"participant": ["data", "bo"]}),
        ("p1.csv p10.csv", {"subject": ["p1", "p10"]}),
        ("101.csv 102.csv", {"nr": ["101", "102"]}),
        ("1.csv 2.csv", {"participant": ["1", "2"], "trial": ["2", "1"]}),
        ("p01/gaze/log.csv p02/gaze/log.csv", {"driver": ["p01", "p02"]}),
        ("2026-03-02_p01_gaze.csv 2026-03-02_p02_gaze.csv", {"participant": ["p01", "p02"]}),
        ("a/run.csv b/run.csv", {"log": ["a\\run.csv", "b/run"]}),
        ("a.csv b.csv", {"log": ["a.csv", "b.csv"], "condition": ["b", "a"]}),
        ("drive.csv another_drive.csv", {"Observation id": ["drive", "another_drive"]}),
        ("p01/touch.csv p01/voice.csv", {"Observation id": ["p01_touch", "p01 voice"]}),
        ("Sub_1_Drive_2.dat Sub_2_Drive_1.dat", {"Sub": ["1", "2"], "Drive": ["2", "1"]}),
        ("p01_run1.csv p01_run2.csv", {"participant": ["p01", "p01"], "run": ["1", "2"]}),
        ("p01_radio.csv p01_nav.csv", {"participant": ["p01", "p01"], "task": ["radio", "nav"]}),
        ("p01.csv p02.csv", {"participant": ["p01", "p02"], "task": ["radio", "nav"], "comment": ["p02", None]}),
    ],
    ids=str,
)
def test_each_log_gets_its_own_row(logs, columns):
    assert matched(logs, **columns) == [[0], [1]]


@pytest.mark.parametrize("pattern", ["{}/{}.csv", "{1}/{0}.csv", "{}_{}.csv", "{1}-{0}/log.csv"])
@pytest.mark.parametrize("names", [("participant", "condition"), ("a", "b")])
def test_it_takes_as_many_columns_as_it_needs(pattern, names):
    pairs = [(f"P{number:02}", mode) for number in range(12) for mode in ("touch", "voice")]
    rows = random.Random(0).sample(pairs * 2, 48)
    found = matched(
        " ".join(pattern.format(*pair) for pair in pairs), **dict(zip(names, zip(*rows, strict=True), strict=True))
    )
    assert found == [[number for number, row in enumerate(rows) if row == pair] for pair in pairs]


@pytest.mark.parametrize(
    "columns",
    [{"task": ["radio", "nav"]}, {"condition": ["day", "night"]}, {"trial": ["1", "7"]}, {"subject": ["driver"] * 2}],
    ids=str,
)
def test_rows_that_name_nobody_are_for_every_log(columns):
    assert matched("1.csv 2.csv", **columns) == [[0, 1], [0, 1]]


def test_a_log_may_have_no_rows_and_a_lone_log_takes_its_own():
    assert matched("p01.csv p02.csv p03.csv", participant=["p03", "p01"]) == [[1], [], [0]]
    study = {"participant": ["P01", "P01", "P02"], "condition": ["touch", "voice", "voice"]}
    assert matched("P01/voice.csv", **study) == [[1]]
    assert matched("drive.csv", participant=["p01", "p01"], condition=["touch", "voice"]) == [[0, 1]]


AT_ONCE = {"start_s": [0.0, 1.0] * 2, "end_s": [5.0, 6.0] * 2, "task": ["radio", "radio", "nav", "nav"]}


@pytest.mark.parametrize(
    ("logs", "columns", "cause"),
    [
        ("p01.csv p02.csv", {"participant": ["p01", "p02", "P2"]}, "participant 'P2'"),
        ("p02.csv", {"participant": ["p01", "p02", "P2"]}, "participant 'P2'"),
        ("p01.csv p02.csv", {"participant": ["p01", None, "p02"]}, "row at 10 s has no 'participant'"),
        ("a/x.csv b/y.csv", {"participant": ["a", "b", "a"], "condition": ["x", "y", "y"]}, "'a' and condition 'y'"),
        ("a.csv b.csv", {"participant": ["Ann", "Bob"]}, r"no 'participant' in it \(Ann, Bob\)"),
        ("a.csv b.csv", {"participant": ["Ann", "Ann"]}, "no 'participant'"),
        ("a.csv b.csv", {"code": ["P01", "P02"]}, "no 'code'"),
        ("a.csv b.csv", AT_ONCE | {"who": ["Ann", "Bob"] * 2}, "no 'who'"),
        ("a.csv b.csv", AT_ONCE | {"condition": ["day", "night"] * 2}, "no 'condition'"),
        ("p02.csv", {"participant": ["p01"]}, "no 'participant'"),
        (
            "touch.csv voice.csv",
            {"participant": list("abab"), "condition": ["touch"] * 2 + ["voice"] * 2},
            "'participant'",
        ),
        ("p01/a.csv p01/b.csv", {"participant": ["p01"] * 2, "condition": ["touch", "voice"]}, "no 'condition'"),
        ("p1_s2.csv p2_s1.csv", {"participant": ["1", "2"]}, "could be participant '1' or '2'"),
    ],
    ids=str,
)
def test_what_cannot_be_matched_stops_with_its_cause(logs, columns, cause):
    with pytest.raises(InputError, match=cause):
        matched(logs, **columns)
