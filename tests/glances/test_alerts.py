"""Timed stories of a driver. Each runs frame by frame and as a whole recording, and the two must agree."""

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.vehicles import built_in_cabin
from gazewise.glances.alerts import ALERTS, AlertMonitor, AlertRules, find_alerts

CABIN = built_in_cabin("sedan")
DIRECTIONS = {zone.name: zone.centre_deg for zone in CABIN.zones} | {"other": (0, -50), "unknown": (np.nan, np.nan)}
SCREEN, LAP = "center_stack", "other"


def starts(alert, *story, rate_hz=50, speed_kmh=None, start_s=0.0, ready_s=0.0, rules=None, directions=DIRECTIONS):
    names = [name for name, seconds in story for _ in range(round(seconds * rate_hz))]
    time_s = start_s + np.arange(len(names)) / rate_hz
    direction = np.array([directions[name] for name in names], float)
    speed = np.broadcast_to(np.nan if speed_kmh is None else np.divide(speed_kmh, 3.6), len(names))
    ready = time_s >= start_s + ready_s
    zone = np.array([CABIN.labels.index(name) for name in names])
    offline = find_alerts(time_s, zone, CABIN, direction, speed, ready, rules)
    monitor = AlertMonitor(CABIN, rules)
    live = [monitor.update(*frame) for frame in zip(time_s, names, *direction.T, speed, ready, strict=True)]
    for name in ALERTS:
        in_force = np.zeros(len(names), bool)
        for start, end in offline.filter(alert=name).select("start_s", "end_s").rows():
            in_force |= (time_s >= start) & (time_s < end)
        assert in_force.tolist() == [name in alerts for alerts in live]
    return [round(start - start_s, 3) for start in offline.filter(alert=alert)["start_s"]]


@pytest.mark.parametrize(("rate_hz", "start_s"), [(10, 0.0), (60, 1.8e9), (1000, 0.0)])
def test_the_worked_examples_of_attend(rate_hz, start_s):
    clock = {"rate_hz": rate_hz, "start_s": start_s}
    assert starts("attend", (SCREEN, 4), **clock) == [2]
    assert starts("attend", ("rear_mirror", 4), **clock) == [3]
    assert starts("attend", (SCREEN, 1.5), ("road", 0.6), (SCREEN, 2), **clock) == [3.1]


def test_attend_is_not_drained_by_windows():
    assert starts("attend", ("left_window", 5), ("windshield", 5)) == []


def test_a_long_distraction_is_one_look_of_three_seconds():
    assert starts("long_distraction", ("road", 1), (SCREEN, 2), (LAP, 2)) == [4]
    assert starts("long_distraction", (SCREEN, 2.9), ("road", 0.2), (SCREEN, 2.9)) == []
    assert starts("long_distraction", (SCREEN, 5), rules=AlertRules(long_distraction_s=4)) == [4]


def test_blinks_and_fly_throughs_do_not_end_a_look():
    assert starts("long_distraction", (SCREEN, 1), ("unknown", 0.2), (SCREEN, 1), ("instruments", 0.1), (LAP, 2)) == [3]


def test_mirrors_and_instruments_give_no_euro_ncap_warning():
    story = [("left_mirror", 8), ("instruments", 8)]
    assert starts("long_distraction", *story) == starts("short_distraction", *story) == []


def test_a_short_distraction_is_ten_seconds_in_thirty():
    assert starts("short_distraction", *[(SCREEN, 1.5), ("road", 1)] * 8) == [16]
    assert starts("short_distraction", *[(SCREEN, 1.5), ("road", 2)] * 20) == []
    assert starts("short_distraction", *[(SCREEN, 0.8), ("road", 1.8)] * 40) == []


@pytest.mark.parametrize("seed", range(5))
def test_the_sliding_window_against_a_plain_sum(seed):
    random = np.random.default_rng(seed)
    story = [
        step
        for turn in range(60)
        for step in ((SCREEN, random.integers(2, 8 + turn // 2) / 10), ("road", random.integers(10, 19) / 10))
    ]
    away = np.concatenate([np.full(round(seconds * 10), name == SCREEN) for name, seconds in story])
    first = np.argmax(np.convolve(away, np.ones(300)) >= 100) + 1
    assert starts("short_distraction", *story, rate_hz=10)[0] == pytest.approx(first / 10)


@pytest.mark.parametrize(("speed_kmh", "expected"), [(None, [3.5]), (50, [3.5]), (49, [6]), (20, [6]), (19, [])])
def test_the_eu_warning_by_speed(speed_kmh, expected):
    assert starts("eu_warning", (LAP, 8), speed_kmh=speed_kmh) == expected


def test_a_brief_exit_does_not_reset_the_eu_timer():
    assert starts("eu_warning", (LAP, 3), ("road", 0.2), (LAP, 1)) == [3.7]
    assert starts("eu_warning", (LAP, 3), ("road", 1), (LAP, 3)) == []


@pytest.mark.parametrize(
    ("direction", "warns"), [((0, -29), False), ((0, -31), True), ((40, -25), True), ((56, -60), False)]
)
def test_the_eu_area_is_below_a_tilted_plane(direction, warns):
    assert bool(starts("eu_warning", (LAP, 5), directions={LAP: direction})) == warns


def test_the_eu_area_keeps_clear_of_the_windows():
    assert starts("eu_warning", (LAP, 5), directions={LAP: (-50, -24)}) == []


def test_no_alert_while_slow_or_warming_up():
    for alert in ALERTS:
        assert starts(alert, (LAP, 15), ("unknown", 15), speed_kmh=10) == []
    assert starts("long_distraction", (LAP, 15), ready_s=10) == [pytest.approx(13, abs=0.021)]


def test_a_missing_speed_repeats_the_last():
    assert starts("attend", (LAP, 4), speed_kmh=np.r_[5, np.full(199, np.nan)]) == []


def test_a_loss_stops_the_timers_and_is_reported():
    assert starts("long_distraction", (SCREEN, 1), ("unknown", 4), (SCREEN, 3)) == [6.7]
    assert starts("tracking_lost", ("road", 1), ("unknown", 4), ("road", 1), ("unknown", 8)) == [11]
    assert starts("long_distraction", (SCREEN, 2), ("unknown", 8), (SCREEN, 2)) == []


def test_a_gap_in_the_recording_is_not_a_look_away():
    monitor = AlertMonitor(CABIN)
    assert [monitor.update(time_s, SCREEN) for time_s in (0, 0.1, 4, 1e9)] == [()] * 4


def test_bad_frames_and_rules_are_refused():
    monitor = AlertMonitor(CABIN)
    monitor.update(1, "road")
    with pytest.raises(InputError, match="must rise"):
        monitor.update(1, "road")
    with pytest.raises(InputError, match="no zone 'sky'"):
        monitor.update(2, "sky")
    with pytest.raises(InputError, match="attend_buffer_s"):
        AlertMonitor(CABIN, AlertRules(attend_buffer_s=-1))
