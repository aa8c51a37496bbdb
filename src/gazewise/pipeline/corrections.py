"""The edits to a drive's glances.csv, taken up as known looks."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.cabin import UNKNOWN, Cabin
from gazewise.files.output import atomic
from gazewise.files.tables import notice, open_table, reading
from gazewise.formats.labels import read_labels
from gazewise.glances.detect import SHORTEST_GLANCE_S, find_glances, in_order
from gazewise.pipeline.answers import Answers
from gazewise.pipeline.labelled import as_typed, overlaid, require_zones, uncovered
from gazewise.pipeline.results import WRITTEN_GLANCES, is_edited

_ROUNDING_S = 0.0051  # a spreadsheet saves the digits that it shows, often two
_DERIVED = ("duration_s", "role", "cut")


def take_up_corrections(answers: Answers) -> None:
    """Add what was changed in each drive's glances.csv to known.csv. The file may then be written again."""
    for name in (each.name for each in answers.recordings if is_edited(answers.results / each.name)):
        path = answers.results / name / "glances.csv"
        try:
            corrections = _corrections(path, answers.cabin)
        except InputError as error:
            raise InputError(f"{error}. To go on without its edits, move the file") from None
        if len(corrections):
            answers.put(name, corrections)
            notice(path, f"{len(corrections)} correction(s) were added to {answers.path}")
        with atomic(path.with_name(WRITTEN_GLANCES)) as scratch:
            shutil.copyfile(path, scratch)


def _corrections(path: Path, cabin: Cabin) -> pl.DataFrame:
    """The rows that are new, changed or have a note, and as unknown the time that no row covers any more."""
    edited, written = _read(path, cabin), _as_written(path.parent, cabin)
    edited = edited.drop(*_DERIVED, "log", strict=False)
    notes = [column.name for column in edited[:, 3:] if column.has_nulls() and column.name not in written.columns]
    is_noted = edited.select(pl.any_horizontal(pl.col("zone").is_null(), pl.col(notes).is_not_null())).to_series()
    changed = edited.filter(~_is_among(edited, written) | is_noted)
    with reading(path):
        require_zones(changed, cabin)
        if (empty := changed.filter(pl.col("start_s") == pl.col("end_s"))).height:
            raise InputError(
                f"the glance at {empty['start_s'][0]:.13g} s ends where it starts; correct or remove it. If a "
                "spreadsheet has rounded the times, save it again with three decimals"
            )
        if len(changed):
            in_order(changed)
    removed = uncovered(written, edited).select(pl.lit(UNKNOWN).alias("zone"), "start_s", "end_s")
    return overlaid(removed.filter(pl.col("end_s") - pl.col("start_s") > SHORTEST_GLANCE_S - _ROUNDING_S), changed)


def _read(path: Path, cabin: Cabin) -> pl.DataFrame:
    glances = read_labels(path, zones=cabin.labels)
    return glances.with_columns(as_typed(glances["zone"]))


def _as_written(folder: Path, cabin: Cabin) -> pl.DataFrame:
    """From the hidden copy or, if the results came here without it, from their frames."""
    if (copy := folder / WRITTEN_GLANCES).exists():
        has_rows = len(copy.read_bytes().splitlines()) > 1
        return _read(copy, cabin) if has_rows else _read(folder / "glances.csv", cabin).clear()
    if not (frames := folder / "frames.csv").exists():
        raise InputError(f"{folder / 'glances.csv'} is not from an earlier run and would be overwritten")
    with reading(frames):
        rows = open_table(frames, ["time_s", "zone"]).read(["time_s"], ["zone"])
        rows.require_filled("time_s", "zone")
    labels, zone = np.unique(as_typed(rows.data["zone"]).to_numpy().astype(str), return_inverse=True)
    return find_glances(rows.data["time_s"].to_numpy(), zone, labels.tolist(), {})


def _is_among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    twins = others.select("start_s", twin_zone="zone", twin_end_s="end_s").sort("start_s")
    paired = (
        rows.select("zone", "start_s", "end_s")
        .with_row_index()
        .sort("start_s")
        .join_asof(twins, on="start_s", strategy="nearest", tolerance=_ROUNDING_S)
        .sort("index")
    )
    is_twin = (paired["zone"] == paired["twin_zone"]) & ((paired["end_s"] - paired["twin_end_s"]).abs() <= _ROUNDING_S)
    return is_twin.fill_null(False)
