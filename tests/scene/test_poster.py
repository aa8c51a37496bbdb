from dataclasses import replace

import numpy as np
import pytest

from gazewise.core.chain import smooth_chain
from gazewise.scene.behaviour import relative_prior
from gazewise.scene.directions import DIRECTIONS_DEG, bell, error_deg, mean_deg
from gazewise.scene.methods import estimate_directions, learn_scene
from gazewise.scene.poster import forest
from gazewise.scene.poster.motion import acceleration, build_motion, head_motion, joint_transitions
from gazewise.scene.poster.propagation import propagate_beliefs
from gazewise.scene.simulator.crowd import simulate_crowd
from gazewise.scene.simulator.figures import draw_person


@pytest.mark.parametrize("step_s", [1 / 60, 0.1, 0.5, 2.0])
def test_the_steady_state_is_the_prior(step_s):
    chain = joint_transitions(head_motion(step_s, 1.0), acceleration(step_s))
    in_the_end = np.linalg.matrix_power(chain, 100_000)[40].reshape(3, 32).sum(0)
    assert in_the_end == pytest.approx(relative_prior(DIRECTIONS_DEG), rel=0.02)


def exact_beliefs(motion, image, change):
    """The same factors as one chain of 96 states, with a matrix for every step."""
    matrices = [
        joint_transitions(np.roll(motion.moves[kind], (shift, shift), (1, 2)), motion.accelerations[kind])
        for kind, shift in zip(motion.kinds, motion.heading, strict=True)
    ]
    evidence = (change[:, :, None] * image[:, None]).reshape(-1, 96)
    states = smooth_chain(matrices[0][0], np.array(matrices), np.arange(len(image)), evidence).probabilities
    return states.reshape(-1, 3, 32).sum(1), states.reshape(-1, 3, 32).sum(2)


def problem(seed):
    rng, crowd = np.random.default_rng(seed), simulate_crowd(5, 0.4, seed)
    noisy_deg = rng.normal(crowd.direction_deg, 20)
    image = (bell(DIRECTIONS_DEG - noisy_deg[:, None], 40) + 0.01).astype(np.float32)
    return build_motion(crowd.heads), image, rng.uniform(0.5, 1, (len(image), 3)).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_loopy_beliefs_are_near_the_exact_ones(seed):
    loopy, exact = propagate_beliefs(*problem(seed)), exact_beliefs(*problem(seed))
    assert error_deg(mean_deg(loopy[0]), mean_deg(exact[0])).mean() < 2
    for approximate, true in zip(loopy, exact, strict=True):
        assert np.abs(approximate - true).sum(1).mean() / 2 < 0.06  # total variation


def test_without_cycles_they_are_exact():
    motion, image, change = problem(0)
    forgetful = np.broadcast_to(acceleration(np.inf), motion.accelerations.shape).astype(np.float32)
    motion = motion._replace(accelerations=forgetful)
    for loopy, exact in zip(
        propagate_beliefs(motion, image, change), exact_beliefs(motion, image, change), strict=True
    ):
        assert loopy == pytest.approx(exact, abs=1e-3)


def test_trees_agree_with_a_plain_descent():
    rng = np.random.default_rng(0)
    crops, tests = rng.integers(0, 256, (3, 24, 24, 3), np.uint8), forest.draw_tests(rng)
    for crop, leaves in zip(crops, forest.find_leaves(crops, tests), strict=True):
        pixels, histogram = crop.reshape(-1, 3).astype(int), np.empty(forest.BINS, np.float32)
        forest.gradient_histogram(crop, histogram)
        down, across = (2 * part[1:-1, 1:-1] for part in np.gradient(crop.sum(2).astype(float)))
        assert histogram.sum() == pytest.approx(np.hypot(down, across).sum(), rel=1e-4)
        for tree, leaf in zip(tests, leaves, strict=True):
            node = 1
            while node < forest.LEAVES:
                a, b, c = tree[node]
                gaps = histogram[[a, b]] if c == forest.GRADIENT else np.abs(pixels[[b, c]] - pixels[a]).sum(1)
                node = 2 * node + (gaps[0] > gaps[1])
            assert leaf == node - forest.LEAVES


@pytest.mark.parametrize("standing_share", [0.05, 0.6])
def test_it_beats_the_walking_direction(standing_share):
    crowd = simulate_crowd(300, standing_share)
    model = learn_scene(crowd.heads, "poster")
    said_deg = estimate_directions(model, crowd.heads).direction_deg
    walking_error = error_deg(crowd.heads.walking_deg, crowd.direction_deg).mean()
    assert error_deg(said_deg, crowd.direction_deg).mean() < 0.9 * walking_error


def test_with_a_steady_tracker_a_changing_image_is_learned_to_mean_a_turn():
    crowd = simulate_crowd(40, 0)
    crops = np.full((len(crowd.track), 24, 24, 3), 120, np.uint8)
    for crop, seen_deg, person in zip(crops, crowd.direction_deg - crowd.bearing_deg, crowd.track, strict=True):
        draw_person(crop, 12.0, 12.0, 7.0, seen_deg, crowd.outfits[person])
    movement = learn_scene(replace(crowd.heads, crops=crops), "poster").weights["movement"]
    at_rest, turning = movement @ np.arange(forest.TREES + 1)
    assert turning > at_rest + 10  # trees that change leaf
