"""The folder that holds a drive's results.

summary.json is removed first and written last, so a folder that has one is complete.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.results import FIGURES, DriveTables
from gazewise.files.exports import file_digest, write_json, write_table
from gazewise.files.output import atomic

SUMMARY_VERSION = 1
TABLES = ("frames", "glances", "alerts", "measures", "zones", "transitions")
IMAGE_FORMATS = ("png", "svg", "pdf")
# For a study, whose tables need an unchanged drive's with their types and their text as it was.
_KEPT_FILES = {name: f".{name}.parquet" for name in ("measures", "zones")}
WRITTEN_GLANCES = ".glances.csv"  # a copy, against which the user's edits are found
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
    if is_edited(folder):
        raise InputError(
            f"{folder / 'glances.csv'} has been edited and would be overwritten. `gazewise drive` and `analyze_study` "
            "take such edits up; otherwise move the file, and give it as known looks"
        )
    for leftover in folder.glob(".partial-*"):  # of a run that was killed
        leftover.unlink(missing_ok=True)
    # An earlier run's report or video would pass for this one's, unless the two runs are the same.
    is_repeat = run and run.items() <= earlier.items()
    for name in ("summary.json", *(() if is_repeat else _OCCASIONAL_FILES)):
        (folder / name).unlink(missing_ok=True)
    for name in (name for name in TABLES if name != "glances"):
        write_table(result.rounded_frames() if name == "frames" else getattr(result, name), folder / f"{name}.csv")
    (folder / "glances.csv").unlink(missing_ok=True)  # beside the new copy, the old file would pass for an edited one
    write_table(result.glances, folder / WRITTEN_GLANCES)
    with atomic(folder / "glances.csv") as scratch:
        shutil.copyfile(folder / WRITTEN_GLANCES, scratch)
    glances_sha256 = file_digest(folder / WRITTEN_GLANCES)
    for name, file in _KEPT_FILES.items() if run else ():
        with atomic(folder / file) as scratch:
            getattr(result, name).write_parquet(scratch)
    if result.estimate.calibration is not None:
        result.estimate.calibration.save(folder / "calibration.json")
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


def is_edited(folder: Path) -> bool:
    """Whether glances.csv has changed since it was written, or since its corrections were taken up."""
    if not (glances := folder / "glances.csv").is_file():
        return False
    if (copy := folder / WRITTEN_GLANCES).is_file():
        return glances.read_bytes() != copy.read_bytes()
    return file_digest(glances) != (read_summary(folder) or {}).get("run", {}).get("glances_sha256")


def kept_tables(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A finished drive's measures and zones, exactly as they were computed."""
    measures, zones = (pl.read_parquet((folder / name).read_bytes()) for name in _KEPT_FILES.values())
    return measures, zones


def discard_drive(folder: Path) -> None:
    """Remove an earlier run's results, which would pass for those of a run that failed."""
    if read_summary(folder):
        # Edits that were made during the run stay, with what the next run needs to find them.
        kept = {"glances.csv", WRITTEN_GLANCES, "frames.csv"} if is_edited(folder) else set()
        for name in {*DRIVE_FILES, WRITTEN_GLANCES} - kept:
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
