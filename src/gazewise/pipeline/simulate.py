"""Drives with known answers, by the name of a case."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.simulator.conditions import CASES
from gazewise.drive.simulator.drive import SimulatedDrive, record_drive
from gazewise.formats.cabins import read_cabin

MAX_FRAMES = 10_000_000  # about 2.5 GB while they are made


def simulate_drive(
    minutes: float = 10,
    rate_hz: float = 60,
    seed: int = 0,
    cabin: str | Path | Cabin = "sedan",
    case: str = "single_camera",
    **changes: Any,
) -> SimulatedDrive:
    """A drive under one of the named CASES, with any of its Conditions changed by keyword.

    The seed picks the driver. Cases that differ only in the tracker record the same drive, so they make a pair.
    """
    if case not in CASES:
        raise InputError(f"there is no case '{case}'; choose from {', '.join(CASES)}")
    if not (rate_hz > 0 and 2 <= minutes * 60 * rate_hz <= MAX_FRAMES):
        raise InputError(f"{minutes} minutes at {rate_hz} Hz must make from 2 to {MAX_FRAMES:,} frames")
    return record_drive(minutes, rate_hz, seed, read_cabin(cabin), replace(CASES[case], **changes))
