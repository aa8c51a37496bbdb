"""Loopy belief propagation over directions and angular velocities, in alternating passes.

The head-motion factor of step t joins direction t - 1, direction t and angular velocity t, and the acceleration
factor joins angular velocities t - 1 and t. Together they close a cycle at every step.
"""

import numpy as np

from gazewise.core.chain import condition, propagate
from gazewise.core.compiled import compiled
from gazewise.scene.directions import DIRECTIONS, normalised
from gazewise.scene.poster.motion import Motion

SWEEPS = 3  # each a forward and a backward pass


def propagate_beliefs(motion: Motion, image: np.ndarray, change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Beliefs in (N, 32) directions and (N, 3) angular velocities, from each one's own factor."""
    # Messages to each variable from the factor before it and the factor after it; and from head motion to turning.
    before, after = np.ones_like(image), np.ones_like(image)
    turn_before, turn_after, turn_moved = np.ones_like(change), np.ones_like(change), np.ones_like(change)
    backward_moves = np.ascontiguousarray(motion.moves.swapaxes(2, 3))
    passes = (
        (True, motion.moves, motion.accelerations, before, after, turn_before, turn_after),
        (
            False,
            backward_moves,
            np.ascontiguousarray(motion.accelerations.swapaxes(1, 2)),
            after,
            before,
            turn_after,
            turn_before,
        ),
    )
    for arguments in passes * SWEEPS:
        _pass(*arguments, turn_moved, motion.kinds, motion.heading, image, change)
    return normalised(before * after * image), normalised(turn_before * turn_after * turn_moved * change)


@compiled
def _pass(
    forwards: bool,
    moves: np.ndarray,
    accelerations: np.ndarray,
    sent: np.ndarray,
    opposed: np.ndarray,
    turn_sent: np.ndarray,
    turn_opposed: np.ndarray,
    turn_moved: np.ndarray,
    kinds: np.ndarray,
    heading: np.ndarray,
    image: np.ndarray,
    change: np.ndarray,
) -> None:
    """Renew the messages that run one way, and those from head motion to turning, given those that oppose them."""
    steps = len(image)
    leaving, mixed = np.empty(DIRECTIONS, np.float32), np.empty(DIRECTIONS, np.float32)
    arriving = np.empty((3, DIRECTIONS), np.float32)
    for count in range(steps):
        step = count if forwards else steps - 1 - count
        # The first step's factors ignore the state left, so the last row can stand in for the row before the first.
        source, target = (step - 1, step) if forwards else (step, step - 1)
        if not forwards and step == 0:
            break
        kind, shift = kinds[step], heading[step]
        for relative in range(DIRECTIONS):
            direction = (relative + shift) % DIRECTIONS
            leaving[relative] = sent[source, direction] * image[source, direction]
        for turn in range(3):
            propagate(leaving, moves[kind, turn], arriving[turn])
            agreement = 1e-12
            for relative in range(DIRECTIONS):
                direction = (relative + shift) % DIRECTIONS
                agreement += arriving[turn, relative] * opposed[target, direction] * image[target, direction]
            turn_moved[step, turn] = agreement

        total = 0.0
        for turn in range(3):
            message = 0.0
            for other in range(3):
                belief = turn_sent[source, other] * change[source, other] * turn_moved[source, other]
                message += belief * accelerations[kind, other, turn]
            turn_sent[target, turn] = message
            total += message
        for turn in range(3):
            turn_sent[target, turn] /= total

        mixed[:] = 0
        for turn in range(3):
            weight = turn_sent[step, turn] * turn_opposed[step, turn] * change[step, turn]
            for relative in range(DIRECTIONS):
                mixed[(relative + shift) % DIRECTIONS] += weight * arriving[turn, relative]
        leaving[:] = 1
        condition(mixed, leaving, sent[target])
