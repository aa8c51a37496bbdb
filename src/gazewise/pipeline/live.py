"""Zones frame by frame, as a driver-monitoring system needs them."""

from math import isfinite, nan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.calibration import Calibration
from gazewise.drive.estimate import STATES
from gazewise.drive.live import Follower, load_code
from gazewise.drive.model.follow import LAST_S, PROBABILITIES, STATE
from gazewise.drive.model.signals import GAZE, HEAD, ROW_WIDTH
from gazewise.formats.cabins import read_cabin
from gazewise.formats.calibrations import read_calibration, read_tracker, write_tracker

Angles = tuple[float | None, float | None]


class Answer(NamedTuple):
    time_s: float
    zone: str
    probabilities: list[float]  # of the cabin's zones in order, then of `other`
    yaw_deg: float  # calibrated; NaN when lost
    pitch_deg: float
    state: str  # warming_up, tracking, head_only or lost


class DriveTracker:
    """Answers each frame from the past alone, calibrating as it goes, in bounded memory.

    >>> tracker = DriveTracker(cabin="sedan")
    >>> tracker.update(0.0, gaze=(4.0, -2.5), quality=0.9, head=(2.0, 1.0)).state
    'warming_up'
    """

    def __init__(
        self,
        cabin: str | Path | Cabin = "sedan",
        calibration: str | Path | Calibration | None = None,
        mirrored: bool = False,
    ) -> None:
        start = None if calibration is None else read_calibration(calibration)
        self._drive(Follower.starting(read_cabin(cabin), start), mirrored)

    def _drive(self, follower: Follower, mirrored: bool) -> None:
        self.cabin, self._follower, self._mirrored = follower.cabin, follower, mirrored
        self._rows, self._codes = np.zeros((1, ROW_WIDTH)), np.zeros((1, STATE + 1), np.int8)
        self._values = np.zeros((1, PROBABILITIES + self.cabin.other + 1), np.float32)
        load_code()

    def update(
        self, time_s: float, gaze: Angles | None = None, quality: float | None = None, head: Angles | None = None
    ) -> Answer:
        """One frame. `gaze` and `head` are (yaw, pitch) in degrees; None or NaN is a lost value."""
        last_s = self._follower.progress.clock[LAST_S]
        if not (isfinite(time_s) and time_s > last_s):
            raise InputError(f"time_s must be a number that rises with each frame, and {time_s} does not")
        if quality is not None and (quality < 0 or quality > 1):
            raise InputError(f"gaze quality runs from 0 to 1, and this is {quality}; scale it")
        (gaze_yaw, gaze_pitch), (head_yaw, head_pitch) = (
            (nan, nan) if gaze is None else gaze,
            (nan, nan) if head is None else head,
        )
        row = self._rows[0]
        row[:] = time_s, gaze_yaw, gaze_pitch, head_yaw, head_pitch, quality, 0, 0, 0
        if self._mirrored:
            row[[GAZE, HEAD]] *= -1
        self._follower.answer(self._rows, self._codes, self._values)
        (zone, state), (yaw_deg, pitch_deg, *probabilities) = self._codes.tolist()[0], self._values.tolist()[0]
        return Answer(time_s, self.cabin.labels[zone], probabilities, yaw_deg, pitch_deg, STATES[state])

    @property
    def calibration(self) -> Calibration | None:
        """What has been learned so far, to start this driver's next drive from. None before any usable frame."""
        return self._follower.calibration

    def save(self, path: str | Path) -> None:
        """Save the whole tracker. `load` goes on from this frame with the same answers."""
        write_tracker(self._follower, self._mirrored, path)

    @classmethod
    def load(cls, path: str | Path) -> "DriveTracker":
        tracker = cls.__new__(cls)
        tracker._drive(*read_tracker(path))
        return tracker
