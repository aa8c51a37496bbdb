"""From the network's likelihoods to directions and spreads.

Most of the network's error belongs to the person: a hat or a parting shifts all their crops alike. So it sees a head
turn much more exactly than it knows where the head points. The chain's own width would therefore be too narrow,
and the spread is judged apart.
"""

import numpy as np

from gazewise.scene.behaviour import infer_directions, relative_prior, walking_share
from gazewise.scene.directions import DIRECTIONS, DIRECTIONS_DEG, mean_deg, normalised, resultant
from gazewise.scene.heads import Heads
from gazewise.scene.network.teachers import WIDTH_DEG, Teaching
from gazewise.scene.tracks import smooth_motion

FOLLOW_S = 0.1  # appearance counts once in this time, whatever the frame rate
SHARPNESS = 25.0  # von Mises concentration of a crop that the network is sure of; about 11 degrees
OUTLIER_SHARE = 0.02  # crops that show something else
OFFSET_S = 1.0  # being taught for this long earns half of a person's offset
# The spread of a direction with full support and with none, and the share of it that a heading removes.
# Set so that 68% of errors fall inside it on simulated crowds.
SUREST_DEG, UNSUPPORTED_DEG, WALKING_HELP = 14.5, 95.0, 0.1


def follow_heads(heads: Heads, likelihoods: np.ndarray, teaching: Teaching, anchoring: float) -> np.ndarray:
    """Each head's direction. `anchoring` is the share of each person's own offset that is taken out."""
    pointing = resultant(likelihoods)
    pointing *= np.exp(-1j * anchoring * personal_offset_rad(heads, pointing, teaching))
    pull = SHARPNESS * np.abs(pointing) * pointing
    angles = np.radians(DIRECTIONS_DEG, dtype=np.float32)
    sharp = normalised(np.exp(np.c_[pull.real, pull.imag] @ np.stack([np.cos(angles), np.sin(angles)])))
    return mean_deg(infer_directions(heads, sharp + OUTLIER_SHARE / DIRECTIONS, FOLLOW_S, teaching.poses))


def doubt_heads(heads: Heads, likelihoods: np.ndarray, trust: float, direction_deg: np.ndarray) -> np.ndarray:
    """Each direction's spread, from how firmly the crops around it agree with it.

    `trust` tempers a network that is surer of strangers than it should be.
    """
    support = resultant(normalised(likelihoods**trust)) * np.exp(-1j * np.radians(direction_deg))
    seen = np.where(heads.is_visible[:, None], np.c_[support.real, support.imag], np.nan)
    steadied = np.nan_to_num(smooth_motion(heads.track, heads.time_s, seen)[0][:, 0])
    firmest = resultant(relative_prior(DIRECTIONS_DEG)).real  # the network's targets were no sharper than this
    shortfall = np.maximum(0, 1 - steadied / firmest)
    spread_deg = SUREST_DEG + (UNSUPPORTED_DEG - SUREST_DEG) * shortfall**2
    # The network repeats the pose model's errors on someone whom both have seen, so their agreement proves little.
    shared_deg = (WIDTH_DEG - SUREST_DEG) * np.isin(heads.track, heads.track[heads.is_posed])
    return np.minimum(180, spread_deg * (1 - WALKING_HELP * walking_share(heads.speed_mps)) + shared_deg)


def personal_offset_rad(heads: Heads, pointing: np.ndarray, teaching: Teaching) -> np.ndarray:
    """For each row, the median angle from what the teachers say of its person to their appearance."""
    person = np.unique(heads.track, return_inverse=True)[1]
    weights = taught_s = teaching.weight * heads.span_s
    relative = pointing * np.exp(-1j * np.radians(teaching.direction_deg))
    for _ in range(4):  # reweighted means approach the median
        offset = np.arctan2(*(np.bincount(person, weights * part) for part in (relative.imag, relative.real)))[person]
        weights = taught_s / np.maximum(np.abs(np.angle(relative * np.exp(-1j * offset))), 0.1)
    total_s = np.bincount(person, taught_s)[person]
    return offset * total_s / (total_s + OFFSET_S)
