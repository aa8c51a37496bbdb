"""A simulated drive, analysed and scored, with nothing to download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.methods import DEFAULT_METHOD
from gazewise.drive.simulator.drive import SimulatedDrive
from gazewise.files.exports import write_table
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.score import score_zones
from gazewise.pipeline.simulate import simulate_drive
from gazewise.pipeline.sources import PathLike
from gazewise.pipeline.study import analyze_study

MINUTES = 10
_MARK = ".gazewise-demo"  # says that the files here are the demo's to replace
_FILES = ("drive.csv", "drive.truth.csv", "tasks.csv")
_TASKS = {"task": ["radio", "navigation"], "start_s": [60, 300], "end_s": [90, 360]}


@dataclass(frozen=True, eq=False)
class Demo:
    scores: pl.DataFrame  # a row for the default method, and one for each kind of fixed zones
    true_off_road_s: float
    report: Path


def run_demo(folder: PathLike = "gazewise-demo") -> Demo:
    """Write a log, its truth and two task windows into the folder, and analyse the log as a user would."""
    folder = Path(folder)
    log, truth, tasks = paths = [folder / name for name in _FILES]
    if not (folder / _MARK).exists() and (taken := [path for path in (*paths, folder / "study.csv") if path.exists()]):
        raise InputError(f"{taken[0]} exists and is not the demo's; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    drive = simulate_drive(MINUTES)
    table = log_table(drive)
    write_table(table, log)
    zone = pl.Series(drive.labels).set(pl.Series(drive.moving), None)  # as coders do, leave the moves blank
    write_table(pl.DataFrame({"time_s": table["time_s"], "zone": zone}), truth)
    write_table(pl.DataFrame(_TASKS), tasks)

    (outcome,) = analyze_study(log, folder, windows=tasks).outcomes
    if outcome.error:
        raise InputError(outcome.error)
    results = {DEFAULT_METHOD: outcome.folder} | {
        name: analyze_drive(log, method=name) for name in ("centred", "fixed")
    }
    scores = pl.DataFrame([{"method": name} | score_zones(result, truth).summary() for name, result in results.items()])
    shown = scores.select("method", "accuracy_pct", "mean_recall_pct", off_road_s="estimated_off_road_s")
    return Demo(shown, scores["coded_off_road_s"][0], folder / outcome.folder.name / "report.html")


def log_table(drive: SimulatedDrive) -> pl.DataFrame:
    """The drive as its tracker would have saved it."""
    log = drive.log
    names = ["time_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_quality", "head_yaw_deg", "head_pitch_deg", "speed_mps"]
    columns = np.c_[log.time_s.round(4), np.c_[log.gaze_deg, log.quality, log.head_deg, log.speed_mps].round(3)]
    return pl.DataFrame(columns, names, orient="row", nan_to_null=True)
