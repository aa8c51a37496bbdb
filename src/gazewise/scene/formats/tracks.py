"""MOTChallenge tracks: frame (from 1), id, left, top, width, height, and optionally confidence and class."""

from pathlib import Path

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.output import atomic
from gazewise.files.tables import Rows, Source, Table, notice, open_table, reading
from gazewise.scene.heads import MAX_CROPS
from gazewise.scene.tracks import Tracks

COLUMNS = ("frame", "id", "left", "top", "width", "height", "confidence", "class", "visibility")
_OTHER_NAMES = {
    "frame": ("frame_id",),
    "id": ("track", "track_id"),
    "left": ("bb_left",),
    "top": ("bb_top",),
    "width": ("bb_width", "w"),
    "height": ("bb_height", "h"),
    "confidence": ("conf",),
    "class": ("cls", "class_id"),
}
UNSTATED = -1.0
GROUND_TRUTH_PEOPLE = (0.0, 1.0, 2.0, 7.0)  # with riders and people who stand; it also boxes cars
LARGEST = 2**31


def read_tracks(source: Source, of_heads: bool | None = None) -> Tracks:
    """Boxes of bodies or of heads; their shape tells which, unless `of_heads` does."""
    with reading(source):
        table = open_table(source, [*COLUMNS[:7], *sum(_OTHER_NAMES.values(), ())], headless=COLUMNS)
        rows = _read_rows(table)
        if "class" in rows.data:
            is_person = _are_people(rows.data)
            if others := (~is_person).sum():
                notice(source, f"{others:,} boxes are of other classes than people, and were left out")
            rows = rows.filter(is_person)
        if not 0 < len(rows.data) <= MAX_CROPS:
            raise InputError(f"it has {len(rows.data):,} boxes to use; give from 1 to {MAX_CROPS:,}")
        frame, track, box_px = rows.data["frame"].to_numpy(), rows.data["id"].to_numpy(), rows.data[:, 2:6].to_numpy()
        faults = {
            "frame and id must be whole numbers": (frame % 1 != 0) | (track % 1 != 0),
            "frames count from 1; add 1 to each if yours count from 0": frame < 1,
            "an id of -1 marks a detection; run a tracker first, or leave --tracks out": track < 0,
            "a number is too large": (np.abs(np.c_[frame, box_px]) >= LARGEST).any(1) | (track > 2**53),
            "width and height must be above 0": (box_px[:, 2:] <= 0).any(1),
            "this id has two boxes in one frame": ~rows.data.select(
                pl.struct("frame", "id").is_first_distinct()
            ).to_numpy()[:, 0],
        }
        for fault, is_at_fault in faults.items():
            if is_at_fault.any():
                raise InputError(f"{rows.place(int(is_at_fault.argmax()))}: {fault}")
        return Tracks.of(frame - 1, track, box_px, of_heads)


def write_tracks(tracks: Tracks, path: Path) -> None:
    table = pl.DataFrame([tracks.frame + 1, tracks.track, *tracks.box_px.T], COLUMNS[:6]).sort("frame", "id")
    with atomic(path) as scratch:
        rest = table.with_columns(confidence=1, x=-1, y=-1, z=-1)
        rest.write_csv(scratch, include_header=False, float_precision=2)


def _read_rows(table: Table) -> Rows:
    """The rows that stand for people, under our names for the columns."""
    found = {name: table.find(name, *_OTHER_NAMES.get(name, ())) for name in COLUMNS[:7]}
    if not all(found[name] for name in COLUMNS[:6]):
        raise InputError(f"each line must have {', '.join(COLUMNS[:6])}, with commas between; found {table.listing()}")
    if table.has_header or len(table.top_row) == len(COLUMNS):  # of ten columns, the eighth is a place
        found |= {name: table.find(name, *_OTHER_NAMES.get(name, ())) for name in COLUMNS[7:]}
    names = {theirs: ours for ours, theirs in found.items() if theirs}
    rows = table.read(numbers=list(names))
    rows = Rows(rows.data.rename(names), rows.lines, rows.noun)
    rows.require_filled(*COLUMNS[:6])
    if "confidence" in rows.data:
        rows = rows.filter(rows.data["confidence"].ne_missing(0))  # ground truth's mark for a box to ignore
    return rows


def _are_people(boxes: pl.DataFrame) -> pl.Series:
    """Ground truth has classes of its own. A tracker has its detector's, which start with people, from 0 or from 1."""
    classes = boxes["class"].fill_null(UNSTATED)
    is_certain = "confidence" not in boxes or (boxes["confidence"] == 1).all()
    if is_certain and "visibility" in boxes and boxes["visibility"].is_between(0, 1).all():
        return classes.is_in([UNSTATED, *GROUND_TRUTH_PEOPLE])
    return classes.is_in([UNSTATED, 0.0 if (classes == 0).any() else 1.0])
