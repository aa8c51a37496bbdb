"""Estimated zones, or one coder's, against coded labels."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin
from gazewise.drive.results import DriveTables
from gazewise.files.tables import Source, is_path, notice, reading
from gazewise.files.units import name_key
from gazewise.formats.cabins import read_cabin
from gazewise.formats.column_maps import MapSource
from gazewise.formats.labels import Names, read_labels, read_names
from gazewise.formats.openlabel import OFF_ROAD
from gazewise.formats.recordings import Recording
from gazewise.glances.agreement import Agreement, NothingToCompare, compare_zones, pooled
from gazewise.glances.roles import UNKNOWN, roles_of
from gazewise.pipeline.label_shares import label_files, of_subject, own_labels, study_labels
from gazewise.pipeline.labelled import refuse_strangers, zones_at_frames
from gazewise.pipeline.offset import find_offset_s
from gazewise.pipeline.score_result import ScoreResult
from gazewise.pipeline.scored import CODER_RATE_HZ, Scored, coded_drives, estimated_drives
from gazewise.pipeline.sources import PathLike, files_among

_ON_OR_OFF = {"on": "road", "onroad": "road", "road": "road", "off": OFF_ROAD, "offroad": OFF_ROAD}


def score_zones(
    result: "DriveTables | Source",
    labels: Source,
    *,
    names: "Names | None" = None,
    merge: "Names | None" = None,
    offset_s: float | Literal["auto"] = 0.0,
    subject: str | None = None,
    column: str | None = None,
    rate_hz: float | None = None,
    column_map: "MapSource | None" = None,
    cabin: PathLike | Cabin = "sedan",
) -> ScoreResult:
    """Compare estimated zones, or one coder's, with coded labels. Known looks are left out.

    Args:
        result: A `DriveResult`, its folder or its frames; a study's folder; or another coder's labels.
        labels: Labels in any form that `read_labels` takes, or a folder of such files. Labels that say only on or off
            the road are compared as such.
        names: Renames the labels, as in `read_labels`.
        merge: Joins zones on both sides, in the same form, for a coding that is coarser than the cabin.
        offset_s: A label's time plus this is the log's time. `"auto"` finds it for each drive.
        subject: Whose labels to take, of several people's. By default those that name the drive's log.
        column: The column or tier that holds the zones.
        rate_hz: The frame rate, where labels count frames.
        column_map: Describes the clock of another tracker's log.
        cabin: Gives the zones when two coders are compared.

    Returns:
        The agreement over all frames, with each drive's figures in `drives`.

    Examples:
        >>> drive = gazewise.simulate_drive(minutes=3)
        >>> labels = {"time_s": drive.log.time_s, "zone": drive.labels}
        >>> gazewise.score_zones(gazewise.analyze_drive(drive.log), labels).accuracy_pct > 80
        True
    """
    if offset_s != "auto" and (isinstance(offset_s, str) or not np.isfinite(offset_s)):
        raise InputError(f"the offset must be a number of seconds or 'auto', not {offset_s!r}")
    joined = {} if merge is None else read_names(merge)
    read = partial(read_labels, names=names, column=column, rate_hz=rate_hz, column_map=column_map)
    renames, roles = {} if names is None else read_names(names), roles_of(read_cabin(cabin))
    drives = estimated_drives(result, coders_words=renames.keys() - {*roles, UNKNOWN})
    if not drives:
        roles |= {zone: "other" for zone in renames.values() if zone not in (*roles, UNKNOWN, "")}
        zones = [*roles, UNKNOWN, *joined.values()]
        coded = read(result, zones=zones)
        with reading(result):
            sides = on_or_off(set(coded["zone"]), zones)
            refuse_strangers(set(coded["zone"]), [*zones, *sides])
            drives = coded_drives(result, of_subject(coded, subject), roles, sides)
    roles = {zone: role for drive in drives for zone, role in drive.roles.items()}
    zones = [*roles, UNKNOWN, *joined.values()]
    refuse_strangers(joined, zones)
    codings = _codings(labels, partial(read, zones=zones), [drive.recording for drive in drives], subject)
    with reading(labels):
        used = {zone for _, coded in codings.values() for zone in coded["zone"].unique()} - {UNKNOWN}
        final, numbers = _numbered(roles, joined, used)
    off_road = {zone for zone in final if roles.get(zone) != "road"}

    agreements = {}
    for drive, (source, coded) in ((drives[number], coding) for number, coding in codings.items()):
        with reading(source), about(drive.recording.name) if len(drives) > 1 else nullcontext():
            try:
                agreements[drive.recording.name] = _compare(drive, coded, offset_s, final, numbers, off_road)
            except NothingToCompare as error:
                if len(codings) == 1:
                    raise
                notice(source, f"{drive.recording.name} is not scored: {error}")
    if not agreements:
        raise InputError("no drive could be scored")
    agreement = pooled(agreements) if len(drives) > 1 else agreements.popitem()[1]
    return ScoreResult._of(agreement, files_among(result, names, merge, *(source for source, _ in codings.values())))


def _codings(
    labels: Source, read: Callable[[Source], pl.DataFrame], recordings: Sequence[Recording], subject: str | None
) -> dict[int, tuple[Source, pl.DataFrame]]:
    """By the number of each recording that has labels: where they came from, and the labels."""
    if is_path(labels) and Path(labels).is_dir():
        files = label_files(Path(labels), recordings)
    elif len(recordings) == 1:
        files = {0: labels}
    else:
        coded = read(labels)
        with reading(labels):
            return {
                number: (labels, share) for number, share in study_labels(labels, coded, recordings, subject).items()
            }
    codings = {}
    for number, source in files.items():
        coded = read(source)
        with reading(source):
            codings[number] = source, own_labels(source, coded, recordings[number], subject)
    return codings


def _numbered(roles: Mapping[str, str], joined: dict[str, str], used: set[str]) -> tuple[list[str], dict[str, int]]:
    """The zones that are compared, and the number among them of every zone and label."""
    zones = [*roles, UNKNOWN, *joined.values()]
    sides = on_or_off(used, zones)
    refuse_strangers(used, [*zones, *sides])
    if sides or OFF_ROAD in roles:
        joined = {zone: "road" if roles.get(joined.get(zone, zone)) == "road" else OFF_ROAD for zone in roles} | sides
    final = list(dict.fromkeys(joined.get(zone, zone) or UNKNOWN for zone in [*roles, UNKNOWN]))
    return final, {zone: final.index(joined.get(zone, zone) or UNKNOWN) for zone in {*zones, *used} - {""}}


def _compare(
    drive: Scored,
    coded: pl.DataFrame,
    offset_s: float | Literal["auto"],
    labels: list[str],
    numbers: Mapping[str, int],
    off_road: Collection[str],
) -> Agreement:
    time_s, zone, known = drive.frames()
    said, facts = zone.replace_strict(numbers, return_dtype=pl.Int64).fill_null(-1).to_numpy(), {}
    if offset_s == "auto":
        telling = np.where(known | (said == numbers[UNKNOWN]), -1, said)
        offset_s = facts["offset_s"] = find_offset_s(time_s, telling, coded.filter(pl.col("zone") != UNKNOWN), numbers)
    agreement = compare_zones(time_s, said, zones_at_frames(coded, time_s, offset_s, numbers), labels, off_road, known)
    if drive.is_coded:
        theirs = coded.filter(pl.col("zone") != UNKNOWN)
        both_s = float((theirs["end_s"] - theirs["start_s"]).sum()) + zone.count() / CODER_RATE_HZ
        facts["one_coder_only_s"] = max(round(float(both_s - 2 * agreement.coded_s.sum()), 1), 0)
    return replace(agreement, facts=agreement.facts | facts)


def on_or_off(labels: Collection[str], zones: Collection[str]) -> dict[str, str]:
    """Each label as road or off_road, if they say no more than that and are not all zones."""
    labels = set(labels) - {UNKNOWN}
    if labels <= set(zones) or not all(name_key(label) in _ON_OR_OFF for label in labels):
        return {}
    return {label: _ON_OR_OFF[name_key(label)] for label in labels}
