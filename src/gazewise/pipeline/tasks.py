"""Which task windows belong to which recording, and NHTSA's criteria over them."""

from collections.abc import Collection, Sequence

import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.results import WHOLE_DRIVE
from gazewise.glances.nhtsa import judge_study

IS_TASK = pl.col("task") != WHOLE_DRIVE
_OWNER_COLUMNS = ("log", "file", "participant", "subject", "driver")
_EDGES = ("start_s", "end_s")


def share_out(windows: pl.DataFrame, recordings: Sequence[Collection[str]]) -> list[pl.DataFrame]:
    """The windows of each recording, which is known by any of several names.

    The first of _OWNER_COLUMNS that names any recording says whose each window is. With none, all are everyone's.
    """
    keys = [name for key in _OWNER_COLUMNS for name in windows.columns if name.lower() == key]
    keys = [key for key in keys if windows[key].is_not_null().any()]
    if not keys:
        return [windows] * len(recordings)
    keys = ["log"] if "log" in keys else keys
    for key in keys:
        owners = windows[key].str.to_lowercase().str.replace_all("\\", "/", literal=True)
        owned = [owners.is_in([name.lower() for name in names]).fill_null(False) for names in recordings]
        if any(rows.any() for rows in owned):
            return [windows.filter(rows | owners.is_null()) for rows in owned]
    is_one_persons = all(windows[key].drop_nulls().n_unique() == 1 for key in keys)
    if len(recordings) == 1 and is_one_persons and (key != "log" or not recordings[0]):
        return [windows]
    known = (
        ", ".join(max(names, key=lambda name: ("/" not in name, "." in name)) for names in recordings[:5] if names)
        or "a table, which has no name"
    )
    raise InputError(
        f"no '{key}' of the windows ({', '.join(owners.drop_nulls().unique(maintain_order=True)[:5])}) names a log "
        f"({known}); give the windows a 'log' column with each log's file name"
    )


def with_whole_drive(windows: pl.DataFrame | None, start_s: float, end_s: float) -> pl.DataFrame:
    """A window over the whole recording, then its tasks."""
    whole = pl.DataFrame({"task": [WHOLE_DRIVE], "start_s": [start_s], "end_s": [end_s]})
    if windows is None:
        return whole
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
    people = [tasks[name] for name in ("participant", "subject") if name in tasks.columns]
    whole = whole.with_columns(column.head(1) for column in people if column.n_unique() == 1)
    return pl.concat([whole, tasks], how="diagonal").select(pl.exclude(_EDGES), *_EDGES)


def judge_tasks(measures: pl.DataFrame, recording: pl.Expr) -> pl.DataFrame:
    """NHTSA's criteria for each task and condition. Where no participant is named, each recording is one."""
    who = pl.coalesce(*(name for name in ("participant", "subject") if name in measures.columns), recording)
    by = [name for name in ("task", "condition") if name in measures.columns]
    return judge_study(measures.filter(IS_TASK).with_columns(participant=who), "participant", by)
