"""Timed stories of a driver. Each runs frame by frame and as a whole recording, and the two must agree."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.vehicles import built_in_cabin
from gazewise.glances.alerts import ALERTS, AlertMonitor, AlertRules, find_alerts

CABIN = built_in_cabin("sedan")
DIRECTIONS = {zone.name: zone.centre_deg for zone in CABIN.zones} | {"other": (0, -50), "unknown": (np.nan, np.nan)}
SCREEN, LAP = "center_stack", "other"


def told(*story, rate_hz=50, start_s=0.0, ready_s=0.0, rules=None, directions=DIRECTIONS, speed_kmh=None, **signals):
    """The alerts of a story, in which "shut" is shut eyes and "gap" is missing rows."""
    words = np.array([name for name, seconds in story for _ in range(round(seconds * rate_hz))])
    kept = words != "gap"
    names = ["unknown" if word == "shut" else str(word) for word in words[kept]]
    time_s = start_s + np.flatnonzero(kept) / rate_hz
    signals = {"eye_openness": np.select([words == "shut", words == "unknown"], [0.05, np.nan], 0.9)} | signals
    signals["speed_mps"] = np.nan if speed_kmh is None else np.divide(speed_kmh, 3.6)
    shapes = dict.fromkeys(signals, len(words)) | {"probabilities": (len(words), CABIN.unknown)}
    signals = {name: np.broadcast_to(values, shapes[name])[kept] for name, values in signals.items()}
    signals["ready"] = time_s >= start_s + ready_s
    direction = np.array([directions[name] for name in names], float)
    zone = np.array([CABIN.labels.index(name) for name in names])
    offline, monitor = find_alerts(time_s, zone, CABIN, direction, rules=rules, **signals), AlertMonitor(CABIN, rules)
    rows = offline.rows()
    for at, (before_s, now_s) in enumerate(pairwise([-np.inf, *time_s])):
        live = monitor.update(now_s, names[at], *direction[at], **{name: each[at] for name, each in signals.items()})
        due = {
            name: place for name, start, end, _, place in rows if start <= now_s and (start > before_s or now_s < end)
        }
        assert {name: monitor.places.get(name) for name in live} == due
    return offline.with_columns((pl.col("start_s", "end_s") - start_s).round(3))


def starts(alert, *story, **options):
    return told(*story, **options).filter(alert=alert)["start_s"].to_list()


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


@pytest.mark.parametrize(
    ("zone", "place"),
    [("left_mirror", "driving"), ("instruments", "driving"), ("right_window", "non_driving"), (LAP, "non_driving")],
)
def test_euro_ncap_counts_all_time_away_and_says_where(zone, place):
    alerts = told(("road", 1), (zone, 12), ("road", 3)).filter(pl.col("place").is_not_null())
    expected = [("long_distraction", 4, place), ("short_distraction", 11, place)]
    assert alerts.select("alert", "start_s", "place").rows() == expected


def test_the_place_is_where_most_of_the_time_went_when_the_alert_began():
    alerts = told(("left_mirror", 2), (SCREEN, 9)).drop_nulls()
    assert alerts.select("alert", "place").rows() == [
        ("long_distraction", "driving"),
        ("short_distraction", "non_driving"),
    ]


def test_only_the_windshield_ends_a_look_away():
    assert starts("long_distraction", *[(SCREEN, 2), ("left_window", 0.4)] * 4) == [3]
    assert told(*[(SCREEN, 1), ("windshield", 2)] * 20, ("windshield", 20)).is_empty()


@pytest.mark.parametrize(
    ("zone", "speed_kmh", "yaw_rate_dps", "is_excused"),
    [
        ("left_window", 25, -15, True),
        ("right_mirror", None, 15, True),
        ("left_window", 25, 2, False),
        ("left_window", 90, 10, False),  # a bend
        (SCREEN, 25, 15, False),
        (LAP, 25, 15, False),
    ],
)
def test_looks_aside_are_part_of_a_turn(zone, speed_kmh, yaw_rate_dps, is_excused):
    assert told((zone, 12), speed_kmh=speed_kmh, yaw_rate_dps=yaw_rate_dps).is_empty() == is_excused


def test_a_look_aside_counts_again_soon_after_the_turn():
    turn = np.repeat([20, 0], [200, 400])
    assert starts("long_distraction", ("left_window", 12), yaw_rate_dps=turn) == [pytest.approx(9, abs=0.03)]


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


def test_a_speed_holds_for_a_while_and_then_expires():
    assert starts("attend", (LAP, 10), speed_kmh=np.r_[0, np.full(499, np.nan)]) == [pytest.approx(7, abs=0.03)]
    assert starts("attend", (LAP, 10), speed_kmh=np.where(np.arange(500) % 100, np.nan, 0)) == []


@pytest.mark.parametrize("loss", ["unknown", "gap"])
def test_a_loss_continues_a_look_away_until_it_is_reported(loss):
    assert told(("road", 1), (LAP, 0.5), (loss, 8), (LAP, 1)).select("alert", "start_s", "end_s").rows() == [
        ("attend", 3, 6.5),
        ("long_distraction", 4, 6.5),
        ("eu_warning", 4.5, 6.5),
        ("tracking_lost", 6.5, 9.5),
    ]
    assert told(("road", 1), (loss, 4.5), (LAP, 1.5), ("road", 1)).is_empty()
    assert told(("road", 1), (LAP, 0.2), (loss, 4.5), ("road", 1), rate_hz=5).is_empty()  # the eyes were only passing


@pytest.mark.parametrize(("seed", "rate_hz", "speed_kmh"), [(0, 5, None), (1, 10, 80), (2, 25, 30), (3, 100, None)])
def test_missing_rows_are_exactly_empty_rows(seed, rate_hz, speed_kmh):
    random = np.random.default_rng(seed)
    zones = random.choice(["road", SCREEN, LAP, "left_mirror", "right_window"], 40)
    looks_s, losses_s = random.integers(1, 12, 40) / 5, random.choice([0, 0.4, 1, 3, 5.2, 9], 40)

    def alerts(loss):
        story = [step for each in zip(zones, looks_s, losses_s, strict=True) for step in (each[:2], (loss, each[2]))]
        return told(*story, ("road", 1), rate_hz=rate_hz, speed_kmh=speed_kmh).rows()

    assert alerts("gap") == alerts("unknown")
    assert {row[0] for row in alerts("gap")} >= {"attend", "long_distraction", "tracking_lost"}


@pytest.mark.parametrize(("p_windshield", "alerts"), [(0.05, 1), (0.3, 0)])
def test_a_doubtful_look_away_counts_while_it_is_seen_and_no_longer(p_windshield, alerts):
    probabilities = np.zeros(CABIN.unknown)
    probabilities[[CABIN.labels.index(name) for name in ("windshield", "left_window")]] = p_windshield, 1 - p_windshield
    for story, expected in (((("left_window", 1), ("gap", 3), ("road", 1)), alerts), ((("left_window", 4),), 1)):
        assert len(told(*story, probabilities=probabilities)) == expected


@pytest.mark.parametrize(("zone", "since_s", "alerts"), [("left_window", 60, 0), ("left_window", 130, 1), (LAP, 60, 1)])
def test_a_tracker_that_also_loses_the_road_tells_nothing_by_losing_a_side_window(zone, since_s, alerts):
    story = ("road", 1), ("unknown", 3), ("road", since_s), (zone, 1), ("unknown", 3)
    assert len(starts("long_distraction", *story, rate_hz=10)) == alerts


def test_missing_rows_at_a_standstill_raise_nothing():
    assert told((LAP, 1), ("gap", 60), ("road", 1), speed_kmh=0).is_empty()


def test_a_loss_is_reported_while_the_tracker_is_not_ready():
    assert told((LAP, 5), ("gap", 6), ("road", 1), ready_s=99)["alert"].to_list() == ["tracking_lost"]


@pytest.mark.parametrize("rules", [None, AlertRules(tracking_lost_s=1e15)])
def test_a_leap_of_the_clock_takes_no_time(rules):
    monitor = AlertMonitor(CABIN, rules)
    assert [monitor.update(time_s, "road") for time_s in (0, 0.1, 1e18, 2e18)][2] == ("tracking_lost",)


def test_shut_eyes_are_a_microsleep_and_then_sleep_and_no_loss():
    alerts = told(("road", 1), ("shut", 0.9), ("road", 1), ("shut", 8), ("road", 1), ready_s=99)
    assert alerts.select("alert", "start_s").rows() == [("microsleep", 3.9), ("sleep", 5.9)]
    assert alerts["end_s"].to_list() == [5.9, pytest.approx(11, abs=0.03)]


def test_a_closure_outlasts_a_flicker_and_a_lost_face_but_a_blink_does_not():
    assert starts("sleep", ("shut", 2), ("road", 0.04), ("shut", 2)) == [3]
    assert starts("sleep", ("shut", 0.8), ("unknown", 4)) == [3]
    assert told(("road", 1), ("shut", 0.2), ("unknown", 4)).is_empty()


def test_lowered_lids_are_not_sleep_and_sleep_is_no_distraction():
    assert set(told((LAP, 3.2), eye_openness=0.1)["alert"]) == {"attend", "long_distraction"}
    assert set(told((SCREEN, 1), ("shut", 6))["alert"]) == {"microsleep", "sleep"}


def test_a_head_that_sinks_after_the_eyes_have_shut_is_nodding_off():
    assert starts("sleep", ("unknown", 0.8), (LAP, 3), eye_openness=0.05) == [3]


def test_bad_frames_and_rules_are_refused():
    monitor = AlertMonitor(CABIN)
    monitor.update(1, "road")
    with pytest.raises(InputError, match="must rise"):
        monitor.update(1, "road")
    with pytest.raises(InputError, match="no zone 'sky'"):
        monitor.update(2, "sky")
    with pytest.raises(InputError, match="attend_buffer_s"):
        AlertMonitor(CABIN, AlertRules(attend_buffer_s=-1))
