"""When the eyes were shut, from their openness."""

import numpy as np

from gazewise.glances.detect import SHORTEST_GLANCE_S, TIME_TOLERANCE_S, spans_of

SHUT_OPENNESS = 0.2  # lids that are 80% closed, as PERCLOS has it
LONGEST_SHUT_BLINK_S = 0.5  # eyes that stay shut for longer are not blinking


def find_closures(time_s: np.ndarray, end_s: np.ndarray, openness: np.ndarray, looks_away: np.ndarray) -> np.ndarray:
    """(N, 2) start and end of each closure that outlasts a blink.

    Lowered lids read as shut, so a frame that `looks_away` is taken for a look down.
    """
    shut_s = spans_of(time_s, end_s, (openness < SHUT_OPENNESS) & ~looks_away, SHORTEST_GLANCE_S)
    return shut_s[shut_s[:, 1] - shut_s[:, 0] > LONGEST_SHUT_BLINK_S + TIME_TOLERANCE_S]
