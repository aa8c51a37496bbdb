"""What a study's drives say of each other: a fault that most show counts for the rest, and an odd one is flagged."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.drive.estimate import Doubt
from gazewise.drive.estimator.verdict import CURES, FAULT_FREE

FEWEST_FOR_A_FAULT, FEWEST_FOR_A_HABIT = 3, 5  # drives
ODD_SPREADS = 6.0  # times the drives' median distance from their median
# Each figure of a calibration, the least that is odd however alike the drives are, and what it means.
ODD = {
    "offset_deg": (20.0, "its road lies {:.0f}° from theirs, so the camera moved or the wrong place was taken for it"),
    "gain": (0.35, "its gain differs from theirs by {:.2f}, so the tracker or its settings may have changed"),
    "tilt_deg": (12.0, "it is tilted by {:.0f}° against them, so the camera moved or some zones are misnamed"),
}


def study_doubts(summaries: Sequence[dict[str, Any]]) -> list[tuple[Doubt, ...]]:
    """For each drive, the doubts that it cannot see by itself."""
    doubts: list[list[Doubt]] = [[] for _ in summaries]
    rated = [number for number, summary in enumerate(summaries) if summary.get("calibration")]
    drives = [summaries[number] for number in rated]
    for at, doubt in (*_shared_faults(drives), *_oddities([drive["calibration"] for drive in drives])):
        doubts[rated[at]].append(doubt)
    return list(map(tuple, doubts))


def _shared_faults(drives: list[dict[str, Any]]) -> Iterator[tuple[int, Doubt]]:
    for fault, cure in CURES.items():
        shows = np.array([drive["faults"][fault] for drive in drives])
        if fault != "no_glances" and len(drives) >= FEWEST_FOR_A_FAULT and np.median(shows) > 1 - FAULT_FREE[1]:
            # A setting that is wrong for most drives is wrong for all, whatever one of them happens to fit.
            for at in np.flatnonzero(shows <= 1 - FAULT_FREE[0]).tolist():
                yield at, Doubt("poor", f"Most of the study's drives show a fault. {cure}")


def _oddities(calibrations: list[dict[str, Any]]) -> Iterator[tuple[int, Doubt]]:
    if len(calibrations) < FEWEST_FOR_A_HABIT:
        return
    for name, (least, meaning) in ODD.items():
        figures = np.array([one[name] for one in calibrations]).reshape(len(calibrations), -1)
        figures = wrap_deg(figures - figures[0])
        apart = np.linalg.norm(wrap_deg(figures - np.median(figures, axis=0)), axis=1)
        for at in np.flatnonzero(apart > max(least, ODD_SPREADS * np.median(apart))).tolist():
            yield at, Doubt("fair", f"It is unlike the study's other drives: {meaning.format(apart[at])}.")
