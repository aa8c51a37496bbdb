"""What every method gives for a drive."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from gazewise.drive.estimator.calibration import Calibration
    from gazewise.drive.estimator.known import Lesson

STATES = ("warming_up", "tracking", "head_only", "lost", "eyes_shut")
WARMING_UP, TRACKING, HEAD_ONLY, LOST, EYES_SHUT = range(len(STATES))


Level = Literal["good", "fair", "poor"]
LEVELS: tuple[Level, ...] = ("poor", "fair", "good")
ALL_IS_WELL = "The driver's glances fall on distinct places that fit the cabin."


class Doubt(NamedTuple):
    level: Level  # the best verdict that it allows
    reason: str


@dataclass(frozen=True)
class Verdict:
    """How far to trust a result.

    Attributes:
        level: `good`, `fair` or `poor`; or `unrated`, from a method that does not check itself.
        reasons: Why, in plain sentences, the gravest first.
        zone_confidence: How much of each zone's time is likely to be right, from 0 to 1.
        confusable: Pairs of zones that may be swapped, or cannot be told apart.
        off_road_margins_pct: How many points below and above the measured eyes-off-road share the true one may lie.
            The range is meant to hold it on nine drives in ten.

    Examples:
        >>> gazewise.analyze_drive(gazewise.simulate_drive(minutes=0.2).log).verdict.level
        'poor'
    """

    level: Level | Literal["unrated"]
    reasons: tuple[str, ...]
    zone_confidence: dict[str, float] = field(default_factory=dict)
    confusable: tuple[tuple[str, str], ...] = ()
    off_road_margins_pct: tuple[float, float] | None = None

    def doubting(self, doubts: Iterable[Doubt]) -> "Verdict":
        """With these doubts too, the gravest first. A verdict that was never rated stays so."""
        if self.level == "unrated":
            return self
        own = [Doubt(self.level, reason) for reason in self.reasons]
        every = sorted([*own, *doubts], key=lambda doubt: LEVELS.index(doubt.level))
        level = every[0].level
        reasons = tuple(reason for _, reason in every if level == "good" or reason != ALL_IS_WELL)
        return replace(self, level=level, reasons=reasons)

    def describe(self, off_road_pct: float | None) -> dict[str, object]:
        """Ready for JSON, with the margins laid around the eyes-off-road share that was measured.

        A poor result gets no range, since the margins trust the same model.
        """
        limits = None
        if off_road_pct is not None and self.off_road_margins_pct and self.level != "poor":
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
    poor: np.ndarray | None = None  # (N) live: whether the verdict was poor when the frame was answered
    lessons: "tuple[Lesson, ...]" = ()  # what its known looks can teach other drives

    def told(self, known: np.ndarray) -> "Estimate":
        """With these zone numbers in place of its own, where they are not negative. They may include `unknown`."""
        zone, probabilities, is_known = self.zone.copy(), self.probabilities.copy(), known >= 0
        count = probabilities.shape[1]
        zone[is_known] = known[is_known]
        probabilities[is_known] = np.r_[np.eye(count), np.full((1, count), 1 / count)][known[is_known]]
        return replace(self, zone=zone, probabilities=probabilities, known=is_known)
