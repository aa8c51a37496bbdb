"""A driver's video to a table with a log's columns: find the driver's seat, follow that face, read its pose."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from gazewise.core.angles import to_angles
from gazewise.core.errors import about
from gazewise.core.progress import Progress, silent
from gazewise.drive.face.eyes import SIGHTING, read_eyes, sight_eye
from gazewise.drive.face.landmarks import LEFT_EYE, RIGHT_EYE, Box, fit_eye
from gazewise.drive.face.models import FaceModels
from gazewise.drive.face.pose import to_camera_axes
from gazewise.drive.face.search import Face, cover_picture, find_faces, refit_face
from gazewise.drive.face.seats import MAX_SAMPLES, REACH, Place, Seats, Side, find_seats
from gazewise.video.frames import Video

SAMPLE_S, MIN_SAMPLES = 2.0, 20  # between the frames that are searched for seats, unless that gives too few
SURVEY_SHARE = 0.2  # of the time that the two passes take, for the progress bar
SEARCH_SIZES = 2 * REACH + 2  # the side of the square around a seat in which its face is looked for, in face sizes

_ROW = np.dtype([("time_s", "f8"), ("head", "f4", 3), ("place_px", "f4", 2), ("size_px", "f4"), ("eyes", SIGHTING, 2)])
_NO_FACE = (np.nan,) * 4


def track_driver(
    video: Video, models: FaceModels, side: Side | None, likely_side: Side, progress: Progress = silent
) -> pl.DataFrame:
    """One row for each frame: a log's columns, then the face's place and size in pixels."""

    def advance(frames: float) -> None:
        progress("Following the face", int(frames), video.frame_count)

    samples = _survey(video, models, lambda done: advance(done * SURVEY_SHARE))
    with about(video.path):
        seats = find_seats(samples, side, likely_side)
    surveyed = (video.frame_count or 0) * SURVEY_SHARE
    rows = _follow(video, models, seats, lambda done: advance(surveyed + done * (1 - SURVEY_SHARE)))
    return _as_log(np.fromiter(rows, _ROW), video)


def _survey(video: Video, models: FaceModels, advance: Callable[[float], None]) -> list[list[Place]]:
    count = video.frame_count or round(MIN_SAMPLES * video.rate_hz)  # a header may give no length
    step = max(min(round(SAMPLE_S * video.rate_hz), count // MIN_SAMPLES), count // MAX_SAMPLES + 1)
    samples, regions = [], cover_picture(video.width, video.height)
    for frame in video:
        if frame.index % step == 0:
            samples.append([Place(face.centre, face.side) for face in find_faces(models, frame.image, regions)])
            advance(frame.index)
        if len(samples) > MAX_SAMPLES:
            samples, step = samples[::2], 2 * step
    return samples


def _follow(video: Video, models: FaceModels, seats: Seats, advance: Callable[[float], None]) -> Iterator[tuple]:
    """Each frame's row. The face is fitted where it last was or, failing that, looked for around its seat."""
    face, region = None, Box(seats.driver.centre, SEARCH_SIZES * seats.driver.side)
    for frame in video:
        face = refit_face(models, frame.image, face) if face else None
        if not (face and seats.holds(face)):
            face = seats.pick(find_faces(models, frame.image, [region]))
        yield frame.time_s, *(_measure(frame.image, face, models) if face else _NO_FACE)
        advance(frame.index + 1)


def _measure(image: np.ndarray, face: Face, models: FaceModels) -> tuple:
    eyes = [sight_eye(fit_eye(models.iris, image, face.mesh, at), face, at, image) for at in (RIGHT_EYE, LEFT_EYE)]
    return face.axes[2], (face.centre.real, face.centre.imag), face.side, eyes


def _as_log(rows: np.ndarray, video: Video) -> pl.DataFrame:
    eyes = read_eyes(rows["eyes"], video.rate_hz)
    gaze_deg, head_deg = (
        to_angles(to_camera_axes(each, rows["place_px"], video.width, video.height))
        for each in (eyes.gaze, rows["head"])
    )
    names = ["time_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_quality", "head_yaw_deg", "head_pitch_deg"]
    names += ["eye_openness", "face_x_px", "face_y_px", "face_size_px"]
    measures = np.column_stack([gaze_deg, eyes.quality, head_deg, eyes.openness]).round(3)
    values = np.column_stack([rows["time_s"].round(6), measures, rows["place_px"].round(), rows["size_px"].round()])
    return pl.DataFrame(values, schema=names, orient="row").fill_nan(None)
