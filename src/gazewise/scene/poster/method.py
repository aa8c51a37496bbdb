"""The poster's learning loop: expectation maximisation of leaf histograms and movement probabilities."""

import numpy as np

from gazewise.core.progress import Progress
from gazewise.scene.directions import DIRECTIONS, mean_deg, normalised, spread_deg
from gazewise.scene.heads import Heads
from gazewise.scene.model import Directions, Lesson, Weights, check_weights, walking_gap_deg
from gazewise.scene.poster import forest
from gazewise.scene.poster.motion import Motion, build_motion
from gazewise.scene.poster.propagation import propagate_beliefs

MIRRORS = USES_POSE = False
ROUNDS = 3  # more rounds confirm the first ones' mistakes
LEAF_PRIOR_CROPS = 10.0  # a leaf that few crops reach leans towards the scene's overall histogram
FOREST_VOTES = 4.0  # the trees overlap, so together they count as this many independent ones
IMAGE_S = 4.0  # its errors follow a person from crop to crop, so the forest counts once in this time


def learn(heads: Heads, progress: Progress, seed: int) -> tuple[Weights, list[Lesson]]:
    tests = forest.draw_tests(np.random.default_rng(seed))
    leaves = _find_leaves(heads, tests, progress)
    changes, motion = _count_changes(leaves), build_motion(heads)
    # To start with, images say nothing, and the more trees change leaf the likelier a turn.
    appearance = np.ones((len(heads), DIRECTIONS), np.float32)
    movement = normalised(np.stack([np.linspace(2, 1, forest.TREES + 1), np.linspace(1, 2, forest.TREES + 1)]))
    lessons = []
    for done in range(ROUNDS):
        directions, turns = _expect(heads, motion, appearance, movement, changes)
        histograms, movement = _maximise(heads, leaves, changes, directions, turns)
        appearance = _appearance(leaves, histograms)
        lessons.append(Lesson((done + 1) * len(heads), walking_gap_deg(heads, mean_deg(appearance)), np.nan))
        progress("Learning", done + 1, ROUNDS)
    return {"tests": tests, "histograms": histograms, "movement": movement}, lessons


def infer(weights: Weights, heads: Heads, progress: Progress) -> Directions:
    shapes = {"tests": (forest.TREES, forest.LEAVES, 3), "histograms": (forest.TREES, forest.LEAVES, DIRECTIONS)}
    check_weights(weights, {**shapes, "movement": (2, forest.TREES + 1)}, lambda: forest.are_sound(weights["tests"]))
    leaves = _find_leaves(heads, weights["tests"].astype(np.int16), progress)
    appearance = _appearance(leaves, weights["histograms"])
    directions, _ = _expect(heads, build_motion(heads), appearance, weights["movement"], _count_changes(leaves))
    return Directions(mean_deg(directions), spread_deg(directions, mean_deg(directions)), mean_deg(appearance))


def _find_leaves(heads: Heads, tests: np.ndarray, progress: Progress) -> np.ndarray:
    leaves = np.empty((len(heads), forest.TREES), np.uint16)
    for rows in heads.blocks():
        leaves[rows] = forest.find_leaves(heads.crops[rows], tests)
        progress("Reading heads", rows.stop, len(heads))
    return leaves


def _count_changes(leaves: np.ndarray) -> np.ndarray:
    """In how many trees each crop reaches another leaf than the crop before it."""
    return (leaves != np.roll(leaves, 1, axis=0)).sum(1)


def _appearance(leaves: np.ndarray, histograms: np.ndarray) -> np.ndarray:
    """The image classification factor. Leaves hold their histogram over the scene's, so this is a likelihood."""
    return normalised(np.exp(FOREST_VOTES * forest.average_leaves(leaves, np.log(histograms, dtype=np.float32))))


def _expect(
    heads: Heads, motion: Motion, appearance: np.ndarray, movement: np.ndarray, changes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    image = appearance ** np.minimum(1, heads.span_s / IMAGE_S).astype(np.float32)[:, None]
    change = np.where(np.isfinite(heads.step_s)[:, None], normalised(movement[[0, 1, 1]].T)[changes], 1)
    return propagate_beliefs(motion, image, change.astype(np.float32))


def _maximise(
    heads: Heads, leaves: np.ndarray, changes: np.ndarray, directions: np.ndarray, turns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Leaf histograms, and the probability of each number of changed leaves at rest and in a turn."""
    overall = directions.mean(0)
    histograms = normalised(forest.count_leaves(leaves, directions) + LEAF_PRIOR_CROPS * overall) / overall
    follows = np.isfinite(heads.step_s)
    at_rest = turns[follows, 0]
    counts = [np.bincount(changes[follows], share, forest.TREES + 1) for share in (at_rest, 1 - at_rest)]
    return histograms, normalised(np.array(counts) + 1.0)
