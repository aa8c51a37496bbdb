"""A drive as moments that one answer can settle: its glances, cut where they are long or may hide another."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from gazewise.core.angles import wrap_deg
from gazewise.drive.estimator.clusters import AXIS_WEIGHTS
from gazewise.drive.results import DriveTables
from gazewise.glances.detect import SHORTEST_GLANCE_S, TIME_TOLERANCE_S, frame_ends, frame_timing
from gazewise.glances.measures import LONG_GLANCE_S
from gazewise.pipeline.labelled import zones_at

LONGEST_MOMENT_S = 10.0  # as much as someone will watch for one answer
OUTSIDE_MIX_UP = 0.3  # taking one view out of the car for another matters less than any other mistake
HIDDEN_LOOK_DOUBT = 0.1  # a stretch of road or of a long glance with more doubt may be a glance that was missed...
HIDDEN_LOOK_S = 0.2  # ...if that lasts about this long


class Moments(NamedTuple):
    """Parallel arrays. Together the moments hold every frame."""

    start_s: np.ndarray
    end_s: np.ndarray
    zone: np.ndarray  # of its glance, or -1 in unknown time
    probabilities: np.ndarray  # (N, zones + 1) the mean of its frames'
    wrong_s: np.ndarray  # how much of it is likely wrong
    place_deg: np.ndarray  # (N, 4) the tracker's mean gaze and head pose, times AXIS_WEIGHTS
    is_known: np.ndarray

    @property
    def seconds(self) -> np.ndarray:
        return self.end_s - self.start_s

    @property
    def may_be_asked(self) -> np.ndarray:
        return (self.zone >= 0) & ~self.is_known & (self.seconds >= SHORTEST_GLANCE_S - TIME_TOLERANCE_S)


def cut_moments(drive: DriveTables) -> Moments:
    time_s, estimate, cabin, glances = drive.log.time_s, drive.estimate, drive.cabin, drive.glances
    end_s, known = frame_ends(time_s), np.zeros(len(time_s), bool) if estimate.known is None else estimate.known
    zone = np.full(len(time_s), -1)
    if len(glances):
        numbers = glances["zone"].replace_strict(cabin.labels, list(range(len(cabin.labels)))).to_numpy()
        zone = zones_at(time_s + TIME_TOLERANCE_S, glances["start_s"].to_numpy(), glances["end_s"].to_numpy(), numbers)
    is_outside = np.array([each.is_outside for each in cabin.zones] + [False])
    costs = (1 - np.eye(len(is_outside))) * np.where(is_outside[:, None] & is_outside, OUTSIDE_MIX_UP, 1)
    doubt = np.vecdot(estimate.probabilities, costs[zone]) * ((zone >= 0) & ~known)

    frames = max(round(HIDDEN_LOOK_S / (frame_timing(time_s)[0] or 1)), 1)
    glance = np.cumsum(np.diff(zone, prepend=zone[0]) != 0)
    may_hide = (zone == cabin.road) | (np.bincount(glance, end_s - time_s)[glance] > LONG_GLANCE_S)
    is_hidden = may_hide & (uniform_filter1d(doubt, frames) > HIDDEN_LOOK_DOUBT)
    changes = np.diff([zone, known, is_hidden]).any(axis=0) | (time_s[1:] > end_s[:-1])
    first = _shortened(np.flatnonzero(np.r_[True, changes]), time_s, end_s)
    last = np.r_[first[1:], len(time_s)] - 1
    return Moments(
        time_s[first],
        end_s[last],
        zone[first],
        np.add.reduceat(estimate.probabilities, first) / (last + 1 - first)[:, None],
        np.add.reduceat(doubt * (end_s - time_s), first),
        _mean_angles(np.c_[drive.log.gaze_deg, drive.log.head_deg], first) * AXIS_WEIGHTS[:4],
        known[first],
    )


def _shortened(first: np.ndarray, time_s: np.ndarray, end_s: np.ndarray) -> np.ndarray:
    """The first frames of the runs, with long runs cut into equal parts."""
    stop = np.r_[first[1:], len(time_s)]
    parts = np.ceil((end_s[stop - 1] - time_s[first]) / LONGEST_MOMENT_S).astype(int)
    cuts = [np.linspace(first[run], stop[run], parts[run], endpoint=False) for run in np.flatnonzero(parts > 1)]
    return np.unique(np.concatenate([first, *cuts]).astype(int))


def _mean_angles(angles_deg: np.ndarray, first: np.ndarray) -> np.ndarray:
    """From the drive's mean direction, since a tracker's zero may be anywhere. A lost angle counts as that mean."""
    is_seen = ~np.isnan(angles_deg)
    middle_deg = np.angle(
        np.nansum(np.exp(1j * np.radians(angles_deg[:: len(angles_deg) // 2000 + 1])), axis=0), deg=True
    )
    sums = np.add.reduceat(np.nan_to_num(wrap_deg(angles_deg - middle_deg)), first)
    return sums / np.maximum(np.add.reduceat(is_seen, first), 1)
