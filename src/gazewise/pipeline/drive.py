"""One drive, from its log to its tables, figures and report."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.core.version import __version__
from gazewise.core.views import Viewable, counted
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import STATES, WARMING_UP, Estimate, Verdict
from gazewise.drive.face.seats import Side, likely_side_of
from gazewise.drive.log import DriveLog
from gazewise.drive.methods import DEFAULT_METHOD, run_method
from gazewise.drive.results import DriveTables
from gazewise.drive.turning import turning_dps
from gazewise.files.output import claimed, refuse_overwriting
from gazewise.files.tables import Source, is_path, notice, reading
from gazewise.formats.logs import read_log
from gazewise.formats.recordings import stem_of
from gazewise.formats.vehicle import with_vehicle
from gazewise.glances.alerts import ALERTS, AlertRules, count_alerts, find_alerts
from gazewise.glances.detect import find_glances, frame_ends
from gazewise.glances.nhtsa import judge_trials
from gazewise.glances.roles import roles_of
from gazewise.glances.settings import THRESHOLDS
from gazewise.pipeline.labelled import zones_at_frames
from gazewise.pipeline.measuring import measure_drive
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.results import DRIVE_FILES, IMAGE_FORMATS, SUMMARY_VERSION, writing_drive
from gazewise.pipeline.sources import PathLike, files_among, name_of, recording_of
from gazewise.pipeline.tasks import IS_TASK, MAIN_MEASURES, with_whole_drive
from gazewise.video.frames import is_video

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gazewise.drive.estimator.calibration import Calibration
    from gazewise.drive.thesis.models import TrainedModel
    from gazewise.formats.column_maps import MapSource


@dataclass(frozen=True, eq=False, repr=False)
class DriveResult(DriveTables, Viewable):
    """What `analyze_drive` found. The tables are Polars tables, and `frames` has a row for each row of the log.

    Attributes:
        log: The log as it was read.
        cabin: The cabin that was used.
        estimate: The frames' zones, probabilities, directions and states, as arrays.
        glances: A row for each glance.
        alerts: A row for each alert.
        measures: A row for the whole drive, and then one for each task.
        zones: A row for each of those and each zone.
        transitions: How often the eyes went from each zone to each other.
        summary: What `summary.json` holds.
        inputs: The files that were read, which `save` will not overwrite.

    Examples:
        >>> result = gazewise.analyze_drive(gazewise.simulate_drive(minutes=3).log)
        >>> result
        <DriveResult: 10,800 frames, ... glances, verdict ...>
        >>> result.save("results", report=False)
    """

    inputs: tuple[Path, ...] = ()

    @property
    def calibration(self) -> "Calibration | None":
        """What was learned about this driver and tracker. Only the default method has one."""
        return self.estimate.calibration

    @property
    def verdict(self) -> Verdict:
        """How far to trust this result."""
        return self.estimate.verdict

    def figures(self) -> "dict[str, Figure]":
        """Draw the report's figures.

        Returns:
            Matplotlib figures called `gaze`, `timeline`, `durations` and `transitions`.
        """
        from gazewise.report.figures import DRIVE_FIGURES

        return {name: draw(self) for name, draw in DRIVE_FIGURES.items()}

    def save(
        self, folder: PathLike, *, report: bool = True, figures: str | None = None, run: dict[str, Any] | None = None
    ) -> None:
        """Write the tables, `summary.json`, the calibration and the report, as `gazewise drive` does.

        Args:
            folder: Where to write. An earlier result there is replaced, unless its `glances.csv` has been edited.
            report: Whether to write `report.html`.
            figures: `png`, `svg` or `pdf`, to write the figures as files too.
            run: For `analyze_study`'s own use: what a later run needs to recognise this one.
        """
        folder = Path(folder)
        check_image_format(figures)
        refuse_overwriting(self.inputs, [folder / name for name in DRIVE_FILES])
        with claimed(folder), writing_drive(self, folder, **(run or {})):
            if report:
                from gazewise.report.drive import write_report

                write_report(self, folder / "report.html", in_study=run is not None)
            if figures:
                from gazewise.report.figures import save_figure

                for name, figure in self.figures().items():
                    save_figure(figure, folder / "figures" / f"{name}.{figures}")

    def _headline(self) -> str:
        frames, glances = counted(len(self.log), "frame"), counted(len(self.glances), "glance")
        return f"{frames}, {glances}, verdict {self.verdict.level}"

    def _details(self) -> list[str | pl.DataFrame]:
        return [*self.verdict.reasons, self.measures.select("task", *MAIN_MEASURES), self.glances]


def analyze_drive(
    log: Source,
    cabin: PathLike | Cabin = "sedan",
    *,
    method: str = DEFAULT_METHOD,
    live: bool = False,
    mirrored: bool = False,
    calibration: "PathLike | Calibration | None" = None,
    model: "PathLike | TrainedModel | None" = None,
    column_map: "MapSource | None" = None,
    windows: Source = None,
    alert_rules: AlertRules | None = None,
    rate_hz: float | None = None,
    driver_side: Side | None = None,
    vehicle: Source = None,
    vehicle_map: "MapSource | None" = None,
    known: Source = None,
) -> DriveResult:
    """Find the zone of every frame of one drive, and from those its glances, measures and alerts.

    Args:
        log: A path, a Polars or pandas table, a mapping of names to arrays, or a `DriveLog`. A video's path works too,
            but only `analyze_study` and `log_from_video` keep the log that is made from it.
        cabin: A built-in cabin's name, a TOML file or a `Cabin`.
        method: `adaptive`, or a method to compare it with.
        live: Answer each frame from the past alone, as in the car.
        mirrored: Whether the camera's image was mirrored.
        calibration: A calibration of this driver to start from, or its file.
        model: A model from `train_model`, or its file, for the thesis's methods.
        column_map: Another tracker's columns, as a TOML file or a dict.
        windows: Tasks to measure on their own, in any form that `read_windows` takes.
        alert_rules: Other thresholds for the alerts.
        rate_hz: The frame rate, for a log that only counts frames.
        driver_side: Among several faces, the driver's side of the image: `left` or `right`.
        vehicle: A table of speed, yaw rate or steering, on the log's clock.
        vehicle_map: A column map for that table.
        known: Looks whose zone you know, in any form that `read_labels` takes. Those frames keep their zone, and the
            rest of the drive learns from them.

    Returns:
        The drive's tables, with its verdict and calibration.

    Examples:
        >>> log = gazewise.simulate_drive(minutes=3).log
        >>> tasks = {"task": ["radio"], "start_s": [60], "end_s": [80]}
        >>> result = gazewise.analyze_drive(log, cabin="sedan", windows=tasks)
        >>> result.measures["task"].to_list()
        ['whole_drive', 'radio']
    """
    options = DriveOptions.load(
        cabin,
        method=method,
        live=live,
        mirrored=mirrored,
        calibration=calibration,
        model=model,
        column_map=column_map,
        windows=windows,
        alert_rules=alert_rules,
        rate_hz=rate_hz,
        driver_side=driver_side,
        vehicle=vehicle,
        vehicle_map=vehicle_map,
        known=known,
    )
    (options,) = options.shared_out([recording_of(log)])
    if is_path(log) and is_video(Path(log)):
        with TemporaryDirectory() as folder:
            return analyze_video(Path(log), Path(folder), options)
    return analyze_log(log, options)


def analyze_video(video: Path, folder: Path, options: DriveOptions, **finding: Any) -> DriveResult:
    """By way of a log that is kept in the folder."""
    from gazewise.pipeline.face import log_from_video

    log = log_from_video(
        video, folder, cabin=options.cabin, mirrored=options.mirrored, driver=options.driver_side, **finding
    )
    result = analyze_log(log, replace(options, column_map=None))
    return replace(
        result, summary=result.summary | {"name": stem_of(video), "log": video.name}, inputs=(video, *result.inputs)
    )


def analyze_log(source: Source, options: DriveOptions) -> DriveResult:
    log, cabin = _read(source, options), options.cabin
    with reading(source), ThreadPoolExecutor(1) as pool:
        windows = with_whole_drive(options.windows, log.time_s[0], frame_ends(log.time_s)[-1], options.window_keys)
        seen = log.mirrored() if options.mirrored else log
        known = _known_zones(log, options)
        given: dict[str, Any] = {"start": options.calibration, "model": options.model, "lessons": options.lessons}
        estimate = run_method(options.method, seen, cabin, live=options.live, known=known, **given)
        estimate = replace(estimate, verdict=estimate.verdict.doubting(options.doubts))
        finding = pool.submit(_alerts, log, estimate, options)  # on a second core
        glances = find_glances(log.time_s, estimate.zone, cabin.labels, roles_of(cabin))
        totals, zones, transitions = measure_drive(log, estimate, cabin, glances, windows, known)
    alerts = finding.result()
    is_trial = IS_TASK & (estimate.verdict.level != "poor")  # zones that cannot be relied on neither pass nor fail
    measures = judge_trials(totals, is_trial).with_columns(count_alerts(alerts, windows))
    summary = _summary(name_of(source), log, estimate, measures, options)
    summary["known_s"] = 0.0 if known is None else round(float((frame_ends(log.time_s) - log.time_s) @ (known >= 0)), 3)
    inputs = (*files_among(source), *options.inputs)
    return DriveResult(log, cabin, estimate, glances, alerts, measures, zones, transitions, summary, inputs)


def _alerts(log: DriveLog, estimate: Estimate, options: DriveOptions) -> pl.DataFrame:
    ready = (estimate.state != WARMING_UP) & (True if estimate.poor is None else ~estimate.poor)
    return find_alerts(
        *(log.time_s, estimate.zone, options.cabin, estimate.direction_deg, log.speed_mps, ready, options.alert_rules),
        yaw_rate_dps=turning_dps(log.yaw_rate_dps, log.steering_deg, log.speed_mps),
        eye_openness=log.eye_openness,
        probabilities=estimate.probabilities,
    )


def _read(source: Source, options: DriveOptions) -> DriveLog:
    stated, likely = options.driver_side, likely_side_of(options.cabin, options.mirrored)
    log = read_log(source, options.column_map, rate_hz=options.rate_hz, driver_side=stated, likely_side=likely)
    if options.vehicle is None:
        return log
    with reading(source):
        joined = with_vehicle(log, options.vehicle)
    for note in joined.notes[len(log.notes) :]:
        notice(source, note)
    return joined


def _known_zones(log: DriveLog, options: DriveOptions) -> np.ndarray | None:
    if options.known is None or options.known.is_empty():
        return None
    with about("the known looks"):
        return zones_at_frames(options.known, log.time_s, 0, {name: at for at, name in enumerate(options.cabin.labels)})


def check_image_format(name: str | None) -> None:
    if name and name not in IMAGE_FORMATS:
        raise InputError(f"figures cannot be written as '{name}'; choose from {', '.join(IMAGE_FORMATS)}")


def _summary(
    name: str | None, log: DriveLog, estimate: Estimate, measures: pl.DataFrame, options: DriveOptions
) -> dict[str, Any]:
    whole, recorded_s = measures.row(0, named=True), (frame_ends(log.time_s) - log.time_s).sum()
    figures = measures.columns[measures.columns.index("end_s") + 1 :]
    states = np.bincount(estimate.state, minlength=len(STATES))
    return {
        "format_version": SUMMARY_VERSION,
        "gazewise_version": __version__,
        "name": name and stem_of(Path(name)),
        "log": name,
        "verdict": estimate.verdict.describe(whole["off_road_pct"]),
        "rows": {"accepted": len(log), "left_out": sum(log.left_out.values()), "left_out_by_reason": log.left_out},
        "notes": list(log.notes),
        "matched": options.matched,
        "rate_hz": round(float(len(log) / recorded_s), 2) if recorded_s else None,
        "states_pct": dict(zip(STATES, np.round(100 * states / len(log), 2).tolist(), strict=True)),
        **estimate.details,
        "measures": {key: whole[key] for key in figures if not key.startswith("nhtsa") and not key.endswith("alerts")},
        "alerts": {alert: whole[f"{alert}_alerts"] for alert in ALERTS},
        "settings": {
            "method": options.method,
            "live": options.live,
            "mirrored": options.mirrored,
            **options.named,
            "rate_hz": options.rate_hz,
            "driver_side": options.driver_side,
            "cabin": options.cabin.name,
            "roles": roles_of(options.cabin),
            "alerts_gated_by_speed": log.speed_mps is not None and bool(np.isfinite(log.speed_mps).any()),
            "glances": THRESHOLDS,
            "alerts": options.alert_rules._asdict(),
        },
    }
