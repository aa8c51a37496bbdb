from dataclasses import replace

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.directions import error_deg
from gazewise.scene.footage.arrows import write_arrows
from gazewise.scene.footage.crops import Guesses, cut_heads
from gazewise.scene.footage.hiding import find_hidden
from gazewise.scene.footage.read import read_footage
from gazewise.scene.model import Directions
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.simulator.film import film_crowd
from gazewise.scene.site import Site
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import open_video, write_video

CROWD = simulate_crowd(6, 0.0, seed=3)
BOXES = CROWD.tracks


def cut(video, tracks, isolate=True):
    return cut_heads(video, tracks, Guesses.from_boxes(tracks), isolate)


def test_heads_are_centred_although_the_boxes_are_not(video):
    head_px = BOXES.head_px
    shift = np.random.default_rng(0).choice([-0.5, 0.5], len(BOXES)) * head_px
    centre_px = cut(video, replace(BOXES, box_px=BOXES.box_px + np.outer(shift, (1, 0, 0, 0)))).centre_px
    assert np.median(np.hypot(*(centre_px - CROWD.head_px).T) / head_px) < 0.15


def test_someone_who_never_moves_stays_in_the_crop_while_the_floor_goes(tmp_path):
    still = simulate_crowd(1, standing_share=1, seed=4)
    still = replace(still, frame=still.frame - still.frame[0])
    film_crowd(still, tmp_path / "still.mp4")
    isolated, plain = (cut(open_video(tmp_path / "still.mp4"), still.tracks, each).crops[-1] for each in (True, False))
    assert np.abs(isolated[9:15, 10:14] - plain[9:15, 10:14].astype(int)).mean() < 5
    assert (isolated[:3] == 128).all() and (plain[:3] > 135).all()


@pytest.mark.parametrize("of_heads", [False, True])
def test_velocities_lie_on_the_ground(video, of_heads):
    side = BOXES.head_px[:, None]
    tracks = Tracks.of(CROWD.frame, CROWD.track, np.c_[CROWD.head_px - side / 2, side, side]) if of_heads else BOXES
    heads = read_footage(video, tracks, Site()).heads
    assert error_deg(heads.walking_deg, np.angle(CROWD.velocity_mps @ (1, 1j), deg=True)).mean() < 4
    assert error_deg(heads.bearing_deg, CROWD.bearing_deg).mean() < 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frame": BOXES.frame + 50}, "run to frame"),
        ({"box_px": BOXES.box_px * 2}, "lie outside"),
        ({"box_px": BOXES.box_px / 2}, "nothing moves"),
        ({"box_px": BOXES.box_px / 800}, "in pixels"),
        ({"box_px": BOXES.box_px + np.c_[0 * BOXES.box_px[:, :2], BOXES.box_px[:, :2]]}, "right, bottom"),
    ],
)
def test_tracks_of_another_video_are_refused(video, changes, message):
    with pytest.raises(InputError, match=message):
        read_footage(video, replace(BOXES, **changes), Site())


def test_a_face_that_matches_the_wall_is_not_greyed_out(tmp_path):
    with write_video(tmp_path / "wall.mp4", 10) as write:
        write(np.full((100, 100, 3), (220, 170, 140), np.uint8), 0)
    box = Tracks(np.array([0]), np.array([1]), np.array([[40.0, 40, 20, 20]]), of_heads=True)
    (crop,) = cut(open_video(tmp_path / "wall.mp4"), box).crops
    assert np.abs(crop[10:14, 10:14] - np.array([220, 170, 140])).max() < 6
    assert (crop[:4] == 128).all()


def test_who_hides_whom_on_paper():
    boxes = {
        "nearest": (100, 100, 80, 300),
        "behind the trunk": (120, 200, 40, 100),
        "behind the head": (120, 110, 40, 150),
        "over a shoulder": (150, 105, 40, 150),
        "far behind, above the head": (130, 40, 20, 80),
        "out of the picture": (-30, 100, 40, 100),
        "behind the trunk, a frame later": (120, 200, 40, 100),
    }
    tracks = Tracks(np.array([0] * 6 + [1]), np.arange(7), np.array(list(boxes.values()), float), of_heads=False)
    hidden = find_hidden(tracks, tracks.head_centre_px, tracks.head_px, (640, 480))
    assert list(np.array(list(boxes))[hidden]) == ["behind the trunk", "behind the head", "out of the picture"]


def test_the_arrows_video_hides_heads_unless_told_not_to(video, tmp_path):
    footage = read_footage(video, BOXES, Site())
    directions = Directions(*np.full((3, len(BOXES)), 0.0))  # arrows point right, clear of the heads' left halves
    row = np.flatnonzero(CROWD.frame == 40)[0]
    x, y = CROWD.head_px[row].astype(int)
    details = []
    for blur in (True, False):
        write_arrows(tmp_path / "out.mp4", footage, directions, blur)
        image = list(open_video(tmp_path / "out.mp4"))[40].image.astype(int)
        details.append(np.square(np.diff(image[y - 9 : y + 9, x - 9 : x - 2], 2, axis=0)).mean())
        assert (image[y - 3 : y + 4, x + 25, 0] - image[y - 3 : y + 4, x + 25, 2]).max() > 80  # yellow
    assert details[0] < details[1] / 10
