"""A drive's estimated zones against coded labels."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.results import DriveTables
from gazewise.files.exports import write_json, write_table
from gazewise.files.output import refuse_overwriting
from gazewise.files.tables import Source, is_path, name_key, open_table, reading
from gazewise.formats.column_maps import MapSource
from gazewise.formats.labels import Names, read_labels, read_names
from gazewise.glances.agreement import Agreement, compare_zones
from gazewise.glances.detect import in_order
from gazewise.glances.roles import UNKNOWN
from gazewise.pipeline.results import read_summary
from gazewise.pipeline.sources import PathLike, stem_of

AGREEMENT_FILES = ("agreement.json", "agreement_zones.csv", "confusion.csv", "confusion.png")
_ON_OR_OFF = {"on": "road", "onroad": "road", "road": "road", "off": "off_road", "offroad": "off_road"}
_LABEL_ROUNDING_S = 6e-4  # labels' times are often written to the millisecond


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
    time_s, said, roles, log_names = _read_result(result)
    joined = {} if merge is None else read_names(merge)
    zones = [*roles, UNKNOWN, *joined.values()]
    coded = read_labels(labels, zones=zones, names=names, column=column, rate_hz=rate_hz, column_map=column_map)
    with reading(labels):
        refuse_strangers(joined, zones)
        coded = _own_labels(coded, {subject} if subject else log_names, chosen=bool(subject))
        used = set(coded["zone"]) - {UNKNOWN}
        if used - set(zones) and all(name_key(label) in _ON_OR_OFF for label in used):
            joined = {zone: "road" if roles.get(joined.get(zone, zone)) == "road" else "off_road" for zone in roles}
            joined |= {label: _ON_OR_OFF[name_key(label)] for label in used}
        else:
            refuse_strangers(used, zones)
        final = list(dict.fromkeys(joined.get(zone, zone) or UNKNOWN for zone in [*roles, UNKNOWN]))
        numbers = {zone: final.index(joined.get(zone, zone) or UNKNOWN) for zone in {*zones, *used} - {""}}
        truth = _at_frames(coded, time_s, offset_s, numbers)
        off_road = {zone for zone in final if roles.get(zone) != "road"}
        return compare_zones(time_s, said.replace_strict(numbers).to_numpy(), truth, final, off_road)


def save_agreement(agreement: Agreement, folder: PathLike, inputs: Collection[Path] = ()) -> None:
    """Write AGREEMENT_FILES."""
    from gazewise.report.figures import confusion_figure, save_figure

    summary, zones, confusion, picture = paths = [Path(folder) / name for name in AGREEMENT_FILES]
    refuse_overwriting(inputs, paths)
    write_table(agreement.zones, zones)
    write_table(agreement.confusion_table(), confusion)
    save_figure(confusion_figure(agreement.confusion, agreement.labels), picture)
    write_json({"format_version": 1, **agreement.summary()}, summary)


def refuse_strangers(labels: Collection[str], zones: Collection[str]) -> None:
    """A misspelt or unmapped label would otherwise count as a look away from the road."""
    if strangers := sorted(set(labels) - set(zones)):
        raise InputError(
            f"these are not zones: {', '.join(map(repr, strangers[:20]))}. The zones are {', '.join(zones)}. Map each "
            f'label to one, or to nothing to leave it out, with names such as "{strangers[0]}=other"'
        )


def _read_result(result: "DriveTables | Source") -> tuple[np.ndarray, pl.Series, dict[str, str], set[str]]:
    """Times, zones, the roles of the zones, and the names of the drive."""
    if isinstance(result, DriveTables):
        return result.log.time_s, result.frames["zone"], result.summary["settings"]["roles"], _names_in(result.summary)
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
        return time_s, said, roles | summary["settings"]["roles"], _names_in(summary)
    return time_s, said, roles, set()


def _names_in(summary: Mapping[str, Any]) -> set[str]:
    return {summary["name"], summary["log"], stem_of(Path(summary["log"]))} if summary["log"] else set()


def _own_labels(coded: pl.DataFrame, names: set[str], *, chosen: bool) -> pl.DataFrame:
    owners = coded.select(key for key in ("log", "participant", "subject") if key in coded.columns)
    if not chosen and owners.unique().height <= 1:
        return coded
    for column in owners:
        if (own := column.str.to_lowercase().is_in([name.lower() for name in names])).any():
            return coded.filter(own)
    people = [name for column in owners for name in column.drop_nulls().unique(maintain_order=True)[:10]]
    raise InputError(f"the labels name {', '.join(people) or 'nobody'}; say which of them is the subject of this drive")


def _at_frames(coded: pl.DataFrame, time_s: np.ndarray, offset_s: float, numbers: Mapping[str, int]) -> np.ndarray:
    """The number of the zone coded at each frame, or -1."""
    names, start_s, end_s = in_order(coded)
    moment_s = time_s - offset_s + min(_LABEL_ROUNDING_S, np.diff(time_s).min(initial=1) / 2)
    latest = np.searchsorted(start_s, moment_s, "right") - 1
    covered = (latest >= 0) & (moment_s < end_s[latest])
    if not covered.any():
        raise InputError(
            f"the labels run from {start_s[0] + offset_s:.3f} to {end_s[-1] + offset_s:.3f} s, but the drive from "
            f"{time_s[0]:.3f} to {time_s[-1]:.3f} s; give an offset: the log's time at which the labels' clock is 0"
        )
    return np.where(covered, np.array([numbers[name] for name in names])[latest], -1)
