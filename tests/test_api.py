"""What every public name promises: types, a docstring with an example, one error, one way to save, a short repr."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image

import gazewise
from gazewise.video.frames import write_video

ROOT = Path(__file__).parents[1]
NAMES = [name for name in gazewise.__all__ if name != "__version__"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_a_docstring_gives_every_parameter_and_the_result(name):
    thing = getattr(gazewise, name)
    assert f"::: gazewise.{name}\n" in (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    try:
        parameters = [] if name == "Progress" else inspect.signature(thing).parameters
    except ValueError:  # an exception's signature is Python's own
        parameters = []
    assert [each for each in parameters if not re.search(rf"^ +\**{each}:", thing.__doc__, re.MULTILINE)] == []
    if inspect.isfunction(thing) and thing.__annotations__["return"] is not None:
        assert "Returns:" in thing.__doc__


@pytest.mark.parametrize("name", NAMES)
def test_a_docstring_has_an_example_that_runs(name):
    thing, runner = getattr(gazewise, name), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    if "driver.mp4" in thing.__doc__:
        portrait = np.asarray(Image.open(get_sample_data("grace_hopper.jpg")))
        with write_video(Path("driver.mp4"), 20) as write:
            for frame in range(10):
                write(np.roll(portrait, frame, axis=1), frame / 20)
    for test in doctest.DocTestFinder().find(thing, globs={"gazewise": gazewise}):
        runner.run(test)
    assert runner.tries and not runner.failures


def test_a_type_checker_sees_the_names_and_their_types():
    Path("user.py").write_text(
        "import gazewise\n"
        "result: gazewise.DriveResult = gazewise.analyze_drive('log.csv', windows={'start_s': [0], 'end_s': [1]})\n"
        "version: str = gazewise.__version__\n"
        "gazewise.analyze_study('logs', 'out', live=True, progress=lambda stage, done, total: None).save('copy')\n"
        "gazewise.analyse_drive('log.csv')\n"
        "gazewise.analyze_study('logs', 'out', window='tasks.csv')\n"
        "result.glance\n"
        "count: int = result.frames\n"
    )
    checker = [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={ROOT / '.mypy_cache' / 'user'}"]
    said = subprocess.run([*checker, "user.py"], capture_output=True, text=True).stdout
    assert re.findall(r"^user.py:(\d+): error", said, re.MULTILINE) == ["5", "6", "7", "8"], said


def test_the_citation_is_for_this_version():
    assert f"\nversion: {gazewise.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def drive():
    return gazewise.simulate_drive(1, 10)


@pytest.mark.parametrize(
    "call",
    [
        "read_log('absent.csv')",
        "read_log(log.table, 'absent.toml')",
        "read_labels('absent.eaf')",
        "read_labels('absent.json')",
        "read_labels(labels, names='absent.toml')",
        "read_windows('absent.xlsx')",
        "read_cabin('absent.toml')",
        "read_calibration('absent.json')",
        "read_model('absent.json')",
        "read_heads('absent.npz')",
        "read_scene_model('absent.npz')",
        "analyze_drive('absent.parquet')",
        "analyze_drive('absent.mp4')",
        "analyze_drive(log, method='thesis', model='absent.json')",
        "analyze_drive(log, vehicle='absent.csv')",
        "analyze_drive(log, known='absent.csv')",
        "analyze_study('logs', 'out', windows='absent.csv')",
        "analyze_glances('absent.csv')",
        "score_zones('absent', labels)",
        "score_zones(labels, 'absent.csv')",
        "compare_methods(['absent.csv'])",
        "train_model(['absent.csv'])",
        "label_log('absent.csv')",
        "log_from_video('absent.mp4', 'out')",
        "annotate_video('absent.mp4', labels, 'sedan', 'absent')",
        "DriveTracker(calibration='absent.json')",
        "DriveTracker.load('absent.json')",
        "DriveStream(column_map='absent.toml')",
        "analyze_scene('absent.npz', method='poster')",
        "analyze_scene('absent.mp4', method='poster')",
        "analyze_scene('heads.npz', site='absent.toml')",
        "score_directions('absent', 'absent.csv')",
    ],
)
def test_a_missing_file_is_an_input_error_that_names_it(call, drive):
    with pytest.raises(gazewise.InputError, match="absent"):
        eval(f"gazewise.{call}", {"gazewise": gazewise, "log": drive.log, "labels": labels_of(drive)})


def labels_of(drive):
    return pl.DataFrame({"time_s": drive.log.time_s, "zone": drive.labels})


@pytest.fixture(scope="module")
def made(drive, tmp_path_factory):
    """One of each thing that gazewise makes, by the name of its type."""
    folder, crowd = tmp_path_factory.mktemp("study"), gazewise.simulate_crowd(12)
    drive.log.table.write_csv(folder / "p01.csv")
    result, labels = gazewise.analyze_drive(drive.log), labels_of(drive)
    scene = gazewise.analyze_scene(crowd.heads, method="poster")
    things = [
        *(result, result.calibration, gazewise.DriveTracker(), scene, scene.model, crowd.heads),
        gazewise.analyze_study(folder / "p01.csv", folder / "results", report=False),
        gazewise.analyze_glances(labels),
        gazewise.score_zones(result, labels),
        gazewise.compare_methods([drive.log], [labels], ["fixed"]),
        gazewise.train_model([drive.log], "grid"),
    ]
    return {type(thing).__name__: thing for thing in things}


def test_everything_saves_in_one_way(made):
    Path("file").touch()
    for name, thing in made.items():
        thing.save(f"new/{name}")
        assert Path("new", name).is_file() or any(Path("new", name).iterdir())
        with pytest.raises(gazewise.InputError, match="file"):
            thing.save(f"file/{name}")


def test_everything_prints_as_one_short_line(made, drive):
    for thing in (*made.values(), drive, drive.log, drive.cabin, gazewise.simulate_crowd(2), gazewise.DriveStream()):
        assert re.fullmatch(rf"<{type(thing).__name__}: .{{5,90}}>", repr(thing))


def test_a_notebook_shows_tables_and_keeps_users_text_as_text(made, drive):
    for name in ("DriveResult", "StudyResult", "CodedResult", "ScoreResult", "Comparison", "SceneResult"):
        assert "<table" in made[name]._repr_html_()
    windows = {"task": ["<i>radio"], "<u>note": ["x"], "start_s": [5], "end_s": [20]}
    cabin = gazewise.Cabin("<i>van", drive.cabin.zones)
    for thing in (gazewise.analyze_glances(labels_of(drive), windows=windows), cabin):
        assert "&lt;i&gt;" in thing._repr_html_()
        assert not re.search("<[iu]>", thing._repr_html_())


def test_a_log_as_a_table_reads_back(drive):
    assert gazewise.read_log(drive.log.table).table.equals(drive.log.table)
