"""In each of these logs the driver looks 0.1 rad to the right, and everyone else to the left."""

import numpy as np
import polars as pl
import pytest

from gazewise.formats.logs import read_log

FRAMES = np.arange(1000)


def face(frames, across_mm, depth_mm, *, is_driver=False, slot=0):
    sway = np.random.default_rng(len(frames)).normal(0, 8, (2, len(frames)))
    columns = {
        "face_id": slot,
        "timestamp": frames / 10,
        "gaze_angle_x": -0.1 if is_driver else 0.1,
        "gaze_angle_y": 0.0,
    }
    return pl.DataFrame(columns | {"pose_Tx": across_mm + sway[0], "pose_Tz": depth_mm + sway[1]}).cast(pl.Float64)


def drivers_frames(*faces, without=(), **options):
    table = pl.concat(faces).sample(fraction=1, shuffle=True, seed=0).sort("timestamp").drop(without)
    log = read_log(table, **options)
    assert len(log) + sum(log.left_out.values()) == len(table)
    return np.rint(log.time_s * 10).tolist() if (log.gaze_deg[:, 0] > 0).all() else None


@pytest.mark.parametrize("without", [(), ["pose_Tx"], ["face_id"]])
@pytest.mark.parametrize("behind_mm", [850, 1400])
def test_the_nearer_face_though_it_is_seen_less_and_swaps_ids(without, behind_mm):
    seen = FRAMES[FRAMES % 100 < 45]
    faces = face(seen, 50, 600, is_driver=True, slot=seen // 100 % 2), face(FRAMES, -300, behind_mm, slot=1)
    assert drivers_frames(*faces, without=without) == seen.tolist()


def test_a_new_id_in_the_same_seat_is_the_driver_and_a_passer_by_is_not():
    faces = face(FRAMES, 0, 600, is_driver=True, slot=FRAMES // 400), face(FRAMES[500:520], -350, 450, slot=7)
    assert drivers_frames(*faces) == FRAMES.tolist()


def test_a_tracker_of_one_face_that_strays_to_the_back_seat():
    strays = FRAMES % 200 > 150
    faces = face(FRAMES[~strays], 0, 600, is_driver=True), face(FRAMES[strays], -400, 1300)
    assert drivers_frames(*faces) == FRAMES[~strays].tolist()


def test_a_driver_who_leans_far_is_followed():
    lean_mm = 400 * np.exp(-(((FRAMES - 500) / 20) ** 2))
    assert (
        drivers_frames(face(FRAMES, lean_mm, 600, is_driver=True), face(FRAMES, -400, 1300, slot=1)) == FRAMES.tolist()
    )


def test_side_by_side_the_cabin_or_the_user_decides():
    faces = face(FRAMES, -350, 720, is_driver=True), face(FRAMES, 350, 700, slot=1)
    assert drivers_frames(*faces) is None
    assert drivers_frames(*faces, likely_side="left") == drivers_frames(*faces, driver_side="left") == FRAMES.tolist()


def test_boxes_in_the_image_serve_as_places():
    boxes = {"FaceRectX": [50, 400] * 30, "FaceRectWidth": [60, 200] * 30, "FaceScore": [1.0] * 60}
    log = read_log(boxes | {"frame": np.arange(60) // 2, "Yaw": [-0.1, 0.1] * 30, "Pitch": [0.0] * 60}, rate_hz=10)
    assert len(log) == 30 and (log.head_deg[:, 0] > 0).all()
