import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import gazewise
from gazewise.drive.estimate import STATES
from gazewise.drive.estimator.live import replay

SEDAN = gazewise.read_cabin("sedan")


@pytest.fixture(scope="module")
def bumped():
    drive = gazewise.simulate_drive(8, 20, seed=2, case="camera_moved", yaw_rate=True, openness=True)
    turning, steered = drive.log.yaw_rate_dps, drive.log.time_s > 400
    log = replace(drive.log, yaw_rate_dps=np.where(steered, np.nan, turning), steering_deg=2 * turning)
    return replace(drive, log=log)


def feed(tracker, log, rows=slice(None)):
    columns = {{"gaze_deg": "gaze", "head_deg": "head"}.get(name, name): x[rows] for name, x in log.arrays().items()}
    return [tracker.update(**dict(zip(columns, frame, strict=True))) for frame in zip(*columns.values(), strict=True)]


def table(answers):
    return np.array([[answer.yaw_deg, answer.pitch_deg, *answer.probabilities] for answer in answers])


def test_update_equals_replay(bumped):
    answers, replayed = feed(gazewise.DriveTracker(), bumped.log), replay(bumped.log, SEDAN)
    np.testing.assert_array_equal(table(answers), np.c_[replayed.direction_deg, replayed.probabilities])
    assert [answer.zone for answer in answers] == [SEDAN.labels[zone] for zone in replayed.zone]
    assert [answer.state for answer in answers] == [STATES[state] for state in replayed.state]


@pytest.mark.parametrize("cut", [7, 700, 5100])
def test_later_frames_change_no_earlier_answer(bumped, cut):
    log = bumped.log
    gaze = log.gaze_deg.copy()
    gaze[cut:] = gaze[cut:][::-1] + 30
    first, second = replay(log, SEDAN), replay(replace(log, gaze_deg=gaze), SEDAN)
    np.testing.assert_array_equal(first.probabilities[:cut], second.probabilities[:cut])
    np.testing.assert_array_equal(first.direction_deg[:cut], second.direction_deg[:cut])
    assert not np.array_equal(first.probabilities[cut:], second.probabilities[cut:])


def test_it_is_right_in_the_second_minute_and_a_minute_after_a_bump(bumped):
    estimate = replay(bumped.log, SEDAN)
    right, minute = estimate.zone == bumped.zone, bumped.log.time_s // 60
    assert right[(minute == 1) & ~bumped.moving].mean() > 0.88
    assert right[(minute == 5) & ~bumped.moving].mean() > 0.88
    assert estimate.details["calibration_changes_s"] == pytest.approx([240], abs=5)
    assert STATES[estimate.state[0]] == "warming_up"
    assert "warming_up" not in {STATES[state] for state in estimate.state[minute >= 1]}


def test_a_tracker_saved_at_any_frame_resumes_identically(bumped, tmp_path):
    whole, tracker, resumed = feed(gazewise.DriveTracker("suv"), bumped.log), gazewise.DriveTracker("suv"), []
    for rows in np.array_split(np.arange(len(bumped.log)), [0, 1, 50, 700, *range(4800, 5800, 37), 9000]):
        resumed += feed(tracker, bumped.log, rows)
        tracker.save(tmp_path / "tracker.json")
        tracker = gazewise.DriveTracker.load(tmp_path / "tracker.json")
    np.testing.assert_array_equal(table(resumed), table(whole))
    assert [answer.state for answer in resumed] == [answer.state for answer in whole]


def test_a_mirrored_camera(bumped):
    straight = feed(gazewise.DriveTracker(), bumped.log, slice(600))
    mirrored = feed(gazewise.DriveTracker(mirrored=True), bumped.log.mirrored(), slice(600))
    np.testing.assert_array_equal(table(mirrored), table(straight))


@pytest.mark.parametrize(("shift_deg", "from_s"), [(0, 0), (15, 30), (170, 30)])
def test_a_saved_calibration_starts_the_next_drive_wherever_its_zero_is(tmp_path, shift_deg, from_s):
    simulated, earlier = gazewise.simulate_drive(6, 20, seed=2), gazewise.DriveTracker()
    feed(earlier, simulated.log, slice(6000))
    gazewise.write_calibration(earlier.calibration, tmp_path / "driver.json")
    log = replace(
        simulated.log, gaze_deg=simulated.log.gaze_deg + shift_deg, head_deg=simulated.log.head_deg + shift_deg
    )
    answers = feed(gazewise.DriveTracker(calibration=tmp_path / "driver.json"), log, slice(6000, None))
    judged = ~simulated.moving[6000:] & (np.arange(1200) >= 20 * from_s)
    assert np.mean((np.array([answer.zone for answer in answers]) == simulated.labels[6000:])[judged]) > 0.88
    assert ("warming_up" in {answer.state for answer in answers[100:]}) == bool(shift_deg)


def test_memory_does_not_grow():
    log, tracker = gazewise.simulate_drive(30, 10).log, gazewise.DriveTracker()
    feed(tracker, log, slice(6000))
    tracemalloc.start()
    held = []
    for rows in (slice(6000, 7200), slice(7200, None)):
        feed(tracker, log, rows)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] < held[0] + 300_000


@pytest.mark.parametrize("frame", [{"time_s": 1.0}, {"time_s": float("nan")}, {"time_s": 2.0, "quality": 80}])
def test_a_bad_frame_is_refused_and_leaves_no_trace(frame):
    trackers = gazewise.DriveTracker(), gazewise.DriveTracker()
    for tracker in trackers:
        tracker.update(1.0, (3, 4))
    with pytest.raises(gazewise.InputError):
        trackers[0].update(gaze=(50, 50), **frame)
    assert trackers[0].update(1.1, (4, 4)) == trackers[1].update(1.1, (4, 4))


@pytest.mark.parametrize("damage", ["short", "lost", "counts"])
def test_a_damaged_tracker_is_refused(bumped, tmp_path, damage):
    tracker, path = gazewise.DriveTracker(), tmp_path / "tracker.json"
    feed(tracker, bumped.log, slice(100))
    tracker.save(path)
    stored = json.loads(path.read_text())
    progress = stored["progress"]
    changes = {"short": progress[1:], "lost": [None] * len(progress), "counts": [*progress[:-6], *[1e6] * 6]}
    path.write_text(json.dumps(stored | {"progress": changes[damage]}))
    with pytest.raises(gazewise.InputError, match="start a new tracker"):
        gazewise.DriveTracker.load(path)


def test_a_tracker_from_a_release_with_other_inner_records_goes_on_from_its_ticks(bumped, tmp_path):
    tracker, path = gazewise.DriveTracker(), tmp_path / "tracker.json"
    feed(tracker, bumped.log, slice(3000))
    tracker.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"layout": "another", "progress": [1]}))
    answers = feed(gazewise.DriveTracker.load(path), bumped.log, slice(3000, 4000))
    assert np.mean(np.array([answer.zone for answer in answers]) == bumped.labels[3000:4000]) > 0.9
    assert "warming_up" not in {answer.state for answer in answers}


def test_wild_values_count_as_lost():
    tracker = gazewise.DriveTracker()
    for step, gaze in enumerate([(None, 1), (float("inf"), 0), (-1e30, -1e30), None]):
        assert tracker.update(step, gaze).state == "lost"
    assert tracker.calibration is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 3}, "later gazewise"),
        ({"format": "x"}, "not a calibration"),
        ({"memory": [[None] * 11]}, "damaged"),
    ],
)
def test_a_calibration_that_is_not_sound_is_refused(tmp_path, change, words):
    tracker, path = gazewise.DriveTracker(), tmp_path / "driver.json"
    tracker.update(0, (1, 2))
    gazewise.write_calibration(tracker.calibration, path)
    assert gazewise.read_calibration(path).describe() == tracker.calibration.describe()
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(gazewise.InputError, match=rf"driver\.json: .*{words}"):
        gazewise.read_calibration(path)


def test_the_verdict_follows_the_last_minutes():
    log, tracker, levels = gazewise.simulate_drive(12, 10, 3).log, gazewise.DriveTracker(), {}
    for time_s, gaze, quality, head in zip(log.time_s, log.gaze_deg, log.quality, log.head_deg, strict=True):
        if not 240 < time_s < 420 or time_s % 10 < 1:  # for three minutes, nine rows in ten are missing
            tracker.update(time_s, gaze, quality, head)
            levels[round(time_s)] = tracker.verdict
    assert [levels[second].level for second in (5, 230, 420, 715)] == ["poor", "good", "poor", "good"]
    assert "warming up" in levels[5].reasons[0]
    assert "Tracking was lost" in levels[420].reasons[0]


def test_poor_data_raises_no_distraction_alert_live():
    drive = gazewise.simulate_drive(5, 10, 3, case="phone")
    exchanged = gazewise.DriveLog(drive.log.time_s, drive.log.gaze_deg[:, ::-1], drive.log.head_deg[:, ::-1])
    sound, faulty = (gazewise.analyze_drive(log, live=True) for log in (drive.log, exchanged))
    assert faulty.verdict.level == "poor"
    assert [len(one.alerts.filter(one.alerts["alert"] != "tracking_lost")) > 0 for one in (sound, faulty)] == [1, 0]


def test_a_look_that_the_tracker_is_told_of_lasts_the_drive_and_is_saved(tmp_path):
    """Looks at the screen are called `other`, which only being told could bring about."""
    drive, tracker, said = gazewise.simulate_drive(14, 10, 1), gazewise.DriveTracker(), []
    log, at_screen = drive.log, (drive.labels == "center_stack") & ~drive.moving
    for at, frame in enumerate(zip(log.time_s, log.gaze_deg, log.quality, log.head_deg, strict=True)):
        said.append(tracker.update(*frame).zone)
        if at == 1800:
            assert sum(tracker.tell("other", t - 0.01, t + 0.01) for t in log.time_s[:at][at_screen[:at]])
            tracker.save(tmp_path / "tracker.json")
            tracker = gazewise.DriveTracker.load(tmp_path / "tracker.json")
    late = np.array(said)[at_screen & (log.time_s > 600)]
    assert np.mean(late == "other") > 0.7
    assert not tracker.tell("road", -10, -5)
    with pytest.raises(gazewise.InputError, match="'mirror' is not a zone"):
        tracker.tell("mirror", 0, 1)
