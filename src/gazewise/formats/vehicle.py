"""The vehicle's signals, from a file of their own on the tracker's clock."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.log import DriveLog
from gazewise.files.tables import TABLE_SUFFIXES, Source, is_path, notice, open_table, reading
from gazewise.formats.clocks import days_behind_s, unwrapped
from gazewise.formats.column_maps import VEHICLE_SIGNALS, MapSource, read_column_map
from gazewise.formats.layouts import Layout, clock_times
from gazewise.formats.recordings import naming_columns

LONGEST_GAP_S = 2.0  # between readings that are joined by a line; satellite receivers give one a second


def read_vehicle(source: Source, column_map: "MapSource | None" = None) -> pl.DataFrame:
    """`time_s`, the signals, and the columns that may say whose each row is. A folder's files go in `file`."""
    if is_path(source) and Path(source).is_dir():
        tables = [
            read_vehicle(path, column_map).with_columns(file=pl.lit(path.relative_to(source).as_posix()))
            for path in vehicle_files(Path(source))
        ]
        if not tables:
            raise InputError(f"{source}: this folder holds no tables")
        return pl.concat(tables, how="diagonal")
    full = read_column_map("gazewise" if column_map is None else column_map)
    full = full.model_copy(update={"gaze": [], "head": [], "face": []})
    with reading(source):
        table = open_table(source, full.columns)
        layout = Layout.of(table, full)
        layout.require(full)
        if not any(getattr(layout.parts, kind) for kind in VEHICLE_SIGNALS):
            raise InputError(
                f"it has none of {', '.join(VEHICLE_SIGNALS.values())} (found {table.listing()}); rename a column, "
                "or give a map of the vehicle's columns"
            )
        names = naming_columns(table, besides=[table.names[table.column(*each)[0]] for each in layout.numbers.items()])
        rows, columns = layout.read(table, names)
        signals = {name: values for name, values in layout.signals(columns).items() if name in VEHICLE_SIGNALS.values()}
        numbers = pl.DataFrame({"time_s": clock_times(layout.parts.time, columns)} | signals, nan_to_null=True)
    for note in [*layout.notes(), *(f"{count} left out ({reason})" for reason, count in rows.left_out.items())]:
        notice(source, note)
    return numbers.hstack(rows.data.select(names)).drop_nulls("time_s")


def vehicle_files(folder: Path) -> list[Path]:
    paths = sorted(folder.rglob("*"))
    return [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))]


def with_vehicle(log: DriveLog, vehicle: pl.DataFrame) -> DriveLog:
    """The log with these signals in place of its own, each read off at the log's times."""
    if vehicle.is_empty():
        return replace(log, notes=(*log.notes, "none of the vehicle's rows is for this log"))
    time_s = unwrapped(vehicle["time_s"].to_numpy())
    time_s = time_s + days_behind_s(time_s, log.time_s[0], log.time_s[-1])
    if (backwards := np.flatnonzero(np.diff(time_s) < 0)).size:
        raise InputError(
            f"the vehicle's time runs backwards after {time_s[backwards[0]]:.15g} s; sort its rows or, if they are of "
            "several drives, add a 'log' column with each log's name"
        )
    signals = {
        name: _read_off(log.time_s, time_s, vehicle[name].to_numpy())
        for name in VEHICLE_SIGNALS.values()
        if name in vehicle.columns and vehicle[name].count()
    }
    covered = max((np.mean(~np.isnan(values)) for values in signals.values()), default=0)
    if not covered:
        raise InputError(
            f"the vehicle's signals run from {time_s[0]:.3f} to {time_s[-1]:.3f} s, but the log from "
            f"{log.time_s[0]:.3f} to {log.time_s[-1]:.3f} s; give them in seconds on the log's own clock, no more than "
            f"{LONGEST_GAP_S:g} s apart"
        )
    notes = (f"the vehicle's signals cover {covered:.0%} of the frames",) if covered < 0.95 else ()
    return replace(log, notes=log.notes + notes, **signals)  # type: ignore[arg-type]


def _read_off(at_s: np.ndarray, time_s: np.ndarray, values: np.ndarray) -> np.ndarray:
    """NaN before the first reading, after the last, and in a gap."""
    time_s, values = time_s[~np.isnan(values)], values[~np.isnan(values)]
    edges_s = np.r_[-np.inf, time_s, np.inf]
    before_s, after_s = edges_s[np.searchsorted(time_s, at_s, "right")], edges_s[np.searchsorted(time_s, at_s) + 1]
    return np.where(after_s - before_s <= LONGEST_GAP_S, np.interp(at_s, time_s, values), np.nan)
