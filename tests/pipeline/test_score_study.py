"""Scoring a whole study, two coders, results with known looks, and labels on another clock."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

import gazewise
from gazewise.cli import app

TIME_S = np.arange(300) / 10


def looks(*rows, extra=()):
    return pl.DataFrame(rows, schema=["zone", "start_s", "end_s", *extra], orient="row")


def coded(away_s):
    return looks(("road", 0, 10), ("center_stack", 10, 10 + away_s), ("road", 10 + away_s, 30))


@pytest.fixture
def study(tmp_path):
    """Three drives that look at the screen for 1, 2 and 3 s."""
    (tmp_path / "logs").mkdir()
    for away_s in (1, 2, 3):
        away = (TIME_S >= 10) & (10 + away_s > TIME_S)
        log = pl.DataFrame({"time_s": TIME_S, "gaze_yaw_deg": 30.0 * away, "gaze_pitch_deg": -25.0 * away})
        log.write_csv(tmp_path / "logs" / f"p{away_s}.csv")
    gazewise.analyze_study(tmp_path / "logs", tmp_path / "out", method="fixed", report=False)
    return tmp_path / "out"


def test_a_study_against_one_table_or_a_folder(study, caplog):
    names = ("p1", "p3", "p9")
    table = pl.concat(coded(4).with_columns(participant=pl.lit(name)) for name in names)
    for name in names:
        coded(4).write_csv(study.parent / "logs" / f"{name}.truth.csv")
    for labels in (table, study.parent / "logs"):
        caplog.clear()
        agreement = gazewise.score_zones(study, labels)
        assert agreement.drives["log"].to_list() == ["p1", "p3"]
        assert agreement.drives["accuracy_pct"].to_list() == pytest.approx([90, 100 - 10 / 3])
        assert agreement.zones.filter(zone="center_stack").select("recall_pct", "coded_glances").row(0) == (50, 2)
        assert agreement.summary()["off_road_time_error_pct"] == pytest.approx(-50)
        assert agreement.disagreements.select("log", "start_s", "end_s").rows() == [("p1", 11, 14), ("p3", 13, 14)]
        assert "no labels for p2" in caplog.text and "p9" in caplog.text
    assert gazewise.score_zones(study / "p3", study.parent / "logs").summary()["labelled_frames"] == 300
    with pytest.raises(gazewise.InputError, match="which drive"):
        gazewise.score_zones(study, coded(4))


def test_known_looks_are_left_out(study, caplog):
    (study / "known.csv").write_text("log,zone,start_s,end_s\np1,center_stack,10,13\np2,road,0,30\n")
    gazewise.analyze_study(study.parent / "logs", study, method="fixed", report=False)
    summary = gazewise.score_zones(study / "p1", coded(4)).summary()
    assert (summary["labelled_frames"], summary["known_left_out_s"]) == (270, pytest.approx(3))
    assert (summary["coded_off_road_s"], summary["estimated_off_road_s"]) == (1, 0)
    with pytest.raises(gazewise.InputError, match="given as a known look"):
        gazewise.score_zones(study / "p2", coded(4))
    table = pl.concat(coded(4).with_columns(log=pl.lit(name)) for name in ("p1", "p2", "p3"))
    assert gazewise.score_zones(study, table).drives["log"].to_list() == ["p1", "p3"]
    assert "p2 is not scored" in caplog.text


def test_two_coders_are_compared_where_both_coded_and_in_either_order():
    first = looks(("forward", 0, 4), ("phone", 4, 6), ("forward", 6, 12))
    second = looks(("Forward", 1, 5), ("phone", 5, 7), ("left mirror", 7, 8), ("forward", 8, 10))
    kappa = cohen_kappa_score(list("fffppffff"), list("ffffppmff"))
    for pair in ((first, second), (second, first)):
        summary = gazewise.score_zones(*pair, names="forward=road,phone=phone").summary()
        assert (summary["accuracy_pct"], summary["kappa"]) == pytest.approx((100 * 6 / 9, kappa))
        assert summary["one_coder_only_s"] == pytest.approx(3)
    with pytest.raises(gazewise.InputError, match="not zones: 'phone'"):
        gazewise.score_zones(first, second, names="forward=road")
    assert gazewise.score_zones(looks(("on", 0, 10), ("off", 10, 12)), coded(1)).accuracy_pct == pytest.approx(
        1100 / 12
    )


def test_one_look_that_both_sides_have_is_no_proof_of_an_offset(study):
    with pytest.raises(gazewise.InputError, match="no offset fits"):
        gazewise.score_zones(study / "p3", coded(3), offset_s="auto")


def test_two_coders_of_a_study_from_the_command_line(tmp_path):
    for coder, people, away_s in (("ann", ("p01", "p02", "p03"), 1), ("ben", ("p02", "p03"), 4)):
        tables = [coded(away_s).with_columns(pl.lit(f"{name}_{coder}").alias("Observation id")) for name in people]
        pl.concat(tables).write_csv(tmp_path / f"{coder}.csv")
    done = CliRunner().invoke(
        app, ["score", *(str(tmp_path / name) for name in ("ann.csv", "ben.csv")), "-o", tmp_path]
    )
    assert "All 2 together" in done.output
    drives = pl.read_csv(tmp_path / "agreement_drives.csv")
    assert drives.select("log", "accuracy_pct").rows() == [("p02_ann", 90), ("p03_ann", 90)]


@pytest.mark.parametrize("offset_s", [-3.27, 1.8e9 + 0.4])
def test_an_offset_is_found_for_a_noisy_part_of_the_drive_and_refused_for_another_drive(offset_s):
    def zones(seed):
        rng = np.random.default_rng(seed)
        names = rng.choice(["road", "left_mirror", "center_stack"], 300, p=[0.7, 0.1, 0.2])
        return np.repeat(names, rng.integers(10, 60, 300))[:9000]

    time_s, said = np.arange(9000) / 30, zones(0)
    said[np.repeat(np.random.default_rng(2).random(300) < 0.2, 30)] = "road"
    frames = {"time_s": time_s + offset_s, "zone": said}
    labels = {"time_s": time_s[3000:6000], "zone": zones(0)[3000:6000]}
    found_s = gazewise.score_zones(frames, labels, offset_s="auto").summary()["offset_s"]
    assert found_s == pytest.approx(offset_s, abs=0.01, rel=0)
    with pytest.raises(gazewise.InputError, match="no offset fits"):
        gazewise.score_zones(frames, labels | {"zone": zones(1)[:3000]}, offset_s="auto")
