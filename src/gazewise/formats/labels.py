"""Zones that people coded or corrected, or that a calibrated tracker reported, as one table of intervals."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.settings import read_toml
from gazewise.files.tables import Source, Table, is_path, name_key, open_table, reading
from gazewise.formats import intervals
from gazewise.formats.column_maps import BUILT_IN_MAPS, Clock, MapSource, built_in_map, read_column_map
from gazewise.formats.log_checks import repeated_times
from gazewise.formats.logs import clock_times
from gazewise.formats.openlabel import DMD_NAMES, read_openlabel

Names: TypeAlias = "str | os.PathLike[str] | Mapping[str, str]"

_SMART_EYE_ZONES = [f"{kind}ClosestWorldIntersection.objectName" for kind in ("", "Filtered", "Estimated")]
_ZONE_COLUMNS = ["zone", "gaze_zone", "label", "Behavior", "Behaviour", "aoi", "location", "annotation"]
_ZONE_COLUMNS += _SMART_EYE_ZONES
_NOT_TIERS = {"task", "log", "participant", "condition", "subject", "file", "filepath"}
_GAP_STEPS, _GAP_S = 4, 0.25  # a step longer than both is a gap, which no label covers


def read_labels(
    source: Source,
    *,
    zones: Iterable[str] = (),
    names: "Names | None" = None,
    column: str | None = None,
    rate_hz: float | None = None,
    column_map: "MapSource | None" = None,
) -> pl.DataFrame:
    """`zone`, `start_s` and `end_s`, then any other columns of a table of intervals, as text.

    The source has a row for each glance or frame, or is an export of BORIS or ELAN, OpenLABEL, or a tracker's log
    (whose clock a `column_map` may describe). `column` names the column or tier with the zones, and `rate_hz` turns
    frame numbers into times. Labels are renamed by `names`, and then take the spelling of `zones`.
    """
    if rate_hz is not None and not 0 < rate_hz < np.inf:
        raise InputError(f"the frame rate must be above 0, not {rate_hz}")
    renames = {} if names is None else read_names(names)
    maps = [built_in_map(name) for name in BUILT_IN_MAPS] if column_map is None else [read_column_map(column_map)[0]]
    clocks = [clock for each in maps for clock in each.time]
    with reading(source):
        usual: Mapping[str, str] = {}
        if is_path(source) and Path(source).suffix.lower() == ".json":
            labels, usual = read_openlabel(Path(source), column, rate_hz), DMD_NAMES
        else:
            labels = _read_table(source, column, rate_hz, clocks)
        labels = _renamed(labels, renames, list(zones), usual)
        if labels.is_empty():
            raise InputError("it holds no labels")
        return labels


def _read_table(source: Source, column: str | None, rate_hz: float | None, clocks: list[Clock]) -> pl.DataFrame:
    clocks = [*clocks, Clock(column="time"), Clock(column="time_ms", unit="ms")]
    if rate_hz:
        clocks.append(Clock(column="frame", unit="frames", rate_hz=rate_hz))
    expected = [*intervals.EXPECTED, *_ZONE_COLUMNS, *(clock.column for clock in clocks), *filter(None, [column])]
    table = open_table(source, expected)
    if header := _old_boris_header(table.names):
        table = open_table(source, [], headless=header)
    if intervals.has_intervals(table):
        rows = intervals.read_intervals(table, rate_hz)
        zone = _zone_column(table, column, rows.data.columns[2:])
        zone = zone if zone in rows.data.columns else name_key(zone)
        others = [name for name in rows.data.columns if name not in (zone, "zone")]
        return rows.data.select(pl.col(zone).alias("zone"), *others)
    # Smart Eye's TimeStamp and OpenFace's timestamp differ in case alone, and in unit by ten million.
    smart_eye = table.find(*_SMART_EYE_ZONES, "FrameNumber", "GazeHeading", "GazeDirection.x", "HeadHeading")
    clocks = [clock for clock in clocks if table.has(*clock.needed)]
    if not smart_eye:
        clocks = [clock for clock in clocks if clock not in built_in_map("smarteye").time]
    if not clocks:
        advice = "give the frame rate" if table.has("frame") else "add time_s, or start_s and end_s"
        raise InputError(f"no column holds times (found {table.listing()}); {advice}")
    return _read_frames(table, column, clocks)


def _old_boris_header(cells: list[str]) -> list[str]:
    """Old aggregated exports have no header, and a varying number of columns before these."""
    kind = next((index for index, cell in enumerate(cells) if cell in ("STATE", "POINT")), 0)
    if kind < 5:
        return []
    known = ["Subject", "Behavior", "Behavioral category", "Modifiers", "Behavior type", "Start (s)", "Stop (s)"]
    return ["Observation id", *[""] * (kind - 5), *known]


def _zone_column(table: Table, column: str | None, candidates: list[str]) -> str:
    if column:
        return table.require(column)
    tiers = [name for name in candidates if name_key(name) not in _NOT_TIERS]
    if found := table.find(*_ZONE_COLUMNS) or (tiers[0] if len(tiers) == 1 else None):
        return found
    raise InputError(f"no column is called 'zone' (found {table.listing()}); rename one, or say which column to use")


def _read_frames(table: Table, column: str | None, clocks: list[Clock]) -> pl.DataFrame:
    """A row for each frame: each run of one label lasts until the next frame."""
    numbers = list(dict.fromkeys(name for clock in clocks for name in clock.needed))
    times = set(map(name_key, numbers))
    zone = _zone_column(table, column, [name for name in table.names if name_key(name) not in times])
    rows = table.read(numbers, [zone], recording=len(table.names) > 2)
    if rows.data.is_empty():
        raise InputError("there are no rows under the header")
    time_s = clock_times(clocks, {name: rows.data[name].to_numpy() for name in numbers})
    if (untimed := np.isnan(time_s)).any():
        raise InputError(f"{rows.place(int(untimed.argmax()))}: the row has no time; correct or remove it")
    fresh = ~repeated_times(time_s, rows.place)
    time_s, label = time_s[fresh], rows.data[zone].filter(fresh)
    if name_key(zone) in map(name_key, _SMART_EYE_ZONES):
        label = label.replace("0", None)
    steps = np.diff(time_s)
    usual_s = np.median(steps) if len(steps) else 0.0
    gap = np.append(steps > max(_GAP_STEPS * usual_s, _GAP_S), True)
    end_s = np.where(gap, time_s + usual_s, np.roll(time_s, -1))
    last = gap | label.ne_missing(label.shift(-1)).to_numpy()
    return pl.DataFrame({"zone": label.filter(last), "start_s": time_s[np.roll(last, 1)], "end_s": end_s[last]})


def _renamed(
    labels: pl.DataFrame, names: Mapping[str, str], zones: list[str], usual: Mapping[str, str]
) -> pl.DataFrame:
    by_key = {name_key(old): new for old, new in names.items() if name_key(old)}
    spelling = {name_key(old): new for old, new in usual.items() if not new or new in zones}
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
