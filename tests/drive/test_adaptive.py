from dataclasses import replace

import numpy as np
import pytest

import gazewise
from gazewise.drive.adaptive import estimate_zones
from gazewise.drive.estimate import HEAD_ONLY, LOST
from gazewise.drive.live import replay
from gazewise.simulate.drive_cases import CASES

SEDAN = gazewise.read_cabin("sedan")
both_paths = pytest.mark.parametrize("method", [estimate_zones, replay])


def drive(case="single_camera", minutes=6, seed=2, **changes):
    return gazewise.simulate_drive(minutes, 30, seed, case=case, **changes)


def accuracy(simulated, estimate):
    judged = ~simulated.moving & (estimate.state != LOST)
    return np.mean((estimate.zone == simulated.zone)[judged])


def part(log, rows):
    return gazewise.DriveLog(log.time_s[rows], log.gaze_deg[rows], log.head_deg[rows], log.quality[rows])


@pytest.mark.parametrize("case", CASES)
def test_every_reported_trouble_is_survived(case):
    simulated = drive(case)
    estimate = estimate_zones(simulated.log, SEDAN)
    assert accuracy(simulated, estimate) > 0.87
    assert estimate.verdict.level != "poor"
    claimed = estimate.probabilities.max(axis=1)[~simulated.moving & (estimate.state != LOST)].mean()
    assert claimed == pytest.approx(accuracy(simulated, estimate), abs=0.07)


@pytest.mark.parametrize("cabin", ["suv", "truck", "sedan-rhd"])
def test_other_vehicles(cabin):
    simulated = drive(cabin=cabin)
    assert accuracy(simulated, estimate_zones(simulated.log, simulated.cabin)) > 0.88


@pytest.mark.parametrize("rate_hz", [5, 1000])
def test_the_slowest_and_the_fastest_trackers(rate_hz):
    simulated = gazewise.simulate_drive(3, rate_hz)
    assert accuracy(simulated, estimate_zones(simulated.log, SEDAN)) > 0.9


@both_paths
@pytest.mark.parametrize("zero", [(180, 0), (-95, 179)])
def test_moving_the_zero_changes_no_zone(method, zero):
    log = drive(minutes=2).log
    moved = replace(log, gaze_deg=(log.gaze_deg + zero + 180) % 360 - 180, head_deg=log.head_deg - zero)
    assert np.mean(method(moved, SEDAN).zone == method(log, SEDAN).zone) > 0.995


def test_the_trackers_offset_gain_and_tilt_are_learned():
    simulated = drive(minutes=10, zero_deg=(20, -10), offset_deg=0, gain=(0.7, 0.6), distortion=0)
    turn = np.radians(6)
    rolled = (simulated.log.gaze_deg - (20, -10)) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    estimate = estimate_zones(replace(simulated.log, gaze_deg=rolled + np.array([20, -10])), SEDAN)
    assert estimate.calibration.offset_deg == pytest.approx((20, -10), abs=3)
    assert estimate.calibration.gain == pytest.approx((0.7, 0.6), abs=0.12)
    assert estimate.calibration.tilt_deg == pytest.approx(6, abs=3)
    assert np.nanmedian(np.linalg.norm(estimate.direction_deg - simulated.gaze_deg, axis=1)) < 6


@pytest.mark.parametrize("seed", range(3))
def test_a_bump_is_dated(seed):
    assert estimate_zones(drive("camera_moved", seed=seed).log, SEDAN).details[
        "calibration_changes_s"
    ] == pytest.approx([180], abs=5)


@pytest.mark.parametrize("case", ["bends", "screen_task", "phone", "posture"])
def test_bends_and_tasks_are_no_change(case):
    assert estimate_zones(drive(case).log, SEDAN).details["calibration_changes_s"] == []


def test_zones_never_looked_at_are_only_assumed():
    simulated = drive()
    ahead = np.flatnonzero(simulated.gaze_deg[:, 0] > -20)
    calibration = estimate_zones(part(simulated.log, ahead), SEDAN).calibration
    assert {"left_mirror", "left_window"} <= set(calibration.assumed_zones)
    assert {"road", "instruments"} <= set(calibration.learned_zones)


def test_looks_at_things_that_the_cabin_leaves_out_are_other():
    simulated = drive()
    cabin = gazewise.Cabin("bare", tuple(zone for zone in SEDAN.zones if zone.name in ("road", "center_stack")))
    said = np.array(cabin.labels)[estimate_zones(simulated.log, cabin).zone]
    for true, expected in [("road", "road"), ("center_stack", "center_stack"), ("left_mirror", "other")]:
        assert np.mean(said[(simulated.labels == true) & ~simulated.moving] == expected) > 0.85


@both_paths
@pytest.mark.parametrize("look_deg", [(8, -45), (28, -20)])
def test_five_minutes_on_a_phone_or_screen_are_not_the_road(method, look_deg):
    simulated = drive(minutes=9, offset_deg=0)
    log, looking = simulated.log, (simulated.log.time_s > 90) & (simulated.log.time_s < 390)
    noise = np.random.default_rng(0).normal(0, 2, (looking.sum(), 2))
    log.gaze_deg[looking], log.head_deg[looking] = look_deg + noise, (look_deg + noise) / 2
    zone = method(log, SEDAN).zone
    assert np.mean(zone[looking] == SEDAN.road) < 0.01
    assert np.mean((zone == simulated.zone)[(log.time_s > 390) & ~simulated.moving]) > 0.85


def uncalibratable(kind):
    rng, time_s = np.random.default_rng(0), np.arange(9000) / 30
    if kind == "seconds":
        return part(drive().log, slice(120))
    gaze = {
        "constant": np.full((9000, 2), 5.0),
        "lost": np.full((9000, 2), np.nan),
        "tremble": rng.normal(0, 0.3, (9000, 2)),
        "noise": rng.normal(0, 20, (9000, 2)),
        "swaying": np.c_[40 * np.sin(time_s), 20 * np.sin(0.7 * time_s)],
    }[kind]
    return gazewise.DriveLog(time_s, gaze, gaze / 2)


@both_paths
@pytest.mark.parametrize("kind", ["constant", "lost", "tremble", "noise", "swaying", "seconds"])
def test_a_log_that_cannot_be_calibrated_is_never_confident(method, kind):
    estimate = method(uncalibratable(kind), SEDAN)
    assert estimate.verdict.level == "poor"
    assert np.mean(estimate.probabilities.max(axis=1) * (estimate.zone != SEDAN.unknown)) < 0.7
    np.testing.assert_allclose(estimate.probabilities.sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize(("signs", "words"), [((-1, 1), "mirrored"), ((1, -1), "Up and down")])
def test_a_flipped_axis_is_named(signs, words):
    log = drive().log
    verdict = estimate_zones(replace(log, gaze_deg=log.gaze_deg * signs, head_deg=log.head_deg * signs), SEDAN).verdict
    assert verdict.level == "poor"
    assert any(words in reason for reason in verdict.reasons)


@both_paths
def test_states_and_unknown_follow_what_was_seen(method):
    log = drive(minutes=2, dropouts_per_minute=0).log
    log.gaze_deg[2000:2100] = log.gaze_deg[2400:2403] = log.head_deg[2400:2403] = log.head_deg[2050:2100] = np.nan
    estimate = method(log, SEDAN)
    assert set(estimate.state[2000:2050]) == {HEAD_ONLY}
    assert set(estimate.state[2050:2100]) == {LOST}
    assert set(estimate.zone[2065:2100]) == {SEDAN.unknown}
    assert SEDAN.unknown not in estimate.zone[2400:2403]


def test_a_saved_calibration_carries_a_short_drive():
    simulated = drive(minutes=8)
    start = estimate_zones(part(simulated.log, slice(0, 12000)), SEDAN).calibration
    resting = np.where(simulated.moving, "", simulated.labels)
    glimpse = next(at for at in range(12000, 14000) if (resting[at : at + 15] == "left_mirror").all())
    short = part(simulated.log, slice(glimpse, glimpse + 15))
    assert np.mean(estimate_zones(short, SEDAN, start).zone == SEDAN.labels.index("left_mirror")) > 0.9
    assert np.mean(estimate_zones(short, SEDAN).zone == SEDAN.labels.index("left_mirror")) < 0.1


def test_a_long_log_is_calibrated_in_parts_that_leave_no_frame_out():
    simulated = gazewise.simulate_drive(90, 10)
    estimate = estimate_zones(simulated.log, SEDAN)
    parts = estimate.details["calibrations"]
    assert len(parts) == 3
    assert [part["start_s"] for part in parts[1:]] == pytest.approx([part["end_s"] + 0.1 for part in parts[:-1]])
    assert accuracy(simulated, estimate) > 0.88
