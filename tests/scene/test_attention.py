import numpy as np
import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.areas import find_leader, measure_areas
from gazewise.scene.attention import Sightlines, map_attention
from gazewise.scene.coverage import check_coverage
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.site import Area

WINDOW = Area("window", np.array([[-5.0, 1.0], [-5.0, -1.0]]), reach_m=10)  # across the wrap at 180 degrees


def stand(*people):
    """Each person is (place, spread, a direction for each tenth of a second)."""
    rows = [
        (track, step / 10, 0.1, place, direction, spread, np.nan)
        for track, (place, spread, directions) in enumerate(people)
        for step, direction in enumerate(directions)
    ]
    return Sightlines(*map(np.array, zip(*rows, strict=True)))


def test_looks_on_paper():
    lines = stand(
        ((0, 0), 20, [180] * 10 + [90] * 2 + [200] * 8 + [0] * 10 + [165] * 6),  # a blink of a break, then a real one
        ((0, 0), 20, [180] * 3 + [215] * 20),  # sweeps past
        ((0, 0), 90, [180] * 20),  # direction unknown
        ((20, 0), 20, [180] * 20),  # too far off
    )
    areas, looks = measure_areas(lines, (WINDOW, Area("far", np.array([[99.0, 99.0]]))))
    assert looks.rows() == [("window", 0, 0.0, 2.0, 2.0), ("window", 0, 3.0, 3.6, 0.6)]
    assert areas.row(0)[:7] == ("window", 3, 1, pytest.approx(100 / 3), 2, 2.6, 2.6)
    assert areas.row(1) == ("far", 0, 0, None, 0, 0, None, 0, None, None, None)
    # Facing any way, each of two people is on the window for 2 * (11.3 + 15) degrees of 360.
    assert areas["chance_s"][0] == pytest.approx((3.6 + 2.3) * 52.6 / 360, rel=0.2)


def walk_past(people, share_looking):
    """A corridor with a door at its end, which all face, and a poster and a clock opposite each other."""
    rng = np.random.default_rng(people)
    step, track = np.tile(np.arange(60), people), np.repeat(np.arange(people), 60)
    ground_m = np.c_[np.zeros(len(step)), step * 0.13]
    direction_deg = 90 + rng.choice([0, 0, 0, -70, 70], people * 6).repeat(10).astype(float)
    looks = (rng.random(people) < share_looking)[track] & (step >= 20) & (step < 40)
    direction_deg[looks] = np.angle((3 + 6j) - ground_m[looks] @ (1, 1j), deg=True)
    same = np.ones(len(step))
    places = {"door": (0, 12), "clock": (-3, 6), "poster": (3, 6)}
    return measure_areas(
        Sightlines(track, step / 10, 0.1 * same, ground_m, direction_deg, 20 * same, 90 * same),
        tuple(Area(name, np.array([place], float)) for name, place in places.items()),
    )[0]


def test_the_area_that_turns_heads_leads_and_not_the_one_that_everyone_walks_towards():
    areas = walk_past(100, 0.4)
    assert areas.sort("total_s")["area"][-1] == "door"
    assert areas["area"][0] == find_leader(areas).leader == "poster"
    assert areas["times_chance"].is_sorted(descending=True)


@pytest.mark.parametrize(("people", "share_looking"), [(3, 0.4), (30, 0), (100, 0), (400, 0)])
def test_no_leader_is_named_from_few_people_or_from_aimless_glances(people, share_looking):
    leader, sentence = find_leader(walk_past(people, share_looking))
    assert leader is None and "cannot tell" in sentence


def test_two_areas_that_draw_alike_are_not_ranked():
    areas = pl.DataFrame({"area": ["a", "b"], "times_chance": [2.0, 1.9], "times_chance_low": [1.5, 1.4]})
    assert find_leader(areas) == (
        None,
        "'a' was looked at 2.0 times as long as by chance, but we cannot tell whether it drew more than 'b'.",
    )


def test_the_map_holds_all_the_time_and_lies_ahead():
    density, times_chance, (left, right, near, far) = map_attention(stand(((3, 4), 10, [90] * 50)))
    assert density.mean() * (right - left) * (far - near) == pytest.approx(5, rel=0.02)
    assert (near, far, (left + right) / 2) == pytest.approx((5, 12, 3), abs=0.2)
    assert times_chance[60, 60] > 5


def test_thin_scenes_are_told_so():
    heads = simulate_crowd(160, 0).heads
    assert check_coverage(heads, True) == []
    assert "Only 20 people walk" in check_coverage(heads.select(heads.track < 20), True)[0]
    sideways = heads.select(np.abs(heads.velocity_mps[:, 0]) > 0.8 * heads.speed_mps)
    assert "90° (away), 270° (near)" in check_coverage(sideways, True)[-1]
    with pytest.raises(InputError, match="too few walkers"):
        check_coverage(simulate_crowd(10, 1).heads, True)
