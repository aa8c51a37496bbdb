from itertools import groupby

import numpy as np
import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.glances.detect import find_glances, off_road_glances, tidy_glances

LABELS = ("road", "mirror", "screen", "unknown")
ROLES = {"road": "road", "mirror": "driving"}


def glances_of(*story, rate_hz=100, start_s=0.0):
    zone = np.concatenate([np.full(round(seconds * rate_hz), LABELS.index(name)) for name, seconds in story])
    return find_glances(start_s + np.arange(len(zone)) / rate_hz, zone, LABELS, ROLES)


def told(glances):
    return [(zone, round(seconds, 4)) for zone, seconds in glances.select("zone", "duration_s").rows()]


def coded(*rows):
    return tidy_glances(pl.DataFrame(rows, schema=["zone", "start_s", "end_s"], orient="row"), ROLES)


@pytest.mark.parametrize("start_s", [0.0, 1.8e9])
def test_a_fly_through_belongs_to_the_glance_that_it_leads_into(start_s):
    glances = glances_of(("road", 1), ("mirror", 0.11), ("screen", 1), ("mirror", 0.12), ("road", 1), start_s=start_s)
    assert told(glances) == [("road", 1), ("screen", 1.11), ("mirror", 0.12), ("road", 1)]
    assert glances["cut"].to_list() == [True, False, False, True]


def test_a_blink_is_bridged_and_a_longer_loss_cuts_the_glance():
    story = [("road", 1), ("screen", 0.1), ("unknown", 0.29), ("screen", 0.1), ("road", 1)]
    glances = glances_of(*story, ("unknown", 0.3), ("road", 1))
    assert told(glances) == [("road", 1), ("screen", 0.49), ("road", 1), ("road", 1)]
    assert glances["cut"].to_list() == [True, False, True, True]


def test_missing_rows_are_unknown_time():
    time_s = np.r_[np.arange(10), 100 + np.arange(10)] / 10
    glances = find_glances(time_s, np.full(20, 2), LABELS, ROLES)
    assert np.allclose(glances.select("start_s", "end_s"), [[0, 1], [10, 11]])


def test_mirror_then_screen_is_one_look_away_even_with_a_blink_between():
    story = [("road", 1), ("mirror", 0.5), ("unknown", 0.2), ("screen", 1), ("road", 1), ("screen", 1)]
    looks = off_road_glances(glances_of(*story))
    assert np.allclose(looks["duration_s"], [1.7, 1])
    assert looks["cut"].to_list() == [False, True]


def test_nothing_known_gives_no_glances():
    assert off_road_glances(glances_of(("unknown", 2))).is_empty()
    assert glances_of(("road", 0.01)).is_empty()


@pytest.mark.parametrize("seed", range(20))
def test_random_frames_against_a_plain_loop(seed):
    random = np.random.default_rng(seed)
    zone = np.r_[np.repeat(random.integers(0, 3, 60), random.integers(1, 30, 60)), np.zeros(20, int)]
    plain, following = [], None
    for number, run in groupby(zone[::-1]):
        frames = len(list(run))
        following = number if frames >= 12 else following
        plain += [following] * frames
    expected = [(LABELS[number], len(list(run)) / 100) for number, run in groupby(plain[::-1])]
    assert told(find_glances(np.arange(len(zone)) / 100, zone, LABELS, ROLES)) == expected


def test_coded_glances_are_sorted_joined_and_never_dropped():
    glances = coded(("mirror", 2.1, 2.2), ("road", 0, 1), ("road", 1, 2), ("unknown", 2.2, 4), ("road", 4, 5))
    assert told(glances) == [("road", 2.1), ("mirror", 0.1), ("road", 1)]


def test_overlapping_coded_glances_are_refused():
    with pytest.raises(InputError, match="'road' from 0 to 2 s overlaps the one at 'screen'"):
        coded(("road", 0, 2), ("screen", 1, 3))
