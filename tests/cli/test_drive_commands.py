"""The commands as a user runs them, starting from the demo."""

import re
import subprocess
import sys

import polars as pl
import pytest


def gazewise(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "gazewise", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = gazewise(folder, "demo")
    assert done.returncode == 0, done.stderr
    return folder / "gazewise-demo", done.stdout


def test_the_demo_beats_fixed_zones_and_score_agrees_with_it(demo):
    folder, said = demo
    ours, fixed, centred = map(float, re.findall(r"([\d.]+)%", said))
    assert 100 - ours < (100 - max(fixed, centred)) / 2
    assert (folder.parent / re.search("Report: (.*)", said)[1]).exists()
    scored = gazewise(folder, "score", "drive", "drive.truth.csv").stdout
    assert float(re.search(r"accuracy_pct +(\S+)", scored)[1]) == pytest.approx(ours, abs=0.06)


def test_the_demo_leaves_other_peoples_files_alone(tmp_path):
    (tmp_path / "drive.csv").write_text("mine")
    assert "not the demo's" in gazewise(tmp_path, "demo", "-o", ".").stderr
    assert (tmp_path / "drive.csv").read_text() == "mine"


def test_drive_finishes_what_it_can_and_skips_it_next_time(demo):
    folder, _ = demo
    command = ["drive", "drive.csv", "absent.csv", "--windows", "tasks.csv", "--no-report", "-o", "out"]
    first, second = gazewise(folder, *command), gazewise(folder, *command)
    assert first.returncode == 1
    assert first.stderr == "gazewise: absent.csv: there is no such file; check the path\n"
    assert "1 analysed, 1 failed" in first.stdout
    assert "1 failed, 1 unchanged" in second.stdout
    assert (folder / "out/drive/frames.csv").read_bytes() == (folder / "drive/frames.csv").read_bytes()


def test_glances_repeats_the_drives_own_measures(demo):
    folder, _ = demo
    assert gazewise(folder, "glances", "drive/glances.csv", "--windows", "tasks.csv", "-o", "coded").returncode == 0
    coded, own = (pl.read_csv(folder / name) for name in ("coded/coded_measures.csv", "drive/measures.csv"))
    assert coded.select("task", "off_road_s").equals(own.select("task", "off_road_s"))


def test_score_takes_head_directions_too(tmp_path):
    labels = pl.DataFrame({"track": [1, 1], "time_s": [0.0, 0.1], "direction_deg": [350.0, 90.0]})
    labels.write_csv(tmp_path / "labels.csv")
    said = labels.with_columns(direction_deg=pl.Series([10.0, 80.0]), spread_deg=15.0, speed_mps=1.0)
    said.with_columns(appearance_deg="direction_deg", walking_deg=0.0).write_csv(tmp_path / "directions.csv")
    assert re.search(r"^error_deg +15.00$", gazewise(tmp_path, "score", ".", "labels.csv").stdout, re.MULTILINE)
