"""The measures of glances that a researcher has coded or corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.core.views import Viewable, counted
from gazewise.drive.cabin import Cabin
from gazewise.drive.results import WHOLE_DRIVE
from gazewise.files.exports import write_table
from gazewise.files.output import claimed, refuse_overwriting
from gazewise.files.tables import Source, is_path, notice, reading
from gazewise.files.units import name_key
from gazewise.formats.cabins import read_cabin
from gazewise.formats.labels import Names, read_labels, read_names
from gazewise.formats.matching import match_rows
from gazewise.formats.recordings import Recording, columns_for, role_of, stem_of
from gazewise.formats.windows import read_windows
from gazewise.glances.detect import in_order, tidy_glances
from gazewise.glances.measures import Measures, measure_glances
from gazewise.glances.nhtsa import judge_trials
from gazewise.glances.roles import UNKNOWN, roles_of
from gazewise.pipeline.labelled import refuse_strangers
from gazewise.pipeline.results import is_unreliable, log_of
from gazewise.pipeline.score import on_or_off
from gazewise.pipeline.sources import PathLike, files_among
from gazewise.pipeline.tasks import IS_TASK, MAIN_MEASURES, judge_tasks, with_whole_drive

_TRIAL_COLUMNS = ("event", "trial", "task")
_GLANCE_COLUMNS = ("zone", "start_s", "end_s", "role", "cut")
_APART_S = 10.0  # between recordings that are laid end to end, so that no glance joins the next one's


@dataclass(frozen=True, eq=False, repr=False)
class CodedResult(Viewable):
    """What `analyze_glances` found, as Polars tables.

    Attributes:
        measures: A row for each recording and task.
        zones: A row for each of those and each zone.
        transitions: How often the eyes went from each zone to each other.
        nhtsa: NHTSA's criteria for each task and condition.
        inputs: The files that were read, which `save` will not overwrite.
        matched: For each recording, which of the windows it has.

    Examples:
        >>> coded = {"zone": ["road", "center_stack", "road"], "start_s": [0, 4, 5.5], "end_s": [4, 5.5, 10]}
        >>> result = gazewise.analyze_glances(coded)
        >>> result.save("results")
    """

    measures: pl.DataFrame
    zones: pl.DataFrame
    transitions: pl.DataFrame
    nhtsa: pl.DataFrame
    inputs: tuple[Path, ...] = ()
    matched: dict[str, str] = field(default_factory=dict)

    def save(self, folder: PathLike) -> None:
        """Write the tables as `coded_measures.csv` and so on.

        Args:
            folder: Where to write. A drive's own tables in that folder are left alone.
        """
        paths = {name: Path(folder) / f"coded_{name}.csv" for name in ("zones", "transitions", "nhtsa", "measures")}
        refuse_overwriting(self.inputs, paths.values())
        with claimed(Path(folder)):
            for path in paths.values():  # so that a failed write leaves none of an earlier run's
                path.unlink(missing_ok=True)
            for name, path in paths.items():
                write_table(getattr(self, name), path)

    def _headline(self) -> str:
        return f"{counted(self.measures['log'].n_unique(), 'table')}, {counted(len(self.measures), 'row')} of measures"

    def _details(self) -> list[pl.DataFrame]:
        return [
            self.measures.select(*self.measures.columns[: self.measures.columns.index("start_s")], *MAIN_MEASURES),
            self.nhtsa,
        ]


class _Recording(NamedTuple):
    source: Source
    about: dict[str, str | None]  # the columns that lead its results
    known_as: Recording  # to windows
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
    """Measure glances that were coded or corrected, by the same rules as `analyze_drive`.

    Args:
        tables: One table of glances or a list of them, in any form that `read_labels` takes.
        cabin: Gives the zones and their roles.
        windows: Tasks to measure on their own, in any form that `read_windows` takes.
        by: The columns that tell one table's recordings apart. By default those with names such as `participant`.
        names: Maps labels to the cabin's zones, or to new ones, which count as off the road.
        uncoded: The zone of the time that no glance covers. By default that time is unknown.
        column: The column or tier that holds the zones.
        rate_hz: The frame rate, where the tables count frames.

    Returns:
        The measures of each recording and task.

    Examples:
        >>> coded = {"zone": ["road", "center_stack", "road"], "start_s": [0, 4, 5.5], "end_s": [4, 5.5, 10]}
        >>> result = gazewise.analyze_glances(coded)
        >>> result.measures["off_road_s"].to_list()
        [1.5]
    """
    sources = list(tables) if isinstance(tables, list | tuple) else [tables]
    roles, renames = roles_of(read_cabin(cabin)), {} if names is None else read_names(names)
    zones = list(dict.fromkeys(filter(None, [*roles, *renames.values(), UNKNOWN])))
    refuse_strangers([uncoded] if uncoded else [], zones)
    recordings: list[_Recording] = []
    for source, log in zip(sources, _log_names(sources), strict=True):
        coded = read_labels(source, zones=zones, names=renames, column=column, rate_hz=rate_hz)
        with reading(source):
            if sides := on_or_off(set(coded["zone"]), zones):
                coded, zones = (
                    coded.with_columns(pl.col("zone").replace(sides)),
                    [*zones, *{*sides.values()} - {*zones}],
                )
            refuse_strangers(set(coded["zone"]), zones)
            recordings += _recordings(source, log, coded, by, has_windows=windows is not None)
    match = None
    if windows is not None:
        tasks = read_windows(windows)
        with reading(windows):
            match = match_rows(tasks, [each.known_as for each in recordings])
    keys = match.columns if match else []
    parts = [
        _prepared(each, match.shares[i] if match else None, keys, roles, uncoded) for i, each in enumerate(recordings)
    ]
    totals, *others = _measured_together(parts, [zone for zone in zones if zone != UNKNOWN])
    measures = judge_trials(totals, IS_TASK & ~pl.col("recording").is_in(_unreliable(recordings)))
    observations = [name for name in columns_for("file", measures.columns) if name != "log"]
    nhtsa = judge_tasks(measures, pl.coalesce(*observations, pl.col("recording").cast(pl.String)), keys)
    measures, per_zone, transitions = (table.drop("recording") for table in (measures, *others))
    matched = {each.known_as.name: match.describe(i) for i, each in enumerate(recordings)} if match else {}
    return CodedResult(measures, per_zone, transitions, nhtsa, files_among(*sources, windows, names, cabin), matched)


def _unreliable(recordings: list[_Recording]) -> list[int]:
    """Glances that cannot be relied on neither pass nor fail, here as in the drive that they came from."""
    paths = {Path(each.source) for each in recordings if is_path(each.source)}
    for path in (poor := sorted(filter(is_unreliable, paths))):
        notice(path, "its drive's verdict is poor and it has not been corrected, so NHTSA's criteria are not judged")
    return [number for number, each in enumerate(recordings) if is_path(each.source) and Path(each.source) in poor]


def tells_recordings_apart(column: str) -> bool:
    return bool(role_of(column)) or name_key(column) in _TRIAL_COLUMNS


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
    usual = list(filter(tells_recordings_apart, extra))
    keys = [extra[key] for key in (usual if by is None else map(name_key, by))]
    # What is the same throughout each recording (an age, a severity) describes it, and is carried along.
    varied = coded.group_by(keys or pl.lit(0)).agg(pl.exclude(keys).n_unique()).max()
    carried = [name for key, name in extra.items() if "duration" not in key and (name in keys or varied[name][0] == 1)]
    path = Path(source).absolute() if is_path(source) else None
    if path and path.name.startswith("glances."):  # a drive's own go by the name of its log
        path = log_of(path.parent) or path
    for intervals in coded.partition_by(keys) if keys else [coded]:
        described = {"log": log} | {name: intervals[name][0] for name in carried}
        aliases = [value for key in keys if key != "task" and (value := described[key])]
        known_as = Recording(" ".join(aliases) or log, path, (log, *aliases))
        yield _Recording(source, described, known_as, intervals)


def _prepared(
    recording: _Recording, tasks: pl.DataFrame | None, keys: list[str], roles: dict[str, str], uncoded: str | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A recording's glances and windows."""
    where = ", ".join(f"{name} {value}" for name, value in recording.about.items())
    with reading(recording.source), about(where):
        intervals = recording.intervals.select("zone", "start_s", "end_s")
        _, starts_s, ends_s = in_order(intervals)
        first_s, last_s = starts_s[0], ends_s.max()
        windows = with_whole_drive(tasks, first_s, last_s, keys)
        if uncoded:
            edges = {"start_s": [windows["start_s"].min(), *ends_s], "end_s": [*starts_s, windows["end_s"].max()]}
            intervals = pl.concat([intervals, pl.DataFrame({"zone": uncoded, **edges})])
        glances = tidy_glances(intervals, roles)
    described = {name: pl.lit(value, pl.String) for name, value in recording.about.items()}
    windows = windows.with_columns(  # the whole drive is theirs too
        pl.col(name).fill_null(value) for name, value in described.items() if name in windows.columns and name != "task"
    )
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
