"""Randomised trees of gradient and colour tests. The tests are drawn once; only the leaves learn."""

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.scene.heads import SIDE_PX

TREES, DEPTH = 64, 9
LEAVES = 2**DEPTH
CELL_PX, ORIENTATIONS = 4, 8
CELLS = SIDE_PX // CELL_PX
BINS = CELLS * CELLS * ORIENTATIONS
COLOUR_SHARE = 0.5  # of the tests
SCATTER = 0.17  # tests fall around the crop's middle, with this standard deviation in sides
GRADIENT = -1  # in a test's third place, where a colour test has its third pixel


def draw_tests(rng: np.random.Generator) -> np.ndarray:
    """(trees, nodes, 3): three pixels, or two histogram bins and GRADIENT. Node n leads to 2n and 2n + 1."""

    def places(side: int) -> np.ndarray:
        row, column = np.clip(rng.normal(0.5, SCATTER, (2, TREES, LEAVES, 3)) * side, 0, side - 1).astype(int)
        return row * side + column

    bins = places(CELLS) * ORIENTATIONS + rng.integers(ORIENTATIONS, size=(TREES, LEAVES, 3))
    bins[..., 2] = GRADIENT
    return np.where(rng.random((TREES, LEAVES, 1)) < COLOUR_SHARE, places(SIDE_PX), bins).astype(np.int16)


def are_sound(tests: np.ndarray) -> bool:
    """Compiled code does not check its indices, so tests from a file are checked first."""
    limit = np.where(tests[..., 2:] == GRADIENT, BINS, SIDE_PX**2)
    return bool((tests[..., :2] >= 0).all() and (tests >= GRADIENT).all() and (tests < limit).all())


@compiled
def find_leaves(crops: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """(N, trees): the leaf that each crop reaches."""
    leaves = np.empty((len(crops), len(tests)), np.uint16)
    histogram = np.empty(BINS, np.float32)
    for index in range(len(crops)):
        gradient_histogram(crops[index], histogram)
        pixels, nodes = crops[index].reshape(-1, 3), leaves[index]
        nodes[:] = 1
        for _ in range(DEPTH):  # level by level, so that the trees' memory reads overlap
            for tree in range(len(tests)):
                first, second, third = tests[tree, nodes[tree]]
                if third == GRADIENT:
                    passed = histogram[first] > histogram[second]
                else:
                    passed = _colour_gap(pixels, first, second) > _colour_gap(pixels, first, third)
                nodes[tree] = 2 * nodes[tree] + passed
        nodes -= np.uint16(LEAVES)
    return leaves


@compiled
def gradient_histogram(crop: np.ndarray, out: np.ndarray) -> None:
    """For each cell and each signed orientation, the summed strength of the brightness gradients."""
    out[:] = 0
    for row in range(1, SIDE_PX - 1):
        for column in range(1, SIDE_PX - 1):
            across = down = 0.0
            for channel in range(3):
                across += float(crop[row, column + 1, channel]) - float(crop[row, column - 1, channel])
                down += float(crop[row + 1, column, channel]) - float(crop[row - 1, column, channel])
            octant = 4 * (down < 0) + 2 * (across < 0) + (abs(down) > abs(across))
            out[(row // CELL_PX * CELLS + column // CELL_PX) * ORIENTATIONS + octant] += np.sqrt(across**2 + down**2)


@compiled
def _colour_gap(pixels: np.ndarray, first: int, second: int) -> np.int32:
    gap = np.int32(0)
    for channel in range(3):
        gap += abs(np.int32(pixels[first, channel]) - np.int32(pixels[second, channel]))
    return gap


@compiled
def count_leaves(leaves: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
    """(trees, leaves, directions): the beliefs of the crops that reach each leaf, summed."""
    counts = np.zeros((leaves.shape[1], LEAVES, beliefs.shape[1]), np.float32)
    for index in range(len(leaves)):
        belief = beliefs[index]
        for tree in range(leaves.shape[1]):
            total = counts[tree, leaves[index, tree]]
            for direction in range(len(belief)):
                total[direction] += belief[direction]
    return counts


@compiled
def average_leaves(leaves: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(N, directions): the mean over the trees of the values in each crop's leaves."""
    means = np.zeros((len(leaves), values.shape[2]), np.float32)
    for index in range(len(leaves)):
        mean = means[index]
        for tree in range(leaves.shape[1]):
            value = values[tree, leaves[index, tree]]
            for direction in range(len(mean)):
                mean[direction] += value[direction] / np.float32(leaves.shape[1])
    return means
