from dataclasses import replace

import numpy as np
import pytest

import gazewise
from gazewise.drive.estimator.frames import UNTOLD
from gazewise.drive.estimator.known import learn_cabin
from gazewise.drive.estimator.offline import estimate_zones

SEDAN = gazewise.read_cabin("sedan")
MIRROR, SCREEN = (SEDAN.labels.index(name) for name in ("left_mirror", "center_stack"))


def scripted(seed, minutes=1.5):
    """In a car that is unlike its drawing, so that known looks have something to teach."""
    return gazewise.simulate_drive(minutes, 10, seed, case="scripted", misplace_deg=5)


def a_second_of_each(zone):
    known = np.full(len(zone), UNTOLD)
    for number in set(zone):
        known[np.flatnonzero(zone == number)[10:20]] = number
    return known


def test_known_looks_keep_their_zone_and_teach_the_rest_of_the_drive():
    errors = []
    for drive in map(scripted, range(10)):
        known = a_second_of_each(drive.zone)
        told, untold = (estimate_zones(drive.log, SEDAN, known=looks) for looks in (known, None))
        assert (told.zone == known)[known != UNTOLD].all()
        errors.append([np.mean((one.zone != drive.zone)[known == UNTOLD]) for one in (told, untold)])
    assert np.mean(errors, axis=0)[0] < 0.5 * np.mean(errors, axis=0)[1]


@pytest.mark.parametrize("zero_deg", [0, 20])
def test_they_teach_the_next_drive_in_the_same_seat(zero_deg):
    errors = []
    for seed in range(10):
        drive, half = gazewise.simulate_drive(6, 10, seed, case="busy", misplace_deg=5, roam_share=0), 1800
        lessons = estimate_zones(
            drive.log.select(slice(half)), SEDAN, known=a_second_of_each(drive.zone[:half])
        ).lessons
        later = drive.log.select(slice(half, None))
        later = replace(later, gaze_deg=later.gaze_deg + zero_deg, head_deg=later.head_deg - zero_deg)
        both = (estimate_zones(later, SEDAN, lessons=given) for given in (lessons, ()))
        errors.append(
            [
                np.mean((one.zone != drive.zone[half:])[~drive.moving[half:] & (one.zone != SEDAN.unknown)])
                for one in both
            ]
        )
    assert np.mean(errors, axis=0)[0] < 0.8 * np.mean(errors, axis=0)[1]


@pytest.mark.parametrize("seed", range(3))
def test_they_are_not_taken_by_a_drive_whose_places_lie_elsewhere(seed):
    one, other = scripted(seed), scripted(seed + 10)
    lessons = estimate_zones(one.log, SEDAN, known=a_second_of_each(one.zone)).lessons
    assert (estimate_zones(other.log, SEDAN, lessons=lessons).zone == estimate_zones(other.log, SEDAN).zone).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("really", ["road", "center_stack"])
def test_a_look_that_contradicts_the_data_is_reported_and_teaches_nothing(seed, really):
    drive = gazewise.simulate_drive(4, 10, seed, case="screen_task", road_spread_deg=(1, 1))
    first = np.convolve((drive.labels == really) & ~drive.moving, np.ones(12), "valid").argmax()
    known = np.full(len(drive.log), UNTOLD)
    known[first + 1 : first + 11] = MIRROR
    told, untold = (estimate_zones(drive.log, SEDAN, known=looks) for looks in (known, None))
    (found,) = told.details["contradicted_looks"]
    assert (found["zone"], found["gaze_at"]) == ("left_mirror", really)
    assert any("contradict" in reason for reason in told.verdict.reasons)
    assert (told.zone == np.where(known == UNTOLD, untold.zone, MIRROR)).all()


def test_a_zone_moves_only_where_most_known_looks_lie_clearly_outside_it():
    spots_deg = np.full((3, SEDAN.other, 2), np.nan)
    spots_deg[:, SCREEN] = [(30, 0), (31, 1), (31, -25)]
    spots_deg[:, MIRROR] = [(-32, -8), (-33, -8), (10, 10)]
    learned = learn_cabin(SEDAN, spots_deg)
    assert learned.zones[SCREEN].centre_deg == pytest.approx((31, 0), abs=0.5)
    assert [zone.name for zone, before in zip(learned.zones, SEDAN.zones, strict=True) if zone is not before] == [
        "center_stack"
    ]
