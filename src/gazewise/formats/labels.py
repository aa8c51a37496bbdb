"""Zones that people coded or corrected, or that a calibrated tracker reported, as one table of intervals."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.settings import read_toml
from gazewise.files.tables import Source, Table, is_path, notice, open_table, reading
from gazewise.files.units import name_key
from gazewise.formats import intervals
from gazewise.formats.column_maps import MapSource, built_in_map, candidate_maps
from gazewise.formats.label_rows import spans_of_rows, until_the_next
from gazewise.formats.layouts import clock_times, has_columns
from gazewise.formats.map_parts import Clock
from gazewise.formats.openlabel import DMD_NAMES, OFF_ROAD, read_openlabel
from gazewise.formats.recordings import naming_columns, role_of

Names: TypeAlias = "str | os.PathLike[str] | Mapping[str, str]"

_SMART_EYE_ZONES = [f"{kind}ClosestWorldIntersection.objectName" for kind in ("", "Filtered", "Estimated")]
_ZONE_COLUMNS = ["zone", "gaze_zone", "label", "Behavior", "Behaviour", "aoi", "location", "annotation"]
_ZONE_COLUMNS += _SMART_EYE_ZONES
_NOT_TIERS = {"task", "filepath"}


def read_labels(
    source: Source,
    *,
    zones: Iterable[str] = (),
    names: "Names | None" = None,
    column: str | None = None,
    rate_hz: float | None = None,
    column_map: "MapSource | None" = None,
) -> pl.DataFrame:
    """Read coded zones as a table of intervals.

    Args:
        source: A table with a row for each glance, change or frame; a file of BORIS, ELAN or OpenLABEL; or a tracker's
            log that has its own zones.
        zones: Zones' names. A label that differs from one only in case or punctuation takes its spelling.
        names: Renames labels: a dict, a TOML file, a table, or text such as `"forward=road,blink="`. A label that is
            mapped to nothing is left out.
        column: The column or tier that holds the zones.
        rate_hz: The frame rate, where the source counts frames.
        column_map: Describes the clock of another tracker's log.

    Returns:
        `zone`, `start_s` and `end_s`, and then the table's other columns as text.

    Examples:
        >>> coded = {"label": ["Forward", "radio"], "start": [0, 30], "stop": [29, 49]}
        >>> gazewise.read_labels(coded, rate_hz=10, names="forward=road,radio=center_stack").rows()
        [('road', 0.0, 3.0), ('center_stack', 3.0, 5.0)]
    """
    if rate_hz is not None and not 0 < rate_hz < np.inf:
        raise InputError(f"the frame rate must be above 0, not {rate_hz}")
    renames = {} if names is None else read_names(names)
    clocks = [clock for each in candidate_maps(column_map) for clock in each.time]
    with reading(source):
        usual: Mapping[str, str] = {}
        zones = list(zones)
        if is_path(source) and Path(source).suffix.lower() == ".json":
            labels, usual = read_openlabel(Path(source), column, rate_hz), DMD_NAMES
        else:
            known = set(map(name_key, [*zones, *renames]))
            labels = _read_table(source, column, rate_hz, clocks, known, declared=column_map is not None)
        labels = _renamed(labels, renames, zones, usual)
        if moments := labels["end_s"].null_count():
            notice(source, f"{moments} label(s) mark a moment and have no end, so they were passed over")
        labels = labels.drop_nulls("end_s")
        if labels.is_empty():
            raise InputError("it holds no labels")
        return labels


def _read_table(
    source: Source, column: str | None, rate_hz: float | None, clocks: list[Clock], known: set[str], declared: bool
) -> pl.DataFrame:
    clocks = [*clocks, Clock(column="time"), Clock(column="frame", unit="frames")]
    table = intervals.open_coded(source, [*_ZONE_COLUMNS, *(clock.column for clock in clocks), *filter(None, [column])])
    if not intervals.has_intervals(table):
        return _read_frames(source, table, column, _clocks_in(table, clocks, rate_hz), declared)
    data = intervals.read_intervals(table, rate_hz).data
    zone = _zone_column(table, column or _holder_of(data, known), data.columns[2:])
    zone = zone if zone in data.columns else name_key(zone)
    if zone not in data.columns[2:]:
        raise InputError(f"column '{column}' holds times; name the column that holds the zones")
    data = data.select(pl.col(zone).alias("zone"), *(name for name in data.columns if name not in (zone, "zone")))
    data = data.drop_nulls("zone")
    return data if data["end_s"].count() else until_the_next(data)


def _holder_of(data: pl.DataFrame, known: set[str]) -> str | None:
    """The one column, tier or modifier in which most labels are zones."""
    labels = {column.name: column.drop_nulls().unique() for column in data[:, 2:] if column.name != "role"}
    usual = [name for name in labels if name_key(name) in map(name_key, _ZONE_COLUMNS)]
    hits = {name: sum(name_key(label) in known for label in each) for name, each in labels.items()}
    holders = [name for name, count in hits.items() if 2 * count > len(labels[name]) and name not in _NOT_TIERS]
    return holders[0] if len(holders) == 1 and not any(hits[name] for name in usual) else None


def _zone_column(table: Table, column: str | None, candidates: list[str]) -> str:
    if column:
        return table.require(column)
    tiers = [name for name in candidates if name_key(name) not in _NOT_TIERS and not role_of(name)]
    if found := table.find(*_ZONE_COLUMNS) or (tiers[0] if len(tiers) == 1 else None):
        return found
    raise InputError(f"no column is called 'zone' (found {table.listing()}); rename one, or say which column to use")


def _clocks_in(table: Table, clocks: list[Clock], rate_hz: float | None) -> list[Clock]:
    # Smart Eye's TimeStamp and OpenFace's timestamp differ in case alone, and in unit by ten million.
    if not table.find(*_SMART_EYE_ZONES, "FrameNumber", "GazeHeading", "GazeDirection.x", "HeadHeading"):
        clocks = [clock for clock in clocks if clock not in built_in_map("smarteye").time]
    clocks = [clock for clock in clocks if has_columns(table, clock) and clock not in built_in_map("openface").time[1:]]
    if not clocks:
        raise InputError(f"no column holds times (found {table.listing()}); add time_s, or start_s and end_s")
    return [clock.model_copy(update={"rate_hz": rate_hz}) if clock.lacks_rate else clock for clock in clocks]


def _read_frames(source: Source, table: Table, column: str | None, clocks: list[Clock], declared: bool) -> pl.DataFrame:
    numbers: dict[str, str | None] = {}
    for clock in clocks:
        numbers |= {name: clock.units.get(name) for name in clock.needed if name not in numbers}
    times = [table.names[table.column(name, unit).index_in_table] for name, unit in numbers.items()]
    zone = _zone_column(table, column, [name for name in table.names if name not in times])
    others = naming_columns(table, besides=[*times, zone])
    stated = [clock.column for clock in clocks if declared and "unit" in clock.model_fields_set]
    rows = table.read(numbers, [zone, *others], declared=stated, recording=len(table.names) > 2)
    if rows.data.is_empty():
        raise InputError("there are no rows under the header")
    for reason, count in rows.left_out.items():
        notice(source, f"{count} left out ({reason})")
    time_s = clock_times(clocks, {name: rows.data[name].to_numpy() for name in numbers})
    if name_key(zone) in map(name_key, _SMART_EYE_ZONES):
        rows = replace(rows, data=rows.data.with_columns(pl.col(zone).replace("0", None)))
    return spans_of_rows(rows, time_s, zone, others).rename(intervals.kept_name)


def _renamed(
    labels: pl.DataFrame, names: Mapping[str, str], zones: list[str], usual: Mapping[str, str]
) -> pl.DataFrame:
    by_key = {name_key(old): new for old, new in names.items() if name_key(old)}
    spelling = {name_key(old): new for old, new in usual.items() if new in ("", *zones, OFF_ROAD if zones else "")}
    spelling |= {name_key(zone): zone for zone in zones if name_key(zone)}

    def rename(label: str) -> str:
        label = names.get(label, by_key.get(name_key(label), label))
        return label if label in zones else spelling.get(name_key(label), label)

    if len({zone.lower() for zone in zones}) == len(zones):
        labels = labels.with_columns(intervals.one_spelling(labels["zone"]))
    renames = {label: rename(label) for label in labels["zone"].drop_nulls().unique()}
    return labels.with_columns(pl.col("zone").replace(renames)).filter(pl.col("zone") != "")


def read_names(source: Names) -> dict[str, str]:
    """Labels to zones, from a mapping, "forward=road,phone=other", a TOML file, or a table with `label` and `zone`.

    A label that is mapped to nothing counts as unlabelled.
    """
    if isinstance(source, Mapping):
        return {str(old): new or "" for old, new in source.items()}
    if isinstance(source, str) and "=" in source and not os.path.exists(source):  # noqa: PTH110 (too long is no error)
        pairs = [pair.split("=") for pair in source.split(",") if pair.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise InputError(f"cannot read the names {source!r}; write them as forward=road,phone=other")
        return {old.strip(): new.strip() for old, new in pairs}
    with reading(source):
        if Path(source).suffix.lower() == ".toml":
            names = read_toml(Path(source))
            if not all(isinstance(new, str) for new in names.values()):
                raise InputError('every line must give a label and its zone, as in forward = "road"')
            return names
        rows = open_table(source, ["label", "zone"]).read(texts=["label", "zone"])
        rows.require_filled("label")
        if (twice := rows.data.unique()["label"].is_duplicated()).any():
            raise InputError(f"{twice.sum()} rows give different zones for one label; keep one")
        return dict(rows.data.fill_null("").iter_rows())
