"""The folder that holds a drive's results.

summary.json is removed first and written last, so a folder that has one is complete.
"""

import hashlib
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.drive.results import FIGURES, DriveTables
from gazewise.files.exports import file_digest, without_formulas, write_json, write_table

SUMMARY_VERSION = 1
TABLES = ("frames", "glances", "alerts", "measures", "zones", "transitions")
IMAGE_FORMATS = ("png", "svg", "pdf")
_OCCASIONAL_FILES = (
    *("calibration.json", "report.html", "annotated.mp4"),
    *(f"figures/{name}.{form}" for name in FIGURES for form in IMAGE_FORMATS),
)
DRIVE_FILES = ("summary.json", *(f"{name}.csv" for name in TABLES), *_OCCASIONAL_FILES)


@contextmanager
def writing_drive(result: DriveTables, folder: Path, **run: object) -> Iterator[None]:
    """Write the tables, let the block add the report, then seal the folder. `run` goes into the summary."""
    earlier = (read_summary(folder) or {}).get("run", {})
    glances_sha256 = hashlib.sha256(without_formulas(result.glances).write_csv().encode()).hexdigest()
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
