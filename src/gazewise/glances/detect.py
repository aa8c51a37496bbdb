"""From frames, or from coded intervals, to glances as ISO 15007 defines them.

A glance table has the columns `zone, start_s, end_s, duration_s, role, cut`, in order of time. Time that no row
covers is unknown, and `cut` marks a glance that borders on such time or on an end of the recording.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.glances.roles import UNKNOWN, Roles

SHORTEST_GLANCE_S = 0.12  # anything briefer is the eyes passing through
LONGEST_BLINK_S = 0.3  # a briefer loss inside one zone does not end the glance
TIME_TOLERANCE_S = 1e-5  # above the rounding of a Unix time stamp, so that exactly 2 s is not "longer than 2 s"
GAP_FRAMES = 2.5  # at low rates, a step of this many frames is where a gap begins
_LOST = -1


class _Runs(NamedTuple):
    zone: np.ndarray  # (R) _LOST where unknown
    edges_s: np.ndarray  # (R + 1)

    def relabelled(self, zone: np.ndarray) -> "_Runs":
        """With these zones, and equal neighbours joined."""
        first = np.flatnonzero(np.r_[True, zone[1:] != zone[:-1]])
        return _Runs(zone[first], np.r_[self.edges_s[first], self.edges_s[-1]])

    def shorter_than(self, limit_s: float) -> np.ndarray:
        return np.diff(self.edges_s) < limit_s - TIME_TOLERANCE_S


def rough_median(values: np.ndarray) -> float:
    """Of some thousands of them. The stride is prime, so that it does not fall in step with a tracker's own cycle."""
    return float(np.median(values[:: 17 if len(values) > 50_000 else 1]))


def frame_timing(time_s: np.ndarray) -> tuple[float, float]:
    """The usual step between frames, and the longest step that is not a gap in the recording."""
    steps = np.diff(time_s)
    step_s = rough_median(steps) if len(steps) else 0.0
    return step_s, max(LONGEST_BLINK_S, GAP_FRAMES * step_s)


def frame_ends(time_s: np.ndarray) -> np.ndarray:
    """When each frame stops standing for the gaze: at the next frame, or one step on where a gap follows."""
    step_s, gap_s = frame_timing(time_s)
    end_s = np.r_[time_s[1:], np.inf]
    before_gaps = np.flatnonzero(end_s - time_s > gap_s + TIME_TOLERANCE_S)
    end_s[before_gaps] = time_s[before_gaps] + step_s
    return end_s


def spans_of(start_s: np.ndarray, end_s: np.ndarray, chosen: np.ndarray, bridged_s: float = 0.0) -> np.ndarray:
    """(N, 2) start and end of each run of the chosen frames. A break shorter than `bridged_s` does not end a run."""
    goes_on = chosen[1:] & chosen[:-1] & (start_s[1:] <= end_s[:-1])
    start_s, end_s = start_s[chosen & ~np.r_[False, goes_on]], end_s[chosen & ~np.r_[goes_on, False]]
    apart = start_s[1:] - end_s[:-1] > max(0.0, bridged_s - TIME_TOLERANCE_S)
    return np.c_[start_s[np.r_[True, apart][: len(start_s)]], end_s[np.r_[apart, True][: len(end_s)]]]


def seconds_before(spans_s: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """How much time the (N, 2) spans, which are in order and do not overlap, cover before each of these times."""
    if not len(spans_s):
        return np.zeros(np.shape(time_s))
    return np.interp(time_s, spans_s.ravel(), np.r_[0, np.repeat(np.cumsum(np.diff(spans_s)), 2)[:-1]])


def find_glances(time_s: np.ndarray, zone: np.ndarray, labels: Sequence[str], roles: Roles) -> pl.DataFrame:
    """The glance table of frames whose `zone` indexes `labels`. A negative zone, or one named unknown, is lost."""
    numbers = np.array([_LOST if name == UNKNOWN else number for number, name in enumerate(labels)] + [_LOST])
    runs = _runs_of(time_s, frame_ends(time_s), numbers[zone])
    runs = _bridge_blinks(_absorb_fly_throughs(_bridge_blinks(runs)))
    return _table(runs, labels, roles)


def tidy_glances(intervals: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    """The glance table of one recording's coded `zone, start_s, end_s`. However brief, a coded glance is kept."""
    names, start_s, end_s = in_order(intervals)
    # Coders leave a frame or so between glances, or let them share one.
    end_s = np.r_[np.where(start_s[1:] - end_s[:-1] < SHORTEST_GLANCE_S, start_s[1:], end_s[:-1]), end_s[-1:]]
    labels, zone = np.unique(names, return_inverse=True)
    zone = np.where(names == UNKNOWN, _LOST, zone)
    lasting = end_s > start_s
    return _table(_bridge_blinks(_runs_of(start_s[lasting], end_s[lasting], zone[lasting])), labels.tolist(), roles)


def in_order(intervals: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The zones, starts and ends of one recording's coded intervals, which may overlap by a frame and no more."""
    start_s, end_s = (intervals[edge].to_numpy().astype(float) for edge in ("start_s", "end_s"))
    order = np.lexsort((end_s, start_s))
    order = order[(end_s > start_s)[order]]
    if not len(order):
        raise InputError("there is no glance that ends after it starts")
    names, start_s, end_s = intervals["zone"].to_numpy().astype(str)[order], start_s[order], end_s[order]
    if (overlaps := np.flatnonzero(start_s[1:] < end_s[:-1] - SHORTEST_GLANCE_S)).size:
        one = overlaps[0]
        raise InputError(
            f"the glance at '{names[one]}' from {start_s[one]:.13g} to {end_s[one]:.13g} s overlaps the one at "
            f"'{names[one + 1]}' from {start_s[one + 1]:.13g} s; correct it, or keep different recordings apart"
        )
    return names, start_s, end_s


def off_road_glances(glances: pl.DataFrame) -> pl.DataFrame:
    """Each unbroken look away from the road: a mirror and then the screen are one."""
    away = glances.filter(pl.col("role") != "road")
    index = np.flatnonzero((glances["role"] != "road").to_numpy())
    start_s, end_s = away["start_s"].to_numpy(), away["end_s"].to_numpy()
    continues = (np.diff(index) == 1) & (start_s[1:] - end_s[:-1] < LONGEST_BLINK_S - TIME_TOLERANCE_S)
    first, last = np.r_[True, ~continues][: len(index)], np.r_[~continues, True][: len(index)]
    touches = np.r_[False, glances["start_s"].to_numpy()[1:] == glances["end_s"].to_numpy()[:-1], False]
    return pl.DataFrame(
        {"start_s": start_s[first], "end_s": end_s[last], "cut": ~(touches[index[first]] & touches[index[last] + 1])}
    ).with_columns(duration_s=pl.col("end_s") - pl.col("start_s"))


def _runs_of(start_s: np.ndarray, end_s: np.ndarray, zone: np.ndarray) -> _Runs:
    gaps = np.flatnonzero(end_s[:-1] < start_s[1:])
    runs = _Runs(np.insert(zone, gaps + 1, _LOST), np.r_[np.insert(start_s, gaps + 1, end_s[gaps]), end_s[-1]])
    return runs.relabelled(runs.zone)


def _bridge_blinks(runs: _Runs) -> _Runs:
    before, after = np.r_[_LOST, runs.zone[:-1]], np.r_[runs.zone[1:], _LOST]
    blink = (runs.zone == _LOST) & runs.shorter_than(LONGEST_BLINK_S) & (before == after)
    return runs.relabelled(np.where(blink, before, runs.zone))


def _absorb_fly_throughs(runs: _Runs) -> _Runs:
    """A move belongs to the glance that it leads into, and is unknown if it leads into none."""
    held = np.flatnonzero(~runs.shorter_than(SHORTEST_GLANCE_S))
    following = np.searchsorted(held, np.arange(len(runs.zone)))
    return runs.relabelled(np.r_[runs.zone[held], _LOST][following])


def _table(runs: _Runs, labels: Sequence[str], roles: Roles) -> pl.DataFrame:
    known = runs.zone != _LOST
    whole = np.r_[False, known[:-1]] & np.r_[known[1:], False]
    start_s, end_s, zone = runs.edges_s[:-1][known], runs.edges_s[1:][known], runs.zone[known]
    return pl.DataFrame(
        {
            "zone": pl.Series(labels, dtype=pl.String).gather(zone),
            "start_s": start_s,
            "end_s": end_s,
            "duration_s": np.round(end_s - start_s, 6),
            "role": pl.Series([roles.get(name, "other") for name in labels], dtype=pl.String).gather(zone),
            "cut": ~whole[known],
        }
    )
