"""The poster's head-motion factor and acceleration matrix."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from gazewise.scene import behaviour
from gazewise.scene.directions import BIN_DEG, DIRECTIONS, DIRECTIONS_DEG, bell, nearest_bin, normalised
from gazewise.scene.heads import Heads

TURNS = np.array([0, 1, -1])  # the angular velocities: none, anticlockwise, clockwise
PACES = 3  # standing, strolling and walking each have their own prior
JITTER_DEG = 0.4 * BIN_DEG  # however short the step, a head can reach the next direction
FITTING_ROUNDS = 150


class Motion(NamedTuple):
    """Step t leads into crop t, at angular velocity t. Directions in the tables are relative to `heading`."""

    moves: np.ndarray  # (kinds, 3, 32, 32): the next direction, given the angular velocity and the last direction
    accelerations: np.ndarray  # (kinds, 3, 3): the next angular velocity, given the last
    kinds: np.ndarray  # (N)
    heading: np.ndarray  # (N): the walking direction's bin


def build_motion(heads: Heads) -> Motion:
    pace = np.rint(behaviour.walking_share(heads.speed_mps) * (PACES - 1)).astype(int)
    steps_s, step_kinds = behaviour.round_steps(heads.step_s)
    used, kinds = np.unique(step_kinds * PACES + pace, return_inverse=True)
    moves = [head_motion(steps_s[kind // PACES], kind % PACES / (PACES - 1)) for kind in used]
    accelerations = [acceleration(steps_s[kind // PACES]) for kind in used]
    return Motion(
        np.array(moves, np.float32), np.array(accelerations, np.float32), kinds, nearest_bin(heads.walking_deg)
    )


def acceleration(step_s: float) -> np.ndarray:
    """A turn ends before one the other way begins. After an infinite step, every row is the steady state."""
    begin, end = 1 / (2 * behaviour.REST_S), 1 / behaviour.TURN_S
    return expm(min(step_s, 100) * np.array([[-2 * begin, begin, begin], [end, -end, 0], [end, 0, -end]]))


@cache
def head_motion(step_s: float, walking_share: float) -> np.ndarray:
    """Turning kernels, tilted towards some directions until the chain's steady state is the prior on gaze."""
    prior = walking_share * behaviour.relative_prior(DIRECTIONS_DEG) + (1 - walking_share) / DIRECTIONS
    if np.isinf(step_s):
        return np.tile(prior, (len(TURNS), DIRECTIONS, 1))
    turn_deg = behaviour.TURN_DEG_PER_S * min(step_s, behaviour.TURN_S)
    rest_deg = max(behaviour.DRIFT_DEG * np.sqrt(step_s), JITTER_DEG)
    offsets_deg = DIRECTIONS_DEG - DIRECTIONS_DEG[:, None]
    kernels = np.array([bell(offsets_deg - turn * turn_deg, np.hypot(rest_deg, turn * turn_deg)) for turn in TURNS])
    accelerations, tilt = acceleration(step_s), np.ones(DIRECTIONS)
    for _ in range(FITTING_ROUNDS):
        moves = normalised(kernels * tilt)
        tilt *= (prior / steady_state(joint_transitions(moves, accelerations)).reshape(-1, DIRECTIONS).sum(0)) ** 0.25
    return np.maximum(moves, 1e-9)


def joint_transitions(moves: np.ndarray, accelerations: np.ndarray) -> np.ndarray:
    """The two factors as one matrix over the 96 pairs of angular velocity and direction."""
    return np.einsum("vw,wij->viwj", accelerations, moves).reshape(len(TURNS) * DIRECTIONS, -1)


def steady_state(transitions: np.ndarray) -> np.ndarray:
    return np.linalg.solve(transitions.T - np.eye(len(transitions)) + 1, np.ones(len(transitions)))
