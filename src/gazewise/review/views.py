"""What the page shows, ready for JSON. Times are the log's own."""

from typing import Any

import numpy as np
import polars as pl

from gazewise.drive.results import DriveTables
from gazewise.report.colours import zone_colours
from gazewise.report.lanes import ALERT_NAMES
from gazewise.review.drive import DriveReview
from gazewise.review.questions import Span
from gazewise.review.session import Session

CLOUD_POINTS = 5000  # more only darken the picture
TRACE_POINTS = 1500  # about one to a pixel
_FIGURES = ("off_road_pct", "off_road_glances", "long_off_road_glances", "longest_off_road_s")


def study_view(session: Session) -> dict[str, Any]:
    drives = [
        {"name": drive.name, "verdict": summary["verdict"]["level"], "known_s": summary["known_s"]}
        for drive in session.drives
        if (summary := drive.outcome.summary)
    ]
    upkeep = session.upkeep
    return {
        "drives": drives,
        "updates": upkeep.written,
        "is_behind": upkeep.is_behind,
        "error": upkeep.error,
        "failures": session.failures,
    }


def drive_view(session: Session, drive: DriveReview) -> dict[str, Any]:
    result = drive.result()
    cabin, whole, estimate = result.cabin, result.measures.row(0, named=True), result.estimate
    colours, outlines = zone_colours(cabin.labels), {zone.name: zone.outline_deg.tolist() for zone in cabin.zones}
    seen = np.flatnonzero(np.isfinite(estimate.direction_deg).all(axis=1))
    seen = seen[:: len(seen) // CLOUD_POINTS + 1]
    alerts = result.alerts.with_columns(pl.col("alert").replace(ALERT_NAMES))
    return {
        "name": drive.name,
        "start_s": whole["start_s"],
        "end_s": whole["end_s"],
        "verdict": {"level": result.verdict.level, "reasons": result.verdict.reasons},
        "figures": {name: whole[name] for name in _FIGURES} | {"alerts": len(alerts)},
        "zones": [{"name": name, "colour": colours[name], "outline": outlines.get(name)} for name in cabin.labels],
        "cloud": {"direction_deg": _short(estimate.direction_deg[seen]), "zone": estimate.zone[seen].tolist()},
        "glances": result.glances.select("zone", "start_s", "end_s").to_dicts(),
        "alerts": alerts.select("alert", "start_s", "end_s").to_dicts(),
        "answers": drive.looks().select("zone", "start_s", "end_s").to_dicts(),
        "contradicted": estimate.details.get("contradicted_looks", []),
        "questions": [question._asdict() for question in drive.questions()],
        "can_undo": drive.can_undo,
        "has_video": drive.name in session.footage,
    }


def moment_view(result: DriveTables, span: Span) -> dict[str, Any]:
    """The gaze in that time, frame by frame."""
    time_s, estimate = result.log.time_s, result.estimate
    first, stop = np.searchsorted(time_s, span)
    frames = np.arange(first, stop, max(stop - first, 0) // TRACE_POINTS + 1)
    return {
        "time_s": time_s[frames].tolist(),
        "direction_deg": _short(estimate.direction_deg[frames]),
        "probabilities": estimate.probabilities[frames].astype(float).round(2).tolist(),
    }


def _short(direction_deg: np.ndarray) -> list[list[float] | None]:
    pairs, is_lost = direction_deg.astype(float).round(1).tolist(), np.isnan(direction_deg).any(axis=1).tolist()
    return [None if lost else pair for pair, lost in zip(pairs, is_lost, strict=True)]
