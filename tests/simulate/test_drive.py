import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.vehicles import CABIN_NAMES
from gazewise.simulate.drive import simulate_drive
from gazewise.simulate.drive_cases import CASES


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
    made = drive(cabin=cabin)
    assert made.accuracy(made.cabin.zone_at(made.gaze_deg)) > 0.99
    assert 0.5 < np.mean(made.labels == "road") < 0.8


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
    assert 0.05 < lag / 100 < 0.2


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
    jumped = drive("jumps_up").log.gaze_deg[:, 1] - drive().log.gaze_deg[:, 1]
    far_down = drive().gaze_deg[:, 1] < -24
    assert np.nanmin(jumped[far_down]) > 10 > np.nanmax(jumped[~far_down])
    assert np.mean(drive("low_quality").log.quality < 0.4) > 0.3 > 2 * np.mean(drive().log.quality < 0.4)


def test_the_log_cases_show_their_symptoms():
    assert np.isnan(drive("dropouts").log.head_deg).mean() > 0.1
    assert (drive("lost_as_zeros").log.gaze_deg == 0).all(axis=1).mean() > 0.05
    assert (np.diff(drive("lost_as_last").log.gaze_deg, axis=0) == 0).all(axis=1).mean() > 0.05
    blinking = drive("blinks")
    assert np.mean(blinking.log.gaze_deg[:, 1] - drive(blinks_per_minute=0).log.gaze_deg[:, 1] < -10) > 0.07
    assert np.diff(drive("gaps").log.time_s).max() > 10
    assert np.diff(drive("uneven_rate").log.time_s).std() > 0.3 / 30
    assert drive("unix_time").log.time_s[0] > 1e9


def test_the_driver_cases_show_their_symptoms():
    screen, phone, bends = drive("screen_task"), drive("phone"), drive("bends")
    assert np.mean(screen.labels == "center_stack") > np.mean(screen.labels == "road")
    assert np.mean(phone.labels == "other") > 0.15
    assert np.abs(bends.gaze_deg[(bends.labels == "road") & ~bends.moving, 0]).max() > 30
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
