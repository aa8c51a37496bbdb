"""When the eyes were shut, from their openness."""

import numpy as np

from gazewise.glances.detect import SHORTEST_GLANCE_S, TIME_TOLERANCE_S, seconds_before, spans_of

SHUT_OPENNESS = 0.2  # lids that are 80% closed, as PERCLOS has it
LONGEST_SHUT_BLINK_S = 0.5  # eyes that stay shut for longer are not blinking


def find_closures(time_s: np.ndarray, end_s: np.ndarray, openness: np.ndarray, looks_away: np.ndarray) -> np.ndarray:
    """(N, 2) start and end of each closure that outlasts a blink.

    Lowered lids read as shut, so the frames that `looks_away` do not help a closure to outlast one.
    """
    is_shut = openness < SHUT_OPENNESS
    shut_s = spans_of(time_s, end_s, is_shut, SHORTEST_GLANCE_S)
    surely_s = np.diff(seconds_before(spans_of(time_s, end_s, is_shut & ~looks_away), shut_s))[:, 0]
    return shut_s[surely_s > LONGEST_SHUT_BLINK_S + TIME_TOLERANCE_S]
