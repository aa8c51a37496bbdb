import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from gazewise.cli import app
from gazewise.core.errors import InputError
from gazewise.drive.methods import METHODS, run_method
from gazewise.pipeline.compare import compare_methods
from gazewise.pipeline.simulate import simulate_drive

DRIVES = [simulate_drive(1.5, 20, seed) for seed in (1, 2)]


def truth(drive, start_s=0):
    return pl.DataFrame({"time_s": drive.log.time_s + start_s, "zone": np.where(drive.moving, "", drive.labels)})


def write(drive, path, start_s=0):
    log = drive.log
    columns = ["time_s", "gaze_yaw_deg", "gaze_pitch_deg", "head_yaw_deg", "head_pitch_deg", "gaze_quality"]
    values = np.column_stack([log.time_s + start_s, log.gaze_deg, log.head_deg, log.quality])
    pl.DataFrame(values, columns).fill_nan(None).write_csv(path)


def gazewise(words):
    return CliRunner().invoke(app, words.split(), catch_exceptions=False).output


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    for name, drive in zip("ab", DRIVES, strict=True):
        write(drive, f"logs/{name}.csv")
        truth(drive).write_csv(f"logs/{name}.truth.csv")
    return tmp_path


def test_the_figures_are_those_of_each_method_alone():
    comparison = compare_methods([each.log for each in DRIVES], list(map(truth, DRIVES)), ["gbg", "openpilot"])
    for row in comparison.table.iter_rows(named=True):
        zones = [run_method(row["method"], each.log, each.cabin).zone for each in DRIVES]
        right = [100 * each.accuracy(zone) for each, zone in zip(DRIVES, zones, strict=True)]
        assert (row["logs"], row["accuracy_pct"], row["worst_pct"]) == pytest.approx((2, np.mean(right), min(right)))
        assert comparison.confusions[row["method"]][0].sum() == sum((~each.moving).sum() for each in DRIVES)
    zone, drive = zones[1], DRIVES[1]
    on, off = (zone[(side == (drive.labels == "road")) & ~drive.moving] for side in (True, False))
    expected = 50 * (np.mean(on == drive.cabin.road) + np.mean(off == drive.cabin.other))
    assert comparison.logs["on_off_road_pct"][-1] == pytest.approx(expected)


def test_a_refusal_is_noted_and_the_rest_go_on():
    blind = simulate_drive(1.5, 20, 1, case="head_only")
    comparison = compare_methods([blind.log, DRIVES[1].log], [truth(blind), truth(DRIVES[1])], ["fixed", "gbg"])
    assert comparison.table["logs"].to_list() == [2, 1]
    assert comparison.refusals[0].startswith("log 1: gbg: this method clusters gaze")
    with pytest.raises(InputError, match="clusters gaze"):
        compare_methods(blind.log, truth(blind), ["gbg"])


def test_the_command_writes_tables_and_matrices_and_clears_earlier_ones(folder):
    gazewise("compare logs --method fixed -o out")
    assert "centred" in gazewise("compare logs/a.csv logs/a.truth.csv logs/b.csv --method gbg,centred -o out")
    assert pl.read_csv("out/comparison.csv").select("method", "logs").rows() == [("gbg", 2), ("centred", 2)]
    assert sorted(path.stem for path in (folder / "out").glob("*.png")) == ["confusion_centred", "confusion_gbg"]
    assert pl.read_csv("out/confusion_gbg.csv")["road"][0] > 1000


def test_the_thesis_from_end_to_end_with_two_clocks(folder):
    write(DRIVES[0], "single.csv", 1.6e9)
    write(simulate_drive(1.5, 20, 1, case="multi_camera"), "multi.csv", 1.6e9 + 11_644_473_600)
    assert "calibrated" not in gazewise("label multi.csv -o single.truth.csv")
    write(simulate_drive(1.5, 20, 1, zero_deg=(30, 0)), "askew.csv")
    assert "calibrated" in gazewise("label askew.csv -o askew.truth.csv")
    gazewise("train multi.csv --kind grid -o grid.json")
    gazewise("train single.csv --kind hmm --reference multi.csv -o hmm.json")
    table = compare_methods("single.csv", methods=["all"], models=["grid.json", "hmm.json"]).table
    assert table["method"].to_list() == list(METHODS)
    assert table.filter(method="thesis")["accuracy_pct"].item() > 70


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("compare logs/a.csv --method magic", "choose from"),
        ("compare logs/a.csv --method em --live", "cannot run live"),
        ("compare logs --labels logs/a.truth.csv", "give labels for each"),
        ("compare logs/a.csv --method fixed --cabin truck", "a.truth.csv: these are not zones: 'rear_mirror'"),
        ("train logs/a.csv -o logs/a.csv", "is an input"),
        ("train -o logs/a.csv logs/b.csv", "ends in .json"),
        ("train logs/a.csv --kind hmm -o m.json", "needs a reference"),
        ("train logs/a.csv --kind tree -o m.json", "choose from"),
        ("train logs/a.csv --reference logs/b.csv -o m.json", "takes no references"),
        ("label logs/a.csv -o logs/a.truth.csv", "may hold coded labels"),
    ],
)
def test_mistakes_get_advice(folder, words, advice):
    with pytest.raises(InputError, match=advice):
        gazewise(words)


def test_a_log_with_no_labels_beside_it(folder):
    (folder / "logs/b.truth.csv").unlink()
    with pytest.raises(InputError, match=r"b\.csv has no labels"):
        compare_methods("logs")
