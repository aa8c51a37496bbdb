"""A driver's video to a table with a log's columns: find the driver's seat, follow that face, read its pose."""

from array import array
from collections.abc import Callable

import numpy as np
import polars as pl

from gazewise.core.angles import to_angles
from gazewise.core.errors import about
from gazewise.drive.face.landmarks import LEFT_EYE, RIGHT_EYE, Box, box_around, detect_faces, fit_eye, fit_mesh
from gazewise.drive.face.models import FaceModels
from gazewise.drive.face.pose import eye_direction, eye_openness, eye_quality, head_axes, to_camera_axes
from gazewise.drive.face.seats import MAX_SAMPLES, Seats, Side, find_seats
from gazewise.video.frames import Video

Progress = Callable[[int, int | None], None]

SAMPLE_S = 0.5
SURVEY_SHARE = 0.2  # of the time that the two passes take, for the progress bar
_NO_FACE = (np.nan,) * 10 + (0.0,)


def track_driver(
    video: Video, models: FaceModels, side: Side | None, likely_side: Side, progress: Progress | None = None
) -> pl.DataFrame:
    """One row for each frame: a log's columns, then the face's place and size in pixels."""

    def advance(frames: float) -> None:
        if progress:
            progress(int(frames), video.frame_count)

    samples = _survey(video, models, lambda done: advance(done * SURVEY_SHARE))
    with about(video.path):
        seats = find_seats(samples, side, likely_side)
    rows, face = array("d"), None
    for frame in video:
        mesh = _follow(frame.image, face, seats, models)
        face = None if mesh is None else box_around(mesh)
        rows.append(frame.time_s)
        rows.extend(_NO_FACE if mesh is None or face is None else _measure(frame.image, mesh, face, models))
        advance((video.frame_count or 0) * SURVEY_SHARE + (frame.index + 1) * (1 - SURVEY_SHARE))
    return _as_log(np.array(rows).reshape(-1, 1 + len(_NO_FACE)), video)


def _survey(video: Video, models: FaceModels, advance: Callable[[float], None]) -> list[list[Box]]:
    samples, step = [], max(1, round(SAMPLE_S * video.rate_hz), (video.frame_count or 0) // MAX_SAMPLES + 1)
    for frame in video:
        if frame.index % step == 0:
            samples.append(detect_faces(models.detector, frame.image))
            advance(frame.index)
        if len(samples) > MAX_SAMPLES:  # the header gave no length
            samples, step = samples[::2], 2 * step
    return samples


def _follow(image: np.ndarray, face: Box | None, seats: Seats, models: FaceModels) -> np.ndarray | None:
    """The driver's mesh: from where the face last was or, failing that, from a fresh search."""
    if face and (mesh := fit_mesh(models.mesh, image, face)) is not None and seats.holds(box_around(mesh)):
        return mesh
    face = seats.pick(detect_faces(models.detector, image))
    mesh = fit_mesh(models.mesh, image, face) if face else None
    # The detector's box is rough, and would shift the first pose.
    return None if mesh is None else fit_mesh(models.mesh, image, box_around(mesh))


def _measure(image: np.ndarray, mesh: np.ndarray, face: Box, models: FaceModels) -> tuple[float, ...]:
    """The head's and the gaze's vectors, the face's place and size, the eyes' openness and the gaze's quality."""
    axes = head_axes(mesh)
    gaze, qualities, openness = np.zeros(3), [], np.nan
    for corners, outwards in ((RIGHT_EYE, 1), (LEFT_EYE, -1)):
        eye = fit_eye(models.iris, image, mesh, corners)
        qualities.append(eye_quality(eye))
        openness = np.fmax(openness, eye_openness(eye))  # the driver sees while either eye is open
        # The nose hides the eye on the side that the head turns to.
        in_view = min(1, max(0.05, 1 - outwards * axes[2, 0] / 0.7))
        gaze += qualities[-1] * in_view * eye_direction(eye, mesh, axes, corners)
    quality = (max(qualities) + sum(qualities) / 2) / 2  # one good eye is most of the answer
    place = face.centre.real, face.centre.imag, face.side
    return *axes[2], *(gaze if quality else gaze * np.nan), *place, openness, quality


def _as_log(rows: np.ndarray, video: Video) -> pl.DataFrame:
    time_s, head, gaze, place, side, openness, quality = np.split(rows, [1, 4, 7, 9, 10, 11], axis=1)
    head_deg, gaze_deg = (to_angles(to_camera_axes(each, place, video.width, video.height)) for each in (head, gaze))
    names = ["time_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_quality", "head_yaw_deg", "head_pitch_deg"]
    names += ["eye_openness", "face_x_px", "face_y_px", "face_size_px"]
    values = np.hstack(
        [time_s.round(6), np.hstack([gaze_deg, quality, head_deg, openness]).round(3), place.round(), side.round()]
    )
    return pl.DataFrame(values, schema=names, orient="row").fill_nan(None)
