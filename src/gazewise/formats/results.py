"""A drive's results, and the folder that holds them.

summary.json is removed first and written last, so a folder that has one is complete.
"""

import hashlib
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import STATES, Estimate
from gazewise.drive.log import DriveLog
from gazewise.formats.output import atomic

SUMMARY_VERSION = 1
WHOLE_DRIVE = "whole_drive"  # the task of the rows that cover everything
TABLES = ("frames", "glances", "alerts", "measures", "zones", "transitions")
FIGURES = ("gaze", "timeline", "durations", "transitions")
IMAGE_FORMATS = ("png", "svg", "pdf")
_OCCASIONAL_FILES = (
    *("calibration.json", "report.html", "annotated.mp4"),
    *(f"figures/{name}.{form}" for name in FIGURES for form in IMAGE_FORMATS),
)
DRIVE_FILES = ("summary.json", *(f"{name}.csv" for name in TABLES), *_OCCASIONAL_FILES)

_FORMULA = re.compile(r"(?![+-][\d.,]*\Z)[=+\-@\t\r]")  # a plain signed number is none
_PROBABILITY_STEPS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class DriveTables:
    log: DriveLog  # as it was read
    cabin: Cabin
    estimate: Estimate
    glances: pl.DataFrame
    alerts: pl.DataFrame
    measures: pl.DataFrame  # a row for the whole drive, then one for each task
    zones: pl.DataFrame  # a row for each of those and each zone
    transitions: pl.DataFrame
    summary: dict[str, Any]

    @cached_property
    def frames(self) -> pl.DataFrame:
        """A row for each row of the log."""
        return self._frames(
            pl.Series(self.cabin.labels),
            pl.Series(STATES),
            self.estimate.probabilities.T,
            self.estimate.direction_deg.T,
        )

    def _frames(
        self, zones: pl.Series, states: pl.Series, probabilities: np.ndarray, direction_deg: np.ndarray
    ) -> pl.DataFrame:
        labels, estimate = self.cabin.labels, self.estimate
        columns = {
            "time_s": self.log.time_s,
            "zone": zones.gather(estimate.zone),
            **{f"p_{name}": column for name, column in zip(labels[:-1], probabilities, strict=True)},
            "yaw_deg": direction_deg[0],
            "pitch_deg": direction_deg[1],
            "state": states.gather(estimate.state),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def rounded_frames(self) -> pl.DataFrame:
        """For a file: short numbers, with the probabilities of a row still summing to exactly 1."""
        probabilities, direction_deg = rounded(self.estimate.probabilities, self.estimate.direction_deg, np.float32)
        zones, states = (
            pl.Series(names, dtype=pl.Enum(names)) for names in (list(map(_defused, self.cabin.labels)), STATES)
        )
        return self._frames(zones, states, probabilities.T, direction_deg.T)


def rounded(probabilities: np.ndarray, direction_deg: np.ndarray, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """The digits that are written: probabilities to four decimals, each row still summing to 1, and angles to three."""
    steps = np.rint(probabilities.astype(np.float32, order="F") * _PROBABILITY_STEPS)
    steps[np.arange(len(steps)), probabilities.argmax(axis=1)] += _PROBABILITY_STEPS - steps.sum(axis=1)
    thousandths = np.rint(direction_deg.astype(np.float32) * 1000)
    return np.divide(steps, _PROBABILITY_STEPS, dtype=dtype), np.divide(thousandths, 1000, dtype=dtype)


@contextmanager
def writing_drive(result: DriveTables, folder: Path, **run: object) -> Iterator[None]:
    """Write the tables, let the block add the report, then seal the folder. `run` goes into the summary."""
    earlier = (read_summary(folder) or {}).get("run", {})
    glances_sha256 = hashlib.sha256(_without_formulas(result.glances).write_csv().encode()).hexdigest()
    _keep_corrected_glances(folder, {glances_sha256, earlier.get("glances_sha256")})
    for leftover in folder.glob(".partial-*"):  # of a run that was killed
        leftover.unlink(missing_ok=True)
    # An earlier run's report or video would pass for this one's, unless the two runs are the same.
    is_repeat = run and run.items() <= earlier.items()
    for name in ("summary.json", *(() if is_repeat else _OCCASIONAL_FILES)):
        (folder / name).unlink(missing_ok=True)
    for name in TABLES:
        write_table(result.rounded_frames() if name == "frames" else getattr(result, name), folder / f"{name}.csv")
    if result.estimate.calibration is not None:
        from gazewise.formats.calibrations import write_calibration

        write_calibration(result.estimate.calibration, folder / "calibration.json")
    yield
    files = {name: (folder / name).stat().st_size for name in DRIVE_FILES if (folder / name).exists()}
    run |= {"files": files, "glances_sha256": glances_sha256}
    write_json(result.summary | {"run": run}, folder / "summary.json")


def read_summary(folder: Path) -> dict[str, Any] | None:
    """The summary of a finished drive, if this folder holds one."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        return summary if summary["format_version"] == SUMMARY_VERSION and summary["run"]["files"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_intact(folder: Path, summary: dict[str, Any]) -> bool:
    """Whether every file is as long as it was written. glances.csv may have been corrected since."""
    return all(
        (folder / name).is_file() and (name == "glances.csv" or (folder / name).stat().st_size == size)
        for name, size in summary["run"]["files"].items()
    )


def _keep_corrected_glances(folder: Path, our_digests: Collection[str | None]) -> None:
    """A researcher's corrections cannot be computed again, so they are moved aside."""
    path = folder / "glances.csv"
    if path.exists() and (digest := file_digest(path)) not in our_digests:
        path.replace(folder / f"glances.corrected-{digest[:8]}.csv")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_table(table: pl.DataFrame, path: Path) -> None:
    """As CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with atomic(path) as scratch:
        _without_formulas(table).write_csv(scratch)


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    texts = [column for column in table if column.dtype == pl.String]
    return table.with_columns(
        column.replace(risky) for column in texts if (risky := _changes(column.unique().drop_nulls()))
    ).rename(_changes(table.columns))


def _defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _changes(texts: Iterable[str]) -> dict[str, str]:
    return {text: _defused(text) for text in filter(_FORMULA.match, texts)}


def read_measures(path: Path, texts: Collection[str]) -> pl.DataFrame:
    """A table of measures that `write_table` wrote. `texts` came from the user and stay as they are."""
    table = pl.read_csv(path.read_bytes(), infer_schema=False)

    def typed(column: pl.Series) -> pl.Series:
        if column.name in (*texts, "task", "zone") and column.name not in ("start_s", "end_s", "duration_s"):
            return column
        if column.name.startswith("nhtsa_"):
            return column == "true"
        if column.name.endswith(("glances", "_alerts")):
            return column.cast(pl.Int64)
        return column if column.name.startswith("'") else column.cast(pl.Float64)

    return pl.DataFrame(map(typed, table))


def write_json(content: dict[str, Any], path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(_plain(content), indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    """With nothing that strict JSON lacks."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
