"""known.csv, beside the drives' folders: the looks that the user has confirmed or corrected in these results."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin
from gazewise.files.exports import without_formulas
from gazewise.files.output import atomic
from gazewise.files.tables import notice, reading
from gazewise.formats.recordings import Recording, folded
from gazewise.glances.detect import in_order
from gazewise.pipeline.labelled import as_typed, overlaid, read_looks
from gazewise.pipeline.results import log_of

ANSWERS_FILE = "known.csv"
NO_ANSWERS = pl.DataFrame(schema={"log": pl.String, "zone": pl.String, "start_s": pl.Float64, "end_s": pl.Float64})


@dataclass(frozen=True, eq=False)
class Answers:
    """The known.csv of a folder of results, for the drives of one run. A drive is called as its folder is."""

    results: Path
    cabin: Cabin
    recordings: Sequence[Recording]

    @property
    def path(self) -> Path:
        return self.results / ANSWERS_FILE

    def read(self) -> pl.DataFrame:
        """Every row, with those of drives that are not in this run."""
        with reading(self.path):
            if not self.path.exists() or len(self.path.read_bytes().strip().splitlines()) < 2:
                return NO_ANSWERS
        looks = read_looks(self.path, self.cabin)
        if "log" not in looks.columns or looks["log"].has_nulls():
            raise InputError(
                f"{self.path} keeps the known looks of this folder's drives, so each row needs a 'log' with its "
                "drive's name; fill that in, or move the file elsewhere"
            )
        looks = looks.with_columns(as_typed(looks["log"]))
        return looks.select(pl.col("log").replace(self._other_names(set(looks["log"]))), pl.exclude("log"))

    def shares(self) -> list[pl.DataFrame]:
        """Each recording's rows, checked."""
        by_log = {name: rows for (name,), rows in self.read().partition_by("log", as_dict=True).items()}
        shares = [by_log.pop(each.name, NO_ANSWERS) for each in self.recordings]
        for share in filter(len, shares):
            with about(f"{self.path}: {share['log'][0]}"):
                in_order(share)
        if strays := [name for name in by_log if not os.path.isdir(self.results / str(name))]:  # noqa: PTH112
            notice(self.path, f"no drive here is called {', '.join(map(repr, strays[:8]))}, so those rows are not used")
        return shares

    def put(self, log: str, looks: pl.DataFrame, *, clearing: pl.DataFrame | None = None) -> pl.DataFrame:
        """Save one drive's looks over what was known of that time, or of `clearing`. Returns its earlier rows."""
        with FileLock(self.results / ".known.lock"):  # not the folder's, which a run may be holding
            rows = self.read()
            earlier = rows.filter(log=log)
            own = overlaid(earlier, looks.with_columns(log=pl.lit(log)), clearing)
            self._write(pl.concat([rows.filter(pl.col("log") != log), own], how="diagonal"))
        return earlier

    def _write(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return self.path.unlink(missing_ok=True)
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            without_formulas(rows.sort("log", "start_s")).write_csv(file)
            file.flush()
            os.fsync(file.fileno())  # unlike a result, an answer cannot be computed again

    def _other_names(self, names: set[str]) -> dict[str, str]:
        """A drive may be called by its log's file, or by the folder that it had in an earlier run."""
        renames = {}
        for name in names - {each.name for each in self.recordings}:
            if log := log_of(self.results / name):
                owners = [each for each in self.recordings if each.path and each.path.resolve() == log]
            else:
                owners = [each for each in self.recordings if folded(name) in each.own_names]
            if len(owners) == 1:
                renames[name] = owners[0].name
        return renames
