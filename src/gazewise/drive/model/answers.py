"""From a frame's belief to its answer, the same way offline and live."""

import numpy as np

from gazewise.core.chain import propagate
from gazewise.core.compiled import inlined
from gazewise.drive.estimate import HEAD_ONLY, LOST, TRACKING
from gazewise.drive.model.view import HELPER, POINTER
from gazewise.drive.model.warp import unwarp

BRIDGED_S = 0.3  # with nothing seen for longer than a blink, the zone is unknown


@inlined
def answer(
    point: np.ndarray, belief: np.ndarray, unseen_s: float, by_head: bool, confusion: np.ndarray, warp: np.ndarray,
    spot_deg: np.ndarray, probabilities: np.ndarray, direction_deg: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Writes the probabilities and the direction, and returns the zone and the state."""
    propagate(belief, confusion, probabilities)
    zone = 0
    for rival in range(1, len(probabilities)):  # np.argmax costs more than the rest of this function
        zone = rival if probabilities[rival] > probabilities[zone] else zone
    if not np.isnan(point[POINTER]):
        direction_deg[0], direction_deg[1] = unwarp(point[POINTER], point[POINTER + 1], warp)
        return zone, HEAD_ONLY if by_head else TRACKING
    if not np.isnan(point[HELPER]):
        direction_deg[0], direction_deg[1] = spot_deg[zone, 0], spot_deg[zone, 1]
        return zone, HEAD_ONLY
    direction_deg[0] = direction_deg[1] = np.nan
    return zone if unseen_s <= BRIDGED_S else len(belief), LOST
