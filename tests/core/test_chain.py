from itertools import product

import numpy as np
import pytest

from gazewise.core.chain import filter_chain, smooth_chain, viterbi


def random_chain(seed, steps=6, states=3):
    rng = np.random.default_rng(seed)
    start = rng.dirichlet(np.ones(states))
    transitions = rng.dirichlet(np.ones(states), (2, states))
    return start, transitions, rng.integers(0, 2, steps), rng.uniform(0.01, 1, (steps, states))


def every_path(start, transitions, kinds, likelihoods):
    steps, states = likelihoods.shape
    paths = np.array(list(product(range(states), repeat=steps)))
    moves = transitions[kinds[1:], paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return paths, start[paths[:, 0]] * moves * likelihoods[np.arange(steps), paths].prod(axis=1)


@pytest.mark.parametrize("seed", range(5))
def test_smoother_and_viterbi_match_enumeration(seed):
    chain = random_chain(seed)
    paths, weights = every_path(*chain)
    beliefs = smooth_chain(*chain)
    expected = [np.bincount(column, weights) / weights.sum() for column in paths.T]
    np.testing.assert_allclose(beliefs.probabilities, expected)
    assert beliefs.log_evidence == pytest.approx(np.log(weights.sum()))
    assert list(viterbi(*chain)) == list(paths[weights.argmax()])


@pytest.mark.parametrize("steps", range(1, 6))
def test_filter_matches_enumeration_of_the_past(steps):
    start, transitions, kinds, likelihoods = random_chain(7)
    paths, weights = every_path(start, transitions, kinds[:steps], likelihoods[:steps])
    belief = filter_chain(start, transitions, kinds, likelihoods).probabilities[steps - 1]
    np.testing.assert_allclose(belief, np.bincount(paths[:, -1], weights) / weights.sum())
