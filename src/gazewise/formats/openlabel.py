"""Gaze zones from OpenLABEL, as the Driver Monitoring Dataset (DMD) writes them."""

from pathlib import Path
from typing import Any

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.settings import read_json

OFF_ROAD = "off_road"  # for labels that say only on or off the road
DMD_RATE_HZ = 29.76
DMD_NAMES = {
    "front": "road",
    "front_right": "windshield",
    "center_mirror": "rear_mirror",
    "steering_wheel": "instruments",
    "infotainment": "center_stack",
    "left": "left_window",
    "right": "right_window",
    "not_valid": "",
    "looking_road": "road",
    "not_looking_road": OFF_ROAD,
}


def read_openlabel(path: Path, group: str | None, rate_hz: float | None) -> pl.DataFrame:
    """The actions whose type is `group/label`, in order of time. Their frames count from 0 and are inclusive."""
    document = read_json(path)
    try:
        spans = [
            (*action["type"].partition("/")[::2], _frame(span["frame_start"]), _frame(span["frame_end"]) + 1)
            for action in document["openlabel"]["actions"].values()
            for span in action.get("frame_intervals", [])
        ]
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError):
        raise InputError(
            "this is not OpenLABEL: expected openlabel.actions, each with a type, and frame_intervals whose "
            "frame_start and frame_end are whole numbers"
        ) from None
    kinds, rate_hz = sorted({span[0] for span in spans}), rate_hz or DMD_RATE_HZ
    group = group or ("gaze_on_road" if "gaze_on_road" in kinds and "gaze_zone" not in kinds else "gaze_zone")
    rows = [(label, first / rate_hz, after / rate_hz) for kind, label, first, after in spans if kind == group]
    if not rows:
        raise InputError(f"no action's type starts with '{group}/'; name one of these as the column: {kinds}")
    for label, start_s, end_s in rows:
        if end_s <= start_s:
            raise InputError(f"an interval of '{label}' ends before its frame_start, {round(start_s * rate_hz)}")
    return pl.DataFrame(rows, schema=["zone", "start_s", "end_s"], orient="row").sort("start_s")


def _frame(value: Any) -> float:
    if isinstance(value, bool) or not float(value).is_integer():
        raise ValueError(value)
    return float(value)
