"""Exact inference on a Markov chain, from a table of likelihoods.

A chain of N steps over K states is four arrays:

- `start` (K): the distribution before the first step's evidence.
- `transitions` (M, K, K): matrices whose rows are the state left and whose columns are the state entered.
- `kinds` (N): which matrix leads into each step; the first is unused. Uneven time steps take a matrix for
  each length of step, and a gap or a new track takes a matrix with `start` in every row.
- `likelihoods` (N, K): positive, each row on any scale. The results have this array's float type.
"""

from typing import NamedTuple

import numpy as np

from gazewise.core.compiled import compiled, inlined

FEW_STATES = 16


class Beliefs(NamedTuple):
    probabilities: np.ndarray  # (N, K)
    log_evidence: float


@inlined
def propagate(belief: np.ndarray, transition: np.ndarray, out: np.ndarray) -> None:
    """out = belief @ transition, without BLAS's cost per call."""
    if len(out) < FEW_STATES:  # too short to vectorise, so keep each sum in a register
        for entered in range(len(out)):
            total = out.dtype.type(0)
            for left in range(len(belief)):
                total += belief[left] * transition[left, entered]
            out[entered] = total
        return
    out[:] = 0
    for left in range(len(belief)):
        share = belief[left]
        for entered in range(len(out)):
            out[entered] += share * transition[left, entered]


@inlined
def condition(prior: np.ndarray, likelihood: np.ndarray, out: np.ndarray) -> float:
    """Bayes's rule into `out`. Returns the evidence."""
    evidence = out.dtype.type(0)
    for state in range(len(out)):
        # The floor keeps a ruled-out state recoverable, and single precision clear of slow subnormals.
        out[state] = max(prior[state] * likelihood[state], np.float32(1e-25))
        evidence += out[state]
    for state in range(len(out)):
        out[state] /= evidence
    return evidence


@compiled
def filter_chain(start: np.ndarray, transitions: np.ndarray, kinds: np.ndarray, likelihoods: np.ndarray) -> Beliefs:
    """Each step's state given the steps up to it."""
    beliefs = np.empty_like(likelihoods)
    prior = start.astype(likelihoods.dtype)
    log_evidence = 0.0
    for step in range(len(likelihoods)):
        if step:
            propagate(beliefs[step - 1], transitions[kinds[step]], prior)
        log_evidence += np.log(condition(prior, likelihoods[step], beliefs[step]))
    return Beliefs(beliefs, log_evidence)


@compiled
def smooth_chain(start: np.ndarray, transitions: np.ndarray, kinds: np.ndarray, likelihoods: np.ndarray) -> Beliefs:
    """Each step's state given every step."""
    beliefs, log_evidence = filter_chain(start, transitions, kinds, likelihoods)
    reversed_transitions = np.ascontiguousarray(transitions.transpose(0, 2, 1))
    future = np.ones(len(start), likelihoods.dtype)
    message = np.empty_like(future)
    for step in range(len(likelihoods) - 1, 0, -1):
        condition(future, likelihoods[step], message)
        propagate(message, reversed_transitions[kinds[step]], future)
        condition(beliefs[step - 1], future, beliefs[step - 1])
    return Beliefs(beliefs, log_evidence)


@compiled
def viterbi(start: np.ndarray, transitions: np.ndarray, kinds: np.ndarray, likelihoods: np.ndarray) -> np.ndarray:
    """The most probable path of states."""
    steps, states = likelihoods.shape
    came_from = np.zeros((steps, states), np.int32)
    score = start * likelihoods[0].astype(np.float64)
    reached = np.empty(states)
    for step in range(1, steps):
        reached[:] = -1
        for left in range(states):
            for entered in range(states):
                candidate = score[left] * transitions[kinds[step], left, entered]
                if candidate > reached[entered]:
                    reached[entered], came_from[step, entered] = candidate, left
        condition(reached, likelihoods[step], score)
    path = np.empty(steps, np.int32)
    path[-1] = np.argmax(score)
    for step in range(steps - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return path
