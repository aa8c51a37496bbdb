import numpy as np
import pytest
from scipy.stats import kurtosis

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.simulator.cabins import as_drawn, random_cabin
from gazewise.drive.simulator.conditions import CASES
from gazewise.drive.simulator.drive import record_drive
from gazewise.drive.simulator.population import random_conditions
from gazewise.drive.vehicles import CABIN_NAMES
from gazewise.pipeline.simulate import simulate_drive


def drive(case="single_camera", **options):
    return simulate_drive(**{"minutes": 6, "rate_hz": 30, "seed": 3, "case": case, **options})


def slopes(made, rows=True):
    rows = rows & np.isfinite(made.log.gaze_deg[:, 0])
    return [np.polyfit(made.gaze_deg[rows, axis], made.log.gaze_deg[rows, axis], 1)[0] for axis in (0, 1)]


@pytest.mark.parametrize("case", CASES)
def test_every_case_is_a_sound_log_and_repeats(case):
    made, again = drive(case, minutes=1), drive(case, minutes=1)
    assert (np.diff(made.log.time_s) > 0).all()
    assert len(made.log) == len(made.zone) == len(made.gaze_deg) == len(made.log.head_deg) == len(made.log.speed_mps)
    assert not (np.abs(made.log.gaze_deg) > (180, 90)).any()
    np.testing.assert_array_equal(made.log.gaze_deg, again.log.gaze_deg)
    np.testing.assert_array_equal(made.zone, again.zone)


@pytest.mark.parametrize("cabin", CABIN_NAMES)
def test_true_gaze_lies_in_the_true_zone(cabin):
    made = drive(cabin=cabin, bends_per_minute=0)
    assert made.accuracy(made.cabin.zone_at(made.gaze_deg)) > 0.97
    assert 0.75 < np.mean(made.labels == "road") < 0.9  # drivers on real roads look ahead about this much


def test_natural_driving_is_a_heavy_tailed_cloud_with_few_looks_inside():
    drives = [drive("natural", seed=seed) for seed in range(8)]
    outside = [np.isin(made.labels, ["road", "windshield", "left_window", "right_window"]) for made in drives]
    assert 0.005 < 1 - np.mean(outside) < 0.08
    assert any(len(set(made.labels)) < 9 for made in drives)
    yaw = np.concatenate([made.gaze_deg[rows, 0] for made, rows in zip(drives, outside, strict=True)])
    assert kurtosis(yaw) > 2
    assert np.histogram(yaw, np.arange(-50, 51, 2))[0].min() > 0
    assert min(made.log.speed_mps.min() for made in drives) == 0


def test_the_eyes_follow_the_bend_that_the_car_takes():
    made = drive("bends", yaw_rate=True)
    on_road = made.labels == "road"
    assert np.corrcoef(made.gaze_deg[on_road, 0], made.log.yaw_rate_dps[on_road])[0, 1] > 0.5


def test_a_script_gives_every_zone_its_turn():
    made = drive("scripted", minutes=1.5)
    assert np.sort(np.bincount(made.zone))[-8] > 0.03 * len(made.zone)


@pytest.mark.parametrize("count", [2, 9, 16, 40])
def test_random_cabins_have_their_zones_on_either_side(count):
    rng = np.random.default_rng(0)
    pairs = [random_cabin(count, rng) for _ in range(12)]
    assert {len(drawn.zones) for _, drawn in pairs} == {count}
    assert {real.side for real, _ in pairs} == {-1, 1}
    for real, drawn in pairs:
        numbers = as_drawn(real, drawn)
        assert numbers[real.road] == drawn.road
        assert set(numbers) == set(range(count + 2))


def test_random_conditions_give_sound_drives():
    rng = np.random.default_rng(0)
    for seed in range(60):
        conditions, rate_hz = random_conditions(rng)
        made = record_drive(0.5, rate_hz, seed, random_cabin(9, rng)[0], conditions)
        assert np.isfinite(made.gaze_deg).all()
        assert not np.isinf(made.log.gaze_deg).any()


def test_odd_cabins_work():
    road, hidden = Zone.box("road", (-10, 10), (-5, 5)), Zone.box("hidden", (30, 40), (0, 10))
    halves = [Zone.box("a", (29, 35), (-1, 11)), Zone.box("b", (35, 41), (-1, 11))]
    assert set(drive(cabin=Cabin("bare", (road,))).labels) <= {"road", "other"}
    assert set(drive(cabin=Cabin("covered", (hidden, road, *halves))).labels) <= {"road", "a", "b", "other"}


def test_drivers_favour_their_own_spots():
    looks = [
        made.gaze_deg[(made.labels == "center_stack") & ~made.moving] for made in (drive(seed=s) for s in range(8))
    ]
    spots = np.array([np.median(each, axis=0) for each in looks])
    assert (spots.std(axis=0) > 2).all()
    assert np.mean([each.std(axis=0) for each in looks]) < 0.7 * 22 / np.sqrt(12)  # tighter than the whole zone


def test_the_eyes_lead_the_head():
    made = drive("multi_camera", rate_hz=100, dropouts_per_minute=0)
    gaze, head = made.gaze_deg[:, 0], made.log.head_deg[:, 0]
    lag = np.argmax([np.corrcoef(gaze[:-50], head[shift : shift - 50])[0, 1] for shift in range(50)])
    assert 0.04 < lag / 100 < 0.2


def test_two_trackers_record_one_drive():
    single, multi = drive(), drive("multi_camera")
    np.testing.assert_array_equal(single.gaze_deg, multi.gaze_deg)
    errors = [np.nanmean(np.abs(made.log.gaze_deg - made.gaze_deg)) for made in (single, multi)]
    assert errors[1] < 1.5 < errors[0]


def test_the_tracker_cases_show_their_symptoms():
    assert np.isnan(drive("gaze_only").log.head_deg).all()
    assert np.isnan(drive("head_only").log.gaze_deg).all()
    assert np.nanmedian(np.abs(drive("zero_at_180").log.gaze_deg[:, 0])) > 160
    assert slopes(drive("shrunk")) == pytest.approx([1 / 3, 1 / 3], abs=0.08)
    flat = drive("flattened")
    assert slopes(flat, flat.gaze_deg[:, 0] > 30)[0] < 0.6 * slopes(flat, np.abs(flat.gaze_deg[:, 0]) < 20)[0]
    follows = drive("gaze_follows_head")
    assert slopes(follows)[0] < 0.75 * slopes(drive())[0]
    jumpy, lap = drive("jumps_up", task="phone"), drive("lap_loses_eyes")
    error, far_down = (jumpy.log.gaze_deg - 0.8 * jumpy.gaze_deg)[:, 1], jumpy.gaze_deg[:, 1] < -24
    assert np.nanmedian(error[far_down]) - np.nanmedian(error[~far_down]) > 8
    assert np.isnan(lap.log.gaze_deg[(lap.labels == "other") & ~lap.moving]).mean() > 0.95
    drowsy = drive("drowsy")
    assert np.nanmax(drowsy.log.eye_openness[drowsy.labels == "unknown"]) < 0.1 < np.nanmedian(drowsy.log.eye_openness)
    assert np.mean(drive("low_quality").log.quality < 0.4) > 0.3 > 2 * np.mean(drive().log.quality < 0.4)


def test_the_log_cases_show_their_symptoms():
    assert np.isnan(drive("dropouts").log.head_deg).mean() > 0.1
    assert (drive("lost_as_zeros").log.gaze_deg == 0).all(axis=1).mean() > 0.05
    assert (np.diff(drive("lost_as_last").log.gaze_deg, axis=0) == 0).all(axis=1).mean() > 0.05
    blinking = drive("blinks")
    error = (blinking.log.gaze_deg - 0.8 * blinking.gaze_deg)[:, 1]
    assert np.mean(error - np.nanmedian(error) < -10) > 0.07
    assert np.diff(drive("gaps").log.time_s).max() > 10
    assert np.diff(drive("uneven_rate").log.time_s).std() > 0.3 / 30
    assert drive("unix_time").log.time_s[0] > 1e9


def test_the_driver_cases_show_their_symptoms():
    screen, phone, bends = drive("screen_task"), drive("phone"), drive("bends")
    assert np.mean(screen.labels == "center_stack") > np.mean(screen.labels == "road")
    assert np.mean(phone.labels == "other") > 0.15
    assert np.abs(bends.gaze_deg[(bends.labels == "road") & ~bends.moving, 0]).max() > 20
    assert np.nanmax(np.abs(drive("posture").log.head_deg - drive().log.head_deg)) > 4


@pytest.mark.parametrize("case", ["camera_moved", "seat_moved", "driver_changed"])
def test_a_change_moves_the_road_halfway(case):
    def shift(made):
        error = np.where((made.labels == "road")[:, None], made.log.gaze_deg - made.gaze_deg, np.nan)
        before, after = (np.nanmedian(half, axis=0) for half in np.array_split(error, 2))
        return np.hypot(*(after - before))

    assert shift(drive(case)) > 3 > shift(drive())


@pytest.mark.parametrize("options", [{"case": "moon"}, {"minutes": 0}, {"minutes": 1e6}, {"rate_hz": np.nan}])
def test_impossible_requests_are_refused(options):
    with pytest.raises(InputError):
        simulate_drive(**options)
