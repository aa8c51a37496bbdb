"""What has been learned about one driver and tracker."""

from dataclasses import dataclass

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.drive.cabin import Cabin
from gazewise.drive.model.changes import MEMORY_SAMPLES
from gazewise.drive.model.fit import Model
from gazewise.drive.model.warp import GAIN, OFFSET, TILT

LEARNED_S = 2.0  # with less time in it, a zone is only assumed to be where the cabin says


@dataclass(frozen=True, eq=False)
class Calibration:
    """The figures only describe. The next drive starts from `memory`, which suits any cabin and any later release."""

    source: str  # "gaze" or "head": the angles that the figures are about
    offset_deg: tuple[float, float]  # the yaw and pitch that the tracker reports for straight ahead
    gain: tuple[float, float]  # degrees reported for each true degree
    tilt_deg: float  # the tracker's roll, anticlockwise as the driver sees it
    learned_zones: dict[str, tuple[float, float]]  # the yaw and pitch at which this driver looks in each
    assumed_zones: tuple[str, ...]
    memory: np.ndarray  # the last samples, as rows of `model.signals`

    def describe(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "memory"}


def to_calibration(model: Model, samples: np.ndarray, cabin: Cabin) -> Calibration:
    warp, by_head = model.warp, model.view.by_head
    zero = model.view.zero_deg[2:] if by_head else model.view.zero_deg[:2]
    learned = {
        zone.name: _pair(spot)
        for zone, spot, seconds in zip(cabin.zones, model.spot_deg, model.zone_seconds, strict=False)
        if seconds >= LEARNED_S
    }
    return Calibration(
        "head" if by_head else "gaze",
        _pair(wrap_deg(zero + warp[:, OFFSET])),
        _pair(warp[:, GAIN]),
        round(float(np.degrees(np.arctan2(warp[1, TILT], warp[0, GAIN]))), 2),
        learned,
        tuple(zone.name for zone in cabin.zones if zone.name not in learned),
        samples[-MEMORY_SAMPLES:].copy(),
    )


def describe_calibrations(last: Calibration | None, changes_s: list[float]) -> dict[str, object]:
    """The entries of summary.json."""
    return {"calibration": last.describe() if last else None, "calibration_changes_s": changes_s}


def _pair(values: np.ndarray) -> tuple[float, float]:
    return round(float(values[0]), 2), round(float(values[1]), 2)
