"""A drive's estimated zones against coded labels."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.results import DriveTables
from gazewise.files.exports import write_json, write_table
from gazewise.files.output import claimed, refuse_overwriting
from gazewise.files.tables import Source, is_path, notice, open_table, reading
from gazewise.files.units import name_key
from gazewise.formats.column_maps import MapSource
from gazewise.formats.labels import Names, read_labels, read_names
from gazewise.formats.matching import match_rows
from gazewise.formats.openlabel import OFF_ROAD
from gazewise.formats.recordings import Recording, columns_for, folded, stem_of
from gazewise.glances.agreement import Agreement, compare_zones
from gazewise.glances.roles import UNKNOWN
from gazewise.pipeline.labelled import refuse_strangers, zones_at_frames
from gazewise.pipeline.results import log_of, read_summary
from gazewise.pipeline.sources import PathLike

AGREEMENT_FILES = ("agreement.json", "agreement_zones.csv", "confusion.csv", "confusion.png")
_ON_OR_OFF = {"on": "road", "onroad": "road", "road": "road", "off": OFF_ROAD, "offroad": OFF_ROAD}


def score_zones(
    result: "DriveTables | Source",
    labels: Source,
    *,
    names: "Names | None" = None,
    merge: "Names | None" = None,
    offset_s: float = 0.0,
    subject: str | None = None,
    column: str | None = None,
    rate_hz: float | None = None,
    column_map: "MapSource | None" = None,
) -> Agreement:
    """Compare a drive's result, its folder or its frames with labels in any form that `read_labels` takes.

    `names` renames the labels, and `merge` then joins zones on both sides, for a coding coarser than the cabin.
    Labels that say only on or off the road are compared as such. A label's time plus `offset_s` is the log's time.
    Of several people's labels, those of `subject` are taken, or else those that name this drive's log.
    """
    time_s, said, roles, recording = _read_result(result)
    joined = {} if merge is None else read_names(merge)
    zones = [*roles, UNKNOWN, *joined.values()]
    coded = read_labels(labels, zones=zones, names=names, column=column, rate_hz=rate_hz, column_map=column_map)
    with reading(labels):
        refuse_strangers(joined, zones)
        coded = own_labels(labels, coded, recording, subject)
        used = set(coded["zone"]) - {UNKNOWN}
        if sides := on_or_off(used, zones):
            joined = {zone: "road" if roles.get(joined.get(zone, zone)) == "road" else OFF_ROAD for zone in roles}
            joined |= sides
        else:
            refuse_strangers(used, zones)
        final = list(dict.fromkeys(joined.get(zone, zone) or UNKNOWN for zone in [*roles, UNKNOWN]))
        numbers = {zone: final.index(joined.get(zone, zone) or UNKNOWN) for zone in {*zones, *used} - {""}}
        truth = zones_at_frames(coded, time_s, offset_s, numbers)
        off_road = {zone for zone in final if roles.get(zone) != "road"}
        return compare_zones(time_s, said.replace_strict(numbers).to_numpy(), truth, final, off_road)


def save_agreement(agreement: Agreement, folder: PathLike, inputs: Collection[Path] = ()) -> None:
    """Write AGREEMENT_FILES."""
    from gazewise.report.figures import confusion_figure, save_figure

    summary, zones, confusion, picture = paths = [Path(folder) / name for name in AGREEMENT_FILES]
    refuse_overwriting(inputs, paths)
    with claimed(Path(folder)):
        summary.unlink(missing_ok=True)
        write_table(agreement.zones, zones)
        write_table(agreement.confusion_table(), confusion)
        save_figure(confusion_figure(agreement.confusion, agreement.labels), picture)
        write_json({"format_version": 1, **agreement.summary()}, summary)


def on_or_off(labels: Collection[str], zones: Collection[str]) -> dict[str, str]:
    """Each label as road or off_road, if they say no more than that and are not all zones."""
    labels = set(labels) - {UNKNOWN}
    if labels <= set(zones) or not all(name_key(label) in _ON_OR_OFF for label in labels):
        return {}
    return {label: _ON_OR_OFF[name_key(label)] for label in labels}


def _read_result(result: "DriveTables | Source") -> tuple[np.ndarray, pl.Series, dict[str, str], Recording]:
    """Times, zones, the roles of the zones, and which drive it is."""
    if isinstance(result, DriveTables):
        log = next((path for path in getattr(result, "inputs", ()) if path.name == result.summary["log"]), None)
        recording = _recording(result.summary, log)
        return result.log.time_s, result.frames["zone"], result.summary["settings"]["roles"], recording
    if is_path(result) and Path(result).is_dir():
        result = Path(result) / "frames.csv"
        if not result.exists():
            raise InputError(f"{result.parent} holds no frames.csv; give the folder of one drive's results")
    summary = read_summary(Path(result).parent) if is_path(result) else None
    with reading(result):
        table = open_table(result, ["time_s", "zone"])
        rows = table.read(["time_s"], ["zone"])
        rows.require_filled("time_s", "zone")
        time_s, said = rows.data["time_s"].to_numpy(), rows.data["zone"].str.strip_prefix("'")
        if len(time_s) < 2 or (np.diff(time_s) <= 0).any():
            raise InputError("a drive's frames must have times that rise")
    zones = [*(name[2:] for name in table.names if name.startswith("p_")), *said.unique(maintain_order=True)]
    roles = {zone: "road" if zone == "road" else "other" for zone in zones if zone != UNKNOWN}
    if summary:
        log = log_of(Path(result).parent)
        return time_s, said, roles | summary["settings"]["roles"], _recording(summary, log)
    return time_s, said, roles, Recording("")


def _recording(summary: Mapping[str, Any], log: Path | None) -> Recording:
    names = (summary["log"], stem_of(Path(summary["log"]))) if summary["log"] else ()
    return Recording(summary["name"] or "", log, names)


def own_labels(source: Source, coded: pl.DataFrame, recording: Recording, subject: str | None = None) -> pl.DataFrame:
    """One drive's labels, from a table that may hold a whole study's, and several people's in each drive."""
    people = columns_for("person", coded.columns)
    owners = [*people, *columns_for("file", coded.columns)]
    if subject:
        hits = [[folded(value or "") == folded(subject) for value in coded[name]] for name in owners]
        if not any(map(any, hits)):
            raise InputError(f"no label is of {subject!r}; {_who_is_in(coded, owners)}")
        coded = coded.filter(next(filter(any, hits)))
        coded = coded.drop(name for name in owners if coded[name].n_unique() == 1)
    try:
        match = match_rows(coded, [recording])
    except InputError as error:
        named = _who_is_in(coded, [name for name in owners if name in coded.columns])
        raise InputError(f"{named}; say which is the subject of this drive. Otherwise: {error}") from None
    if match.passed_over:
        notice(source, f"took {match.describe(0)}")
    (coded,) = match.shares
    if several := [name for name in people if name in coded.columns and coded[name].drop_nulls().n_unique() > 1]:
        raise InputError(f"{_who_is_in(coded, several)}; say which of them is the subject of this drive")
    return coded


def _who_is_in(coded: pl.DataFrame, columns: list[str]) -> str:
    people = [name for column in columns for name in coded[column].drop_nulls().unique(maintain_order=True)[:10]]
    return f"the labels name {', '.join(people) or 'nobody'}"
