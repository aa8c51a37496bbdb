from dataclasses import replace

import numpy as np
import pytest

import gazewise
from gazewise.drive.estimator.live import replay
from gazewise.drive.estimator.offline import estimate_zones

SEDAN = gazewise.read_cabin("sedan")


def log_of(seed=2, minutes=6, **options):
    return gazewise.simulate_drive(minutes, 30, seed, **options).log


def uncalibratable(kind):
    rng, time_s = np.random.default_rng(0), np.arange(9000) / 30
    gaze = {
        "constant": np.full((9000, 2), 5.0),
        "lost": np.full((9000, 2), np.nan),
        "tremble": rng.normal(0, 0.3, (9000, 2)),
        "noise": rng.normal(0, 20, (9000, 2)),
        "swaying": np.c_[40 * np.sin(time_s), 20 * np.sin(0.7 * time_s)],
    }[kind]
    return gazewise.DriveLog(time_s, gaze, gaze / 2)


@pytest.mark.parametrize("method", [estimate_zones, replay])
@pytest.mark.parametrize("kind", ["constant", "lost", "tremble", "noise", "swaying"])
def test_a_log_that_cannot_be_calibrated_is_never_confident(method, kind):
    estimate = method(uncalibratable(kind), SEDAN)
    assert estimate.verdict.level == "poor"
    assert np.mean(estimate.probabilities.max(axis=1) * (estimate.zone != SEDAN.unknown)) < 0.7


@pytest.mark.parametrize(("seconds", "level"), [(4, "poor"), (70, "fair"), (200, "good")])
def test_a_short_log_is_doubted(seconds, level):
    assert estimate_zones(log_of(minutes=seconds / 60), SEDAN).verdict.level == level


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("gaze", "head", "words"),
    [
        (np.diag([-1, 1]), np.diag([-1, 1]), "--mirrored"),
        (np.diag([1, -1]), np.diag([1, -1]), "Up and down"),
        (np.eye(2)[::-1], np.eye(2)[::-1], "exchanged"),
        (np.diag([-1, 1]), np.eye(2), "opposite ways"),
    ],
)
def test_wrong_axes_are_named(seed, gaze, head, words):
    log = log_of(seed)
    verdict = estimate_zones(replace(log, gaze_deg=log.gaze_deg @ gaze, head_deg=log.head_deg @ head), SEDAN).verdict
    assert verdict.level == "poor"
    assert words in verdict.reasons[0]


def test_missing_rows_count_as_empty_rows_do():
    log = log_of()
    seen = log.time_s % 10 < 3
    lost = np.where(seen, 0, np.nan)[:, None]
    for gappy in (log.select(seen), replace(log, gaze_deg=log.gaze_deg + lost, head_deg=log.head_deg + lost)):
        verdict = estimate_zones(gappy, SEDAN).verdict
        assert verdict.level == "poor"
        assert verdict.reasons[0] in {f"Tracking was lost for {share}% of the time." for share in range(69, 73)}


def test_a_display_on_the_road_is_named_as_confusable_and_has_the_lowest_confidence():
    cabin = gazewise.Cabin("hud", (*SEDAN.zones, gazewise.Zone.box("hud", (-4, 4), (-5, -2), "driving", 0.1)))
    verdict = estimate_zones(log_of(cabin=cabin), cabin).verdict
    assert verdict.confusable[0] == ("road", "hud")
    assert verdict.zone_confidence["hud"] < verdict.zone_confidence["center_stack"] - 0.15
    assert not estimate_zones(log_of(case="multi_camera"), SEDAN).verdict.confusable


def test_the_range_mostly_holds_the_true_share_of_time_off_the_road():
    held, widths = [], []
    for seed, case in enumerate(["single_camera", "webcam", "natural", "head_only", "phone", "bends"] * 4):
        drive = gazewise.simulate_drive(4, 10, seed, case=case)
        low, high = gazewise.analyze_drive(drive.log).summary["verdict"]["off_road_pct_range"]
        held.append(low <= 100 * np.mean(drive.labels != "road") <= high)
        widths.append(high - low)
    assert np.mean(held) >= 0.8
    assert np.median(widths) < 12
