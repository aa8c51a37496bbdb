"""A simulated drive: a driver, and a tracker that records them."""

from dataclasses import dataclass, replace

import numpy as np

from gazewise.core.views import Viewable, counted
from gazewise.drive.cabin import Cabin
from gazewise.drive.log import DriveLog
from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.driver import Behaviour, behave
from gazewise.drive.simulator.tracker import logged_frames, track


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedDrive(Viewable):
    """A tracker's log, and the truth for each of its rows.

    Attributes:
        log: What the tracker wrote.
        cabin: The cabin that was driven in.
        zone: The true zone, as an index into `cabin.labels`. A move belongs to the glance that it leads into.
        gaze_deg: The true yaw and pitch, in the cabin's frame.
        moving: Whether the eyes are on their way from one zone to another.

    Examples:
        >>> drive = gazewise.simulate_drive(minutes=3)
        >>> drive.accuracy(gazewise.analyze_drive(drive.log).estimate.zone) > 0.8
        True
    """

    log: DriveLog
    cabin: Cabin
    zone: np.ndarray
    gaze_deg: np.ndarray
    moving: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        """The name of each frame's true zone."""
        return np.array(self.cabin.labels)[self.zone]

    def _headline(self) -> str:
        return f"{counted(len(self.log), 'frame')}, cabin {self.cabin.name}"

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
