import numpy as np
import pytest

import gazewise
from gazewise.drive.estimator.clusters import AXIS_WEIGHTS, cut, without_spikes
from gazewise.drive.estimator.frames import take_frames, to_frames
from gazewise.drive.estimator.memory import remembered
from gazewise.drive.estimator.points import find_mode, find_origin, to_points
from gazewise.drive.turning import turning_dps


def trembling(seconds, rate_hz, deviation=0.3):
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    return time_s, np.random.default_rng(0).normal((5, -3), deviation, (len(time_s), 2))


def taken(time_s, gaze, head=None, **columns):
    frames = to_frames(gazewise.DriveLog(time_s, gaze, gaze * np.nan if head is None else head, **columns))
    return frames, *take_frames(frames)


@pytest.mark.parametrize(("rate_hz", "per_second"), [(5, 5), (10, 10), (30, 10), (60, 10), (1000, 11)])
def test_a_steady_gaze_is_sampled_about_ten_times_a_second(rate_hz, per_second):
    _, samples, _ = taken(*trembling(20, rate_hz))
    assert len(samples) / 20 == pytest.approx(per_second, abs=0.2)


def test_a_saccade_is_sampled_at_once_and_a_fixation_is_averaged():
    time_s, gaze = trembling(10, 120, deviation=0.6)
    gaze[605:] += (30, 0)
    _, samples, taken_at = taken(time_s, gaze)
    assert samples["angles_deg"][taken_at == 605, 0] == pytest.approx(35, abs=2)
    assert samples["angles_deg"][taken_at < 600, 0].std() < 0.3


@pytest.mark.parametrize("filler", ["zeros", "last", "code", "quality", "lids"])
def test_fillers_count_as_lost(filler):
    time_s, gaze = trembling(10, 30)
    quality, openness = np.ones((2, 300))
    gaze[100:130] = {"zeros": 0, "last": gaze[99], "code": -1e39}.get(filler, gaze[100:130])
    quality[100:130], openness[100:130] = filler != "quality", filler != "lids"
    frames, _, _ = taken(time_s, gaze, quality=quality, eye_openness=openness)
    lost = np.flatnonzero(np.isnan(frames["angles_deg"][:, 0]))
    assert set(range(106, 130)) <= set(lost) <= set(range(100, 130))


def test_whole_degrees_that_repeat_are_not_lost():
    time_s, gaze = trembling(30, 30, deviation=0.25)
    frames, _, _ = taken(time_s, gaze.round())
    assert np.isnan(frames["angles_deg"][300:, 0]).mean() < 0.15


def test_steering_gives_the_yaw_rate_of_a_worked_example():
    # 90 degrees at the wheel is 6 at the road, a circle of radius 2.7 m / 0.105 = 25.8 m. At 10 m/s that is 22.2 deg/s.
    assert turning_dps(None, 90, 10) == pytest.approx(22.2, abs=0.1)
    time_s, gaze = trembling(3, 10)
    _, samples, _ = taken(time_s, gaze, speed_mps=np.full(30, 5.0), steering_deg=np.full(30, -90.0))
    assert samples["yaw_rate_dps"] == pytest.approx(-11.1, abs=0.1)


def test_a_slow_vehicle_signal_holds_and_a_stale_one_expires():
    time_s, gaze = trembling(10, 10)
    speed = np.where((np.arange(100) % 10 == 0) & (time_s < 5), 20, np.nan)
    _, samples, _ = taken(time_s, gaze, speed_mps=speed)
    assert (samples["speed_mps"][:59] == 20).all()
    assert np.isnan(samples["speed_mps"][62:]).all()


def test_little_of_a_very_long_look_is_remembered():
    _, samples, _ = taken(*trembling(250, 10))
    assert len(remembered(samples)) == 500 + 2000 // 20


@pytest.mark.parametrize("zero", [0, 178])
def test_the_mode_is_the_commonest_place_and_not_the_middle(zero):
    time_s, gaze = trembling(60, 10, deviation=1)
    gaze += np.array([(0, 0), (0, 0), (30, -20), (40, 10), (60, 0)])[time_s.astype(int) % 5] + (zero, 0)
    _, samples, _ = taken(time_s, (gaze + 180) % 360 - 180)
    assert (find_mode(samples)[:2] - (zero, 0) + 180) % 360 - 180 == pytest.approx((5, -3), abs=0.7)


def test_lost_gaze_is_filled_in_the_way_that_the_head_turns_whatever_the_log_suggests():
    time_s, gaze = trembling(60, 10, deviation=4)
    head = gaze * (0.5, -0.5)
    gaze[-5:], head[-5:] = np.nan, head[-5:] + np.array([10, -20])
    _, samples, _ = taken(time_s, gaze, head)
    points = to_points(samples, find_origin(samples, 1))
    assert points[-5:, 0].mean() == pytest.approx(20, abs=5)
    assert (points[-5:, 1] < -4).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_look_gets_a_cluster_of_its_own(seed):
    points = np.random.default_rng(seed).normal(0, 3, (3000, 5)).astype(np.float32) / AXIS_WEIGHTS
    points[1000:1005, :2] += (-40, -10)
    member = cut(points, seed)
    assert set(np.flatnonzero(np.isin(member, member[1000:1005]))) == set(range(1000, 1005))


def test_spikes_are_removed_as_by_a_running_median():
    points = np.random.default_rng(0).normal(size=(50, 5))
    medians = np.median(np.lib.stride_tricks.sliding_window_view(points, 3, axis=0), axis=2)
    np.testing.assert_array_equal(without_spikes(points)[1:-1], medians)
