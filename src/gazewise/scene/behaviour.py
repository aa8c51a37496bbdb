"""How heads move, as one chain of 96 states: 32 directions, each at rest, turning left or turning right."""

import numpy as np
from scipy.linalg import expm

from gazewise.core.chain import smooth_chain
from gazewise.scene.directions import BIN_DEG, DIRECTIONS, DIRECTIONS_DEG, bell, normalised
from gazewise.scene.heads import Heads

# Where a walker looks, relative to the way ahead: (share, standard deviation in degrees). The rest is anywhere.
AHEAD, ASIDE = (0.55, 13.0), (0.43, 50.0)
STANDING_MPS, WALKING_MPS = 0.3, 0.8  # below the first, a heading is tracking noise; above the second, it is sure
REST_S, TURN_S = 1.5, 0.35  # mean length of a rest and of a turn
TURN_DEG_PER_S = 130.0
DRIFT_DEG = 30.0  # how far a head wanders in a second through turns too small to count as such
LOOK_S = 1.0  # the heading counts as fresh evidence once per look, not once per frame
SHORTEST_STEP_S = 0.001
STEPS_PER_OCTAVE = 8  # time steps are rounded, so that few transition matrices serve any clock


def walking_share(speed_mps: np.ndarray) -> np.ndarray:
    """From 0 for someone who stands, or whose speed is unknown, to 1 for someone who surely walks."""
    return np.clip((np.nan_to_num(speed_mps) - STANDING_MPS) / (WALKING_MPS - STANDING_MPS), 0, 1)


def relative_prior(offset_deg: np.ndarray) -> np.ndarray:
    """The probability of each direction, given its offsets from the walking direction along the last axis."""
    anywhere = (1 - AHEAD[0] - ASIDE[0]) / DIRECTIONS
    return AHEAD[0] * bell(offset_deg, AHEAD[1]) + ASIDE[0] * bell(offset_deg, ASIDE[1]) + anywhere


def prior_around(centre_deg: np.ndarray) -> np.ndarray:
    """(N, 32): that prior, turned to each of these directions."""
    by_degree = relative_prior(DIRECTIONS_DEG - np.arange(361)[:, None]).astype(np.float32)
    return by_degree[np.rint(np.nan_to_num(centre_deg)).astype(int)]


def walking_prior(heads: Heads, rows: slice = slice(None)) -> np.ndarray:
    """(N, 32): where each person looks, judged by their velocity alone."""
    share = walking_share(heads.speed_mps[rows]).astype(np.float32)[:, None]
    return share * prior_around(heads.walking_deg[rows]) + (1 - share) / DIRECTIONS


def round_steps(step_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The few lengths of step that occur, and which of them each step has."""
    notches, kinds = np.unique(
        np.rint(np.log2(np.maximum(step_s, SHORTEST_STEP_S)) * STEPS_PER_OCTAVE), return_inverse=True
    )
    return 2 ** (notches / STEPS_PER_OCTAVE), kinds


def transitions(step_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chain's matrices, and which of them leads into each step. An infinite step starts afresh."""
    (lengths_s, kinds), rates = round_steps(step_s), _rates()
    matrices = [expm(rates * length) if length < np.inf else np.tile(start(), (len(rates), 1)) for length in lengths_s]
    return np.maximum(matrices, 1e-9).astype(np.float32), kinds


def start() -> np.ndarray:
    return normalised(np.repeat(np.array([REST_S, TURN_S / 2, TURN_S / 2], np.float32), DIRECTIONS))


def infer_directions(
    heads: Heads, appearance: np.ndarray, appearance_s: float, poses: np.ndarray | None = None
) -> np.ndarray:
    """(N, 32): each head's direction given its whole track.

    Its crops' likelihoods count once per `appearance_s`, and not at all while it is hidden. `poses` count as given.
    """
    beliefs = np.empty_like(appearance)
    for rows in heads.blocks():
        span_s = heads.span_s[rows, None].astype(np.float32)
        evidence = appearance[rows] ** (np.minimum(1, span_s / appearance_s) * heads.is_visible[rows, None])
        if poses is not None:
            evidence *= poses[rows]
        evidence *= walking_prior(heads, rows) ** np.minimum(1, span_s / LOOK_S)
        states = smooth_chain(start(), *transitions(heads.step_s[rows]), np.tile(evidence, 3)).probabilities
        beliefs[rows] = states.reshape(-1, 3, DIRECTIONS).sum(1)
    return beliefs


def _rates() -> np.ndarray:
    """Transitions per second between the states."""
    stay = np.eye(DIRECTIONS)
    left, right = np.roll(stay, 1, axis=1), np.roll(stay, -1, axis=1)
    drift, turn = (DRIFT_DEG / BIN_DEG) ** 2 / 2, TURN_DEG_PER_S / BIN_DEG
    begin, end = stay / (2 * REST_S), stay / TURN_S
    rates = np.block(
        [[drift * (left + right), begin, begin], [end, turn * left, 0 * stay], [end, 0 * stay, turn * right]]
    )
    return rates - np.diag(rates.sum(1))
