"""The benefit of the doubt, given or withheld for the whole drive.

Looks inside the car are rare, so the likeliest zone misses many of them. A drive with clear looks inside has shown that
its tracker sees them, and its doubtful ones are mostly real too. Where every one is doubtful, they are mostly the edge
of the road's own cloud.
"""

import numpy as np

from gazewise.drive.cabin import Cabin

EVEN_CLARITY = 0.6  # at which the names are left as they are
LOG_ODDS_PER_CLARITY, MOST_LOG_ODDS = 6.0, 2.0


def weighed_by_clarity(names: np.ndarray, share: np.ndarray, cabin: Cabin, by_head: bool) -> np.ndarray:
    """(cuts, clusters, zones + 1) probabilities, with the odds of every zone inside the car raised or lowered."""
    is_inside = np.array([not zone.is_outside for zone in cabin.zones] + [True], np.float32)
    inside = names @ is_inside
    weight = np.sqrt(share) * inside**2
    clarity = (weight * inside).sum() / (weight.sum() + 1e-3 * len(names))
    lowest = 0 if by_head else -MOST_LOG_ODDS  # by the head alone, real looks are doubtful too
    log_odds = np.clip(LOG_ODDS_PER_CLARITY * (clarity - EVEN_CLARITY), lowest, MOST_LOG_ODDS)
    if log_odds > 0:  # looks that are not rare need no help
        log_odds *= np.mean(np.vecdot(names[..., cabin.road], share)) ** 2
    names = names * np.exp(log_odds * is_inside)
    return names / names.sum(axis=2, keepdims=True)
