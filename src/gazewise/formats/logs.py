"""A tracker's table to a DriveLog."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.log import DriveLog
from gazewise.files.tables import TABLE_SUFFIXES, Source, Table, name_key, open_table, reading
from gazewise.formats import log_checks
from gazewise.formats.column_maps import (
    BUILT_IN_MAPS,
    Clock,
    ColumnMap,
    Columns,
    Face,
    MapSource,
    built_in_map,
    read_column_map,
)

LOG_SUFFIXES = TABLE_SUFFIXES
_RIVAL_FACE_SHARE = 0.8  # faces seen this often, next to the commonest, are told apart by distance


def read_log(source: Source, column_map: "MapSource | None" = None) -> DriveLog:
    """Read and check a log: a path, a Polars or pandas table, or a mapping of column names to arrays.

    gazewise's own columns, Smart Eye Pro and OpenFace are recognised. Any other tracker needs a `column_map`:
    a TOML file, or a mapping of the same shape.
    """
    if isinstance(source, DriveLog):
        return source
    maps, written = _candidate_maps(column_map)
    with reading(source):
        table = open_table(source, [name for each in maps for name in each.columns])
        return _read(table, _choose_map(table, maps, written), written)


def is_log(path: Path, column_map: "MapSource | None" = None) -> bool:
    """Whether a file in a folder is meant as a log. A damaged one is, so that its fault gets reported."""
    if path.suffix.lower() not in LOG_SUFFIXES:
        return False
    maps, _ = _candidate_maps(column_map)
    try:
        with reading(path):
            table = open_table(path, [name for each in maps for name in each.columns])
    except InputError:
        return True
    return any(_directions_found(table, each) for each in maps)


def _candidate_maps(column_map: "MapSource | None") -> tuple[list[ColumnMap], set[str]]:
    if column_map is None:
        return [built_in_map(name) for name in BUILT_IN_MAPS], set()
    given, written = read_column_map(column_map)
    return [given], written


def _directions_found(table: Table, candidate: ColumnMap) -> int:
    return sum(_resembles(table, name) for part in (*candidate.gaze, *candidate.head) for name in part.needed)


def _choose_map(table: Table, maps: list[ColumnMap], written: set[str]) -> ColumnMap:
    """The parts of the best-fitting map that the table has. The kinds that the user has `written` must be there."""

    def fit(candidate: ColumnMap) -> tuple[bool, int]:
        usable = candidate.narrowed(table.has)
        complete = bool(usable.time and (usable.gaze or usable.head))
        return complete, 0 if complete else _directions_found(table, candidate)

    full = max(maps, key=fit)
    usable = full.narrowed(table.has)
    if fit(full) == (False, 0) and not written:
        raise InputError(
            f"no gaze or head columns were recognised (found {table.listing()}). A log needs time_s with gaze_yaw_deg "
            "and gaze_pitch_deg, or head_yaw_deg and head_pitch_deg; for another tracker's names, give a column map"
        )
    for kind, choices in full:
        chosen = getattr(usable, kind)
        if kind in written and chosen:
            for name in chosen[0].optional:
                table.require(name)
        elif choices and not chosen:
            nearest = max(choices, key=lambda part: sum(map(table.has, part.needed)))
            if kind == "time" or kind in written or any(_resembles(table, name) for name in nearest.needed):
                for name in nearest.needed:
                    table.require(name)
    return usable


def _resembles(table: Table, name: str) -> bool:
    """Whether the table has this column, or this angle under another unit, which must not pass for no column."""
    stem = name_key(name.removesuffix("_deg"))
    return table.has(name) or (name.endswith("_deg") and any(table.has(stem + unit) for unit in ("", "rad")))


def _read(table: Table, parts: ColumnMap, written: set[str]) -> DriveLog:
    rows = table.read(filter(table.has, parts.columns), recording=True)
    if rows.data.is_empty():
        raise InputError("there are no rows under the header")
    columns = {column.name: column.to_numpy() for column in rows.data}
    time_s = clock_times(parts.time, columns)
    lost = np.full((len(time_s), 2), np.nan)
    log = DriveLog(
        time_s,
        gaze_deg=parts.gaze[0].degrees(columns) if parts.gaze else lost,
        head_deg=parts.head[0].degrees(columns) if parts.head else lost,
        quality=parts.gaze[0].quality_of(columns) if parts.gaze else None,
        speed_mps=parts.speed[0].mps(columns) if parts.speed else None,
        eye_m=parts.eye[0].metres(columns) if parts.eye else None,
        left_out=rows.left_out,
    )
    source_rows = np.arange(len(log))

    def leave_out(unwanted: np.ndarray, reason: str) -> None:
        nonlocal log, source_rows
        if unwanted.any():
            arrays = {name: value[~unwanted] for name, value in vars(log).items() if isinstance(value, np.ndarray)}
            log = replace(log, **arrays, left_out=log.left_out | {reason: int(unwanted.sum())})
            source_rows = source_rows[~unwanted]

    def place(row: int) -> str:
        return rows.place(source_rows[row])

    if parts.face:
        leave_out(_other_faces(parts.face[0], columns, log), "another face")
    leave_out(np.isnan(log.time_s), "no time stamp")
    leave_out(log_checks.repeated_times(log.time_s, place), "repeated time stamp")
    log_checks.check_rate(log.time_s)
    for kind, angles_deg in (("gaze", log.gaze_deg), ("head", log.head_deg)):
        for part in getattr(parts, kind):
            log_checks.check_angles(angles_deg, part, place)
            if part.unit == "deg" and kind not in written:
                log_checks.refuse_radians(log.time_s, angles_deg, kind)
    if log.quality is not None:
        log = replace(log, quality=log_checks.checked_quality(log.quality, place))
    return log


def clock_times(clocks: list[Clock], columns: Columns) -> np.ndarray:
    """Seconds by the first clock that runs: Smart Eye writes zeros for one that is not set."""
    times = [clock.seconds(columns) for clock in clocks]
    best = next((each for each in times if np.fmax.reduce(each) > np.fmin.reduce(each)), times[0])
    if np.isnan(best).all():
        raise InputError(f"column '{clocks[0].column}' holds no times")
    return best


def _other_faces(face: Face, columns: Columns, log: DriveLog) -> np.ndarray:
    """The driver is the face found most often or, among faces found about as often, the nearest."""
    ids = columns[face.column]
    if face.id is not None:
        if face.id not in ids:
            raise InputError(f"no row has {face.column} {face.id}; correct the column map")
        return ids != face.id
    found = ~(np.isnan(log.gaze_deg[:, 0]) & np.isnan(log.head_deg[:, 0]) | np.isnan(ids))
    faces, counts = np.unique(ids[found], return_counts=True)
    if len(np.unique(ids)) < 2 or not len(faces) or len(np.unique(log.time_s)) == len(ids):
        return np.zeros(len(ids), bool)  # one face at a time, though it may get a new id when it is found again
    rivals = faces[counts >= _RIVAL_FACE_SHARE * counts.max()]
    distance = columns.get(face.distance or "", ids)
    return ids != min(rivals, key=lambda rival: np.median(distance[found & (ids == rival)]))
