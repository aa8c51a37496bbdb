"""The video of a drive, as short clips that any browser plays."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import open_table, reading
from gazewise.formats.clocks import DAY_S
from gazewise.formats.matching import match_rows
from gazewise.formats.recordings import Recording
from gazewise.pipeline.study_result import Outcome
from gazewise.video.frames import Video, is_video, open_video, write_video

LONGEST_CLIP_S = 12.0
CLIP_SIDE_PX = 640  # the longer one
CLIP_RATE_HZ = 30


class Footage(NamedTuple):
    video: Video
    offset_s: float  # the log's time at the video's first frame

    def shows(self, start_s: float, end_s: float) -> bool:
        """Whether it may show some of that time. Not every file tells its length."""
        length_s = self.video.frame_count / self.video.rate_hz if self.video.frame_count else DAY_S
        return self.offset_s < end_s and start_s < self.offset_s + length_s


def find_footage(drives: Sequence[Outcome], source: Path | None, offset_s: float) -> dict[str, Footage]:
    """By drive: its log if that is a video, or else `source`, which is a video or a table that lists videos."""
    if not math.isfinite(offset_s) or (offset_s and source is None):
        raise InputError("an offset is a number of seconds, and needs the video that it is for")
    named = {drive.folder.name: (drive.log, 0.0) for drive in drives if is_video(drive.log)}
    if source and is_video(source):
        if len(drives) > 1:
            raise InputError(
                f"{source} is one video, and there are {len(drives)} drives; review one drive's folder, or give a "
                "table with the columns log, video and offset_s"
            )
        named[drives[0].folder.name] = source, offset_s
    elif source:
        named |= _listed(source, drives, offset_s)
    footage = {name: Footage(open_video(path), start_s) for name, (path, start_s) in named.items()}
    for drive in drives:
        if drive.tables and (own := footage.get(drive.folder.name)):
            _check_clock(own, *drive.tables[0].select("start_s", "end_s").row(0))
    return footage


def _listed(source: Path, drives: Sequence[Outcome], offset_s: float) -> dict[str, tuple[Path, float]]:
    with reading(source):
        table = open_table(source, ["log", "video", "offset_s"])
        numbers = {"offset_s": "s"} if len(table.names) > 2 else {}  # a misspelt offset must not pass for none
        rows = table.read(numbers, ["log", "video"])
        rows.require_filled("log", "video", *numbers)
        recordings = [Recording.at(drive.log, name=drive.folder.name) for drive in drives]
        match = match_rows(rows.data.select("log").with_row_index(), recordings, among_others=True)
        offsets_s = rows.data.get_column("offset_s", default=pl.repeat(offset_s, len(rows.data), eager=True))
        listed = {}
        for recording, share in zip(recordings, match.shares, strict=True):
            if len(share) > 1:
                raise InputError(f"{rows.place(share['index'][1])}: {recording.name} has a video already; keep one")
            for row in share["index"]:
                listed[recording.name] = source.parent / rows.data["video"][row], offsets_s[row]
    return listed


def _check_clock(footage: Footage, start_s: float, end_s: float) -> None:
    if not footage.shows(start_s, end_s):
        raise InputError(
            f"{footage.video.path} starts at {footage.offset_s:.13g} s and shows nothing of its drive, which runs from "
            f"{start_s:.3f} to {end_s:.3f} s; give an offset: the log's time at the video's first frame"
        )


@lru_cache(maxsize=16)
def cut_clip(footage: Footage, start_s: float, end_s: float) -> tuple[bytes, float] | None:
    """That time of the log as MP4, with the log's time at its first frame. None if the video shows none of it."""
    first_s, last_s = start_s - footage.offset_s, min(end_s, start_s + LONGEST_CLIP_S) - footage.offset_s
    frames = footage.video.between(first_s, last_s, CLIP_SIDE_PX)
    if not footage.shows(start_s, end_s) or (first := next(frames, None)) is None:
        return None
    with TemporaryDirectory() as folder:
        with write_video(path := Path(folder) / "clip.mp4", min(footage.video.rate_hz, CLIP_RATE_HZ)) as write:
            due_s = first.time_s
            for frame in chain([first], frames):
                if frame.time_s >= due_s:
                    write(frame.image, frame.time_s - first.time_s)
                    due_s = frame.time_s + 0.75 / CLIP_RATE_HZ  # of a faster video, only some frames
        return path.read_bytes(), first.time_s + footage.offset_s
