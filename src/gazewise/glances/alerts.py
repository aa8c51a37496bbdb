"""Distraction alerts. A live monitor and a whole recording go through the same step, frame by frame.

A frame's zone holds until the next frame, so an alert starts at the first frame by which its time has passed.
"""

import math
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from gazewise.core.compiled import compiled
from gazewise.core.errors import InputError
from gazewise.glances.detect import LONGEST_BLINK_S, SHORTEST_GLANCE_S, TIME_TOLERANCE_S, frame_ends
from gazewise.glances.roles import CabinLike

ALERTS = ("attend", "long_distraction", "short_distraction", "eu_warning", "tracking_lost")


class AlertRules(NamedTuple):
    """The published thresholds, and our choices where the rules leave one open."""

    attend_buffer_s: float = 2.0
    attend_refill_delay_s: float = 0.1
    attend_mirror_grace_s: float = 1.0
    long_distraction_s: float = 3.0
    short_distraction_s: float = 10.0
    short_window_s: float = 30.0
    short_reset_s: float = 2.0  # our choice: a look at the road this long clears the count
    eu_fast_s: float = 3.5
    eu_slow_s: float = 6.0
    eu_fast_speed_kmh: float = 50.0
    eu_tilt_deg: float = 30.0
    eu_sideways_deg: float = 55.0
    eu_window_margin_deg: float = 10.0
    eu_exit_s: float = 0.5  # our choice: a briefer exit from the area does not reset its timer
    lowest_speed_kmh: float = 20.0
    tracking_lost_s: float = 5.0  # our choice: Euro NCAP asks for a report within 10 s


# What the rules see of a zone.
_ROAD, _WINDOW, _MIRROR, _AWAY, _LOST = range(5)
_WINDOW_NAME = re.compile("window|windshield|windscreen", re.IGNORECASE)
_SLOTS = 300  # the short-distraction window slides in this many steps
_LONGEST_STEP_S = 0.5  # a frame at the lowest rate, 5 Hz, with one more missing; the rest of a longer step is lost

_STATE = np.dtype(
    [(name, "f8") for name in ("time_s", "clock_s", "speed_kmh", "lost_s", "drained_s", "in_view_s", "mirror_s")]
    + [(name, "f8") for name in ("long_s", "not_away_s", "on_road_s", "recent_s", "eu_s", "eu_outside_s")]
    + [(name, "i8") for name in ("kind", "low", "lost", "slot")]
    + [("away_s", "f8", _SLOTS)]
)
_RULES = np.dtype([(name, "f8") for name in AlertRules._fields])
_NAMES = [tuple(name for bit, name in enumerate(ALERTS) if flags >> bit & 1) for flags in range(2 ** len(ALERTS))]


class AlertMonitor:
    """The alerts in force, from the past alone and in constant memory.

    With no speed the vehicle is taken to be fast; a missing speed repeats the last one.
    """

    def __init__(self, cabin: CabinLike, rules: AlertRules | None = None) -> None:
        self.rules = rules or AlertRules()
        if faulty := [name for name, value in self.rules._asdict().items() if not 0 <= value < math.inf]:
            raise InputError(f"the alert rule {faulty[0]} must be a number, zero or more")
        if self.rules.short_window_s < 1:
            raise InputError("the alert rule short_window_s must be 1 s or more")
        kinds = [_kind(zone.name, zone.role) for zone in cabin.zones]
        self._kinds = dict(zip(cabin.labels, [*kinds, _AWAY, _LOST], strict=True))
        windows = [zone.bounds_deg for zone, kind in zip(cabin.zones, kinds, strict=True) if kind <= _WINDOW]
        self._windows_deg = np.array(windows, float).reshape(-1, 2, 2)
        self._rules = np.array([tuple(self.rules)], _RULES)
        self._state = np.zeros(1, _STATE)
        self._state[["time_s", "speed_kmh", "kind"]] = (math.nan, math.inf, _LOST)
        self._time_s = -math.inf

    def update(
        self,
        time_s: float,
        zone: str,
        yaw_deg: float | None = None,
        pitch_deg: float | None = None,
        speed_mps: float | None = None,
        ready: bool = True,
    ) -> tuple[str, ...]:
        """The alerts in force at this frame. While the tracker is not `ready`, no distraction is counted."""
        if zone not in self._kinds:
            raise InputError(f"the cabin has no zone '{zone}'; it has {', '.join(self._kinds)}")
        if not self._time_s < time_s < math.inf:
            raise InputError(f"time_s must rise, but {time_s} follows {self._time_s}")
        self._time_s = time_s
        yaw, pitch, speed = (math.nan if value is None else float(value) for value in (yaw_deg, pitch_deg, speed_mps))
        frame = (float(time_s), self._kinds[zone], yaw, pitch, speed, bool(ready))
        return _NAMES[_step(self._state, self._rules, self._windows_deg, *frame)]


def find_alerts(
    time_s: np.ndarray,
    zone: np.ndarray,
    cabin: CabinLike,
    direction_deg: np.ndarray | None = None,
    speed_mps: np.ndarray | None = None,
    ready: np.ndarray | None = None,
    rules: AlertRules | None = None,
) -> pl.DataFrame:
    """`alert, start_s, end_s, duration_s` for a whole recording, whose `zone` indexes the cabin's labels."""
    monitor, count = AlertMonitor(cabin, rules), len(time_s)
    # One array, so that there is one compiled form whatever the layout of the arguments.
    frames = np.full((6, count), np.nan)
    frames[0], frames[1] = time_s, np.array(list(monitor._kinds.values()))[zone]
    frames[2:4] = np.nan if direction_deg is None else direction_deg.T
    frames[4], frames[5] = np.nan if speed_mps is None else speed_mps, True if ready is None else ready
    flags = np.empty(count, np.uint8)
    _step_through(monitor._state, monitor._rules, monitor._windows_deg, frames, flags)
    end_s, spans = frame_ends(frames[0]), []
    for bit, name in enumerate(ALERTS):
        edges = np.flatnonzero(np.diff((flags >> bit & 1).astype(bool), prepend=False, append=False))
        span = pl.DataFrame({"start_s": frames[0, edges[::2]], "end_s": end_s[edges[1::2] - 1]})
        spans.append(span.select(pl.lit(name).alias("alert"), pl.all()))
    table = pl.concat(spans).sort("start_s", maintain_order=True)
    return table.with_columns(duration_s=(pl.col("end_s") - pl.col("start_s")).round(6))


def count_alerts(alerts: pl.DataFrame, windows: pl.DataFrame) -> pl.DataFrame:
    """How many alerts of each kind start in each window."""
    counts = {}
    for name in ALERTS:
        starts = alerts["start_s"].filter(alerts["alert"] == name).to_numpy()
        first, last = (np.searchsorted(starts, windows[edge].to_numpy()) for edge in ("start_s", "end_s"))
        counts[f"{name}_alerts"] = last - first
    return pl.DataFrame(counts)


def _kind(name: str, role: str) -> int:
    if role == "driving":
        return _WINDOW if _WINDOW_NAME.search(name) else _MIRROR
    return _ROAD if role == "road" else _AWAY


@compiled
def _step_through(
    states: np.ndarray, rule_sets: np.ndarray, windows_deg: np.ndarray, frames: np.ndarray, flags: np.ndarray
) -> None:
    time_s, kind, yaw, pitch, speed, ready = frames[0], frames[1], frames[2], frames[3], frames[4], frames[5]
    for i in range(len(flags)):
        flags[i] = _step(
            states, rule_sets, windows_deg, time_s[i], int(kind[i]), yaw[i], pitch[i], speed[i], ready[i] > 0
        )


@compiled
def _step(
    states: np.ndarray,
    rule_sets: np.ndarray,
    windows_deg: np.ndarray,
    time_s: float,
    kind: int,
    yaw_deg: float,
    pitch_deg: float,
    speed_mps: float,
    ready: bool,
) -> int:
    """Charge the time since the last frame to that frame's zone, then take in this one. A bit for each of ALERTS."""
    state, rules = states[0], rule_sets[0]
    elapsed_s = time_s - state["time_s"] if time_s > state["time_s"] else 0.0
    seen_s = 0.0 if state["lost"] else min(elapsed_s, _LONGEST_STEP_S)
    # A blink continues the look that it interrupts. In a longer loss the timers stand still.
    blink_s = min(elapsed_s, max(0.0, LONGEST_BLINK_S - state["lost_s"])) if state["lost"] else 0.0
    state["lost_s"] = (state["lost_s"] if state["lost"] else 0.0) + elapsed_s - seen_s
    _slide_window(state, rules, elapsed_s)
    if state["kind"] != _LOST:
        _count_attend(state, rules, seen_s + blink_s)
        _count_looks(state, rules, seen_s + blink_s)

    state["time_s"], state["lost"] = time_s, kind == _LOST
    if kind != _LOST:
        state["kind"], state["low"] = kind, _in_eu_area(rules, windows_deg, yaw_deg, pitch_deg)
    if speed_mps == speed_mps:
        state["speed_kmh"] = abs(speed_mps) * 3.6 + 1e-6  # 50 / 3.6 m/s is not below 50 km/h
    long_lost = state["lost_s"] >= rules["tracking_lost_s"] - TIME_TOLERANCE_S
    moving = state["speed_kmh"] >= rules["lowest_speed_kmh"]
    if long_lost or not moving or not ready:
        state["drained_s"] = state["mirror_s"] = state["long_s"] = state["eu_s"] = 0.0
        state["kind"] = _LOST if state["lost"] else kind
        _forget_recent(state)
        return 16 * (long_lost and moving and kind == _LOST)
    eu_limit_s = rules["eu_fast_s"] if state["speed_kmh"] >= rules["eu_fast_speed_kmh"] else rules["eu_slow_s"]
    return (
        1 * (state["drained_s"] >= rules["attend_buffer_s"] - TIME_TOLERANCE_S)
        + 2 * (state["long_s"] >= rules["long_distraction_s"] - TIME_TOLERANCE_S)
        + 4 * (state["recent_s"] >= rules["short_distraction_s"] - TIME_TOLERANCE_S)
        + 8 * (state["eu_s"] >= eu_limit_s - TIME_TOLERANCE_S)
    )


@compiled
def _count_attend(state: np.void, rules: np.void, step_s: float) -> None:
    kind = state["kind"]
    state["in_view_s"] = state["in_view_s"] + step_s if kind <= _WINDOW else 0.0
    state["mirror_s"] = state["mirror_s"] + step_s if kind == _MIRROR else 0.0
    if kind <= _WINDOW:
        change_s = -min(step_s, max(0.0, state["in_view_s"] - rules["attend_refill_delay_s"]))
    elif kind == _MIRROR:
        change_s = min(step_s, max(0.0, state["mirror_s"] - rules["attend_mirror_grace_s"]))
    else:
        change_s = step_s
    state["drained_s"] = min(rules["attend_buffer_s"], max(0.0, state["drained_s"] + change_s))


@compiled
def _count_looks(state: np.void, rules: np.void, step_s: float) -> None:
    """The timers of Euro NCAP's two distractions and of the EU warning."""
    if state["kind"] == _AWAY:
        state["long_s"] += step_s + (state["not_away_s"] if state["long_s"] > 0 else 0.0)
        state["not_away_s"] = 0.0
        state["away_s"][state["slot"] % _SLOTS] += step_s
        state["recent_s"] += step_s
    else:
        state["not_away_s"] += step_s
        if state["not_away_s"] >= SHORTEST_GLANCE_S - TIME_TOLERANCE_S:
            state["long_s"] = 0.0
    state["on_road_s"] = state["on_road_s"] + step_s if state["kind"] == _ROAD else 0.0
    if state["kind"] == _ROAD and state["on_road_s"] >= rules["short_reset_s"] - TIME_TOLERANCE_S:
        _forget_recent(state)
    state["eu_outside_s"] = 0.0 if state["low"] else state["eu_outside_s"] + step_s
    if state["low"]:
        state["eu_s"] += step_s
    elif state["eu_outside_s"] >= rules["eu_exit_s"] - TIME_TOLERANCE_S:
        state["eu_s"] = 0.0


@compiled
def _slide_window(state: np.void, rules: np.void, elapsed_s: float) -> None:
    state["clock_s"] += min(elapsed_s, rules["short_window_s"])
    while state["slot"] + 1 < state["clock_s"] * _SLOTS / rules["short_window_s"] - TIME_TOLERANCE_S:
        state["slot"] += 1
        state["recent_s"] -= state["away_s"][state["slot"] % _SLOTS]
        state["away_s"][state["slot"] % _SLOTS] = 0.0


@compiled
def _forget_recent(state: np.void) -> None:
    if state["recent_s"] != 0:
        state["recent_s"] = 0.0
        for slot in range(_SLOTS):
            state["away_s"][slot] = 0.0


@compiled
def _in_eu_area(rules: np.void, windows_deg: np.ndarray, yaw_deg: float, pitch_deg: float) -> bool:
    if not (pitch_deg < 0 and abs(yaw_deg) <= rules["eu_sideways_deg"]):
        return False
    margin = rules["eu_window_margin_deg"]
    for i in range(len(windows_deg)):
        beside = windows_deg[i, 0, 0] - margin <= yaw_deg <= windows_deg[i, 1, 0] + margin
        if beside and windows_deg[i, 0, 1] - margin <= pitch_deg <= windows_deg[i, 1, 1] + margin:
            return False
    plane = math.tan(math.radians(rules["eu_tilt_deg"])) * math.cos(math.radians(yaw_deg))
    return pitch_deg < -math.degrees(math.atan(plane))
