import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.scene.attention import Sightlines, map_attention, measure_areas
from gazewise.scene.coverage import check_coverage
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.site import Area

WINDOW = Area("window", np.array([[-5.0, 1.0], [-5.0, -1.0]]), reach_m=10)  # across the wrap at 180 degrees


def stand(*people):
    """Each person is (place, spread, a direction for each tenth of a second)."""
    rows = [
        (track, step / 10, 0.1, place, direction, spread)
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
    assert areas.row(0) == ("window", 3, 1, pytest.approx(100 / 3), 2, 2.6, 2.6)
    assert areas.row(1) == ("far", 0, 0, None, 0, 0, None)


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
