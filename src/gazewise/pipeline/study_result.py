"""What became of a study's logs, and the tables that cover them all."""

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import polars as pl

from gazewise.core.errors import InputError
from gazewise.core.views import Viewable, counted
from gazewise.files.exports import write_table
from gazewise.files.output import atomic, claimed, refuse_overwriting
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.sources import PathLike
from gazewise.pipeline.study_logs import STUDY_FILES
from gazewise.pipeline.tasks import MAIN_MEASURES, judge_tasks
from gazewise.report.methods import methods_text


@dataclass(frozen=True)
class Outcome:
    """What became of one log of a study.

    Attributes:
        log: The log's path.
        folder: The folder of its results.
        status: `analysed`; `unchanged` since an earlier run; `passed over`, as it holds windows or labels; or `failed`.
        summary: What its `summary.json` holds.
        error: Why it failed.
        tables: Its `measures` and `zones`.
        options: Its options, with its own rows of each table and what the other drives taught it.

    Examples:
        >>> gazewise.analyze_study("absent.csv", "results").outcomes[0].status
        'failed'
    """

    log: Path
    folder: Path
    status: Literal["analysed", "unchanged", "passed over", "failed"]
    summary: dict[str, Any] | None = field(default=None, repr=False)
    error: str | None = None
    tables: tuple[pl.DataFrame, pl.DataFrame] | None = field(default=None, repr=False, compare=False)
    options: DriveOptions | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Viewable):
    """What `analyze_study` found. Each drive's own tables are in its folder.

    Attributes:
        outcomes: What became of each log.
        measures: A row for each drive and task. It keeps poor drives, so filter on `verdict` before you pool them.
        zones: A row for each drive, task and zone.
        nhtsa: NHTSA's criteria for each task and condition.

    Examples:
        >>> for seed in (1, 2):
        ...     gazewise.simulate_drive(minutes=1, seed=seed).log.table.write_csv(f"p{seed}.csv")
        >>> study = gazewise.analyze_study(["p1.csv", "p2.csv"], "results", report=False)
        >>> study
        <StudyResult: 2 logs, 2 analysed>
    """

    outcomes: list[Outcome]
    measures: pl.DataFrame
    zones: pl.DataFrame
    nhtsa: pl.DataFrame

    @property
    def failures(self) -> list[Outcome]:
        """The outcomes of the logs that could not be analysed."""
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    def save(self, folder: PathLike) -> None:
        """Write the study's tables and methods paragraph to another folder than its `output`, which has them already.

        Args:
            folder: Where to write.
        """
        if not len(self.measures):
            raise InputError("no drive of this study was analysed, so there is nothing to save; see its `failures`")
        refuse_overwriting([outcome.log for outcome in self.outcomes], [Path(folder) / name for name in STUDY_FILES])
        with claimed(Path(folder)):
            (Path(folder) / "nhtsa.csv").unlink(missing_ok=True)  # this study may have none
            write_study(self, Path(folder), report=False)

    def _headline(self) -> str:
        counts = Counter(outcome.status for outcome in self.outcomes)
        return ", ".join([counted(len(self.outcomes), "log"), *(f"{n:,} {status}" for status, n in counts.items())])

    def _details(self) -> list[str | pl.DataFrame | None]:
        main = self.measures.select("log", "verdict", "task", *MAIN_MEASURES) if len(self.measures) else None
        return [*(outcome.error for outcome in self.failures), main, self.nhtsa]


def gather_study(outcomes: list[Outcome], window_keys: Collection[str]) -> StudyResult:
    def joined(which: int) -> pl.DataFrame:
        tables = [
            outcome.tables[which].select(
                pl.lit(outcome.folder.name).alias("log"),
                pl.lit(outcome.summary["verdict"]["level"]).alias("verdict"),
                pl.exclude("verdict"),
            )
            for outcome in outcomes
            if outcome.summary and outcome.tables
        ]
        return pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()

    measures = joined(0)
    nhtsa = judge_tasks(measures, pl.col("log"), window_keys) if len(measures) else pl.DataFrame()
    return StudyResult(outcomes, measures, joined(1), nhtsa)


def discard_study(output: Path) -> None:
    """Before any drive changes, so that a run that fails leaves no tables of an earlier one."""
    if (output / "study.csv").exists():  # or these are not ours to remove
        for name in STUDY_FILES:
            (output / name).unlink(missing_ok=True)


def write_study(study: StudyResult, output: Path, report: bool) -> None:
    write_table(study.zones, output / "study_zones.csv")
    write_table(study.measures, output / "study.csv")
    if len(study.nhtsa):
        write_table(study.nhtsa, output / "nhtsa.csv")
    drives = {outcome.folder.name: outcome.summary for outcome in study.outcomes if outcome.summary}
    errors = {each.folder.name: (each.error or "").replace(f"{each.log.parent}{os.sep}", "") for each in study.failures}
    methods = methods_text(drives, errors, study.measures)
    with atomic(output / "study_methods.txt") as scratch:
        scratch.write_text(methods, encoding="utf-8", errors="replace")
    if report:
        from gazewise.report.study import write_index

        write_index(output / "index.html", drives, errors, study.measures, study.nhtsa, methods)
