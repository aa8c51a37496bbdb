from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_t

import gazewise
from gazewise.drive.model import looks
from gazewise.drive.model.beam import Evidence, Expectation, search
from gazewise.drive.model.drift import smooth_drift
from gazewise.drive.model.places import Grain, find_places
from gazewise.drive.model.signals import GAZE, HEAD, TURN, clean_rows, new_history, raw_rows
from gazewise.drive.model.tiles import tile_cabin
from gazewise.drive.model.warp import TERMS, terms, unwarp


def cleaned(gaze_deg, head_deg=None, rate_hz=50):
    gaze_deg = np.asarray(gaze_deg, float)
    rows = raw_rows(
        gazewise.DriveLog(np.arange(len(gaze_deg)) / rate_hz, gaze_deg, gaze_deg if head_deg is None else head_deg)
    )
    clean_rows(rows, new_history())
    return rows


def test_fillers_for_lost_frames_are_blanked():
    gaze = 10 + np.random.default_rng(0).normal(size=(300, 2))
    gaze[50:60], gaze[100:200] = 0, gaze[99]
    assert list(np.flatnonzero(np.isnan(cleaned(gaze)[:, GAZE]))) == [*range(50, 60), *range(107, 200)]


def test_a_tracker_that_always_repeats_itself_is_not_lost():
    gaze = np.random.default_rng(0).normal(10, 1, (200, 2)).repeat(10, axis=0)
    assert not np.isnan(cleaned(gaze)[200:, GAZE]).any()


def test_the_heads_speed_is_right_across_the_wrap():
    head = np.c_[(170 + np.arange(100) + 180) % 360 - 180, 5 - np.arange(100) / 5]
    rows = cleaned(head, head)
    np.testing.assert_allclose(rows[40:, TURN : TURN + 2], np.tile([50, -10], (60, 1)), atol=0.01)
    assert not np.isnan(rows[:, HEAD]).any()


@pytest.mark.parametrize("seed", range(5))
def test_unwarp_undoes_the_warp(seed):
    rng = np.random.default_rng(seed)
    warp = rng.normal([[0, 0.8, 0, -0.1], [0, 0.7, 0, 0]], [20, 0.1, 0.05, 0.05])
    true = rng.uniform([-90, -50], [90, 20], (50, 2))
    np.testing.assert_allclose([unwarp(*seen, warp) for seen in (terms(true) * warp).sum(axis=-1)], true, atol=0.01)


def test_tiles_keep_the_moments_of_a_zone():
    cabin = gazewise.Cabin(
        "x", (gazewise.Zone.box("road", (-5, 5), (-3, 3)), gazewise.Zone.box("wide", (20, 80), (0, 24)))
    )
    tiles = tile_cabin(cabin)
    own = tiles.zone == 1
    mean = tiles.weight[own] @ tiles.centre_deg[own]
    variance = tiles.weight[own] @ (tiles.variance[own] + (tiles.centre_deg[own] - mean) ** 2)
    np.testing.assert_allclose([*mean, *variance], [50, 12, 60**2 / 12, 24**2 / 12], rtol=0.01)


def test_places_are_the_spots_that_were_looked_at_despite_blinks():
    rng, spots = np.random.default_rng(0), np.array([[0, 0, 0, 0], [40, 10, 20, 5], [-45, -5, -20, -2]])
    points = np.ones((1200, 5), np.float32)
    points[:, :4] = spots[np.tile([0, 0, 1, 0, 0, 2], 20).repeat(10)] + rng.normal(0, 0.5, (1200, 4))
    points[4::30, 1] -= 20
    points[5::30, 1] -= 20
    (places,) = find_places(np.arange(1200) / 10, points, [Grain(0.1, 1, 3)], by_head=False)
    order = np.argsort(places.centre[:, 0])
    np.testing.assert_allclose(places.centre[order], spots[[2, 0, 1]], atol=1)
    assert list(places.samples[order]) == [200, 800, 200]
    assert list(places.arrivals[order]) == [20, 39, 20]


def test_a_wide_beam_holds_every_naming_with_its_regression():
    """With noise far above the misfit, the robust weights are constant and each fit is plain Bayesian regression."""
    rng, zones = np.random.default_rng(0), 3
    tile_terms, noise = terms(rng.normal(0, 1, (zones, 2))), 1e8
    variance = np.full((1, 2, TERMS + zones), noise)
    expected = Expectation(
        np.arange(zones), tile_terms, np.ones(zones), np.full((1, zones, 2), noise), 0 * variance, variance, np.zeros(1)
    )
    centres = rng.normal(0, 10, (3, 2))
    found = search(Evidence(centres, np.ones(3), np.full(3, 0.001), np.zeros((3, zones))), expected, 27)
    assert sorted(map(tuple, found.names)) == list(product(range(zones), repeat=3))
    for names, mean in zip(found.names, found.mean, strict=True):
        for axis in range(2):
            design = np.c_[tile_terms[names, axis], np.eye(zones)[names]]
            fit = np.linalg.solve(design.T @ design + 0.75 * np.eye(TERMS + zones), design.T @ centres[:, axis])
            np.testing.assert_allclose(mean[axis], fit, atol=1e-3)


def test_tile_densities_are_student_t():
    table = np.array([[1, -2, 3, 4, 9, 4, 16, 9, 0.5, 0.25, 6, 5, 1]], np.float32).T
    out = np.empty((2, 1), np.float32)
    looks.tile_densities(np.array([4, 1, 2, 7, 1], np.float32), table, np.array([0.1, 8, 7, 21, 0, 0], np.float32), out)
    sound = multivariate_t([1, -2], np.diag([9, 4]), 6).pdf([4, 1])
    along = multivariate_t([3 + 0.5 * 3, 4 + 0.25 * 3], np.diag([6, 5]), 2).pdf([2, 7])
    blink = multivariate_t([1, -10], np.diag([16, 25]), 6).pdf([4, 1])
    alone = multivariate_t([3, 4], np.diag([16, 9]), 2).pdf([2, 7])
    np.testing.assert_allclose(out[:, 0] / (2 * np.pi) ** 2, [0.9 * sound * along, 0.1 * blink * alone], rtol=1e-5)


def test_drift_is_the_fading_mean_of_the_other_samples_errors():
    rng, settings = np.random.default_rng(0), np.tile([3.0, 2.0], (4, 1))
    pulls = rng.uniform(0.1, 1, (30, 2, 4))
    apart = np.abs(np.subtract.outer(range(30), range(30)))
    weights = (apart > 0) / (1 + 0.5 / 3) ** apart
    drift, _ = smooth_drift(np.arange(30) * 0.5, pulls, settings)
    np.testing.assert_allclose(drift, weights @ pulls[:, 0] / (weights @ pulls[:, 1] + 2), rtol=1e-5)
