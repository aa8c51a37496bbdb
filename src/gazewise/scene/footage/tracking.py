"""Tracks from a video alone: a detector on some frames, links between them, and straight lines for the rest."""

from collections.abc import Iterator

import cv2
import numpy as np

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.scene.footage.detectors import DEFAULT_DETECTOR, Detector, load_detector
from gazewise.scene.footage.linking import Sighting, link_sightings
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Video

SHORTEST_TRACK_S = 1.0  # shorter ones are mostly false
COLOUR_LEVELS = 4  # of red, green and blue: coarse, so that a shadow changes little


def track_people(video: Video, detector: str = DEFAULT_DETECTOR, progress: Progress = silent) -> Tracks:
    people = link_sightings(_sight_people(video, load_detector(detector, video), progress))
    paths = [_fill_in(seen) for seen in people if seen[-1].time_s - seen[0].time_s >= SHORTEST_TRACK_S - 1e-3]
    if not paths:
        raise InputError(f"{video.path}: the detector '{detector}' found nobody; try another, or give --tracks")
    rows, track = np.concatenate(paths), np.repeat(np.arange(len(paths)) + 1, list(map(len, paths)))
    return Tracks.of(rows[:, 0], track, rows[:, 1:], of_heads=False)


def _sight_people(video: Video, detector: Detector, progress: Progress) -> Iterator[list[Sighting]]:
    stride = max(1, round(video.rate_hz / detector.rate_hz))
    for frame, boxes_px, scores in detector.find(frame for frame in video if frame.index % stride == 0):
        yield [
            Sighting(frame.index, frame.time_s, box_px, score, _colours(frame.image, box_px))
            for box_px, score in zip(boxes_px.astype(float), scores, strict=True)
            if (box_px[2:] >= 1).all()
        ]
        progress("Finding people", frame.index + 1, video.frame_count)


def _colours(image: np.ndarray, box_px: np.ndarray) -> np.ndarray:
    """Histograms of the middle half of a box: one of its upper body, and one of its legs."""
    left, top, width, height = box_px
    warp = np.array([[width / 24, 0, left + width / 4], [0, height / 48, top]])
    patch = cv2.warpAffine(image, warp, (12, 48), flags=cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)
    bins = (patch // (256 // COLOUR_LEVELS)).reshape(2, -1, 3) @ COLOUR_LEVELS ** np.arange(3)
    return np.concatenate([np.bincount(half, minlength=COLOUR_LEVELS**3) for half in bins]) / bins.size


def _fill_in(seen: list[Sighting]) -> np.ndarray:
    """A frame's number and a box, for every frame from the first sighting to the last."""
    rows = np.array([(each.frame, *each.box_px) for each in seen])
    frames = np.arange(seen[0].frame, seen[-1].frame + 1)
    return np.column_stack([np.interp(frames, rows[:, 0], column) for column in rows.T])
