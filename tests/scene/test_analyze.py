import json
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from gazewise.cli import app
from gazewise.core.errors import InputError
from gazewise.scene import demo
from gazewise.scene.analyze import analyze_scene
from gazewise.scene.formats.tracks import write_tracks
from gazewise.scene.report import average_heads
from gazewise.scene.score import score_directions
from gazewise.scene.simulator.crowd import SIGN_M, simulate_crowd
from gazewise.scene.simulator.film import film_crowd
from gazewise.scene.site import Area, Site

CROWD = simulate_crowd(8, 0.1, seed=2)


def run(*arguments):
    return CliRunner().invoke(app, ["scene", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def heads_file(tmp_path):
    CROWD.heads.save(tmp_path / "heads.npz")
    return tmp_path / "heads.npz"


def test_a_video_is_learned_and_its_model_gives_the_same_answers(tmp_path):
    video, tracks, site = tmp_path / "a.mp4", tmp_path / "a.txt", tmp_path / "site.toml"
    film_crowd(CROWD, video)
    write_tracks(CROWD.tracks, tracks)
    site.write_text('[areas."=1+<b>"]\nfloor_px = [[600, 170], [660, 180]]\n')
    first, again = tmp_path / "first", tmp_path / "again"
    assert "Only" in run(video, "--tracks", tracks, "--method", "poster", "--site", site, "-o", first).stderr
    run(video, "--tracks", tracks, "--model", first / "model.npz", "--no-report", "-o", again)

    assert (first / "directions.csv").read_text() == (again / "directions.csv").read_text()
    assert sorted(path.name for path in again.iterdir()) == ["directions.csv", "summary.json"]
    header = "track,time_s,direction_deg,spread_deg,appearance_deg,walking_deg,speed_mps,x_px,y_px,x_m,y_m,hidden\n"
    assert (first / "directions.csv").read_text().startswith(header)
    assert score_directions(first, CROWD.truth)["matched"] == len(CROWD.track)
    assert pl.read_csv(first / "areas.csv")["area"][0] == "'=1+<b>"
    page = (first / "report.html").read_text()
    assert "=1+&lt;b&gt;" in page and "Learning curve" in page and "Map of attention" in page
    assert "cannot tell" in page
    assert json.loads((first / "summary.json").read_text())["warnings"]


def test_the_demo_beats_the_walking_direction(tmp_path, monkeypatch):
    monkeypatch.setattr("gazewise.scene.network.method.MOST_STUDY_CROPS", 20_000)
    monkeypatch.setattr(demo, "FILMED_PEOPLE", 1)
    figures = demo.demo_scene(tmp_path)
    assert figures["error_deg"] < 0.7 * figures["walking_error_deg"]
    assert pl.read_csv(tmp_path / "crowd" / "areas.csv")["people_near"][0] == demo.PEOPLE


def test_no_average_head_is_made_of_few_people():
    assert not average_heads(analyze_scene(CROWD.heads, method="poster"))
    assert len(average_heads(analyze_scene(simulate_crowd(200).heads, method="poster"))) > 6


def test_a_model_that_does_not_suit_the_footage_is_told_so():
    model = analyze_scene(CROWD.heads, method="poster").model
    backwards = replace(CROWD.heads, velocity_mps=-CROWD.heads.velocity_mps)
    assert not analyze_scene(CROWD.heads, model=model).notes
    assert "does not suit" in analyze_scene(backwards, model=model).warnings[-1]


def test_one_person_who_stands_is_enough_if_their_poses_are_known(tmp_path, monkeypatch):
    monkeypatch.setattr("gazewise.scene.network.method.MOST_STUDY_CROPS", 4000)
    crowd = simulate_crowd(1, standing_share=1, seed=1)
    replace(crowd.heads, pose_deg=crowd.direction_deg, hidden=crowd.frame % 20 == 0).save(tmp_path / "one.npz")
    result = analyze_scene(tmp_path / "one.npz", tmp_path / "out")
    assert score_directions(tmp_path / "out", crowd.truth)["error_deg"] < 20
    assert "rest mostly on their poses" in result.warnings[0]
    with pytest.raises(InputError, match="too few walkers"):
        analyze_scene(tmp_path / "one.npz", method="poster")


def test_a_failed_run_does_not_pass_for_a_result(heads_file, tmp_path, monkeypatch):
    out = tmp_path / "out"
    analyze_scene(heads_file, out, method="poster", report=False, site=Site(areas=(Area("sign", SIGN_M),)))

    def full_disk(table, path):
        path.write_text("track,time")
        raise OSError("No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_csv", full_disk)
    with pytest.raises(OSError, match="No space"):
        analyze_scene(heads_file, out, method="poster")
    assert [path.name for path in out.iterdir()] == ["model.npz"]


def test_an_input_is_never_overwritten(heads_file, tmp_path):
    with pytest.raises(InputError, match="would be overwritten"):
        analyze_scene(heads_file.rename(tmp_path / "model.npz"), tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "network or poster"),
        ({"arrows": "blurred"}, "only be given with a video"),
        ({"site": Site(fov_deg=60)}, "already have velocities"),
    ],
)
def test_options_that_cannot_work_are_refused(heads_file, options, message):
    with pytest.raises(InputError, match=message):
        analyze_scene(heads_file, **options)


def test_without_pytorch_the_default_gives_advice_and_the_poster_runs(heads_file, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("gazewise.scene.network", "gazewise.scene.poster"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"(?s)'scene' extra.*--method poster"):
        analyze_scene(heads_file)
    assert len(analyze_scene(heads_file, method="poster").directions) == len(CROWD.track)


def test_scores_on_paper():
    said = {"track": [1, 1, 2], "time_s": [0.0, 0.1, 0.0], "direction_deg": [350, 20, 100], "spread_deg": [30, 5, 5]}
    said |= {"appearance_deg": [10, 10, 10], "walking_deg": [10, 10, np.nan]}
    labels = {"track": [2, 1, 1, 3], "time_s": [0.0, 0.01, 0.1, 0.0], "direction_deg": [10, 10, 10, 10]}
    assert score_directions(said, labels) == pytest.approx(
        {
            "labelled": 4,
            "matched": 3,
            "error_deg": 40,
            "median_error_deg": 20,
            "within_45_deg_share": 2 / 3,
            "appearance_error_deg": 0,
            "walking_error_deg": 30,
            "within_spread_share": 1 / 3,
        }
    )
    with pytest.raises(InputError, match="no label has a crop"):
        score_directions(said, labels | {"time_s": [9, 9, 9, 9]})
