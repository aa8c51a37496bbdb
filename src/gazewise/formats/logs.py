"""A tracker's table to a DriveLog."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.errors import InputError
from gazewise.drive.face.seats import Side
from gazewise.drive.log import DriveLog
from gazewise.files.tables import TABLE_SUFFIXES, Rows, Source, notice, open_table, reading
from gazewise.formats import log_checks
from gazewise.formats.clocks import unwrapped
from gazewise.formats.column_maps import MapSource, candidate_maps
from gazewise.formats.faces import drivers_rows
from gazewise.formats.layouts import Layout, angles_found, best_map, clock_times, expected_names
from gazewise.formats.map_parts import Columns, Direction

LOG_SUFFIXES = TABLE_SUFFIXES


def read_log(
    source: Source,
    column_map: "MapSource | None" = None,
    *,
    rate_hz: float | None = None,
    driver_side: Side | None = None,
    likely_side: Side = "right",
) -> DriveLog:
    """Read and check a tracker's log.

    gazewise's own columns, Smart Eye Pro, OpenFace, py-feat and simulators' .dat files are recognised.

    Args:
        source: A path, a Polars or pandas table, or a mapping of column names to arrays.
        column_map: Any other tracker's columns, as a TOML file or a dict of the same shape.
        rate_hz: The frame rate, for a log that only counts frames.
        driver_side: In a log of several faces, the driver's side of the image. By default the nearest face is theirs.
        likely_side: The side to choose between two faces at about one distance.

    Returns:
        The log's arrays, with a count of the rows that were left out.

    Examples:
        >>> gazewise.read_log({"Time (ms)": [0, 100], "head_yaw_deg": [3.0, 3.5], "head_pitch_deg": [-1.0, -1.2]})
        <DriveLog: 2 frames over 0.1 s, with head_deg>
    """
    if driver_side not in (None, "left", "right"):
        raise InputError(f"the driver's side of the image is 'left' or 'right', not {driver_side!r}")
    if isinstance(source, DriveLog):
        log_checks.check_units(source)
        return source
    maps = candidate_maps(column_map)
    with reading(source):
        table = open_table(source, expected_names(maps))
        if not (full := best_map(table, maps)):
            raise InputError(
                f"no gaze or head columns were recognised (found {table.listing()}). A log needs time_s with "
                "gaze_yaw_deg and gaze_pitch_deg, or head_yaw_deg and head_pitch_deg; for another tracker's names, "
                "give a column map"
            )
        layout = Layout.of(table, full, rate_hz)
        layout.require(full)
        log = _read(layout, *layout.read(table), driver_side, likely_side)
    for note in log.notes:
        notice(source, note)
    return log


def is_log(path: Path, column_map: "MapSource | None" = None, *, if_damaged: bool = True) -> bool:
    """Whether a file in a folder is meant as a log. A damaged one usually is, so that its fault gets reported."""
    if path.suffix.lower() not in LOG_SUFFIXES:
        return False
    maps = candidate_maps(column_map)
    try:
        with reading(path):
            table = open_table(path, expected_names(maps))
            return any(angles_found(table, each) and table.has(*each.recognised_by) for each in maps)
    except InputError:
        return if_damaged


@dataclass
class _Frames:
    """A log's arrays while rows are being left out."""

    arrays: dict[str, np.ndarray]
    rows: Rows

    def leave_out(self, unwanted: np.ndarray, reason: str) -> None:
        if unwanted.any():
            self.arrays = {name: values[~unwanted] for name, values in self.arrays.items()}
            self.rows = self.rows.filter(~unwanted)
            self.rows.left_out[reason] = int(unwanted.sum())

    def place(self, row: int) -> str:
        return self.rows.place(row)

    def has(self, name: str) -> np.ndarray:
        values = self.arrays[name]
        return ~np.isnan(values[:, 0] if values.ndim > 1 else values)


def _read(layout: Layout, rows: Rows, columns: Columns, side: Side | None, likely_side: Side) -> DriveLog:
    parts, time_s = layout.parts, clock_times(layout.parts.time, columns)
    gaze_deg, head_deg = (_angles(each[0] if each else None, columns, rows) for each in (parts.gaze, parts.head))
    if layout.is_relative_to_head:
        gaze_deg, head_deg = layout.in_cabin_frame(gaze_deg, head_deg, columns), wrap_deg(head_deg)
    frames = _Frames({"time_s": time_s, "gaze_deg": gaze_deg, "head_deg": head_deg} | layout.signals(columns), rows)
    if parts.gaze and (quality := parts.gaze[0].quality_of(columns)) is not None:
        frames.arrays["quality"] = quality
    if parts.face:
        found = frames.has("gaze_deg") | frames.has("head_deg")
        frames.leave_out(~drivers_rows(parts.face[0], columns, time_s, found, side, likely_side), "another face")
    if not (np.diff(frames.arrays["time_s"]) > 0).all():
        _mend_times(frames)
    arrays = frames.arrays
    log_checks.check_rate(arrays["time_s"])
    for kind in ("gaze", "head"):
        if kind not in parts.written and any(part.unit == "deg" for part in getattr(parts, kind)):
            log_checks.refuse_radians(arrays["time_s"], arrays[f"{kind}_deg"], kind)
    for name in arrays.keys() & {"quality", "eye_openness"}:
        if (share := log_checks.checked_share(arrays.pop(name), name, frames.place)) is not None:
            arrays[name] = share
    left_out = {reason: count for reason, count in frames.rows.left_out.items() if count}
    return DriveLog(**arrays, left_out=left_out, notes=tuple(layout.notes()))


def _angles(part: Direction | None, columns: Columns, rows: Rows) -> np.ndarray:
    if part is None:
        return np.full((len(rows.data), 2), np.nan)
    yaw, pitch, lost = part.degrees(columns)
    angles_deg = np.stack([yaw, pitch], -1)
    angles_deg[lost] = np.nan
    log_checks.check_angles(angles_deg, part, rows.place)
    return angles_deg


def _mend_times(frames: _Frames) -> None:
    """The first row with each time stamp is the frame, and other sensors' rows fill in what it lacks."""
    frames.leave_out(~frames.has("time_s"), "no time stamp")
    time_s = frames.arrays["time_s"] = unwrapped(frames.arrays["time_s"])
    has_gaze, has_head = frames.has("gaze_deg"), frames.has("head_deg")
    repeated = log_checks.repeated_times(time_s, frames.place, has_gaze if has_gaze.any() else has_head)
    first = np.flatnonzero(~repeated)
    leader = first[(~repeated).cumsum() - 1]
    is_rival = repeated & ((has_gaze & has_gaze[leader]) | (has_head & has_head[leader]))
    for name, values in frames.arrays.items():
        usable = (has_gaze if name == "quality" else frames.has(name)) & ~is_rival
        filled = np.where(usable, np.arange(len(time_s)), len(time_s))
        source = np.minimum.reduceat(filled, first)
        frames.arrays[name] = values = values.copy()
        values[first] = values[np.where(source < len(time_s), source, first)]
    frames.leave_out(repeated, "repeated time stamp")
