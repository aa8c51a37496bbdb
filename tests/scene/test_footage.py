from dataclasses import replace

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.directions import error_deg
from gazewise.scene.footage import tracking
from gazewise.scene.footage.arrows import write_arrows
from gazewise.scene.footage.crops import cut_heads, head_height_px
from gazewise.scene.footage.detectors import Detector, load_detector
from gazewise.scene.footage.read import read_footage
from gazewise.scene.model import Directions
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.simulator.film import film_crowd
from gazewise.scene.site import Site
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import open_video

CROWD = simulate_crowd(6, 0.0, seed=3)
BOXES = CROWD.tracks


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "square.mp4"
    film_crowd(CROWD, path)
    return open_video(path)


def test_heads_are_centred_although_the_boxes_are_not(video):
    head_px = head_height_px(BOXES)
    shift = np.random.default_rng(0).choice([-0.5, 0.5], len(BOXES)) * head_px
    centre_px = cut_heads(video, replace(BOXES, box_px=BOXES.box_px + np.outer(shift, (1, 0, 0, 0)))).centre_px
    assert np.median(np.hypot(*(centre_px - CROWD.head_px).T) / head_px) < 0.15


def test_someone_who_never_moves_stays_in_the_crop_while_the_floor_goes(tmp_path):
    still = simulate_crowd(1, standing_share=1, seed=4)
    still = replace(still, frame=still.frame - still.frame[0])
    film_crowd(still, tmp_path / "still.mp4")
    isolated, plain = (
        cut_heads(open_video(tmp_path / "still.mp4"), still.tracks, each).crops[-1] for each in (True, False)
    )
    assert np.abs(isolated[9:15, 10:14] - plain[9:15, 10:14].astype(int)).mean() < 5
    assert (isolated[:3] == 128).all() and (plain[:3] > 135).all()


@pytest.mark.parametrize("of_heads", [False, True])
def test_velocities_lie_on_the_ground(video, of_heads):
    side = head_height_px(BOXES)[:, None]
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


def share_found(tracks):
    gaps = [
        np.hypot(*(tracks.anchor_px[tracks.frame == f] - at).T)
        for f, at in zip(BOXES.frame, BOXES.anchor_px, strict=True)
    ]
    return np.mean([(gap < 10).any() for gap in gaps])


def test_background_subtraction_follows_walkers(video):
    assert share_found(tracking.track_people(video, "background")) > 0.5


def test_sparse_detections_become_whole_tracks(video, monkeypatch):
    frames = iter(range(0, 1000, 3))

    def find(image):
        box = BOXES.box_px[BOXES.frame == next(frames)]
        return np.c_[box[:, :2], box[:, :2] + box[:, 2:]], np.ones(len(box))

    monkeypatch.setattr(tracking, "load_detector", lambda name, video: Detector(find, 3.0))
    tracks = tracking.track_people(video)
    assert share_found(tracks) > 0.85
    assert len(set(tracks.track)) <= 8


def test_a_detector_is_loaded_from_a_folder(video, tmp_path):
    import torch
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.YolosConfig(**sizes, num_detection_tokens=1, id2label={0: "car", 1: "person"})
    model = transformers.YolosForObjectDetection(config)
    for head, answer in (model.class_labels_classifier, [0, 9, 0]), (model.bbox_predictor, [0, 0, 0, 0]):
        head.layers[-1].weight.data.zero_()
        head.layers[-1].bias.data = torch.tensor(answer, dtype=torch.float32)  # a person in the middle, half as wide
    model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="cannot be loaded"):
        load_detector(str(tmp_path), video)
    transformers.YolosImageProcessorPil(size={"shortest_edge": 64, "longest_edge": 128}).save_pretrained(tmp_path)
    corners, _ = load_detector(str(tmp_path), video).find(next(iter(video)).image)
    assert corners.tolist() == [[200, 112.5, 600, 337.5]]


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
