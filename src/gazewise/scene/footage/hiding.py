"""Which heads cannot be seen: those behind someone nearer, and those outside the picture."""

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.scene.tracks import Tracks

HEAD_ASPECT = 0.8  # width over height
TRUNK_SHARE = 0.35  # of a box's width, to each side of its middle; the rest is swinging arms and air


def find_hidden(tracks: Tracks, centre_px: np.ndarray, head_px: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """Whether the middle of each head, whose height is `head_px`, is covered or out of view."""
    order, is_covered = np.argsort(tracks.frame, kind="stable"), np.empty(len(tracks), bool)
    is_covered[order] = _find_covered(tracks.frame[order], tracks.body_px[order], centre_px[order], head_px[order])
    return is_covered | ((centre_px < 0) | (centre_px > size_px)).any(1)


@compiled
def _find_covered(frame: np.ndarray, body_px: np.ndarray, centre_px: np.ndarray, head_px: np.ndarray) -> np.ndarray:
    """Rows are in order of frame. A person is an oval on a trunk, and is nearer if their feet are lower."""
    is_covered = np.zeros(len(frame), np.bool_)
    # Of two boxes that the picture's lower edge cuts, the taller is nearer.
    nearness = body_px[:, 1] + 1.05 * body_px[:, 3]
    for row in range(len(frame)):
        x, y = centre_px[row]
        for other in range(np.searchsorted(frame, frame[row]), np.searchsorted(frame, frame[row] + 1)):
            if nearness[other] > nearness[row]:
                across, down = (x - centre_px[other, 0]) / head_px[other], (y - centre_px[other, 1]) / head_px[other]
                is_in_line = abs(x - body_px[other, 0] - body_px[other, 2] / 2) < TRUNK_SHARE * body_px[other, 2]
                is_covered[row] |= np.hypot(across / HEAD_ASPECT, down) < 0.5 or (down > 0.5 and is_in_line)
    return is_covered
