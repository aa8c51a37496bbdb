"""When the vehicle stood still, from its speed."""

import numpy as np
import polars as pl

from gazewise.glances.detect import TIME_TOLERANCE_S, frame_ends, spans_of

MOVING_KMH = 5.0  # walking pace: below it, satellite speed cannot tell creeping from standing
SHORTEST_STOP_S = 1.0  # a briefer dip is noise, and would cut a glance in two
STALE_SPEED_S = 5.0  # the vehicle's signals may be slower than the tracker's, and hold this long


def moving_spans(time_s: np.ndarray, speed_mps: np.ndarray | None) -> pl.DataFrame | None:
    """`start_s, end_s` of the time between stops, which includes time with no speed. None if there is never any."""
    if speed_mps is None or not (read := np.flatnonzero(~np.isnan(speed_mps))).size:
        return None
    read_s, last_s = time_s[read], frame_ends(time_s)[-1]
    next_s, slow = np.r_[read_s[1:], last_s], np.abs(speed_mps[read]) * 3.6 < MOVING_KMH
    # Missing rows between two readings at a standstill belong to it.
    stays = np.r_[(np.diff(read) == 1) & slow[1:], False]
    until_s = np.where(stays, next_s, np.minimum(next_s, read_s + STALE_SPEED_S))
    stops_s = spans_of(read_s, until_s, slow)
    stops_s = stops_s[stops_s[:, 1] - stops_s[:, 0] >= SHORTEST_STOP_S - TIME_TOLERANCE_S]
    between_s = np.r_[time_s[0], stops_s.ravel(), last_s].reshape(-1, 2)
    return pl.DataFrame(between_s[between_s[:, 1] > between_s[:, 0]], ["start_s", "end_s"], orient="row")
