"""A recording's task windows, and NHTSA's criteria over them."""

from collections.abc import Collection

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.results import WHOLE_DRIVE
from gazewise.formats.clocks import days_behind_s
from gazewise.formats.recordings import NOBODY, columns_for, role_of
from gazewise.glances.nhtsa import judge_study

IS_TASK = pl.col("task") != WHOLE_DRIVE
MAIN_MEASURES = ("duration_s", "unknown_pct", "off_road_s", "off_road_pct", "off_road_glances")  # for a first look
_EDGES = ("start_s", "end_s")


def with_whole_drive(
    windows: pl.DataFrame | None, start_s: float, end_s: float, keys: Collection[str] = ()
) -> pl.DataFrame:
    """A window over the whole recording, then its tasks. `keys` are the columns by which they were matched."""
    whole = pl.DataFrame({"task": [WHOLE_DRIVE], "start_s": [start_s], "end_s": [end_s]})
    if windows is None:
        return whole
    windows = windows.with_columns(pl.col(_EDGES) + days_behind_s(np.array(windows["start_s"]), start_s, end_s))
    if len(windows) and windows.filter(pl.col("end_s") > start_s, pl.col("start_s") < end_s).is_empty():
        raise InputError(
            f"the windows run from {windows['start_s'].min()!s} to {windows['end_s'].max()!s} s, but the recording "
            f"from {start_s:.3f} to {end_s:.3f} s; give the windows on the recording's own clock"
        )
    if "task" in windows.columns and WHOLE_DRIVE in windows["task"]:
        raise InputError(f"'{WHOLE_DRIVE}' is the name of the rows for the whole recording; rename that task")
    numbered = pl.format("task_{}", pl.int_range(1, pl.len() + 1))
    tasks = windows.with_columns(task=pl.coalesce("task", numbered) if "task" in windows.columns else numbered)
    tasks = tasks.drop("log", strict=False).with_columns(pl.exclude(*_EDGES, "log").cast(pl.String))
    about = [column for column in tasks if column.name != "task" and (role_of(column.name) or column.name in keys)]
    alike = [column for column in about if column.str.to_lowercase().n_unique() == 1]
    whole = whole.with_columns(column.head(1) for column in alike)
    return pl.concat([whole, tasks], how="diagonal").select(pl.exclude(_EDGES), *_EDGES)


def judge_tasks(measures: pl.DataFrame, recording: pl.Expr, keys: Collection[str] = ()) -> pl.DataFrame:
    """NHTSA's criteria for each task and condition. Where no participant is named, each recording is one.

    Of the `keys` whose names do not say what they hold, the most varied is the participant and the rest are conditions.
    """
    trials = measures.filter(IS_TASK)
    unnamed = [name for name in keys if name in trials.columns and name != "task" and not role_of(name)]
    unnamed.sort(key=lambda name: trials[name].n_unique())
    people = columns_for("person", trials.columns)
    if not any(trials[name].count() for name in people) and unnamed:
        people = [unnamed.pop()]
    spelt = [pl.col(name).str.to_lowercase() for name in people]
    who = pl.coalesce(*(pl.when(~name.is_in(NOBODY)).then(name) for name in spelt), recording)
    by = ["task", *columns_for("condition", trials.columns), *unnamed]
    return judge_study(trials.with_columns(who.alias("#who")), "#who", by)
