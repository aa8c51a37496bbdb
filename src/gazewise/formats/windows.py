"""Task windows: the spans of a drive to measure separately."""

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import Rows, Source, notice, reading
from gazewise.formats import elan
from gazewise.formats.intervals import open_coded, read_intervals
from gazewise.formats.recordings import role_of


def read_windows(source: Source) -> pl.DataFrame:
    """Read task windows: the spans of a drive that are measured on their own.

    Args:
        source: A table with a start and an end for each window, or a file of BORIS or ELAN.

    Returns:
        `start_s` and `end_s`, and then the other columns, such as task and participant, as text.

    Examples:
        >>> gazewise.read_windows({"task": ["radio"], "start": ["1:00"], "end": ["1:30"]}).rows()
        [(60.0, 90.0, 'radio')]
    """
    with reading(source):
        table = open_coded(source, ["task", "participant"])
        rows = read_intervals(table)
        if rows.data["end_s"].null_count() == len(rows.data):
            raise InputError(f"no row has an end (found {table.listing()}); add end_s, or code the tasks as states")
        if moments := rows.data["end_s"].null_count():
            notice(source, f"{moments} point event(s) are no windows, and were passed over")
            rows = rows.filter(rows.data["end_s"].is_not_null())
        if elan.is_export(table):
            rows = _of_task_tier(rows)
        empty = (rows.data["end_s"] == rows.data["start_s"]).arg_true()
        if len(empty):
            raise InputError(f"{rows.place(empty[0])}: the window ends where it starts; correct or remove it")
        if table.has("Behavior") and not table.has("task"):  # coded in BORIS
            return rows.data.rename({table.require("Behavior"): "task"})
        return rows.data


def _of_task_tier(rows: Rows) -> Rows:
    """In ELAN every annotation of every tier has a row."""
    tiers = [name for name in rows.data.columns[2:] if not role_of(name) and name != "File Path"]
    tasks = [name for name in tiers if name == "task"] or [name for name in tiers if "task" in name.lower()] or tiers
    if len(tasks) != 1:
        raise InputError(f"it is not clear which tier holds the tasks (found {', '.join(tiers)}); call that one 'task'")
    rows = rows.filter(rows.data[tasks[0]].is_not_null())
    if rows.data.is_empty():
        raise InputError(f"tier '{tasks[0]}' has no annotations with text; name each task")
    data = rows.data.rename({tasks[0]: "task"})
    return Rows(data.select(column for column in data if column.count()), rows.lines, rows.noun)
