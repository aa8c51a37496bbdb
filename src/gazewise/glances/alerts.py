"""Alerts of distraction, shut eyes and lost tracking, live or for a whole recording."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.glances import timers
from gazewise.glances.detect import frame_ends
from gazewise.glances.roles import CabinLike, ZoneLike

# In the order of the timers' bits.
ALERTS = ("attend", "long_distraction", "short_distraction", "eu_warning", "tracking_lost", "microsleep", "sleep")
EURO_NCAP = ("long_distraction", "short_distraction")  # these say whether their place was a driving one
PLACES = ("non_driving", "driving")


class AlertRules(NamedTuple):
    """The alerts' thresholds. They are the published ones, or our choice where the rules leave one open.

    Attributes:
        attend_buffer_s: AttenD's buffer, which drains while the driver looks away.
        attend_refill_delay_s: How long after the return to the road it starts to refill.
        attend_mirror_grace_s: How long a look at a mirror or the instruments is free.
        long_distraction_s: Euro NCAP's limit for one look away.
        short_distraction_s: Its limit for the time away within `short_window_s`.
        short_window_s: The span over which that time is added up.
        short_reset_s: A look at the road this long clears that sum.
        eu_fast_s: The EU's limit for a look into its lower area, at `eu_fast_speed_kmh` or more.
        eu_slow_s: Its limit at lower speeds.
        eu_fast_speed_kmh: The speed from which the shorter limit holds.
        eu_tilt_deg: The area lies below a plane that is tilted down this far.
        eu_sideways_deg: It reaches this far to either side.
        eu_window_margin_deg: It leaves out the windows, with this margin.
        eu_exit_s: A briefer exit from the area does not reset its timer.
        lowest_speed_kmh: Below this speed, no distraction is counted.
        tracking_lost_s: How long tracking may be lost before that is an alert.
        microsleep_s: Eyes that are shut this long are a microsleep.
        sleep_s: Eyes that are shut this long are sleep.
        turn_radius_m: A tighter curve is a junction, where looks aside are part of driving.
        turn_hold_s: The turn lasts this long after the curve has eased.

    Examples:
        >>> rules = gazewise.AlertRules(long_distraction_s=4)
        >>> result = gazewise.analyze_drive(gazewise.simulate_drive(minutes=1).log, alert_rules=rules)
    """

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
    microsleep_s: float = 1.0
    sleep_s: float = 3.0
    turn_radius_m: float = 60.0  # our choice: a tighter curve is a junction or a roundabout
    turn_hold_s: float = 2.0  # our choice: the turn lasts this long after the curve has eased


_RULES = np.dtype([(name, "f8") for name in AlertRules._fields])
_ALL_ALERTS = 2 ** len(ALERTS) - 1
_NAMES = [tuple(name for bit, name in enumerate(ALERTS) if flags >> bit & 1) for flags in range(_ALL_ALERTS + 1)]


class AlertMonitor:
    """Says which alerts are in force, frame by frame, from zones of any origin. Its memory does not grow.

    Args:
        cabin: The `Cabin` whose zones the frames name.
        rules: Other thresholds.

    Examples:
        >>> monitor = gazewise.AlertMonitor(gazewise.read_cabin("sedan"))
        >>> for frame in range(40):
        ...     alerts = monitor.update(frame / 10, "center_stack")
        >>> alerts
        ('attend', 'long_distraction')
    """

    def __init__(self, cabin: CabinLike, rules: AlertRules | None = None) -> None:
        self.rules = rules or AlertRules()
        if faulty := [name for name, value in self.rules._asdict().items() if not 0 <= value < math.inf]:
            raise InputError(f"the alert rule {faulty[0]} must be a number, zero or more")
        if self.rules.short_window_s < 1:
            raise InputError("the alert rule short_window_s must be 1 s or more")
        kinds = list(map(_kind, cabin.zones))
        self._kinds = dict(zip(cabin.labels, [*kinds, timers.NO_ZONE, timers.LOST], strict=True))
        glass = [zone.bounds_deg for zone, kind in zip(cabin.zones, kinds, strict=True) if kind <= timers.WINDOW]
        self._forward = [number for number, kind in enumerate(kinds) if kind == timers.FORWARD]
        self._glass_deg = np.array(glass, float).reshape(-1, 2, 2)
        self._rules = np.array([tuple(self.rules)], _RULES)[0]
        self._state, self._frames = timers.new_state(), np.zeros(1, timers.FRAME)
        self._time_s, self._flags = -math.inf, 0

    def update(
        self,
        time_s: float,
        zone: str,
        yaw_deg: float | None = None,
        pitch_deg: float | None = None,
        speed_mps: float | None = None,
        ready: bool = True,
        *,
        yaw_rate_dps: float | None = None,
        eye_openness: float | None = None,
        probabilities: Sequence[float] | None = None,
    ) -> tuple[str, ...]:
        """Take one frame. None or NaN is a lost value.

        Args:
            time_s: The frame's time, which must be later than the last frame's.
            zone: One of the cabin's zones, `other` or `unknown`.
            yaw_deg: The calibrated yaw, for the EU's warning.
            pitch_deg: The calibrated pitch, for the same.
            speed_mps: The vehicle's speed. Without one, the vehicle counts as fast.
            ready: Whether the zone can be trusted. Distraction is counted only then.
            yaw_rate_dps: The vehicle's rate of turn, which tells a turn at a junction.
            eye_openness: From 0 (shut) to 1.
            probabilities: Of the zones, in the cabin's order. With these, a loss of tracking ends a doubtful look.

        Returns:
            The names of the alerts in force, and of any that began while rows were missing before this frame.
        """
        if zone not in self._kinds:
            raise InputError(f"the cabin has no zone '{zone}'; it has {', '.join(self._kinds)}")
        if not self._time_s < time_s < math.inf:
            raise InputError(f"time_s must rise, but {time_s} follows {self._time_s}")
        self._time_s, state = time_s, self._state
        p_forward = None if probabilities is None else sum(probabilities[number] for number in self._forward)
        signals = time_s, yaw_deg, pitch_deg, speed_mps, yaw_rate_dps, eye_openness, p_forward
        self._frames[0] = *signals, self._kinds[zone], bool(ready)
        frame, told, missed = self._frames[0], state["flags"], 0
        while not timers.advance(frame, state, self._rules, self._glass_deg):
            told &= state["flags"]
            missed |= state["flags"] & ~told
        self._flags = int(state["flags"] | missed)
        return _NAMES[self._flags & _ALL_ALERTS]

    def unanswered(self, frames: int) -> tuple[str, ...]:
        """The alerts once this many frames since the last have been of no use, as when their clock is stuck.

        The monitor stays as it is, since the next good frame's time tells how much was really lost.
        """
        state = self._state.copy()
        state["time_s"], state["in_gap"] = 0.0, True
        self._frames[0] = frames * state["step_s"], *[math.nan] * 6, timers.LOST, state["ready"]
        while not timers.advance(self._frames[0], state, self._rules, self._glass_deg):
            pass
        self._flags = int(state["flags"])
        return _NAMES[self._flags & _ALL_ALERTS]

    @property
    def places(self) -> dict[str, str]:
        """For each Euro NCAP alert of the last call: `driving` or `non_driving`, where most of its time went."""
        alerts = [name for name in _NAMES[self._flags & _ALL_ALERTS] if name in EURO_NCAP]
        return {name: PLACES[self._flags >> timers.AT_DRIVING >> ALERTS.index(name) & 1] for name in alerts}


def find_alerts(
    time_s: np.ndarray,
    zone: np.ndarray,
    cabin: CabinLike,
    direction_deg: np.ndarray | None = None,
    speed_mps: np.ndarray | None = None,
    ready: np.ndarray | None = None,
    rules: AlertRules | None = None,
    *,
    yaw_rate_dps: np.ndarray | None = None,
    eye_openness: np.ndarray | None = None,
    probabilities: np.ndarray | None = None,
) -> pl.DataFrame:
    """`alert, start_s, end_s, duration_s, place` for a whole recording, whose `zone` indexes the cabin's labels.

    The other arrays are the arguments of `AlertMonitor.update`, with a row for each frame.
    """
    monitor, frames = AlertMonitor(cabin, rules), np.empty(len(time_s), timers.FRAME)
    direction = (None, None) if direction_deg is None else direction_deg.T
    kinds = np.array(list(monitor._kinds.values()))[zone]
    p_forward = None if probabilities is None else sum(probabilities[:, number] for number in monitor._forward)
    signals = time_s, *direction, speed_mps, yaw_rate_dps, eye_openness, p_forward
    columns = *signals, kinds, True if ready is None else ready
    for name, column in zip(timers.FRAME.names or (), columns, strict=True):
        frames[name] = np.nan if column is None else column
    changes = timers.changes_of(frames, monitor._state, monitor._rules, monitor._glass_deg)
    changed_s, flags = map(np.array, zip(*changes, (frame_ends(time_s)[-1], 0), strict=True))
    is_row = time_s[np.searchsorted(time_s, changed_s).clip(max=len(time_s) - 1)] == changed_s
    changed_s, spans = np.where(is_row, changed_s, changed_s.round(6)), []  # times within gaps are sums of steps
    for bit, name in enumerate(ALERTS):
        first, last = (1 + np.flatnonzero(np.diff(flags >> bit & 1))).reshape(-1, 2).T
        place = pl.Series(PLACES if name in EURO_NCAP else [None, None], dtype=pl.String)
        place = place.gather(flags[first] >> timers.AT_DRIVING >> bit & 1)
        span = pl.DataFrame({"start_s": changed_s[first], "end_s": changed_s[last], "place": place})
        spans.append(span.with_columns(alert=pl.lit(name)))
    table = pl.concat(spans).sort("start_s", maintain_order=True)
    duration_s = (pl.col("end_s") - pl.col("start_s")).round(6)
    return table.select("alert", "start_s", "end_s", duration_s.alias("duration_s"), "place")


def count_alerts(alerts: pl.DataFrame, windows: pl.DataFrame) -> pl.DataFrame:
    """How many alerts of each kind start in each window."""
    counts = {}
    for name in ALERTS:
        starts = alerts["start_s"].filter(alerts["alert"] == name).to_numpy()
        first, last = (np.searchsorted(starts, windows[edge].to_numpy()) for edge in ("start_s", "end_s"))
        counts[f"{name}_alerts"] = last - first
    return pl.DataFrame(counts)


def looks_forward(zone: ZoneLike) -> bool:
    """Whether a look at this zone is on Euro NCAP's forward road, which takes in the whole windshield."""
    return _kind(zone) == timers.FORWARD


def _kind(zone: ZoneLike) -> int:
    if zone.role != "driving":
        return timers.FORWARD if zone.role == "road" else timers.INSIDE
    name, (left_deg, right_deg) = zone.name.lower(), zone.bounds_deg[:, 0]
    if "mirror" in name:
        return timers.MIRROR
    if re.search("windshield|windscreen", name):
        return timers.FORWARD if abs(left_deg + right_deg) / 2 < 90 else timers.WINDOW
    if "window" in name:
        return timers.FORWARD if left_deg < 0 < right_deg else timers.WINDOW
    return timers.DISPLAY
