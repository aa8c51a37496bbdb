"""Clocks that tell the time of day, and so start again at midnight."""

import numpy as np

DAY_S = 86_400.0
# A clock's period, and the longest step across its end. A spreadsheet's mm:ss.0 starts again on the hour.
_WRAPS = ((DAY_S, 3600.0), (3600.0, 2.0))


def unwrapped(time_s: np.ndarray) -> np.ndarray:
    """Rising times, which go on counting where their clock started again."""
    before, after = time_s[:-1], time_s[1:]
    if not (after < before).any():
        return time_s
    added_s = np.zeros(len(time_s))
    for period_s, step_s in _WRAPS:
        added_s[1:] += period_s * ((before <= period_s) & (after >= 0) & (after + period_s - before <= step_s))
    return time_s + added_s.cumsum()


def days_behind_s(time_s: np.ndarray, first_s: float, last_s: float) -> np.ndarray:
    """What to add to times of day to put them on the clock of a recording that went on past midnight."""
    return DAY_S * ((first_s < DAY_S < last_s) & (time_s < first_s - DAY_S / 2))
