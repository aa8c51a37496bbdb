"""A driver's video in place of a tracker: the video to a saved log, and the zones drawn back onto it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from gazewise.core.errors import InputError, about, needs_extra
from gazewise.core.progress import Progress, silent
from gazewise.drive.cabin import Cabin
from gazewise.drive.face.seats import likely_side_of
from gazewise.files.output import atomic, refuse_overwriting
from gazewise.files.tables import open_table, reading
from gazewise.formats.cabins import read_cabin
from gazewise.formats.log_checks import check_rate
from gazewise.video.frames import open_video, write_video

AnyPath: TypeAlias = str | os.PathLike[str]

LOG_VERSION = 3  # raise it when the same video would give another log
_FINGERPRINT_BYTES = 1 << 20


def log_from_video(
    video: AnyPath,
    folder: AnyPath,
    *,
    cabin: "AnyPath | Cabin" = "sedan",
    mirrored: bool = False,
    driver: Literal["left", "right"] | None = None,
    models: AnyPath | None = None,
    progress: Progress = silent,
) -> Path:
    """Make a log of head pose, gaze and eye openness from a video of the driver. It needs the `face` extra.

    The driver has the largest face. A log that was already made from this video is used again.

    Args:
        video: The video's path.
        folder: Where to write `log.csv`.
        cabin: Tells which side the steering wheel is on, to choose between two faces of about one size.
        mirrored: Whether the image is mirrored, for that choice alone. Angles stay as the camera shows them, so
            analyse the log with `mirrored=True` too.
        driver: The driver's side of the image, `left` or `right`, whatever the faces' sizes.
        models: A folder that holds the face models. By default they are downloaded on first use.
        progress: Called as the frames are read.

    Returns:
        The log's path.

    Examples:
        >>> log = gazewise.log_from_video("driver.mp4", "results")
        >>> gazewise.analyze_drive(log)
        <DriveResult: ...>
    """
    if driver not in (None, "left", "right"):
        raise InputError(f"the driver's side of the image is 'left' or 'right', not {driver!r}")
    video, log_path = Path(video), Path(folder) / "log.csv"
    record_path = log_path.with_suffix(".json")
    likely_side = likely_side_of(read_cabin(cabin), mirrored)
    with reading(video):
        made_from = {"version": LOG_VERSION, "video": _fingerprint(video), "driver": driver or f"likely {likely_side}"}

    def record(log: Path) -> bytes:
        return json.dumps(made_from | {"log": _fingerprint(log)}, indent=2).encode()

    if log_path.is_file() and record_path.is_file() and record_path.read_bytes() == record(log_path):
        return log_path
    if log_path.exists() and not record_path.exists():
        raise InputError(f"{log_path} was not made from a video and would be overwritten; choose another folder")
    with needs_extra("face"):
        from gazewise.drive.face.models import load_models
        from gazewise.drive.face.track import track_driver

    opened = open_video(video)
    with about(video):
        check_rate(np.arange(3) / opened.rate_hz)
    log = track_driver(opened, load_models(Path(models) if models else None), driver, likely_side, progress)
    with atomic(log_path) as log_scratch, atomic(record_path) as record_scratch:
        log.write_csv(log_scratch)
        record_scratch.write_bytes(record(log_scratch))
    return log_path


def _fingerprint(path: Path) -> str:
    """The size and 16 even samples: the same for a copy, and quick for hours of video."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in np.linspace(0, max(0, size - _FINGERPRINT_BYTES), 16):
            file.seek(int(start))
            digest.update(file.read(_FINGERPRINT_BYTES))
    return digest.hexdigest()


def annotate_video(
    video: AnyPath, frames: pl.DataFrame, cabin: "AnyPath | Cabin", folder: AnyPath, progress: Progress = silent
) -> Path:
    """Draw each frame's zone and gaze onto a driver's video. The copy has no sound.

    Args:
        video: The video's path.
        frames: The `frames` of the result for this video's log.
        cabin: The cabin of that result.
        folder: The folder that was given to `log_from_video`.
        progress: Called after each frame.

    Returns:
        The path of `annotated.mp4`, in that folder.

    Examples:
        >>> result = gazewise.analyze_drive(gazewise.log_from_video("driver.mp4", "results"))
        >>> gazewise.annotate_video("driver.mp4", result.frames, result.cabin, "results").name
        'annotated.mp4'
    """
    with needs_extra("face"):
        from gazewise.drive.face.overlay import Overlay
    from gazewise.report.colours import zone_colours

    cabin, log_path, output = read_cabin(cabin), Path(folder) / "log.csv", Path(folder) / "annotated.mp4"
    refuse_overwriting([Path(video)], [output])
    with reading(log_path):
        names = ["time_s", "face_x_px", "face_y_px", "face_size_px"]
        faces_px = open_table(log_path, names).read(names).data.drop("time_s").to_numpy()
    zones, gaze_deg = frames["zone"].to_list(), frames.select("yaw_deg", "pitch_deg").to_numpy()
    mismatch = InputError(f"{video}: these frames are not the result for this video, its log and this cabin")
    if len(zones) != len(faces_px) or not set(zones) <= set(cabin.labels):
        raise mismatch
    opened = open_video(Path(video))
    overlay = Overlay(cabin, zone_colours(cabin.labels), opened.width, opened.height)
    with write_video(output, opened.rate_hz) as write:
        for frame in opened:
            if (row := frame.index) >= len(zones):
                raise mismatch
            write(overlay.draw(frame.image, zones[row], gaze_deg[row], faces_px[row]), frame.time_s)
            progress("Annotating", row + 1, len(zones))
    return output
