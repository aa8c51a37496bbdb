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
    """Simulate a drive whose true zones are known.

    Args:
        minutes: The drive's length.
        rate_hz: The tracker's frame rate.
        seed: Picks the driver. Cases that differ only in the tracker record the same drive, so they make a pair.
        cabin: A built-in cabin's name, a TOML file or a `Cabin`.
        case: The situation, such as `natural`, `webcam` or `screen_task`. The simulator's page lists them all.
        **changes: Conditions that differ from the case's, such as `noise_deg=4` or `task="phone"`.

    Returns:
        The tracker's log, with the truth for each row.

    Examples:
        >>> drive = gazewise.simulate_drive(minutes=2, rate_hz=30, case="webcam")
        >>> len(drive.log), len(drive.labels)
        (3600, 3600)
    """
    if case not in CASES:
        raise InputError(f"there is no case '{case}'; choose from {', '.join(CASES)}")
    for name in changes.keys() - vars(CASES[case]).keys():
        raise InputError(f"there is no condition '{name}'; choose from {', '.join(vars(CASES[case]))}")
    if not (rate_hz > 0 and 2 <= minutes * 60 * rate_hz <= MAX_FRAMES):
        raise InputError(f"{minutes} minutes at {rate_hz} Hz must make from 2 to {MAX_FRAMES:,} frames")
    return record_drive(minutes, rate_hz, seed, read_cabin(cabin), replace(CASES[case], **changes))
