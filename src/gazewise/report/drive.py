"""The report of one drive."""

from pathlib import Path
from typing import Any

import polars as pl

from gazewise.drive.results import WHOLE_DRIVE, DriveTables
from gazewise.formats.recordings import role_of
from gazewise.glances.alerts import ALERTS
from gazewise.glances.measures import LONG_GLANCE_S, ROAD_CENTRE_RADIUS_DEG, cut_to
from gazewise.glances.motion import moving_spans
from gazewise.glances.nhtsa import CRITERIA
from gazewise.page.shell import clock, shown, stopwatch, write_page
from gazewise.report.colours import zone_colours
from gazewise.report.events import Events, events_of, every_alert, longest_looks, longest_spells
from gazewise.report.figures import durations_figure, gaze_figure, transitions_figure
from gazewise.report.lanes import ALERT_NAMES, LOST_DATA, SHUT, STOPPED, lanes_of
from gazewise.report.methods import known_looks

HEADLINES = {
    "good": "The calibration fits this drive well",
    "fair": "Use the zones of this drive with care",
    "poor": "Do not rely on the zones of this drive",
    "unrated": "This method does not rate its own result",
}
_ALERT_RULES = {
    "attend": "A {attend_buffer_s:g} s buffer of attention runs empty",
    "long_distraction": "Euro NCAP: {long_distraction_s:g} s without a look through the windshield",
    "short_distraction": "Euro NCAP: {short_distraction_s:g} s of such looks within {short_window_s:g} s",
    "eu_warning": "Looking low for {eu_fast_s:g} s, or {eu_slow_s:g} s when slow (an approximation)",
    "microsleep": "Euro NCAP: eyes shut for {microsleep_s:g} s",
    "sleep": "Euro NCAP: eyes shut for {sleep_s:g} s",
    "tracking_lost": "Nothing known for {tracking_lost_s:g} s",
}
_SIDE_BY_SIDE = {  # in motion, and over the whole drive
    "unknown_pct": "Unknown (% of the time)",
    "off_road_s": "Eyes off the road (s)",
    "off_road_pct": "Eyes off the road (% of known time)",
    "off_road_glances": "Looks away",
    "long_off_road_glances": f"Looks over {LONG_GLANCE_S:g} s",
    "mean_off_road_s": "Mean look away (s)",
    "longest_off_road_s": "Longest look away (s)",
    "road_centre_pct": "Road centre (% of gaze)",
}
_MOST_TASK_COLUMNS = 2  # of the user's own that fit on paper; any more share one


def write_report(drive: DriveTables, path: Path, in_study: bool = False) -> None:
    """`in_study` adds a link to the study's page, which lies one folder up."""
    summary, whole, lanes = drive.summary, drive.measures.row(0, named=True), lanes_of(drive)
    settings, origin_s = summary["settings"], whole["start_s"]
    facts = [clock(whole["duration_s"]), f"{len(drive.log):,} frames at {summary['rate_hz'] or 0:.0f} Hz"]
    facts += [f"cabin {settings['cabin']}", f"method {settings['method']}{', live' if settings['live'] else ''}"]
    stops, moving = longest_spells(lanes, STOPPED), moving_spans(drive.log.time_s, drive.log.speed_mps)
    in_motion = len(stops.rows) > 0 and whole["moving_off_road_pct"] is not None
    looks = longest_looks(
        cut_to(drive.glances, moving) if in_motion and moving is not None else drive.glances, origin_s
    )
    spells = {"losses": longest_spells(lanes, LOST_DATA), "closures": longest_spells(lanes, SHUT), "stops": stops}
    tasks, alike = _tasks(drive.measures[1:], origin_s)
    changes: Any = drive.estimate.details.get("calibration_changes_s", [])
    write_page(
        path,
        Path(__file__).with_name("templates") / "drive.html",
        title=summary["name"] or "A drive",
        subtitle=" · ".join(filter(None, [summary["log"], *facts])),
        in_study=in_study,
        summary=summary,
        headline=HEADLINES[summary["verdict"]["level"]],
        doubts=_doubts(summary),
        key_figures=_key_figures(whole, in_motion, looks),
        colours=zone_colours(drive.cabin.labels),
        timeline={
            "origin": origin_s,
            "duration": max(whole["duration_s"], 1e-3),
            "lanes": [lane.packed() for lane in lanes],
            "marks": [float(change) - origin_s for change in changes],
        },
        looks=looks,
        spells=spells,
        motion=_side_by_side(whole) if in_motion else None,
        gaze=[gaze_figure(drive, panel) for panel in (0, 1)],
        durations=[durations_figure(drive, panel) for panel in (0, 1)],
        transitions=transitions_figure(drive),
        zones=_zones(drive, in_motion),
        links=_links(drive.transitions.filter(task=WHOLE_DRIVE)),
        alerts=_alerts(drive),
        every_alert=every_alert(drive, origin_s),
        tasks=tasks,
        alike=alike,
        calibration=summary.get("calibration"),
        calibrations=_calibrations(drive, whole),
        details={
            name: _from_the_start(value, origin_s)
            for name, value in drive.estimate.details.items()
            if not name.startswith("calibration")
        },
        run_settings={name: value for name, value in settings.items() if not isinstance(value, dict)},
        cabin=_cabin(drive),
    )


def _doubts(summary: dict[str, Any]) -> list[str]:
    verdict, whole = summary["verdict"], summary["measures"]
    doubts = list(verdict["reasons"])
    if limits := verdict["off_road_pct_range"]:
        doubts.append(
            f"Over the whole drive, the eyes were off the road for {whole['off_road_pct']:.1f}% of the known time, "
            f"with a 90% range of {limits[0]:.1f} to {limits[1]:.1f}%."
        )
    if pairs := verdict["confusable"]:
        doubts.append(f"These zones may be mistaken for each other: {'; '.join(map(' and '.join, pairs))}.")
    if left_out := summary["rows"]["left_out_by_reason"]:
        doubts.append(f"Rows of the log that were left out: {shown(left_out)}.")
    doubts += [f"On reading the log: {note}." for note in summary["notes"]]
    return doubts + list(filter(None, [known_looks([summary])]))


def _key_figures(whole: dict[str, Any], in_motion: bool, looks: Events) -> list[tuple[str | None, str, str]]:
    """A value, what it counts, and where its events are. With stops, those of the time in motion."""
    lead = whole | {name: whole[f"moving_{name}"] for name in _SIDE_BY_SIDE} if in_motion else whole
    when = " in motion" if in_motion else ""

    def written(name: str, form: str) -> str | None:
        return None if lead[name] is None else form.format(lead[name])

    beside = (
        f"; {whole['off_road_pct']:.1f}% with the stops" if in_motion else f", {whole['off_road_s']:,.1f}\xa0s in all"
    )
    long = f"{lead['long_off_road_glances']:,} of them over\xa0{LONG_GLANCE_S:g}\xa0s"
    centre = f"of gaze{when} within {ROAD_CENTRE_RADIUS_DEG:g}° of the road's centre"
    alerts = sum(whole[f"{name}_alerts"] for name in ALERTS)
    figures = [
        (written("off_road_pct", "{:.1f}%"), f"of known time{when} with eyes off the road{beside}", "#looks"),
        (written("off_road_glances", "{:,}"), f"looks away from the road{when}, {long}", "#looks"),
        (written("mean_off_road_s", "{:.2f} s"), f"mean look away{when}", "#durations"),
        (written("longest_off_road_s", "{:.2f} s"), f"longest look away{when}", [*looks.links["start"], "#looks"][0]),
        (written("road_centre_pct", "{:.1f}%"), centre, "#gaze"),
        (written("unknown_pct", "{:.1f}%"), f"of the time{when} unknown", "#losses"),
        (f"{alerts:,}", "alerts under all rules, which may overlap", "#alerts"),
    ]
    if whole["eyes_shut_pct"] is not None:
        said = "of the whole drive's measured time with eyes shut, blinks aside"
        figures.append((written("eyes_shut_pct", "{:.1f}%"), said, "#closures"))
    return figures


def _side_by_side(whole: dict[str, Any]) -> pl.DataFrame:
    rows = [("Length", clock(whole["moving_s"]), clock(whole["duration_s"]))]
    rows += [(words, shown(whole[f"moving_{name}"]), shown(whole[name])) for name, words in _SIDE_BY_SIDE.items()]
    return pl.DataFrame(rows, ["measure", "in_motion", "whole_drive"], orient="row")


def _zones(drive: DriveTables, in_motion: bool) -> pl.DataFrame:
    zone, shares = pl.col("zone"), drive.summary["verdict"]["zone_confidence"]
    confidence = (
        [(100 * zone.replace_strict(shares, default=None)).round().cast(int).alias("confidence_pct")] if shares else []
    )
    return drive.zones.filter(task=WHOLE_DRIVE).select(
        zone,
        zone.replace_strict(drive.summary["settings"]["roles"]).alias("role"),
        *confidence,
        *("glances", "total_s", "time_pct"),
        *[pl.col("moving_time_pct").alias("time_in_motion_pct")] * in_motion,
        *("mean_s", "longest_s", "rate_per_min", "glances_pct", "cut_glances"),
    )


def _from_the_start(found: Any, origin_s: float) -> Any:
    """What a method found, with any times counted as on the rest of the page."""
    if isinstance(found, list):
        return [_from_the_start(part, origin_s) for part in found]
    if isinstance(found, dict):
        times = {key[:-2]: stopwatch(found[key] - origin_s) for key in ("start_s", "end_s") if key in found}
        return times | {key: value for key, value in found.items() if key[:-2] not in times}
    return found


def _calibrations(drive: DriveTables, whole: dict[str, Any]) -> pl.DataFrame:
    """A row for each stretch of the drive that had its own. A live run knows only its last."""
    last = drive.summary.get("calibration")
    rows = [
        {
            "when": f"from {stopwatch(each['start_s'] - whole['start_s'])}" if "start_s" in each else "at the end",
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
        if alert.endswith("sleep") and drive.measures["eyes_shut_s"][0] is None:
            continue  # a count of zero would say that the eyes were watched
        seconds = drive.alerts.filter(alert=alert)["duration_s"]
        rows.append((name, _ALERT_RULES[alert].format(**rules), len(seconds), len(seconds) / hours, seconds.sum()))
    return pl.DataFrame(rows, ["alert", "rule", "count", "per_hour", "total_s"], orient="row")


def _tasks(tasks: pl.DataFrame, origin_s: float) -> tuple[Events, dict[str, str]]:
    """The table, and the user's columns that are alike in all of its rows, which need no room in it."""
    own = [name for name in tasks.columns[: tasks.columns.index("start_s")] if name != "task"]
    alike = {name: tasks[name][0] for name in own if tasks[name].n_unique() == 1}
    own = [name for name in own if name not in alike]
    if len(own) > _MOST_TASK_COLUMNS:
        own.sort(key=lambda name: role_of(name) != "condition")
        pairs = (pl.lit(f"{name}: ") + pl.col(name) for name in own[1:])
        tasks = tasks.with_columns(pl.concat_str(pairs, separator="; ", ignore_nulls=True).alias("and also"))
        own = [own[0], "and also"]
    figures = tasks.select(
        *("start_s", "end_s", "duration_s", "unknown_pct", "gaze_lost_pct", "off_road_s"),
        pl.col("off_road_glances").alias("looks_away"),
        pl.col("long_off_road_glances").alias("over_2_seconds"),
        pl.col("mean_off_road_s").alias("mean_look_s"),
        *(
            pl.col(ok).replace_strict({True: "met", False: "not met"}, default="not judged").alias(f"nhtsa_{number}")
            for number, ok in enumerate(CRITERIA, 1)
        ),
    )
    rows, links = events_of(figures, origin_s, pl.lit(""))
    described = tasks.select("task", *own).rename(lambda name: f"{name} (given)" if name in rows.columns else name)
    return Events(described.hstack(rows), links), alike


def _cabin(drive: DriveTables) -> pl.DataFrame:
    rows = [
        (zone.name, *(f"{low:.0f} to {high:.0f}" for low, high in zone.bounds_deg.T), zone.role, float(zone.share))
        for zone in drive.cabin.zones
    ]
    return pl.DataFrame(rows, ["zone", "yaw_deg", "pitch_deg", "role", "usual_share"], orient="row")
