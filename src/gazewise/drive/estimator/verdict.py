"""How far to trust a drive's zones, in plain words."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY, LOST, Verdict
from gazewise.drive.estimator.changes import count_stays
from gazewise.drive.estimator.fit import Fit
from gazewise.glances.detect import frame_timing

# Below the first figure of each pair the verdict is poor, and below the second it is fair.
SECONDS = (20, 120)
STAYS = (2, 6)  # places at which the gaze came to rest, counting each return
SURENESS = (0.6, 0.88)  # the mean probability of the chosen zone
SEEN_SHARE = (0.4, 0.8)
FAULT_FREE = (0.1, 0.5)  # the probability that a fault is absent
HEAD_ONLY_SHARE = 0.25
ENOUGH_OF_THE_DRIVE = 0.1  # a doubt about a smaller share of the frames is not worth a lower verdict
JUDGED_FRAMES = 20_000  # are enough for a mean

CURES = {
    "mirrored": "Left and right fit far better swapped: the camera may be mirrored (--mirrored), "
    "or the wheel on the other side (a cabin such as sedan-rhd).",
    "upside_down": "Up and down fit far better swapped: pitch must be positive upwards, which a column map can set.",
    "exchanged": "Yaw and pitch fit far better exchanged: check the order of the columns, which a column map can set.",
    "opposed": "The gaze and the head turn opposite ways: both yaws must be positive to the driver's right, "
    "which a column map can set.",
    "no_glances": "The angles move like noise, not glances.",
}

Doubt = tuple[str, str]  # a level and its reason


def judge(
    fits: Sequence[tuple[Fit, int]], cabin: Cabin, time_s: np.ndarray, zone: np.ndarray, probabilities: np.ndarray,
    state: np.ndarray,
) -> Verdict:  # fmt: skip
    """`fits` pairs each fit with the number of frames that it answered."""
    if not fits or (zone == cabin.unknown).all():
        return Verdict("poor", ("No frame has a usable gaze or head direction: the values are missing or constant.",))
    doubts = list(_of_frames(cabin, time_s, zone, probabilities, state))
    # Stretches that share a doubt, whatever its figures, are told of once.
    by_topic: dict[tuple[str, str], list[tuple[str, int]]] = {}
    for fit, frames in fits:
        for level, reason in _of_fit(fit):
            by_topic.setdefault((level, re.sub(r"\d+", "", reason)), []).append((reason, frames))
    for (level, _), found in by_topic.items():
        share = sum(frames for _, frames in found) / len(state)
        if share >= ENOUGH_OF_THE_DRIVE:
            doubts.append((level, found[0][0] + (f" This concerns {share:.0%} of the drive." if share < 0.95 else "")))
    if not doubts:
        return Verdict("good", ("The driver's glances fall on distinct places that fit the cabin.",))
    doubts.sort(key=lambda doubt: doubt[0] != "poor")
    return Verdict("poor" if doubts[0][0] == "poor" else "fair", tuple(reason for _, reason in doubts))


def _of_frames(
    cabin: Cabin, time_s: np.ndarray, zone: np.ndarray, probabilities: np.ndarray, state: np.ndarray
) -> Iterator[Doubt]:
    answered = np.flatnonzero(zone != cabin.unknown)
    few = answered[:: len(answered) // JUDGED_FRAMES + 1]
    steps_s, (step_s, gap_s) = np.diff(time_s), frame_timing(time_s)
    missing_s, span_s = (steps_s[steps_s > gap_s] - step_s).sum(), time_s[-1] - time_s[0] + step_s + 1e-9
    seen = (len(answered) + np.count_nonzero(state == EYES_SHUT)) / len(zone) * (1 - missing_s / span_s)
    yield from _below(seen, SEEN_SHARE, f"Tracking was lost for {1 - seen:.0%} of the time.")
    sureness = probabilities[few, zone[few]].mean()
    yield from _below(
        sureness, SURENESS, f"Zones are hard to tell apart: the chosen one averages {sureness:.0%} likely."
    )
    by_head = np.count_nonzero(state == HEAD_ONLY) / (np.count_nonzero(state != LOST) or 1)
    if by_head > HEAD_ONLY_SHARE:
        yield "fair", f"Only head pose was usable in {by_head:.0%} of the frames, which misses small glances."


def _of_fit(fit: Fit) -> Iterator[Doubt]:
    stays = count_stays(fit.memory)
    yield from _below(fit.seconds, SECONDS, f"There was little to learn from: {fit.seconds:.0f} s of tracking.")
    yield from _below(stays, STAYS, f"There were few clear glances to learn from: {stays - 1}.")
    for fault, cure in CURES.items():
        yield from _below(1 - fit.faults[fault], FAULT_FREE, cure)


def _below(value: float, limits: tuple[float, float], reason: str) -> Iterator[Doubt]:
    if value < limits[1]:
        yield "poor" if value < limits[0] else "fair", reason
