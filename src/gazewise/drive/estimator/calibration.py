"""What has been learned about one driver and tracker."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.core.views import Viewable
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimator.fit import Fit
from gazewise.drive.estimator.frames import UNTOLD
from gazewise.drive.estimator.memory import MEMORY_TICKS
from gazewise.drive.estimator.namer import FAULTS

LEARNED_S = 2.0  # with less time in it, a zone is only assumed to be where the cabin says


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Viewable):
    """What has been learned about one driver and tracker, to start their next drive from.

    The figures only describe it. The next drive starts from `memory`, which suits any cabin and any later release.

    Attributes:
        source: `gaze` or `head`: the angles that the figures are about.
        offset_deg: The yaw and pitch that the tracker reports for straight ahead.
        gain: The degrees that it reports for each true degree, in yaw and pitch.
        tilt_deg: The tracker's roll, anticlockwise as the driver sees it.
        learned_zones: The yaw and pitch at which this driver looks in each zone.
        assumed_zones: The zones that were looked at too little, and are taken to be where the cabin says.
        memory: The last five minutes of angles, about ten a second.

    Examples:
        >>> log = gazewise.simulate_drive(minutes=3).log
        >>> gazewise.analyze_drive(log).calibration.save("driver.json")
        >>> tracker = gazewise.DriveTracker(calibration="driver.json")
    """

    source: str
    offset_deg: tuple[float, float]
    gain: tuple[float, float]
    tilt_deg: float
    learned_zones: dict[str, tuple[float, float]]
    assumed_zones: tuple[str, ...]
    memory: np.ndarray  # the last ticks, as `frames.SAMPLE` records

    def save(self, path: str | Path) -> None:
        """Write the calibration, for `read_calibration` or `--calibration`.

        Args:
            path: The JSON file to write.
        """
        from gazewise.drive.stored.calibrations import write_calibration

        write_calibration(self, path)

    def _headline(self) -> str:
        return f"{self.source}, offset_deg {self.offset_deg}, gain {self.gain}, tilt_deg {self.tilt_deg}"

    def describe(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "memory"}


def to_calibration(fit: Fit, cabin: Cabin) -> Calibration:
    origin, warp, by_gaze = fit.emissions["origin"], fit.emissions["warp"], fit.emissions["usually_has_gaze"]
    # Rows are the true yaw and pitch, and columns the reported ones.
    reported = np.linalg.pinv(warp[:2]) * (cabin.side, 1) / (1 if by_gaze else origin["slopes"][:2])
    mode_deg = origin["mode_deg"][:2] if by_gaze else origin["mode_deg"][2:]
    claims = (fit.names * (fit.names > 0.5) * fit.share[..., None]).reshape(-1, cabin.other + 1).T / len(fit.share)
    seconds = fit.seconds
    learned = {
        zone.name: _pair(claim @ fit.direction_deg.reshape(-1, 2) / claim.sum())
        for zone, claim in zip(cabin.zones, claims, strict=False)
        if claim.sum() * seconds >= LEARNED_S
    }
    return Calibration(
        "gaze" if by_gaze else "head",
        _pair(wrap_deg(mode_deg - warp[2] @ reported)),
        _pair(reported.diagonal()),
        round(float(np.degrees(np.arctan2(reported[0, 1], reported[0, 0]))), 2),
        learned,
        tuple(zone.name for zone in cabin.zones if zone.name not in learned),
        last_ticks(fit),
    )


def last_ticks(fit: Fit) -> np.ndarray:
    memory = fit.memory[-MEMORY_TICKS:].copy()
    memory["known"] = UNTOLD  # zone numbers mean nothing in another cabin
    return memory


def describe_calibrations(
    last: Calibration | None, changes_s: list[float], fits: Sequence[tuple[Fit, int]]
) -> dict[str, object]:
    """The entries of summary.json. Each fit comes with the number of frames that it answered."""
    frames = sum(count for _, count in fits)
    faults = {name: round(sum(fit.faults[name] * count / frames for fit, count in fits), 3) for name in FAULTS[1:]}
    return {"calibration": last.describe() if last else None, "calibration_changes_s": changes_s, "faults": faults}


def _pair(values: np.ndarray) -> tuple[float, float]:
    return round(float(values[0]), 2), round(float(values[1]), 2)
