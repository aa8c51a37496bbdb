"""How far to trust a drive's zones, in plain words."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import ALL_IS_WELL, Doubt, Verdict
from gazewise.drive.estimator.changes import count_stays
from gazewise.drive.estimator.fit import Fit
from gazewise.drive.estimator.frames import Record

# Below the first figure of each pair the verdict is poor, and below the second it is fair.
SECONDS = (20, 120)
STAYS = (2, 6)  # places at which the gaze came to rest, counting each return
SURENESS = (0.6, 0.93)  # the mean probability of the chosen zone; real errors run at two to four times the rest
SEEN_SHARE = (0.4, 0.8)
FAULT_FREE = (0.1, 0.75)  # the probability that a fault is absent
HEAD_ONLY_SHARE = 0.25
ENOUGH_OF_THE_DRIVE = 0.1  # a doubt about a smaller share of the frames is not worth a lower verdict

CONFUSED_SHARE = 0.15  # of the smaller zone's time may belong to the other of a pair...
CONFUSED_S = 1.0  # ...and at least this long
# Real trackers err in ways that no probability foresees, and more so where any zone is in doubt.
MARGINS = np.array([[1.0, 1.3], [1.0, 0.3]])  # below and above: for doubt about the road, and for all doubt

CURES = {
    "mirrored": "Left and right fit better swapped: the camera may be mirrored (--mirrored), "
    "or the wheel on the other side (a cabin such as sedan-rhd).",
    "upside_down": "Up and down fit better swapped: pitch must be positive upwards, which a column map can set.",
    "exchanged": "Yaw and pitch fit better exchanged: check the order of the columns, which a column map can set.",
    "opposed": "The gaze and the head turn opposite ways: both yaws must be positive to the driver's right, "
    "which a column map can set.",
    "no_glances": "The angles move like noise, not glances.",
}


def judge(tally: Record, doubts: Sequence[Doubt], cabin: Cabin) -> Verdict:
    """From the answers' tally, and the doubts about the models that gave them."""
    believed_s = tally["believed_s"][: cabin.unknown, : cabin.unknown]
    if not believed_s.any():
        return Verdict("poor", ("No frame has a usable gaze or head direction: the values are missing or constant.",))
    figures = _confidence(believed_s, cabin), _confusable(believed_s, cabin), _margins_pct(believed_s, cabin)
    return Verdict("good", (ALL_IS_WELL,), *figures).doubting([*_of_answers(tally, believed_s), *doubts])


def doubts_of_fits(fits: Sequence[tuple[Fit, int]]) -> Iterator[Doubt]:
    """Each fit comes with the number of frames that it answered. Those that share a doubt are told of once."""
    by_topic: dict[tuple[str, str], list[tuple[Doubt, int]]] = {}
    for fit, frames in fits:
        for doubt in (*doubts_of_evidence(fit), *doubts_of_faults(fit)):
            by_topic.setdefault((doubt.level, re.sub(r"\d+", "", doubt.reason)), []).append((doubt, frames))
    for found in by_topic.values():
        share, (level, reason) = sum(frames for _, frames in found) / sum(frames for _, frames in fits), found[0][0]
        if share >= ENOUGH_OF_THE_DRIVE:
            yield Doubt(level, reason + (f" This concerns {share:.0%} of the drive." if share < 0.95 else ""))


def doubts_of_evidence(fit: Fit) -> Iterator[Doubt]:
    seconds, stays = fit.seconds, count_stays(fit.memory)
    yield from _below(seconds, SECONDS, f"There was little to learn from: {seconds:.0f} s of tracking.")
    yield from _below(stays, STAYS, f"There were few clear glances to learn from: {max(stays - 1, 0)}.")


def doubts_of_faults(fit: Fit) -> Iterator[Doubt]:
    """Only the likeliest is named, but any fault at all counts. A few seconds fit too many to name one."""
    if fit.seconds >= SECONDS[0]:
        yield from _below(fit.faults["none"], FAULT_FREE, CURES[max(CURES, key=fit.faults.__getitem__)])


def _of_answers(tally: Record, believed_s: np.ndarray) -> Iterator[Doubt]:
    answered_s = believed_s.sum()
    seen, sure = (answered_s + tally["shut_s"]) / tally["span_s"], believed_s.trace() / answered_s
    yield from _below(seen, SEEN_SHARE, f"Tracking was lost for {1 - seen:.0%} of the time.")
    yield from _below(sure, SURENESS, f"Zones are hard to tell apart: at least {1 - sure:.0%} of the time is in doubt.")
    if (by_head := tally["head_only_s"] / answered_s) > HEAD_ONLY_SHARE:
        cause = "The eyes may be hidden, too small or seen from the side."
        yield Doubt("fair", f"Only head pose was usable {by_head:.0%} of the time, which misses small glances. {cause}")


def _confidence(believed_s: np.ndarray, cabin: Cabin) -> dict[str, float]:
    given_s = believed_s.sum(axis=1)
    return {cabin.labels[z]: round(float(believed_s[z, z] / given_s[z]), 3) for z in np.flatnonzero(given_s > 1e-3)}


def _confusable(believed_s: np.ndarray, cabin: Cabin) -> tuple[tuple[str, str], ...]:
    """The pair with the most time in doubt comes first."""
    likely_s, shared_s = believed_s.sum(axis=0), np.triu(believed_s + believed_s.T, 1)
    pairs = np.argwhere(shared_s > np.maximum(CONFUSED_SHARE * np.minimum.outer(likely_s, likely_s), CONFUSED_S))
    return tuple((cabin.labels[a], cabin.labels[b]) for a, b in sorted(pairs, key=lambda pair: -shared_s[*pair]))


def _margins_pct(believed_s: np.ndarray, cabin: Cabin) -> tuple[float, float]:
    believed_pct = 100 * believed_s / believed_s.sum()
    road = np.array([zone.role == "road" for zone in cabin.zones] + [False])
    about_road = np.array([believed_pct[~road][:, road].sum(), believed_pct[road][:, ~road].sum()])
    below, above = MARGINS[:, 0] * about_road + MARGINS[:, 1] * (100 - believed_pct.trace())
    return float(below), float(above)


def _below(value: float, limits: tuple[float, float], reason: str) -> Iterator[Doubt]:
    if value < limits[1]:
        yield Doubt("poor" if value < limits[0] else "fair", reason)
