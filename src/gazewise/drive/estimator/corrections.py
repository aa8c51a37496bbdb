"""Where the follower was wrong about a known look, it is likely wrong about like samples too.

The namer's votes move whole clusters, and the follower may overrule them. So its errors at the known ticks are spread,
by kernel regression, over the samples that lie near them and were given like probabilities.
"""

import numpy as np

from gazewise.drive.estimator.clusters import AXIS_WEIGHTS
from gazewise.drive.estimator.fit import Fit
from gazewise.drive.estimator.frames import UNTOLD
from gazewise.drive.estimator.points import to_points

REACH_DEG = 4.0  # of a known tick, in gaze and head pose together: about the spread of one look
UNKNOWN_TICK_WEIGHT = 0.05  # for the follower, beside a known tick: one odd look must not rename the whole road
MOST_KNOWN_TICKS = 300  # bounds the time that a coded drive takes


def corrected(beliefs: np.ndarray, samples: np.ndarray, fit: Fit) -> np.ndarray:
    """The samples' probabilities, mended by the known looks that the fit believed."""
    believed_s = fit.memory["time_s"][fit.memory["known"] != UNTOLD]
    if not len(believed_s):
        return beliefs
    known = np.flatnonzero((samples["known"] != UNTOLD) & np.isin(samples["time_s"], believed_s))
    stride = len(known) // MOST_KNOWN_TICKS + 1
    known = known[::stride]
    points = to_points(samples, fit.emissions["origin"])[:, :4] * (AXIS_WEIGHTS[:4] / REACH_DEG)
    lengths, roots = np.vecdot(points, points) / 2, np.sqrt(beliefs)
    nearness = np.exp(np.maximum(points @ points[known].T - lengths[:, None] - lengths[known], -30))
    likeness = nearness * (roots @ roots[known].T) ** 2
    errors = np.eye(beliefs.shape[1], dtype=np.float32)[samples["known"][known]] - beliefs[known]
    support = likeness.sum(axis=1, keepdims=True) + 1e-9
    crowd = likeness @ (samples["is_tick"].astype(np.float32) @ likeness)[:, None] / support
    mended = np.maximum(beliefs + likeness @ errors / (support + (1 + UNKNOWN_TICK_WEIGHT * crowd) / stride), 1e-5)
    return (mended / mended.sum(axis=1, keepdims=True)).astype(beliefs.dtype)
