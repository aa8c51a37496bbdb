"""What is known of each head without the network: the way its person walks, and what a pretrained pose model reads.

A reading is about right, or takes front for back, or is wrong altogether. Walkers tell how common each of these is in
this footage, since they mostly look ahead.
"""

from typing import NamedTuple

import numpy as np

from gazewise.scene.behaviour import infer_directions, prior_around, walking_share
from gazewise.scene.directions import DIRECTIONS, DIRECTIONS_DEG, bell, mean_deg, normalised, resultant
from gazewise.scene.heads import Heads

WIDTH_DEG = 25.0  # of a reading that is about right; the model's answers for a view and its mirror image differ so
FRESH_S = 0.3  # its errors last from frame to frame, so readings count once in this time
USUAL_SHARES, USUAL_S = np.array([0.8, 0.1, 0.1]), 3.0  # what is assumed of the three, worth this much walking
CREDIBLE = (0.4, 0.7)  # shares of right readings at which they begin to count, and count in full: errors add up too
FIRMNESS = (0.5, 0.8)  # the mean resultant lengths at which readings begin to teach, and teach as a heading does


class Teaching(NamedTuple):
    """For each row of the heads."""

    direction_deg: np.ndarray
    weight: np.ndarray  # from 0, where nothing is known or the head is hidden, to 1
    poses: np.ndarray | None  # (N, 32) likelihoods, flat in a row with no reading

    def select(self, rows: np.ndarray) -> "Teaching":
        return Teaching(self.direction_deg[rows], self.weight[rows], None if self.poses is None else self.poses[rows])


def consult_teachers(heads: Heads) -> Teaching:
    walks = walking_share(heads.speed_mps)
    if heads.pose_deg is None or not heads.is_posed.any():
        return Teaching(np.nan_to_num(heads.walking_deg), walks * heads.is_visible, None)
    poses = np.ones((len(heads), DIRECTIONS), np.float32)
    read = heads.is_posed
    kinds, span_s = _kinds(heads.pose_deg[read]), reading_span_s(heads)[read]
    fits = (kinds * prior_around(heads.walking_deg[read])).sum(2).T
    shares = fit_shares(fits, walks[read] * span_s).astype(np.float32)
    poses[read] = np.tensordot(shares, kinds, 1) ** (np.interp(shares[0], CREDIBLE, (0, 1)) * span_s / FRESH_S)[:, None]
    beliefs = infer_directions(heads, np.ones_like(poses), FRESH_S, poses)
    weight = np.maximum(walks, np.interp(np.abs(resultant(beliefs)), FIRMNESS, (0, 1)))
    return Teaching(mean_deg(beliefs), weight * heads.is_visible, poses)


def reading_span_s(heads: Heads) -> np.ndarray:
    """The time that each row's reading stands for: since the track's last one, and at most FRESH_S. 0 with none."""
    span_s, read = np.zeros(len(heads)), heads.is_posed
    follows = np.diff(heads.track[read], prepend=np.nan) == 0
    span_s[read] = np.where(follows, np.minimum(np.diff(heads.time_s[read], prepend=0), FRESH_S), FRESH_S)
    return span_s


def fit_shares(fits: np.ndarray, weights_s: np.ndarray) -> np.ndarray:
    """The share of each kind of reading, by expectation maximisation, from how well each kind fits each heading."""
    shares = USUAL_SHARES
    for _ in range(50):
        shares = normalised(weights_s @ normalised(fits * shares) + USUAL_S * USUAL_SHARES)
    return shares


def _kinds(pose_deg: np.ndarray) -> np.ndarray:
    """(3, N, 32): where the head points if its reading is right, has front and back exchanged, or is wrong."""
    right, exchanged = (bell(DIRECTIONS_DEG - sign * pose_deg[:, None], WIDTH_DEG) for sign in (1, -1))
    return np.array([right, exchanged, np.full_like(right, 1 / DIRECTIONS)], np.float32)
