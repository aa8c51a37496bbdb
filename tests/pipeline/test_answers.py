import json

import numpy as np
import polars as pl
import pytest

import gazewise
from gazewise.pipeline.labelled import overlaid
from gazewise.pipeline.record import recorded_run

TIME_S = np.arange(300) / 10
AWAY = (TIME_S >= 10) & (TIME_S < 12)
LOG = pl.DataFrame({"time_s": TIME_S, "gaze_yaw_deg": 30.0 * AWAY, "gaze_pitch_deg": -25.0 * AWAY})
HEADER = "zone,start_s,end_s\n"
WRITTEN = HEADER + "road,0,10\ncenter_stack,10,12\nroad,12,30\n"


@pytest.fixture
def out(tmp_path):
    for name in ("p1", "p2"):
        LOG.write_csv(tmp_path / f"{name}.csv")
    run(tmp_path / "out")
    return tmp_path / "out"


def run(out, logs=("p1", "p2"), **options):
    options = {"method": "fixed", "report": False, "jobs": 1} | options
    study = gazewise.analyze_study([out.parent / f"{name}.csv" for name in logs], out, **options)
    return [outcome.status for outcome in study.outcomes]


def rows(path):
    return pl.read_csv(path).select("zone", pl.col("start_s", "end_s").round(3)).rows()


def test_an_edit_becomes_a_known_look_reaches_the_study_and_outlasts_other_options(out):
    glances = out / "p1" / "glances.csv"
    glances.write_text(glances.read_text().replace("center_stack", "Road"))
    assert run(out) == ["analysed", "unchanged"]
    assert (out / "known.csv").read_text() == "log,zone,start_s,end_s\np1,road,10.0,12.0\n"
    assert pl.read_csv(out / "study.csv")["off_road_s"].to_list() == [0, 2]
    assert run(out) == ["unchanged", "unchanged"]
    assert run(out, mirrored=True) == ["analysed", "analysed"]
    assert rows(glances) == [("road", 0, 30)]
    (out / "known.csv").write_text("log,zone,start_s,end_s\n")
    run(out)
    assert len(rows(glances)) == 3


@pytest.mark.parametrize(
    ("edited", "known"),
    [
        (WRITTEN.replace(",", ";").replace(";12", ";12,004"), []),
        (WRITTEN + "left_mirror,20,21\n", [("left_mirror", 20, 21)]),
        (WRITTEN.replace("10,12", "10,13"), [("center_stack", 10, 13)]),
        (WRITTEN.replace("center_stack,10,12\n", ""), [("unknown", 10, 12)]),
        (WRITTEN.replace("10,12", "10,11"), [("center_stack", 10, 11), ("unknown", 11, 12)]),
        (WRITTEN.replace("end_s", "end_s,note").replace("10,12", "10,12,sure"), [("center_stack", 10, 12)]),
    ],
)
@pytest.mark.parametrize("lost", [None, "summary.json", ".glances.csv"])
def test_only_what_differs_is_taken_up(out, edited, known, lost):
    (out / "p1" / "glances.csv").write_text(edited)
    if lost:
        (out / "p1" / lost).unlink()
    run(out)
    assert (rows(out / "known.csv") if (out / "known.csv").exists() else []) == known
    frames = pl.read_csv(out / "p1" / "frames.csv")
    for zone, start_s, end_s in known:
        assert set(frames["zone"][round(10 * start_s) : round(10 * end_s)]) == {zone}
    assert "note" not in edited or "sure" in (out / "known.csv").read_text()


@pytest.mark.parametrize(
    ("edited", "words"),
    [
        ("my corrections", "glances.csv"),
        (WRITTEN.replace("center_stack", "phone"), "not zones: 'phone'"),
        (WRITTEN + "other,3,5\nleft_mirror,4,6\n", "overlaps"),
        (WRITTEN.replace("10,12", "11,11"), "rounded"),
    ],
)
def test_edits_that_cannot_be_read_stop_the_run_and_stay(out, edited, words):
    (out / "p1" / "glances.csv").write_text(edited)
    with pytest.raises(gazewise.InputError, match=words):
        run(out, mirrored=True)
    assert (out / "p1" / "glances.csv").read_text() == edited
    assert (out / "study.csv").exists()


def test_an_edit_made_during_a_run_is_left_for_the_next(out):
    def edit(stage, done, total):
        if not done:
            (out / "p1" / "glances.csv").write_text(WRITTEN.replace("center_stack", "other"))

    assert run(out, mirrored=True, progress=edit) == ["failed", "analysed"]
    assert run(out) == ["analysed", "analysed"]
    assert rows(out / "p1" / "glances.csv")[1] == ("other", 10, 12)


def test_saving_a_result_does_not_overwrite_edits(out):
    (out / "p1" / "glances.csv").write_text(WRITTEN)
    with pytest.raises(gazewise.InputError, match="has been edited"):
        gazewise.analyze_drive(LOG, method="fixed").save(out / "p1", report=False)
    assert (out / "p1" / "glances.csv").read_text() == WRITTEN


def test_answers_win_over_other_known_looks_and_wait_for_drives_that_are_left_out(out, caplog):
    answers = "log,zone,start_s,end_s\np1.csv,other,4,5\np2,other,0,1\np9,other,0,1\n"
    (out / "known.csv").write_text(answers)
    run(out, ["p1"], method="adaptive", known={"zone": ["left_mirror"], "start_s": [3], "end_s": [6]})
    zones = pl.read_csv(out / "p1" / "frames.csv")["zone"][30:60]
    assert zones.to_list() == ["left_mirror"] * 10 + ["other"] * 10 + ["left_mirror"] * 10
    assert json.loads((out / "p1" / "summary.json").read_text())["known_s"] == 3
    assert "'p9'" in caplog.text and "'p2'" not in caplog.text
    assert (out / "known.csv").read_text() == answers


def test_answers_follow_their_log_when_its_folder_gets_another_name(tmp_path):
    for person in "ab":
        (tmp_path / person).mkdir()
        LOG.write_csv(tmp_path / person / "run.csv")
    out = tmp_path / "out"
    run(out, ["a/run"])
    (out / "known.csv").write_text("log,zone,start_s,end_s\nrun,road,10,12\n")
    run(out, ["a/run", "b/run"])
    assert pl.read_csv(out / "study.csv").select("log", "off_road_s").rows() == [("a_run", 0), ("b_run", 2)]


def test_overlaying_is_painting_one_table_over_the_other():
    rng = np.random.default_rng(0)

    def looks():
        edges = np.sort(rng.integers(0, 20, 2 * rng.integers(5))).astype(float)
        return pl.DataFrame({"zone": rng.integers(1, 4, len(edges) // 2), "start_s": edges[::2], "end_s": edges[1::2]})

    def painted(*tables):
        canvas = np.zeros(20)
        for zone, start_s, end_s in pl.concat(tables).rows():
            canvas[int(start_s) : int(end_s)] = zone
        return canvas

    for _ in range(100):
        earlier, later = looks(), looks()
        joined = overlaid(earlier, later)
        assert (painted(joined) == painted(earlier, later)).all()
        assert (joined["end_s"] - joined["start_s"]).sum() == np.count_nonzero(painted(joined))


def test_a_recorded_run_repeats_exactly_from_another_place(out, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(out.parent)
    (out.parent / "car.toml").write_text('extends = "suv"\n')
    options = {
        "cabin": "car.toml",
        "mirrored": True,
        "column_map": "gazewise",
        "windows": pl.DataFrame({"task": ["radio"], "start_s": [5], "end_s": [15]}),
        "vehicle": {"clock": [0, 30_000], "wheel": [0, 10]},
        "vehicle_map": {"time": {"column": "clock", "unit": "ms"}, "steering": {"column": "wheel", "unit": "deg"}},
        "alert_rules": gazewise.AlertRules(long_distraction_s=1.0),
    }
    run(out, ["p1"], **options)
    before = (out / "study.csv").read_text()
    monkeypatch.chdir("/")
    moved = out.parent.rename(tmp_path_factory.mktemp("elsewhere") / "study") / "out"
    logs, recorded = recorded_run(moved)
    assert not gazewise.analyze_study(logs, moved, **recorded).failures
    assert (moved / "study.csv").read_text() == before
    assert str(out.parent) not in (moved / ".run.json").read_text()
