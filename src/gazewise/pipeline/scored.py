"""The side that is scored: a drive's frames, those of each drive in a study, or a coder's labels."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.results import DriveTables
from gazewise.files.tables import Source, is_path, open_table, reading
from gazewise.files.units import name_key
from gazewise.formats.clocks import DAY_S
from gazewise.formats.intervals import has_intervals, open_coded
from gazewise.formats.openlabel import OFF_ROAD
from gazewise.formats.recordings import Recording, role_of, stem_of
from gazewise.glances.roles import UNKNOWN
from gazewise.pipeline.labelled import as_typed, zones_at_frames
from gazewise.pipeline.results import log_of, read_summary

CODER_RATE_HZ = 100  # two coders are compared at moments this close: finer than any video that people code


class Frames(NamedTuple):
    time_s: np.ndarray
    zone: pl.Series  # null where a coder gave no label
    known: np.ndarray  # whether the user gave the zone to the estimator


class Scored(NamedTuple):
    recording: Recording
    roles: Mapping[str, str]
    frames: Callable[[], Frames]  # read when its turn comes, since a study's do not all fit in memory
    is_coded: bool = False


def estimated_drives(result: "DriveTables | Source", coders_words: Collection[str]) -> list[Scored]:
    """One drive or a study's. Empty if this is a coder's labels, as a table with any of the `coders_words` is."""
    if isinstance(result, DriveTables):
        log = next((path for path in getattr(result, "inputs", ()) if path.name == result.summary["log"]), None)
        known = np.zeros(len(result.log), bool) if result.estimate.known is None else result.estimate.known
        frames = Frames(result.log.time_s, result.frames["zone"], known)
        return [Scored(_recording(result.summary, log), result.summary["settings"]["roles"], lambda: frames)]
    if is_path(result) and Path(result).is_dir():
        return [_saved(folder / "frames.csv") for folder in _drive_folders(Path(result))]
    return [_saved(result)] if _holds_frames(result, coders_words) else []


def coded_drives(
    source: Source, coded: pl.DataFrame, roles: Mapping[str, str], sides: Mapping[str, str]
) -> list[Scored]:
    """The recordings in a coder's table. `sides` renames labels that say only on or off the road."""
    coded = coded.with_columns(pl.col("zone").replace(sides)).filter(pl.col("zone") != UNKNOWN)
    if coded.is_empty():
        raise InputError("it holds no labels but unknown")
    roles = {**roles, OFF_ROAD: "other"} if sides else roles
    keys, drives = [name for name in coded.columns if role_of(name)], []
    for rows in coded.partition_by(keys) if keys else [coded]:
        aliases = {name: value for name in keys if (value := rows[name][0])}
        name = " ".join(value for name, value in aliases.items() if coded[name].n_unique() > 1)
        recording = Recording(name, None, tuple(aliases.values()))
        drives.append(Scored(recording, roles, partial(_sampled, source, rows), is_coded=True))
    return drives


def _drive_folders(folder: Path) -> list[Path]:
    if (folder / "frames.csv").exists():
        return [folder]
    if not (study := folder / "study.csv").exists():
        raise InputError(
            f"{folder} holds no frames.csv or study.csv; give the folder of a drive's or a study's results"
        )
    with reading(study):
        names = open_table(study, ["log"]).read(texts=["log"]).data["log"]
    return [folder / name for name in as_typed(names).unique(maintain_order=True)]


def _holds_frames(source: Source, coders_words: Collection[str]) -> bool:
    """A zone for every frame of one recording is taken for a result, whoever made it."""
    if is_path(source) and Path(source).suffix.lower() == ".json":
        return False
    with reading(source):
        table = open_coded(source, ["time_s", "zone"])
        if any(name.startswith("p_") for name in table.names):
            return True
        if has_intervals(table) or not table.has("time_s", "zone"):
            return False
        _, zone, *owners = table.read(["time_s"], ["zone", *filter(role_of, table.names)]).data
    if zone.has_nulls() or "road" not in zone or set(map(name_key, zone.unique())) & set(map(name_key, coders_words)):
        return False
    lists_changes = (zone[1:] != zone[:-1]).all()
    return not lists_changes and all(owner.n_unique() == 1 for owner in owners)


def _saved(source: Source) -> Scored:
    if is_path(source) and (summary := read_summary(Path(source).parent)):
        recording = _recording(summary, log_of(Path(source).parent))
        return Scored(recording, summary["settings"]["roles"], partial(_read_frames, source))
    frames = _read_frames(source)
    named = [name[2:] for name in open_table(source, ["time_s", "zone"]).names if name.startswith("p_")]
    zones = [zone for zone in (*named, *frames.zone.unique(maintain_order=True)) if zone != UNKNOWN]
    return Scored(Recording(""), {zone: "road" if zone == "road" else "other" for zone in zones}, lambda: frames)


def _read_frames(source: Source) -> Frames:
    with reading(source):
        table = open_table(source, ["time_s", "zone"])
        rows = table.read(["time_s"], ["zone", *["known"] * table.has("known")])
        rows.require_filled("time_s", "zone")
        time_s = rows.data["time_s"].to_numpy()
        if len(time_s) < 2 or (np.diff(time_s) <= 0).any():
            raise InputError("a drive's frames must have times that rise")
    known = rows.data.get_column("known", default=pl.repeat("", len(time_s), eager=True))
    return Frames(time_s, as_typed(rows.data["zone"]), known.str.to_lowercase().eq_missing("true").to_numpy())


def _sampled(source: Source, coded: pl.DataFrame) -> Frames:
    first_s, last_s = coded["start_s"].to_numpy().min(), coded["end_s"].to_numpy().max()
    zones = coded["zone"].unique()
    with reading(source):
        if not 2 / CODER_RATE_HZ <= last_s - first_s <= DAY_S:
            raise InputError(f"one recording's labels run from {first_s:.13g} to {last_s:.13g} s; check their times")
        time_s = first_s + np.arange(round((last_s - first_s) * CODER_RATE_HZ)) / CODER_RATE_HZ
        numbers = zones_at_frames(coded, time_s, 0, {zone: number for number, zone in enumerate(zones)})
    return Frames(time_s, zones.extend_constant(None, 1).gather(numbers), np.zeros(len(time_s), bool))


def _recording(summary: Mapping[str, Any], log: Path | None) -> Recording:
    names = (summary["log"], stem_of(Path(summary["log"]))) if summary["log"] else ()
    return Recording(summary["name"] or "", log, names)
