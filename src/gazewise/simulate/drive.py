"""Drives with known answers."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.log import DriveLog
from gazewise.formats.cabins import read_cabin
from gazewise.simulate.drive_cases import CASES
from gazewise.simulate.drive_driver import Behaviour, behave
from gazewise.simulate.drive_tracker import logged_frames, track

MAX_FRAMES = 10_000_000  # about 2.5 GB while they are made


@dataclass(frozen=True, eq=False)
class SimulatedDrive:
    """A tracker's log, and the truth for each of its rows."""

    log: DriveLog
    cabin: Cabin
    zone: np.ndarray  # (N) index into cabin.labels; a move belongs to the glance that it leads into
    gaze_deg: np.ndarray  # (N, 2) in the cabin's frame
    moving: np.ndarray  # (N) the eyes are on their way from one zone to another

    @property
    def labels(self) -> np.ndarray:
        """The name of each frame's true zone."""
        return np.array(self.cabin.labels)[self.zone]

    def accuracy(self, zone: np.ndarray) -> float:
        """The share of these zone numbers that are right, leaving out the moves between zones."""
        return float(np.mean((zone == self.zone)[~self.moving]))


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
    conditions, cabin = replace(CASES[case], **changes), read_cabin(cabin)
    time_s = np.arange(round(minutes * 60 * rate_hz)) / rate_hz

    spells = np.array_split(time_s, 2 if conditions.change == "driver" else 1)
    drivers = [behave(spell - spell[0], cabin, conditions, [seed, turn]) for turn, spell in enumerate(spells)]
    truth = Behaviour(*map(np.concatenate, zip(*drivers, strict=True)))

    # Trackers of different noise are different devices, with errors of their own.
    rng = np.random.default_rng([seed, 2, round(1000 * conditions.noise_deg)])
    log = track(time_s, truth, conditions, rng)
    rows, stamps_s = logged_frames(time_s, rate_hz, conditions, rng)
    quality = None if log.quality is None else log.quality[rows]
    log = DriveLog(stamps_s, log.gaze_deg[rows], log.head_deg[rows], quality, truth.speed_mps[rows])
    return SimulatedDrive(log, cabin, truth.zone[rows], truth.gaze_deg[rows], truth.moving[rows])
