"""What every method gives for a drive."""

from dataclasses import dataclass, field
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
