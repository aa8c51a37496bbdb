"""What every method gives for a drive."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from gazewise.drive.estimator.calibration import Calibration

STATES = ("warming_up", "tracking", "head_only", "lost", "eyes_shut")
WARMING_UP, TRACKING, HEAD_ONLY, LOST, EYES_SHUT = range(len(STATES))


@dataclass(frozen=True)
class Verdict:
    """How far to trust a result."""

    level: Literal["good", "fair", "poor", "unrated"]
    reasons: tuple[str, ...]  # plain sentences
    zone_confidence: dict[str, float] = field(default_factory=dict)  # how much of each zone's time is likely right
    confusable: tuple[tuple[str, str], ...] = ()  # pairs of zones that may be swapped, or cannot be told apart
    off_road_margins_pct: tuple[float, float] | None = None  # points below and above that should hold 9 truths in 10

    def describe(self, off_road_pct: float | None) -> dict[str, object]:
        """Ready for JSON, with the margins laid around the eyes-off-road share that was measured."""
        limits = None
        if off_road_pct is not None and self.off_road_margins_pct:
            below, above = self.off_road_margins_pct
            limits = [round(max(off_road_pct - below, 0), 2), round(min(off_road_pct + above, 100), 2)]
        return {
            "level": self.level,
            "reasons": list(self.reasons),
            "zone_confidence": self.zone_confidence,
            "confusable": [list(pair) for pair in self.confusable],
            "off_road_pct_range": limits,
        }


@dataclass(frozen=True, eq=False)
class Estimate:
    """One row for each frame of the log. Zone numbers are the cabin's."""

    zone: np.ndarray  # (N) index into Cabin.labels
    probabilities: np.ndarray  # (N, zones + 1), `other` last; every row sums to 1
    direction_deg: np.ndarray  # (N, 2) calibrated yaw and pitch, NaN when lost
    state: np.ndarray  # (N) index into STATES
    verdict: Verdict
    calibration: "Calibration | None" = None  # the one in force at the end, to start the next drive from
    details: dict[str, object] = field(default_factory=dict)  # the method's own entries of summary.json
    known: np.ndarray | None = None  # (N) whether the user gave the frame's zone

    def told(self, known: np.ndarray) -> "Estimate":
        """With these zone numbers in place of its own, where they are not negative. They may include `unknown`."""
        zone, probabilities, is_known = self.zone.copy(), self.probabilities.copy(), known >= 0
        count = probabilities.shape[1]
        zone[is_known] = known[is_known]
        probabilities[is_known] = np.r_[np.eye(count), np.full((1, count), 1 / count)][known[is_known]]
        return replace(self, zone=zone, probabilities=probabilities, known=is_known)
