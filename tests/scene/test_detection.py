import subprocess
import sys

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.footage import tracking
from gazewise.scene.footage.detectors import DEFAULT_DETECTOR, Detector, load_detector
from gazewise.scene.footage.linking import Sighting, link_sightings
from gazewise.scene.formats.tracks import read_tracks
from gazewise.scene.simulator.crowd import simulate_crowd

CROWD = simulate_crowd(6, 0.0, seed=3)
BOXES = CROWD.tracks


def share_found(tracks):
    gaps = [
        np.hypot(*(tracks.anchor_px[tracks.frame == f] - at).T)
        for f, at in zip(BOXES.frame, BOXES.anchor_px, strict=True)
    ]
    return np.mean([(gap < 10).any() for gap in gaps])


def run_without(modules, *arguments):
    script = f"import sys; sys.modules.update(dict.fromkeys({modules})); from gazewise.cli import main; main()"
    return subprocess.run([sys.executable, "-c", script, "scene", *map(str, arguments)], capture_output=True, text=True)


def test_background_subtraction_follows_walkers_without_the_detect_extra(video, tmp_path):
    options = "--detector", "background", "--method", "poster", "--no-report", "-o", tmp_path
    done = run_without(["torch", "transformers"], video.path, *options)
    assert done.returncode == 0, done.stderr
    assert share_found(read_tracks(tmp_path / "detected_tracks.txt")) > 0.5


def test_without_the_detect_extra_the_default_detector_gives_advice(video, tmp_path):
    done = run_without(["transformers"], video.path, "--method", "poster", "-o", tmp_path)
    assert done.returncode and ".[detect]" in done.stderr and "Traceback" not in done.stderr


def test_two_detections_a_second_become_whole_tracks(video, monkeypatch):
    def find(frames):
        for frame in frames:
            boxes_px = BOXES.box_px[BOXES.frame == frame.index]
            yield frame, boxes_px, np.ones(len(boxes_px))

    monkeypatch.setattr(tracking, "load_detector", lambda name, video: Detector(find, 2.0))
    tracks = tracking.track_people(video)
    assert share_found(tracks) > 0.85
    assert len(set(tracks.track)) == 6


def linked(*people):
    """Each track's places, from each person's colours and place in each half second, which is None while hidden."""
    frames = [
        [
            Sighting(step, step / 2, np.array([places[step], 0, 30, 100.0]), 1.0, np.array(colours))
            for colours, places in people
            if places[step] is not None
        ]
        for step in range(len(people[0][1]))
    ]
    return [[each.box_px[0] for each in seen] for seen in link_sightings(frames)]


def test_people_dressed_alike_keep_their_ids_as_they_cross_and_hide():
    first, second = [0, 40, 80, None, 160, 200], [220, 180, 140, 100, 60, 20]
    assert linked(([1.0], first), ([1.0], second)) == [[0, 40, 80, 160, 200], second]


def test_colours_tell_apart_two_who_change_places():
    assert linked(([0.8, 0.2], [0, 30]), ([0.2, 0.8], [30, 0])) == [[0, 30], [30, 0]]


def test_someone_long_gone_is_not_continued():
    assert linked(([1.0], [0, 0, None, None, None, None, None, 0])) == [[0, 0], [0]]


def test_something_that_is_seldom_a_sure_detection_is_nobody():
    def post(*scores):
        return [[Sighting(i, i / 2, np.array([0, 0, 30, 100.0]), x, np.ones(1))] for i, x in enumerate(scores)]

    assert not link_sightings(post(0.9, 0.6, 0.6))
    assert len(link_sightings(post(0.9, 0.6, 0.9))[0]) == 3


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
    ((_, boxes_px, _),) = load_detector(str(tmp_path), video).find([next(iter(video))])
    assert boxes_px.tolist() == [[200, 112.5, 400, 225]]


def test_the_default_detector_finds_people_with_only_what_its_extra_installs(video):
    frame = list(video)[40]
    ((_, boxes_px, _),) = load_detector(DEFAULT_DETECTOR, video).find([frame])
    true_px, middle_px = BOXES.box_px[BOXES.frame == 40], boxes_px[:, None, :2] + boxes_px[:, None, 2:] / 2
    is_on = ((middle_px > true_px[:, :2]) & (middle_px < true_px[:, :2] + true_px[:, 2:])).all(2)
    assert is_on.any(1).all() and is_on.any(0).sum() >= 2  # of five drawn figures, which it never met in training
