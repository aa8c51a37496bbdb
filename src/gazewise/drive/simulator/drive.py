"""A simulated drive: a driver, and a tracker that records them."""

from dataclasses import dataclass, replace

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.log import DriveLog
from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.driver import Behaviour, behave
from gazewise.drive.simulator.tracker import logged_frames, track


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


def record_drive(minutes: float, rate_hz: float, seed: int, cabin: Cabin, conditions: Conditions) -> SimulatedDrive:
    time_s = np.arange(round(minutes * 60 * rate_hz)) / rate_hz
    spells = np.array_split(time_s, 2 if conditions.change == "driver" else 1)
    drivers = [behave(spell - spell[0], cabin, conditions, [seed, turn]) for turn, spell in enumerate(spells)]
    truth = Behaviour(*map(np.concatenate, zip(*drivers, strict=True)))

    # Trackers of different noise are different devices, with errors of their own.
    rng = np.random.default_rng([seed, 2, round(1000 * conditions.noise_deg)])
    every = track(time_s, rate_hz, truth, conditions, rng)
    rows, stamps_s = logged_frames(time_s, rate_hz, conditions, rng)
    log = replace(every.select(rows), time_s=stamps_s)
    return SimulatedDrive(log, cabin, truth.zone[rows], truth.gaze_deg.take(rows, 0), truth.moving[rows])
