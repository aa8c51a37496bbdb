"""The default method's behaviour. Most tests run it both offline and live."""

from dataclasses import replace

import numpy as np
import pytest

import gazewise
from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY, LOST
from gazewise.drive.estimator.live import replay
from gazewise.drive.estimator.offline import estimate_zones
from gazewise.drive.simulator.cabins import random_cabin

SEDAN = gazewise.read_cabin("sedan")
both_paths = pytest.mark.parametrize("method", [estimate_zones, replay])


def drive(case="single_camera", minutes=6, seed=2, **changes):
    return gazewise.simulate_drive(minutes, 30, seed, case=case, **changes)


def accuracy(simulated, estimate):
    judged = ~simulated.moving & (estimate.state != LOST)
    return np.mean((estimate.zone == simulated.zone)[judged])


def recall(simulated, estimate, name):
    judged = (simulated.labels == name) & ~simulated.moving & (estimate.state != LOST)
    return np.mean(estimate.zone[judged] == simulated.cabin.labels.index(name))


@pytest.mark.parametrize("cabin", ["suv", "truck", "sedan-rhd"])
def test_other_vehicles(cabin):
    simulated = drive(cabin=cabin)
    assert accuracy(simulated, estimate_zones(simulated.log, simulated.cabin)) > 0.93


@both_paths
@pytest.mark.parametrize(("zones", "floor"), [(2, 0.93), (16, 0.9), (40, 0.85)])
def test_random_cabins(method, zones, floor):
    rng = np.random.default_rng(7)
    drives = [drive(cabin=random_cabin(zones, rng)[1], seed=seed, minutes=4) for seed in range(4)]
    assert np.mean([accuracy(one, method(one.log, one.cabin)) for one in drives]) > floor


@pytest.mark.parametrize(
    "extra",
    [
        gazewise.Zone.box("hud", (-6, 6), (-11, -6), "driving", 0.08),
        gazewise.Zone.box("wide_screen", (12, 55), (-24, -9), "other", 0.1),
    ],
)
def test_a_hud_or_a_large_screen_is_found(extra):
    cabin = gazewise.Cabin("new", (*(zone for zone in SEDAN.zones if zone.name != "center_stack"), extra))
    drives = [drive("multi_camera", cabin=cabin, seed=seed) for seed in range(4)]
    assert np.mean([recall(one, estimate_zones(one.log, cabin), extra.name) for one in drives]) > 0.7


@both_paths
def test_a_right_hand_drive_car_is_the_mirror_image(method):
    log = drive(minutes=2, yaw_rate=True).log
    mirror = gazewise.Cabin("rhd", tuple(replace(one, outline_deg=one.outline_deg * (-1, 1)) for one in SEDAN.zones))
    there = method(replace(log.mirrored(), yaw_rate_dps=-log.yaw_rate_dps), mirror)
    here = method(log, SEDAN)
    assert np.mean(there.zone == here.zone) > 0.999
    assert np.nanmedian(np.abs(there.direction_deg * (-1, 1) - here.direction_deg)) < 0.01


@pytest.mark.parametrize("rate_hz", [5, 1000])
def test_the_slowest_and_the_fastest_trackers(rate_hz):
    simulated = gazewise.simulate_drive(3.5, rate_hz)
    estimate = estimate_zones(simulated.log, SEDAN)
    assert accuracy(simulated, estimate) > 0.93
    assert estimate.verdict.level == "good"


@both_paths
@pytest.mark.parametrize("zero", [(180, 0), (-95, 179)])
def test_moving_the_zero_changes_no_zone(method, zero):
    log = drive(minutes=2).log
    moved = replace(log, gaze_deg=(log.gaze_deg + zero + 180) % 360 - 180, head_deg=log.head_deg - zero)
    assert np.mean(method(moved, SEDAN).zone == method(log, SEDAN).zone) > 0.995


def test_the_trackers_offset_gain_and_tilt_are_learned():
    simulated = drive("busy", minutes=10, zero_deg=(20, -10), offset_deg=0, gain=(0.7, 0.6), distortion=0)
    turn = np.radians(6)
    rolled = (simulated.log.gaze_deg - (20, -10)) @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    estimate = estimate_zones(replace(simulated.log, gaze_deg=rolled + np.array([20, -10])), SEDAN)
    assert estimate.calibration.offset_deg == pytest.approx((20, -10), abs=3)
    assert estimate.calibration.gain == pytest.approx((0.7, 0.6), abs=0.12)
    assert estimate.calibration.tilt_deg == pytest.approx(6, abs=3)
    assert np.nanmedian(np.linalg.norm(estimate.direction_deg - simulated.gaze_deg, axis=1)) < 6


@pytest.mark.parametrize("seed", range(3))
def test_a_bump_is_dated(seed):
    changes_s = estimate_zones(drive("camera_moved", seed=seed).log, SEDAN).details["calibration_changes_s"]
    assert changes_s == pytest.approx([180], abs=8)


@both_paths
@pytest.mark.parametrize("case", ["bends", "natural", "screen_task", "phone"])
def test_bends_and_tasks_are_no_change(method, case):
    assert method(drive(case).log, SEDAN).details["calibration_changes_s"] == []


def test_zones_never_looked_at_are_only_assumed():
    simulated = drive("busy")
    calibration = estimate_zones(simulated.log.select(simulated.gaze_deg[:, 0] > -20), SEDAN).calibration
    assert {"left_mirror", "left_window"} <= set(calibration.assumed_zones)
    assert {"road", "instruments"} <= set(calibration.learned_zones)


def test_looks_at_things_that_the_cabin_leaves_out_are_other():
    simulated = drive()
    cabin = gazewise.Cabin("bare", tuple(zone for zone in SEDAN.zones if zone.name in ("road", "center_stack")))
    said = np.array(cabin.labels)[estimate_zones(simulated.log, cabin).zone]
    for true, expected in [("road", "road"), ("center_stack", "center_stack"), ("left_mirror", "other")]:
        assert np.mean(said[(simulated.labels == true) & ~simulated.moving] == expected) > 0.85


@both_paths
@pytest.mark.parametrize("case", ["natural", "glasses"])
def test_a_driver_who_never_looks_inside_is_given_few_looks_inside(method, case):
    inside = [not zone.is_outside for zone in SEDAN.zones] + [True, False]
    drives = [drive(case, seed=seed, away_share=0) for seed in range(5)]
    assert np.mean([np.take(inside, method(one.log, SEDAN).zone).mean() for one in drives]) < 0.005


@both_paths
def test_gaze_that_follows_a_bend_is_on_the_road_with_or_without_the_yaw_rate(method):
    found = {False: [], True: []}
    for seed in range(6):
        simulated = drive("bends", seed=seed, yaw_rate=True)
        in_bend = (simulated.labels == "road") & (np.abs(simulated.gaze_deg[:, 0]) > 15)
        for told, log in ((True, simulated.log), (False, replace(simulated.log, yaw_rate_dps=None))):
            found[told] += list(method(log, SEDAN).zone[in_bend] == SEDAN.road)
    assert np.mean(found[True]) > 0.8
    assert np.mean(found[False]) > (0.8 if method is estimate_zones else 0.7)


@both_paths
@pytest.mark.parametrize("case", ["lap_loses_eyes", "jumps_up"])
def test_a_look_at_the_lap_that_the_tracker_misreads_is_not_the_road(method, case):
    said = []
    for seed in range(4):
        simulated = drive(case, seed=seed, task="phone")
        said += list(method(simulated.log, SEDAN).zone[(simulated.labels == "other") & ~simulated.moving])
    assert np.mean(np.array(said) == SEDAN.road) < 0.03


@both_paths
@pytest.mark.parametrize("look_deg", [(8, -45), (28, -20)])
def test_five_minutes_on_a_phone_or_screen_are_not_the_road(method, look_deg):
    simulated = drive(minutes=9, offset_deg=0)
    log, looking = simulated.log, (simulated.log.time_s > 90) & (simulated.log.time_s < 390)
    noise = np.random.default_rng(0).normal(0, 2, (looking.sum(), 2))
    log.gaze_deg[looking], log.head_deg[looking] = look_deg + noise, (look_deg + noise) / 2
    zone = method(log, SEDAN).zone
    assert np.mean(zone[looking] == SEDAN.road) < 0.01
    assert np.mean((zone == simulated.zone)[(log.time_s > 390) & ~simulated.moving]) > 0.9


@both_paths
def test_a_screen_that_is_read_for_minutes_is_no_change_of_camera(method):
    drives = [gazewise.simulate_drive(10, 10, seed, stare_s=330) for seed in range(200, 206)]
    assert min(recall(one, method(one.log, SEDAN), "center_stack") for one in drives) > 0.9


@both_paths
def test_shut_eyes_are_a_state_of_their_own_and_never_the_road(method):
    simulated = drive("drowsy")
    estimate, asleep = method(simulated.log, SEDAN), simulated.labels == "unknown"
    assert np.mean(estimate.state[asleep] == EYES_SHUT) > (0.95 if method is estimate_zones else 0.75)
    assert np.mean(estimate.state[~asleep] == EYES_SHUT) < 0.005  # blinks are not
    assert SEDAN.road not in estimate.zone[estimate.state == EYES_SHUT]


@both_paths
def test_lowered_lids_do_not_hide_a_look_at_the_lap(method):
    simulated = drive("phone", head_share=(0.5, 0.5))
    at_lap = simulated.labels == "other"
    estimate = method(replace(simulated.log, eye_openness=np.where(at_lap, 0.1, 1)), SEDAN)
    assert np.mean(estimate.zone[at_lap & (estimate.state == EYES_SHUT)] == SEDAN.other) > 0.8


@both_paths
def test_shut_eyes_are_never_on_a_mirror(method):
    simulated = drive("busy", head_share=(0.6, 0.6))
    at_mirror = np.isin(simulated.labels, ["left_mirror", "right_mirror"]) & (simulated.log.time_s > 200)
    estimate = method(replace(simulated.log, eye_openness=np.where(at_mirror, 0.1, 1)), SEDAN)
    said = np.array(SEDAN.labels)[estimate.zone[estimate.state == EYES_SHUT]]
    assert len(said) > 50
    assert set(said) <= {"unknown", "other", "instruments", "center_stack"}


@both_paths
def test_vanished_eyes_and_a_still_head_are_not_the_road(method):
    simulated = drive(minutes=3, dropouts_per_minute=0)
    log, still = simulated.log, slice(3000, 4200)
    at_rest = np.median(log.head_deg[simulated.labels == "road"], axis=0)
    log.gaze_deg[still], log.head_deg[still] = np.nan, np.random.default_rng(0).normal(at_rest, 0.3, (1200, 2))
    assert set(method(log, SEDAN).zone[3330:4200]) == {SEDAN.unknown}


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
    simulated = drive("busy", minutes=8)
    start = estimate_zones(simulated.log.select(slice(12000)), SEDAN).calibration
    resting = np.where(simulated.moving, "", simulated.labels)
    glimpse = next(at for at in range(12000, 14000) if (resting[at : at + 15] == "left_mirror").all())
    short = simulated.log.select(slice(glimpse, glimpse + 15))
    assert np.mean(estimate_zones(short, SEDAN, start).zone == SEDAN.labels.index("left_mirror")) > 0.9
    assert np.mean(estimate_zones(short, SEDAN).zone == SEDAN.labels.index("left_mirror")) < 0.1


def test_a_long_log_is_calibrated_in_parts_that_leave_no_frame_out():
    simulated = gazewise.simulate_drive(50, 10)
    estimate = estimate_zones(simulated.log, SEDAN)
    parts = estimate.details["calibrations"]
    assert len(parts) == 3
    assert [part["start_s"] for part in parts[1:]] == pytest.approx([part["end_s"] + 0.1 for part in parts[:-1]])
    assert accuracy(simulated, estimate) > 0.95


@both_paths
@pytest.mark.parametrize("seed", range(20))
def test_any_log_gives_sound_answers(method, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([1, 2, 5, 400]))
    angles = rng.normal(0, rng.choice([0.01, 10, 300]), (2, count, 2))
    angles[rng.random((2, count)) < rng.choice([0, 0.5, 0.99], (2, 1))] = rng.choice([np.nan, np.inf, 0, 1e300])
    time_s = np.cumsum(rng.lognormal(-3, 2, count))
    signals = {name: rng.choice([np.nan, 0, 1], count) for name in ("quality", "eye_openness")}
    signals |= {name: rng.choice([np.nan, -50, 9e3, np.inf], count) for name in ("speed_mps", "yaw_rate_dps")}
    estimate = method(gazewise.DriveLog(time_s, *angles, **signals), SEDAN)
    np.testing.assert_allclose(estimate.probabilities.sum(axis=1), 1, atol=1e-4)
    known = estimate.zone != SEDAN.unknown
    assert (estimate.zone == estimate.probabilities.argmax(axis=1))[known].all()
    assert not np.isinf(estimate.direction_deg).any()
    assert estimate.verdict.level != "good"
