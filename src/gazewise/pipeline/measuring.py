"""The measures of a drive that need its frames as well as its glances."""

import numpy as np
import polars as pl

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY, LOST, Estimate
from gazewise.drive.log import DriveLog
from gazewise.glances.alerts import looks_forward
from gazewise.glances.detect import LONGEST_BLINK_S, frame_ends, seconds_before, spans_of
from gazewise.glances.eyes import find_closures
from gazewise.glances.measures import Measures, cut_to, measure_glances, road_centre_pct, seconds_in
from gazewise.glances.motion import moving_spans
from gazewise.glances.roles import roles_of

# What is also measured for the time in motion, in columns that begin with `moving_`.
_MOVING_TOTALS = (
    "unknown_pct", "off_road_s", "off_road_pct", "off_road_glances", "mean_off_road_s", "longest_off_road_s",
    "long_off_road_glances", "road_centre_pct",
)  # fmt: skip
_MOVING_ZONES = ("glances", "total_s", "time_pct")
_LOOK_SHARE = 0.9  # a spell without gaze is one look away if the head shows one for this much of it


def measure_drive(
    log: DriveLog, estimate: Estimate, cabin: Cabin, glances: pl.DataFrame, windows: pl.DataFrame,
    known: np.ndarray | None = None,
) -> Measures:  # fmt: skip
    """The measures of the glances, with those that need frames: road centre, lost gaze, shut eyes and motion."""
    totals, zones, transitions = measure_glances(glances, windows, list(roles_of(cabin)))
    state, end_s = estimate.state, frame_ends(log.time_s)
    has_gaze = (state != HEAD_ONLY) & (state != EYES_SHUT) & (state != LOST) & ~np.isnan(log.gaze_deg[:, 0])
    gaze_deg = np.where(has_gaze[:, None], estimate.direction_deg, np.nan)  # the head is too coarse for 8 degrees
    seen_s = _seen_s(log.time_s, end_s, has_gaze if known is None else has_gaze | (known >= 0), glances, windows)
    totals = totals.with_columns(
        road_centre_pct(log.time_s, gaze_deg, estimate.zone == cabin.road, windows),
        gaze_lost_pct=_rest_pct(seen_s, totals["duration_s"]),
        **_shut_eyes(log, end_s, estimate, cabin, windows),
    )
    spans = moving_spans(log.time_s, log.speed_mps)
    moving_totals, moving_zones = totals.with_columns(moving_s="duration_s"), zones
    if spans is None:
        moving_totals, moving_zones = moving_totals.clear(len(totals)), zones.clear(len(zones))
    elif spans.rows() != [(log.time_s[0], end_s[-1])]:
        moving_totals, moving_zones = _in_motion(log, gaze_deg, estimate, cabin, cut_to(glances, spans), windows, spans)
    return Measures(
        totals.hstack(moving_totals.select("moving_s", pl.col(_MOVING_TOTALS).name.prefix("moving_"))),
        zones.hstack(moving_zones.select(pl.col(_MOVING_ZONES).name.prefix("moving_"))),
        transitions,
    )


def _seen_s(
    time_s: np.ndarray, end_s: np.ndarray, has_gaze: np.ndarray, glances: pl.DataFrame, windows: pl.DataFrame
) -> pl.Series:
    """A look so far away that it hides the eyes is seen too, or the worst trials would be the ones left unjudged."""
    seen_s = spans_of(time_s, end_s, has_gaze, LONGEST_BLINK_S)
    lost_s = np.r_[time_s[0], seen_s.ravel(), end_s[-1]].reshape(-1, 2)
    away_s = glances.filter(pl.col("role") != "road").select("start_s", "end_s").to_numpy()
    is_look = np.diff(seconds_before(away_s, lost_s)) >= _LOOK_SHARE * np.diff(lost_s)
    return seconds_in(seen_s, windows) + seconds_in(lost_s[is_look[:, 0]], windows)


def _in_motion(
    log: DriveLog, gaze_deg: np.ndarray, estimate: Estimate, cabin: Cabin, glances: pl.DataFrame,
    windows: pl.DataFrame, spans: pl.DataFrame,
) -> tuple[pl.DataFrame, pl.DataFrame]:  # fmt: skip
    totals, zones, _ = measure_glances(glances, windows, list(roles_of(cabin)))
    spans_s = spans.to_numpy()
    moving_s, known_s = seconds_in(spans_s, windows), totals["duration_s"] - totals["unknown_s"]
    is_moving = np.searchsorted(spans_s.ravel(), log.time_s, "right") % 2 == 1
    gaze_deg = np.where(is_moving[:, None], gaze_deg, np.nan)
    centre = road_centre_pct(log.time_s, gaze_deg, estimate.zone == cabin.road, windows)
    return totals.with_columns(centre, moving_s=moving_s, unknown_pct=_rest_pct(known_s, moving_s)), zones


def _shut_eyes(
    log: DriveLog, end_s: np.ndarray, estimate: Estimate, cabin: Cabin, windows: pl.DataFrame
) -> dict[str, pl.Series]:
    """The share is of the time in which the eyelids were measured."""
    if log.eye_openness is None:
        return dict.fromkeys(("eyes_shut_s", "eyes_shut_pct"), pl.Series([None] * len(windows), dtype=pl.Float64))
    looks_away = ~np.r_[list(map(looks_forward, cabin.zones)), False, True][estimate.zone]
    shut_s = seconds_in(find_closures(log.time_s, end_s, log.eye_openness, looks_away), windows)
    measured_s = seconds_in(spans_of(log.time_s, end_s, ~np.isnan(log.eye_openness), LONGEST_BLINK_S), windows)
    share_pct = (100 * shut_s / measured_s).fill_nan(None).round(6)
    return {"eyes_shut_s": shut_s.set(share_pct.is_null(), None), "eyes_shut_pct": share_pct}


def _rest_pct(part_s: pl.Series, whole_s: pl.Series) -> pl.Series:
    return (100 - 100 * part_s / whole_s).fill_nan(None).clip(0, 100).round(4)
