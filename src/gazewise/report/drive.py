"""The report of one drive."""

from pathlib import Path
from typing import Any

import polars as pl

from gazewise.drive.results import WHOLE_DRIVE, DriveTables
from gazewise.glances.nhtsa import CRITERIA
from gazewise.page.shell import clock, write_page
from gazewise.report.colours import zone_colours
from gazewise.report.figures import durations_figure, gaze_figure, transitions_figure
from gazewise.report.lanes import ALERT_NAMES, lanes_of

HEADLINES = {
    "good": "The calibration fits this drive well",
    "fair": "Use the zones of this drive with care",
    "poor": "Do not rely on the zones of this drive",
    "unrated": "This method does not rate its own result",
}
_ALERT_RULES = {
    "attend": "A {attend_buffer_s:g} s buffer of attention runs empty",
    "long_distraction": "Euro NCAP: one look away of {long_distraction_s:g} s",
    "short_distraction": "Euro NCAP: {short_distraction_s:g} s away within {short_window_s:g} s",
    "eu_warning": "Looking low for {eu_fast_s:g} s, or {eu_slow_s:g} s when slow (an approximation)",
    "microsleep": "Euro NCAP: eyes shut for {microsleep_s:g} s",
    "sleep": "Euro NCAP: eyes shut for {sleep_s:g} s",
    "tracking_lost": "Nothing known for {tracking_lost_s:g} s",
}


def write_report(drive: DriveTables, path: Path) -> None:
    summary, whole = drive.summary, drive.measures.row(0, named=True)
    settings, zones = summary["settings"], drive.zones.filter(task=WHOLE_DRIVE)
    facts = [clock(whole["duration_s"]), f"{len(drive.log):,} frames at {summary['rate_hz'] or 0:.0f} Hz"]
    facts += [f"cabin {settings['cabin']}", f"method {settings['method']}{', live' if settings['live'] else ''}"]
    facts += [f"{summary['known_s']:g} s given as known looks"] if summary["known_s"] else []
    write_page(
        path,
        Path(__file__).with_name("templates") / "drive.html",
        title=summary["name"] or "A drive",
        subtitle=" · ".join(filter(None, [summary["log"], *facts])),
        summary=summary,
        headline=HEADLINES[summary["verdict"]["level"]],
        key_figures=_key_figures(whole),
        colours=zone_colours(drive.cabin.labels),
        gaze=gaze_figure(drive),
        durations=durations_figure(drive),
        transitions=transitions_figure(drive),
        timeline=_timeline(drive, whole),
        zones=zones.select(
            "zone",
            pl.col("zone").replace_strict(settings["roles"]).alias("role"),
            *("glances", "total_s", "time_pct", "mean_s", "longest_s", "rate_per_min", "glances_pct", "cut_glances"),
        ),
        links=_links(drive.transitions.filter(task=WHOLE_DRIVE)),
        alerts=_alerts(drive),
        tasks=_tasks(drive.measures[1:]),
        calibration=drive.summary.get("calibration"),
        calibrations=_calibrations(drive, whole),
        details={name: value for name, value in drive.estimate.details.items() if not name.startswith("calibration")},
        run_settings={name: value for name, value in settings.items() if not isinstance(value, dict)},
        cabin=_cabin(drive),
    )


def _key_figures(whole: dict[str, Any]) -> list[tuple[str | None, str]]:
    def written(name: str, form: str) -> str | None:
        return None if whole[name] is None else form.format(whole[name])

    return [
        (written("off_road_pct", "{:.1f}%"), f"eyes off the road, {whole['off_road_s']:,.1f} s in all"),
        (written("off_road_glances", "{:,}"), f"looks away, {whole['long_off_road_glances']:,} of them over 2 s"),
        (written("mean_off_road_s", "{:.2f} s"), "mean look away"),
        (written("longest_off_road_s", "{:.2f} s"), "longest look away"),
        (written("road_centre_pct", "{:.1f}%"), "of gaze on the road's centre"),
        (written("unknown_pct", "{:.1f}%"), "of the time unknown"),
    ]


def _timeline(drive: DriveTables, whole: dict[str, Any]) -> dict[str, Any]:
    changes: Any = drive.estimate.details.get("calibration_changes_s", [])
    return {
        "origin": whole["start_s"],
        "duration": max(whole["duration_s"], 1e-3),
        "lanes": [lane.packed() for lane in lanes_of(drive)],
        "marks": [float(change) - whole["start_s"] for change in changes],
    }


def _calibrations(drive: DriveTables, whole: dict[str, Any]) -> pl.DataFrame:
    """A row for each stretch of the drive that had its own. A live run knows only its last."""
    last = drive.summary.get("calibration")
    rows = [
        {
            "when": f"from {clock(each['start_s'] - whole['start_s'])}" if "start_s" in each else "at the end",
            "learned_from": each["source"],
            **dict(zip(("yaw_offset_deg", "pitch_offset_deg"), map(float, each["offset_deg"]), strict=True)),
            **dict(zip(("yaw_gain", "pitch_gain"), map(float, each["gain"]), strict=True)),
            "tilt_deg": float(each["tilt_deg"]),
            "zones_learned": len(each["learned_zones"]),
        }
        for each in drive.summary.get("calibrations") or ([last] if last else [])
    ]
    return pl.DataFrame(rows)


def _links(moves: pl.DataFrame) -> pl.DataFrame:
    ends = ("from_zone", "to_zone")
    between = pl.format("{} \N{LEFT RIGHT ARROW} {}", pl.min_horizontal(ends), pl.max_horizontal(ends))
    links = moves.group_by(between=between).agg(pl.col("transitions").sum(), pl.col("link_value").first())
    return links.sort("transitions", "between", descending=[True, False]).head(10)


def _alerts(drive: DriveTables) -> pl.DataFrame:
    hours, rules = max(drive.measures["duration_s"][0], 1e-3) / 3600, drive.summary["settings"]["alerts"]
    rows = []
    for alert, name in ALERT_NAMES.items():
        seconds = drive.alerts.filter(alert=alert)["duration_s"]
        rows.append((name, _ALERT_RULES[alert].format(**rules), len(seconds), len(seconds) / hours, seconds.sum()))
    return pl.DataFrame(rows, ["alert", "rule", "count", "per_hour", "total_s"], orient="row")


def _tasks(tasks: pl.DataFrame) -> pl.DataFrame:
    words = {True: "met", False: "not met"}
    return tasks.select(
        *tasks.columns[: tasks.columns.index("start_s")],
        *("start_s", "duration_s", "unknown_pct", "off_road_s"),
        pl.col("off_road_glances").alias("looks_away"),
        pl.col("long_off_road_glances").alias("over_2_seconds"),
        pl.col("mean_off_road_s").alias("mean_look_s"),
        *(pl.col(ok).replace_strict(words, default=None).alias(f"nhtsa_{n}") for n, ok in enumerate(CRITERIA, 1)),
    )


def _cabin(drive: DriveTables) -> pl.DataFrame:
    rows = [
        (zone.name, *(f"{low:.0f} to {high:.0f}" for low, high in zone.bounds_deg.T), zone.role, float(zone.share))
        for zone in drive.cabin.zones
    ]
    return pl.DataFrame(rows, ["zone", "yaw_deg", "pitch_deg", "role", "usual_share"], orient="row")
