from dataclasses import replace

import numpy as np
import pytest

from gazewise.scene.directions import error_deg
from gazewise.scene.footage import pose
from gazewise.scene.footage.pose import Poses, guess_heads, read_poses
from gazewise.scene.footage.read import read_footage
from gazewise.scene.network.teachers import consult_teachers
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.simulator.figures import draw_person, dress
from gazewise.scene.site import Site
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import open_video, write_video

CROWD = simulate_crowd(30, standing_share=0.3, seed=5)
STANDS = ~CROWD.velocity_mps.any(1)


def still_boxes(frames, *boxes_px):
    track, frame = np.divmod(np.arange(frames * len(boxes_px)), frames)
    return Tracks(frame, track, np.array(boxes_px, float)[track], of_heads=False)


class DotNetwork:
    """In the pose model's place: it sees a red dot as the ears, and a green one as a nose as far away as across."""

    def __init__(self, path):
        pass

    def __call__(self, view):
        red, green = (np.argwhere(view[..., c].astype(int) - view[..., 2] > 100)[:, ::-1] + 0.5 for c in (0, 1))
        in_view, in_world = np.zeros((39, 5)), np.zeros((39, 3))
        if len(red):
            in_view[7:9, :2] = red.mean(0)
            in_world[0] = np.sign(green[:, 0].mean() - red[:, 0].mean()), 0, 1
        return in_view.ravel(), np.array([float(len(red) > 0)]), None, None, in_world.ravel()


def test_readings_come_back_to_the_picture_whether_mirrored_or_not(tmp_path, monkeypatch):
    monkeypatch.setattr(pose, "Network", DotNetwork)
    monkeypatch.setattr(pose, "fetch_model", str)
    image = np.zeros((240, 480, 3), np.uint8)
    image[36:44, 106:114, 0] = image[36:44, 120:128, 1] = 255
    image[36:44, 176:184, 0] = 255  # a neighbour, in the view but outside the box
    image[150:158, 296:304, 0] = image[150:158, 310:318, 1] = 255  # too low in its box to be its head
    with write_video(tmp_path / "dots.mp4", 10) as write:
        for frame in range(4):
            write(image, frame / 10)
    tracks = still_boxes(4, (60, 20, 80, 200), (260, 20, 80, 200), (380, 20, 80, 200))
    poses = read_poses(open_video(tmp_path / "dots.mp4"), tracks, np.arange(12) != 3)
    assert poses.centre_px[:3] == pytest.approx(np.tile((110, 40), (3, 1)), abs=1)
    assert poses.seen_deg[:3] == pytest.approx(45)
    assert np.isnan(poses.seen_deg[3:]).all()


def test_the_real_model_finds_a_head_off_the_middle_of_its_box_and_nobody_in_an_empty_one(tmp_path):
    image = np.full((400, 600, 3), 170, np.uint8)
    draw_person(image, 150.0, 60.0, 20.0, 270.0, dress(1, np.random.default_rng(0))[0])
    with write_video(tmp_path / "one.mp4", 10) as write:
        for frame in range(4):
            write(image, frame / 10)
    tracks = still_boxes(4, (100, 35, 130, 295), (400, 35, 130, 295))
    heads = read_footage(open_video(tmp_path / "one.mp4"), tracks, Site(), use_pose=True).heads
    assert heads.image_px[:4] == pytest.approx(np.tile((150, 62), (4, 1)), abs=5)
    assert error_deg(heads.pose_deg - heads.bearing_deg, 270)[:4].max() < 20
    assert np.isnan(heads.pose_deg[4:]).all()


def test_the_model_is_not_fetched_for_people_too_small_to_read(monkeypatch):
    monkeypatch.delattr(pose, "fetch_model")
    video = type("Video", (), {"rate_hz": 10})
    assert np.isnan(read_poses(video, still_boxes(3, (0, 0, 10, 30)), np.ones(3, bool)).seen_deg).all()


def test_a_head_stays_where_most_readings_put_it_and_a_childs_is_large():
    tracks = still_boxes(20, (0, 0, 80, 200), (200, 0, 80, 200))
    tracks.box_px[19] /= 2  # too small to read by now
    centre_px = np.full((40, 2), np.nan)
    centre_px[2:20:3], centre_px[8] = (52, 28), (10, 4)
    guesses = guess_heads(tracks, Poses(centre_px, np.zeros(40)))
    assert guesses.centre_px == pytest.approx(np.repeat([(52, 28), (20, 6.75), (240, 13.5)], (19, 1, 20), axis=0))
    assert guesses.head_px == pytest.approx(np.repeat([40, 13.5, 27], (19, 1, 20)))


def test_noisy_poses_improve_on_headings_and_tell_of_those_who_stand():
    rng = np.random.default_rng(0)
    seen_deg = CROWD.direction_deg - CROWD.bearing_deg
    pose_deg = (seen_deg + rng.normal(0, 25, len(seen_deg))) * rng.choice([1, -1], len(seen_deg), p=[0.85, 0.15])
    heads = replace(CROWD.heads.along_line_of_sight(), pose_deg=np.where(CROWD.frame % 2, pose_deg, np.nan))
    teaching = consult_teachers(heads)
    errors = error_deg(teaching.direction_deg, seen_deg)
    assert errors[~STANDS].mean() < 0.8 * error_deg(heads.walking_deg, seen_deg)[~STANDS].mean()
    assert errors[STANDS].mean() < 22 and teaching.weight[STANDS].mean() > 0.8


def test_poses_that_the_walkers_do_not_bear_out_teach_nothing():
    pose_deg = np.random.default_rng(0).uniform(0, 360, 30)[CROWD.track]  # steady, and wrong
    heads = replace(CROWD.heads, pose_deg=pose_deg)
    teaching = consult_teachers(heads)
    assert error_deg(teaching.direction_deg, heads.walking_deg)[~STANDS].mean() < 8
    assert teaching.weight[STANDS].mean() < 0.2
