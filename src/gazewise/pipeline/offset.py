"""The offset between the clocks of a drive and of its labels, from the zones alone."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.fft import irfft, rfft

from gazewise.core.errors import InputError
from gazewise.formats.clocks import DAY_S
from gazewise.glances.detect import frame_ends, in_order
from gazewise.pipeline.labelled import zones_at

STEP_S = 0.05  # of the search over all offsets: several to the briefest glance
FINE_STEPS = 25  # into which that step is then divided
MOST_RIVALRY = 0.6  # an offset is trusted if no other, apart from its own slopes, fits over this share as well,
FEWEST_CHANGES = 5  # and this many changes of zone coincide: one or two long looks may do so by chance
COINCIDING_S = 0.3


def find_offset_s(time_s: np.ndarray, said: np.ndarray, coded: pl.DataFrame, numbers: Mapping[str, int]) -> float:
    """What to add to the labels' times so that they agree best with the frames. A negative `said` tells nothing."""
    names, start_s, end_s = in_order(coded)
    frames, labels = (time_s, frame_ends(time_s), said), (start_s, end_s, np.array([numbers[name] for name in names]))
    if max(time_s[-1] - time_s[0], end_s[-1] - start_s[0]) > DAY_S:
        raise InputError("an offset can be found for a day's recording at most; give it in seconds")
    ours, theirs = (zones_at(np.arange(side[0][0], side[1][-1], STEP_S), *side) for side in (frames, labels))
    fit = _fit_at_every_lag(ours, theirs)
    best = int(fit.argmax())
    rough_s = time_s[0] - start_s[0] + STEP_S * (best - len(theirs) + 1)
    hill = np.cumsum(fit < MOST_RIVALRY / 2 * fit[best])
    has_rival = fit[hill != hill[best]].max(initial=0) > MOST_RIVALRY * fit[best]
    if has_rival or _count_coinciding(ours, theirs, best - len(theirs) + 1) < FEWEST_CHANGES:
        raise InputError(
            "no offset fits clearly better than the others. Check that these labels are of this drive, or give the "
            "offset in seconds"
        )
    # Between two frames, many offsets do equally well.
    tried_s = rough_s + STEP_S * np.linspace(-2, 2, 4 * FINE_STEPS + 1)
    middle_s, zone = ((time_s + frames[1]) / 2)[said >= 0], said[said >= 0]
    first, last = np.searchsorted(np.sort(np.r_[start_s, end_s]), middle_s - tried_s[[0, -1], None], "right")
    middle_s, zone = middle_s[first != last], zone[first != last]  # only frames near a label's edge tell them apart
    hits = np.array([np.count_nonzero(zones_at(middle_s - each_s, *labels) == zone) for each_s in tried_s])
    return round(float(np.median(tried_s[hits == hits.max()])), 3)


def _fit_at_every_lag(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The zones' cross-correlations, summed. scipy.signal would take longer to import than this takes to run."""
    lags = len(ours) + len(theirs) - 1
    size = 1 << lags.bit_length()
    spectrum = np.zeros(size // 2 + 1, complex)
    for zone in np.unique(theirs[theirs >= 0]):
        spectrum += rfft(_beyond_chance(ours, zone), size) * rfft(_beyond_chance(theirs[::-1], zone), size)
    return irfft(spectrum, size)[:lags]


def _beyond_chance(zones: np.ndarray, zone: int) -> np.ndarray:
    """Whether each moment is at the zone, less the zone's share, so that much road on both sides proves nothing."""
    is_there, is_told = zones == zone, zones >= 0
    return (is_there - is_there.sum() / max(is_told.sum(), 1)) * is_told


def _count_coinciding(ours: np.ndarray, theirs: np.ndarray, lag: int) -> int:
    """How many of their changes of zone are ours too, once they are this many steps later."""
    (our_steps, our_zones), (steps, zones) = _changes(ours), _changes(theirs)
    reach = round(COINCIDING_S / STEP_S)
    first, stop = (np.searchsorted(our_steps, steps + lag + edge) for edge in (-reach, reach + 1))
    return sum(zone in our_zones[a:b] for zone, a, b in zip(zones, first, stop, strict=True))


def _changes(zones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The steps at which another zone begins, and that zone."""
    told = np.flatnonzero(zones >= 0)
    steps = told[1:][np.diff(zones[told]) != 0]
    return steps, zones[steps]
