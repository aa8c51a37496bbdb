"""The folder that holds a drive's results.

summary.json is removed first and written last, so a folder that has one is complete.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.drive.results import FIGURES, DriveTables
from gazewise.files.exports import file_digest, without_formulas, write_json, write_table
from gazewise.files.output import atomic

SUMMARY_VERSION = 1
TABLES = ("frames", "glances", "alerts", "measures", "zones", "transitions")
IMAGE_FORMATS = ("png", "svg", "pdf")
# For a study, whose tables need an unchanged drive's with their types and their text as it was.
_KEPT_FILES = {name: f".{name}.parquet" for name in ("measures", "zones")}
_OCCASIONAL_FILES = (
    *_KEPT_FILES.values(),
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
    for name, file in _KEPT_FILES.items() if run else ():
        with atomic(folder / file) as scratch:
            getattr(result, name).write_parquet(scratch)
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


def log_of(folder: Path) -> Path | None:
    """Where the log lay from which a folder's results came."""
    source = (read_summary(folder) or {}).get("run", {}).get("source")
    return Path(os.path.normpath(folder.resolve() / source)) if source else None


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


def kept_tables(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A finished drive's measures and zones, exactly as they were computed."""
    measures, zones = (pl.read_parquet((folder / name).read_bytes()) for name in _KEPT_FILES.values())
    return measures, zones


def discard_drive(folder: Path) -> None:
    """Remove an earlier run's results, which would pass for those of a run that failed."""
    if summary := read_summary(folder):
        _keep_corrected_glances(folder, {summary["run"].get("glances_sha256")})
        for name in DRIVE_FILES:
            (folder / name).unlink(missing_ok=True)
        for emptied in (folder / "figures", folder):
            with suppress(OSError):
                emptied.rmdir()


def is_unreliable(glances: Path) -> bool:
    """Whether this is the glances.csv of a drive with a poor verdict, which nobody has corrected."""
    summary = read_summary(glances.parent)
    if not summary or summary["verdict"]["level"] != "poor" or not glances.is_file():
        return False
    return file_digest(glances) == summary["run"].get("glances_sha256")
