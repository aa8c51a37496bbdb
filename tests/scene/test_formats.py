import contextlib

import cv2
import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.formats import heads as heads_format
from gazewise.scene.formats.heads import read_heads
from gazewise.scene.formats.models import read_scene_model, write_scene_model
from gazewise.scene.formats.sites import read_site
from gazewise.scene.formats.tracks import read_tracks, write_tracks
from gazewise.scene.ground import Camera
from gazewise.scene.methods import estimate_directions, learn_scene
from gazewise.scene.model import Lesson, SceneModel
from gazewise.scene.simulator.crowd import simulate_crowd

ARRAYS = {
    "crops": np.random.default_rng(0).integers(0, 256, (3, 50, 37, 3), np.uint8),
    "track": np.array([7, 2, 2]),
    "time_s": np.array([0.0, 0.2, 0.1]),
    "velocity_mps": np.ones((3, 2)),
}
TRACKS = "1,4,10.5,20,30,90,1,-1,-1,-1\n2,4,12.5,20,30,90,1,-1,-1,-1\n1,3,50,20,30,90,1,-1,-1,-1\n"


def saved(folder, **changes):
    np.savez(folder / "a.npz", **{name: array for name, array in (ARRAYS | changes).items() if array is not None})
    return folder / "a.npz"


def written(folder, text):
    (folder / "a.txt").write_text(text)
    return folder / "a.txt"


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_heads_are_sorted_and_scaled_as_opencv_would(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(heads_format, "CHUNK_BYTES", 12_000)
    heads = read_heads(saved(tmp_path, crops=layout(ARRAYS["crops"])))
    assert heads.time_s.tolist() == [0.1, 0.2, 0.0]
    expected = [cv2.resize(crop, (24, 24), interpolation=cv2.INTER_AREA) for crop in ARRAYS["crops"][::-1]]
    assert np.abs(heads.crops - np.array(expected, int)).max() <= 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"velocity_mps": None}, "lacks velocity_mps"),
        ({"crops": ARRAYS["crops"] / 255}, "must be uint8"),
        ({"crops": ARRAYS["crops"].transpose(0, 3, 1, 2)}, "height x width x 3"),
        ({"track": np.array([{}, {}, {}])}, "Python objects"),
        ({"track": np.arange(4)}, "shape"),
        ({"time_s": np.array([0, 1, 1])}, "two crops at 1 s"),
        ({"time_s": np.array([0, np.nan, 1])}, r"time_s\[1\]"),
        ({"time_s": np.array([0, 100, 200])}, "in seconds"),
        ({"velocity_mps": np.full((3, 2), 80)}, "metres a second"),
    ],
)
def test_bad_heads_name_the_file_and_the_fault(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"a.npz: .*{message}"):
        read_heads(saved(tmp_path, **changes))


@pytest.mark.parametrize(
    "text",
    [
        TRACKS,
        TRACKS.replace(",", "\t"),
        TRACKS.replace(",", " "),
        TRACKS.replace(",", ";").replace(".", ","),
        "Frame,ID,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n\n" + TRACKS,
        TRACKS.replace(",1,-1,-1,-1", ""),
        TRACKS.replace(",-1,-1,-1", ",1,0.8") + "1,8,5,5,90,40,1,3,1\n1,9,5,5,30,90,0,1,1\n",  # a car, an ignored box
    ],
)
def test_tracks_as_people_save_them(tmp_path, text):
    tracks = read_tracks(written(tmp_path, text))
    write_tracks(tracks, tmp_path / "again.txt")
    for each in (tracks, read_tracks(tmp_path / "again.txt")):
        assert np.c_[each.frame, each.track, each.box_px[:, 0]].tolist() == [[0, 3, 50], [0, 4, 10.5], [1, 4, 12.5]]
        assert not each.of_heads


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0,4,1,1,9,9", "count from 1"),
        ("5,-1,1,1,9,9", "detection"),
        ("5,4,1,1,0,9", "above 0"),
        ("2,4,1,1,9,9", "two boxes"),
        ("5,4,1,,9,9", "no value"),
    ],
)
def test_bad_tracks_name_the_line(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 4: .*{message}"):
        read_tracks(written(tmp_path, f"{TRACKS}{line},1,-1,-1,-1\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fov = 60", "no such setting"),
        ("fov_deg = 1.05", "fov_deg"),
        ("[areas.sign]\nreach_m = 3", "floor_px or floor_m"),
        ("points = [{image_px = [1, 2], ground_m = [0, 0]}]", "at least four"),
    ],
)
def test_bad_sites(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_site(written(tmp_path, text))


def test_a_model_cannot_make_compiled_code_read_out_of_bounds():
    heads = simulate_crowd(5, 0).heads
    model = learn_scene(heads, "poster")
    model.weights["tests"][0, 1, 0] = 30_000
    with pytest.raises(InputError, match="damaged"):
        estimate_directions(model, heads)


def test_damaged_files_give_a_message_and_never_a_crash(tmp_path):
    rng = np.random.default_rng(0)
    model = SceneModel("poster", {"w": np.ones(3)}, (Lesson(1, 2.0, np.nan),), (), Camera(9, 1, 0, 5).ground((8, 6)))
    write_scene_model(model, tmp_path / "model.npz")
    assert read_scene_model(tmp_path / "model.npz").ground.floor == pytest.approx(model.ground.floor)
    small = saved(tmp_path, crops=ARRAYS["crops"][:, :4, :4])
    for read, path in (
        (read_scene_model, tmp_path / "model.npz"),
        (read_heads, small),
        (read_tracks, written(tmp_path, TRACKS)),
    ):
        whole = np.fromfile(path, np.uint8)
        for attempt in range(150):
            damaged = whole.copy()
            damaged[rng.integers(len(whole), size=2)] = rng.integers(0, 128, 2)
            damaged[: None if attempt % 5 else rng.integers(len(whole))].tofile(path)
            with contextlib.suppress(InputError):
                read(path)


@pytest.mark.parametrize(
    ("endings", "people"),
    [
        (["0.9,1,-1", "0.9,2,-1", "0.9,3,-1"], [1]),
        (["0.9,0,4,", "0.9,1,5,", "0.9,2,6,"], [1]),
        (["1,1,0.5", "1,2,1", "1,3,1"], [1, 2]),
    ],
    ids=["a tracker's classes from 1", "from 0", "ground truth, with a rider"],
)
def test_only_people_are_taken(tmp_path, endings, people, caplog):
    text = "".join(f"1,{track},5,5,30,90,{ending}\n" for track, ending in enumerate(endings, 1))
    assert read_tracks(written(tmp_path, text)).track.tolist() == people
    assert f"{3 - len(people)} boxes are of other classes" in caplog.text
