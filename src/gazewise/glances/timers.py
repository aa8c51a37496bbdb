"""The timers behind the alerts: one compiled step, which a live monitor and a whole recording both take.

A frame's zone holds until the next frame, so an alert starts at the first frame by which its time has passed.
"""

import math
from typing import Any

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.glances.detect import LONGEST_BLINK_S, SHORTEST_GLANCE_S, TIME_TOLERANCE_S
from gazewise.glances.eyes import LONGEST_SHUT_BLINK_S, SHUT_OPENNESS
from gazewise.glances.motion import STALE_SPEED_S

Record = Any  # one element of a structured array, whose fields Numba reads as attributes

# What the rules see of a zone. FORWARD is the road and the rest of the windshield, and DISPLAY the instruments.
FORWARD, WINDOW, MIRROR, DISPLAY, INSIDE, NO_ZONE, LOST = range(7)
# `flags` has a bit for each alert in force, and the same bit shifted by AT_DRIVING if its place is a driving one.
ATTEND, LONG, SHORT, EU, TRACKING_LOST, MICROSLEEP, SLEEP = (1 << bit for bit in range(7))
AT_DRIVING = 8

_SLOTS = 300  # the short-distraction window slides in this many steps
_STEPS_S = (0.01, 0.2)  # missing rows are made up at the log's rate, within 100 and 5 Hz
_PATIENCE_S = 60.0  # further into a loss, the made-up rows grow apart, so that no gap takes long
_SETTLED_S = 0.25  # a look seen for less, such as one frame at 5 Hz, may be a glint or the eyes passing
_MOST_DOUBT = 0.1  # nor is it surely away if the forward road is likelier than this
_DROPOUT_S, _DROPOUT_MEMORY_S = 2.0, 120.0  # a loss on the road that could fill an alert, and how long it is remembered
_JUNCTION_MPS = 10.0  # the speed in a turn, if none is known
_SHOULDER_DEG = (55.0, -20.0)  # a look at no zone goes out of the car if it is this far aside, and no lower than this

FRAME = np.dtype(
    [(name, "f8") for name in ("time_s", "yaw_deg", "pitch_deg", "speed_mps", "yaw_rate_dps", "openness", "p_forward")]
    + [("kind", "i4"), ("ready", "i4")]
)
STATE = np.dtype(
    [(name, "f8") for name in ("time_s", "step_s", "clock_s", "speed_mps", "speed_age_s", "turned_s", "lost_s")]
    + [(name, "f8") for name in ("drained_s", "in_view_s", "mirror_s", "eu_s", "eu_outside_s", "shut_s", "open_s")]
    + [(name, "f8") for name in ("long_s", "long_driving_s", "forward_s", "recent_s", "recent_driving_s", "seen_s")]
    + [(name, "i8") for name in ("kind", "low", "lost", "shut", "sure", "ready", "in_gap", "slot", "flags")]
    + [("dropout_age_s", "f8"), ("away_s", "f8", _SLOTS), ("driving_s", "f8", _SLOTS), ("made_up", FRAME)]
)


def new_state() -> Record:
    state = np.zeros(1, STATE)[0]
    state["time_s"], state["step_s"], state["speed_mps"], state["kind"] = math.nan, 0.1, math.nan, LOST
    state["turned_s"], state["dropout_age_s"], state["made_up"] = math.inf, math.inf, (*[math.nan] * 7, LOST, False)
    return state


@compiled
def changes_of(frames: np.ndarray, state: Record, rules: Record, glass_deg: np.ndarray) -> list[tuple[float, int]]:
    """Each time at which the alerts in force change, with their new bits."""
    changes, number = [(-math.inf, 0)], 0
    while number < len(frames):
        before = state.flags
        number += advance(frames[number], state, rules, glass_deg)
        if state.flags != before:
            changes.append((state.time_s, state.flags))
    return changes


@inlined
def advance(frame: Record, state: Record, rules: Record, glass_deg: np.ndarray) -> bool:
    """Take in the frame and return True; or, where rows are missing before it, take in an empty one in their place."""
    lost_s = state.lost_s if state.lost else 0.0
    elapsed_s, step_s = frame.time_s - state.time_s, max(state.step_s, lost_s - _PATIENCE_S)
    is_gap = elapsed_s > step_s + (step_s / 2 if state.in_gap else LONGEST_BLINK_S + TIME_TOLERANCE_S)
    if is_gap and not _reached(lost_s, rules.tracking_lost_s) and state.time_s + step_s > state.time_s:
        made_up, state.in_gap = state.made_up, True
        made_up.time_s, made_up.ready = state.time_s + step_s, state.ready
        made_up.speed_mps = np.maximum(state.speed_mps, abs(frame.speed_mps))  # unknown unless both are known
        _step(made_up, state, rules, glass_deg)
        return False
    if elapsed_s > 0 and not is_gap and not state.in_gap:
        state.step_s = min(max(elapsed_s, _STEPS_S[0]), _STEPS_S[1])
    state.in_gap = False
    _step(frame, state, rules, glass_deg)
    return True


@inlined
def _step(frame: Record, state: Record, rules: Record, glass_deg: np.ndarray) -> None:
    """Charge the time since the last frame to what that frame showed, then take in this one."""
    elapsed_s = frame.time_s - state.time_s if frame.time_s > state.time_s else 0.0
    _slide_window(state, rules, elapsed_s)
    state.dropout_age_s += elapsed_s
    if state.kind != LOST:
        look_s = _looking_s(state, elapsed_s)
        _count_attend(state, rules, look_s)
        _count_euro_ncap(state, rules, look_s)
        _count_eu(state, rules, look_s)
    _count_shut(state, elapsed_s)
    state.lost_s = state.lost_s + elapsed_s if state.lost else 0.0

    state.time_s, state.ready = frame.time_s, frame.ready
    _take_vehicle(frame, state, rules, elapsed_s)
    _take_look(frame, state, rules, glass_deg)
    flags = _in_force(state, rules)
    # An alert keeps the place that held most of its time when it began.
    at_driving = LONG * (2 * state.long_driving_s > state.long_s) + SHORT * (
        2 * state.recent_driving_s > state.recent_s
    )
    at_driving = (at_driving & ~state.flags) | (state.flags >> AT_DRIVING)
    state.flags = flags | (flags & at_driving) << AT_DRIVING


@inlined
def _reached(seconds: float, limit_s: float) -> bool:
    return seconds >= limit_s - TIME_TOLERANCE_S


@inlined
def _looking_s(state: Record, elapsed_s: float) -> float:
    """Trackers lose a face that turns away, so a loss continues a look away. It continues any other as a blink does."""
    if not state.lost:
        state.seen_s = 0.0 if state.kind == FORWARD else state.seen_s + elapsed_s * state.sure
        return elapsed_s
    if state.kind == FORWARD and _reached(state.lost_s + elapsed_s, _DROPOUT_S):
        state.dropout_age_s = 0.0
    # Drivers glance out at the side all the time, so there a loss tells only if the road is not lost too.
    is_chance = state.kind == WINDOW and state.dropout_age_s < _DROPOUT_MEMORY_S
    if _reached(state.seen_s, _SETTLED_S) and not is_chance:
        return elapsed_s
    return min(elapsed_s, max(0.0, LONGEST_BLINK_S - state.lost_s))


@inlined
def _take_vehicle(frame: Record, state: Record, rules: Record, elapsed_s: float) -> None:
    state.speed_age_s += elapsed_s
    if not np.isnan(frame.speed_mps):
        state.speed_mps, state.speed_age_s = abs(frame.speed_mps), 0.0
    elif _reached(state.speed_age_s, STALE_SPEED_S):
        state.speed_mps = np.nan
    speed_mps = _JUNCTION_MPS if np.isnan(state.speed_mps) else state.speed_mps
    is_turning = math.radians(abs(frame.yaw_rate_dps)) * rules.turn_radius_m > max(speed_mps, _JUNCTION_MPS / 2)
    state.turned_s = 0.0 if is_turning else state.turned_s + elapsed_s


@inlined
def _take_look(frame: Record, state: Record, rules: Record, glass_deg: np.ndarray) -> None:
    kind, is_shut = frame.kind, frame.openness < SHUT_OPENNESS
    state.lost = kind == LOST and not is_shut
    # A sleeper's head may sink out of the camera's view.
    state.shut = is_shut or (
        state.shut and state.lost and np.isnan(frame.openness) and state.shut_s > LONGEST_SHUT_BLINK_S
    )
    if kind == LOST:
        if is_shut and _reached(state.shut_s, LONGEST_SHUT_BLINK_S):
            state.kind = LOST
        return
    state.sure = not frame.p_forward > _MOST_DOUBT
    over_shoulder = abs(frame.yaw_deg) >= _SHOULDER_DEG[0] and frame.pitch_deg >= _SHOULDER_DEG[1]
    is_aside = kind in (WINDOW, MIRROR) or (kind == NO_ZONE and over_shoulder)
    if kind != state.kind or not np.isnan(frame.pitch_deg):  # a blink keeps its zone, but has no direction
        state.low = _in_eu_area(rules, glass_deg, frame.yaw_deg, frame.pitch_deg)
    state.kind = FORWARD if is_aside and state.turned_s <= rules.turn_hold_s else kind


@inlined
def _in_force(state: Record, rules: Record) -> int:
    speed_kmh = math.inf if np.isnan(state.speed_mps) else state.speed_mps * 3.6 + 1e-6  # 50 / 3.6 m/s is 50 km/h
    is_slow, is_long_lost = speed_kmh < rules.lowest_speed_kmh, _reached(state.lost_s, rules.tracking_lost_s)
    if is_slow or is_long_lost or not state.ready:
        state.drained_s = state.mirror_s = state.long_s = state.long_driving_s = state.eu_s = state.seen_s = 0.0
        state.kind = LOST if state.lost else state.kind
        _forget_recent(state)
    if is_slow or is_long_lost:
        state.shut_s = 0.0
        return TRACKING_LOST if state.lost and not is_slow else 0
    asleep = SLEEP if _reached(state.shut_s, rules.sleep_s) else MICROSLEEP * _reached(state.shut_s, rules.microsleep_s)
    eu_limit_s = rules.eu_fast_s if speed_kmh >= rules.eu_fast_speed_kmh else rules.eu_slow_s
    distracted = (
        ATTEND * _reached(state.drained_s, rules.attend_buffer_s)
        + LONG * _reached(state.long_s, rules.long_distraction_s)
        + SHORT * _reached(state.recent_s, rules.short_distraction_s)
        + EU * _reached(state.eu_s, eu_limit_s)
    )
    return asleep + (distracted if state.ready else 0)


@inlined
def _count_attend(state: Record, rules: Record, step_s: float) -> None:
    in_view, is_driving = state.kind <= WINDOW, MIRROR <= state.kind <= DISPLAY
    state.in_view_s = state.in_view_s + step_s if in_view else 0.0
    state.mirror_s = state.mirror_s + step_s if is_driving else 0.0
    if in_view:
        change_s = -min(step_s, max(0.0, state.in_view_s - rules.attend_refill_delay_s))
    elif is_driving:
        change_s = min(step_s, max(0.0, state.mirror_s - rules.attend_mirror_grace_s))
    else:
        change_s = step_s
    state.drained_s = min(rules.attend_buffer_s, max(0.0, state.drained_s + change_s))


@inlined
def _count_euro_ncap(state: Record, rules: Record, step_s: float) -> None:
    if state.kind == FORWARD:
        state.forward_s += step_s
        if _reached(state.forward_s, SHORTEST_GLANCE_S):
            state.long_s = state.long_driving_s = 0.0
        if _reached(state.forward_s, rules.short_reset_s):
            _forget_recent(state)
        return
    driving_s = step_s if MIRROR <= state.kind <= DISPLAY else 0.0
    state.long_s += step_s + (state.forward_s if state.long_s > 0 else 0.0)  # a fly-through is part of the look
    state.forward_s = 0.0
    state.long_driving_s += driving_s
    state.recent_s += step_s
    state.recent_driving_s += driving_s
    state.away_s[state.slot % _SLOTS] += step_s
    state.driving_s[state.slot % _SLOTS] += driving_s


@inlined
def _count_eu(state: Record, rules: Record, step_s: float) -> None:
    state.eu_outside_s = 0.0 if state.low else state.eu_outside_s + step_s
    if state.low:
        state.eu_s += step_s
    elif _reached(state.eu_outside_s, rules.eu_exit_s):
        state.eu_s = 0.0


@inlined
def _count_shut(state: Record, elapsed_s: float) -> None:
    """A flicker of the openness does not end a closure."""
    # Lids are lowered in a look down too, but a head that sinks once the eyes have shut is nodding off.
    is_look_down = state.kind not in (FORWARD, LOST) and state.shut_s <= LONGEST_SHUT_BLINK_S
    if state.shut:
        state.shut_s += elapsed_s + (state.open_s if state.shut_s > 0 else 0.0)
    if is_look_down:
        state.shut_s = min(state.shut_s, LONGEST_SHUT_BLINK_S)
    state.open_s = 0.0 if state.shut else state.open_s + elapsed_s
    if _reached(state.open_s, SHORTEST_GLANCE_S):
        state.shut_s = 0.0


@inlined
def _slide_window(state: Record, rules: Record, elapsed_s: float) -> None:
    state.clock_s += min(elapsed_s, rules.short_window_s)
    while state.slot + 1 < state.clock_s * _SLOTS / rules.short_window_s - TIME_TOLERANCE_S:
        state.slot += 1
        slot = state.slot % _SLOTS
        state.recent_s -= state.away_s[slot]
        state.recent_driving_s -= state.driving_s[slot]
        state.away_s[slot] = state.driving_s[slot] = 0.0


@inlined
def _forget_recent(state: Record) -> None:
    if state.recent_s != 0:
        state.recent_s = state.recent_driving_s = 0.0
        for slot in range(_SLOTS):
            state.away_s[slot] = state.driving_s[slot] = 0.0


@inlined
def _in_eu_area(rules: Record, glass_deg: np.ndarray, yaw_deg: float, pitch_deg: float) -> bool:
    if not (pitch_deg < 0 and abs(yaw_deg) <= rules.eu_sideways_deg):
        return False
    margin = rules.eu_window_margin_deg
    for i in range(len(glass_deg)):
        beside = glass_deg[i, 0, 0] - margin <= yaw_deg <= glass_deg[i, 1, 0] + margin
        if beside and glass_deg[i, 0, 1] - margin <= pitch_deg <= glass_deg[i, 1, 1] + margin:
            return False
    plane = math.tan(math.radians(rules.eu_tilt_deg)) * math.cos(math.radians(yaw_deg))
    return pitch_deg < -math.degrees(math.atan(plane))
