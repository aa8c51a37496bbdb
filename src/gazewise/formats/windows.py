"""Task windows: the spans of a drive to measure separately."""

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import Source, open_table, reading
from gazewise.formats.intervals import EXPECTED, read_intervals


def read_windows(source: Source) -> pl.DataFrame:
    """`start_s` and `end_s`, then the table's other columns (task, participant, condition) as text."""
    with reading(source):
        table = open_table(source, [*EXPECTED, "task", "participant"])
        rows = read_intervals(table)
        empty = (rows.data["end_s"] == rows.data["start_s"]).arg_true()
        if len(empty):
            raise InputError(f"{rows.place(empty[0])}: the window ends where it starts; correct or remove it")
        if table.has("Behavior") and not table.has("task"):  # coded in BORIS
            return rows.data.rename({table.require("Behavior"): "task"})
        return rows.data
