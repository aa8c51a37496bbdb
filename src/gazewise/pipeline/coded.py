"""The measures of glances that a researcher has coded or corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin
from gazewise.drive.results import WHOLE_DRIVE
from gazewise.files.exports import write_table
from gazewise.files.output import refuse_overwriting
from gazewise.files.tables import Source, is_path, name_key, reading
from gazewise.formats.cabins import read_cabin
from gazewise.formats.labels import Names, read_labels, read_names
from gazewise.formats.windows import read_windows
from gazewise.glances.detect import in_order, tidy_glances
from gazewise.glances.measures import Measures, measure_glances
from gazewise.glances.nhtsa import judge_trials
from gazewise.glances.roles import UNKNOWN, roles_of
from gazewise.pipeline.score import refuse_strangers
from gazewise.pipeline.sources import PathLike, files_among, known_as, stem_of
from gazewise.pipeline.tasks import IS_TASK, judge_tasks, share_out, with_whole_drive

_RECORDING_COLUMNS = ("log", "participant", "subject", "observationid", "event", "trial", "task", "condition")
_GLANCE_COLUMNS = ("zone", "start_s", "end_s", "role", "cut")
_APART_S = 10.0  # between recordings that are laid end to end, so that no glance joins the next one's


@dataclass(frozen=True, eq=False)
class CodedResult:
    measures: pl.DataFrame  # a row for each recording and task
    zones: pl.DataFrame
    transitions: pl.DataFrame
    nhtsa: pl.DataFrame
    inputs: tuple[Path, ...] = ()

    def save(self, folder: PathLike) -> None:
        """As coded_measures.csv and so on, which leaves a drive's own tables in that folder alone."""
        paths = {name: Path(folder) / f"coded_{name}.csv" for name in ("zones", "transitions", "nhtsa", "measures")}
        refuse_overwriting(self.inputs, paths.values())
        for name, path in paths.items():
            write_table(getattr(self, name), path)


class _Recording(NamedTuple):
    source: Source
    about: dict[str, str | None]  # the columns that lead its results
    names: set[str]  # by which windows may call it
    intervals: pl.DataFrame


def analyze_glances(
    tables: "Source | Sequence[Source]",
    cabin: PathLike | Cabin = "sedan",
    *,
    windows: Source = None,
    by: Sequence[str] | None = None,
    names: "Names | None" = None,
    uncoded: str | None = None,
    column: str | None = None,
    rate_hz: float | None = None,
) -> CodedResult:
    """The measures of `analyze_drive`, from tables of glances in any form that `read_labels` takes.

    `by` names the columns that tell one table's recordings apart. `names` maps labels to the cabin's zones, or to new
    ones, which count as off the road. Time that no glance covers is unknown, or else spent on the zone `uncoded`.
    """
    sources = list(tables) if isinstance(tables, list | tuple) else [tables]
    roles, renames = roles_of(read_cabin(cabin)), {} if names is None else read_names(names)
    zones = list(dict.fromkeys(filter(None, [*roles, *renames.values(), UNKNOWN])))
    refuse_strangers([uncoded] if uncoded else [], zones)
    recordings: list[_Recording] = []
    for source, log in zip(sources, _log_names(sources), strict=True):
        coded = read_labels(source, zones=zones, names=renames, column=column, rate_hz=rate_hz)
        with reading(source):
            refuse_strangers(set(coded["zone"]), zones)
            recordings += _recordings(source, log, coded, by, has_windows=windows is not None)
    shares = None if windows is None else share_out(read_windows(windows), [each.names for each in recordings])
    parts = [_prepared(each, shares[i] if shares else None, roles, uncoded) for i, each in enumerate(recordings)]
    totals, *others = _measured_together(parts, [zone for zone in zones if zone != UNKNOWN])
    measures = judge_trials(totals, IS_TASK)
    nhtsa = judge_tasks(measures, pl.col("recording").cast(pl.String))
    measures, per_zone, transitions = (table.drop("recording") for table in (measures, *others))
    return CodedResult(measures, per_zone, transitions, nhtsa, files_among(*sources, windows, names, cabin))


def _log_names(sources: Sequence[Source]) -> list[str]:
    """A corrected p01/glances.csv is p01's."""
    if not sources:
        raise InputError("no tables of glances were given")
    paths = [Path(source if is_path(source) else f"table_{n}").absolute() for n, source in enumerate(sources, 1)]
    names = [path.parent.name if path.name.startswith("glances.") else stem_of(path) for path in paths]
    unique = len(set(names)) == len(names)
    return names if unique else [f"{path.parent.name}_{path.name}" for path in paths]


def _recordings(
    source: Source, log: str, coded: pl.DataFrame, by: Sequence[str] | None, has_windows: bool
) -> Iterator[_Recording]:
    extra = {name_key(name): name for name in coded.columns if name not in _GLANCE_COLUMNS}
    if has_windows:
        extra.pop("task", None)
    if missing := [name for name in by or () if name_key(name) not in extra]:
        raise InputError(f"there is no column '{missing[0]}' to tell recordings apart by")
    keys = [extra[key] for key in (_RECORDING_COLUMNS if by is None else map(name_key, by)) if key in extra]
    # What is the same throughout each recording (an age, a severity) describes it, and is carried along.
    varied = coded.group_by(keys or pl.lit(0)).agg(pl.exclude(keys).n_unique()).max()
    carried = [name for key, name in extra.items() if "duration" not in key and (name in keys or varied[name][0] == 1)]
    for intervals in coded.partition_by(keys) if keys else [coded]:
        described = {"log": log} | {name: intervals[name][0] for name in carried}
        names = {log, *(known_as(Path(source)) if is_path(source) else ())}
        names |= {described[key] or log for key in keys if key not in ("task", "condition")}
        yield _Recording(source, described, names, intervals)


def _prepared(
    recording: _Recording, tasks: pl.DataFrame | None, roles: dict[str, str], uncoded: str | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A recording's glances and windows."""
    where = ", ".join(f"{name} {value}" for name, value in recording.about.items())
    with reading(recording.source), about(where):
        intervals = recording.intervals.select("zone", "start_s", "end_s")
        _, starts_s, ends_s = in_order(intervals)
        first_s, last_s = starts_s[0], ends_s.max()
        windows = with_whole_drive(tasks, first_s, last_s)
        if uncoded:
            edges = {"start_s": [windows["start_s"].min(), *ends_s], "end_s": [*starts_s, windows["end_s"].max()]}
            intervals = pl.concat([intervals, pl.DataFrame({"zone": uncoded, **edges})])
        glances = tidy_glances(intervals, roles)
    described = {name: pl.lit(value, pl.String) for name, value in recording.about.items()}
    if recording.about.get("task"):
        windows = windows.drop("task")
    described = {name: value for name, value in described.items() if name not in windows.columns}
    return glances, windows.select(**described).join(windows, how="cross", maintain_order="right")


def _measured_together(parts: list[tuple[pl.DataFrame, pl.DataFrame]], zones: list[str]) -> Measures:
    """Recordings are laid end to end on one clock, since a thousand small tables take a thousand times as long."""
    shifts_s, free_s = [], 0.0
    for _, windows in parts:
        shifts_s.append(free_s - windows["start_s"].to_numpy().min())
        free_s = shifts_s[-1] + windows["end_s"].to_numpy().max() + _APART_S

    def laid_out(tables: list[pl.DataFrame]) -> pl.DataFrame:
        recording = pl.int_range(len(tables), eager=True).repeat_by(pl.Series(map(len, tables))).explode().drop_nulls()
        table = pl.concat(tables, how="diagonal").with_columns(
            recording=recording, own_start="start_s", own_end="end_s"
        )
        return table.with_columns(pl.col("start_s", "end_s") + pl.Series(shifts_s).gather(recording))

    glances, windows = (laid_out(list(tables)) for tables in zip(*parts, strict=True))
    windows = windows.with_columns(pl.col("task").fill_null(WHOLE_DRIVE))
    own = {"start_s": "own_start", "end_s": "own_end"}
    return Measures(
        *(table.with_columns(**own).drop(own.values()) for table in measure_glances(glances, windows, zones))
    )
