"""Tracks from a video alone: a detector on some frames, ByteTrack between them, and straight lines for the rest."""

import numpy as np

from gazewise.core.errors import InputError, needs_extra
from gazewise.scene.footage.detectors import DEFAULT_DETECTOR, load_detector
from gazewise.scene.progress import Progress, silent
from gazewise.scene.tracks import Tracks
from gazewise.video.frames import Video

SHORTEST_TRACK_S = 1.0  # shorter ones are mostly false
LOST_S = 1.0  # how long a hidden person is waited for
SURE_SCORE = 0.85  # starts a track; weaker detections only continue one
BOX_BUFFER = 0.3  # boxes are widened to match, since a walker covers most of their own width between detections


def track_people(video: Video, detector: str = DEFAULT_DETECTOR, progress: Progress = silent) -> Tracks:
    with needs_extra("detect"):
        from supervision import Detections
        from trackers import ByteTrackTracker
        from trackers.utils.iou import BIoU

    find, rate_hz = load_detector(detector, video)
    stride = max(1, round(video.rate_hz / rate_hz))
    tracker = ByteTrackTracker(
        lost_track_buffer=round(30 * LOST_S),  # counted in frames at 30 Hz, whatever the rate
        frame_rate=video.rate_hz / stride,
        track_activation_threshold=SURE_SCORE,
        high_conf_det_threshold=SURE_SCORE,
        iou=BIoU(BOX_BUFFER),
    )
    sightings: dict[int, list[np.ndarray]] = {}
    for frame in video:
        if frame.index % stride == 0:
            corners, scores = find(frame.image)
            found = tracker.update(Detections(corners.reshape(-1, 4), confidence=scores))
            for person, (left, top, right, bottom) in zip(np.asarray(found.tracker_id), found.xyxy, strict=True):
                sightings.setdefault(person, []).append(np.array([frame.index, left, top, right - left, bottom - top]))
        progress("Finding people", frame.index + 1, video.frame_count)
    sightings.pop(-1, None)  # detections that joined no track
    paths = [_fill_in(np.array(seen)) for seen in sightings.values()]
    paths = [path for path in paths if len(path) >= SHORTEST_TRACK_S * video.rate_hz]
    if not paths:
        raise InputError(f"{video.path}: the detector '{detector}' found nobody; try another, or give --tracks")
    rows, track = np.concatenate(paths), np.repeat(np.arange(len(paths)) + 1, list(map(len, paths)))
    return Tracks.of(rows[:, 0], track, rows[:, 1:], of_heads=False)


def _fill_in(seen: np.ndarray) -> np.ndarray:
    """A row for every frame from the first sighting to the last."""
    frames = np.arange(seen[0, 0], seen[-1, 0] + 1)
    return np.column_stack([np.interp(frames, seen[:, 0], column) for column in seen.T])
