"""Zones frame by frame, as a driver-monitoring system needs them."""

from math import isfinite, nan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import STATES, Verdict
from gazewise.drive.estimator.answers import ANSWER
from gazewise.drive.estimator.calibration import Calibration
from gazewise.drive.estimator.frames import FRAME, UNTOLD
from gazewise.drive.estimator.live import LiveEstimator, load_code
from gazewise.drive.log import MAX_SHARE
from gazewise.drive.stored.calibrations import read_calibration, read_tracker, write_tracker
from gazewise.drive.turning import turning_dps
from gazewise.formats.cabins import read_cabin

Angles = tuple[float | None, float | None]


class Answer(NamedTuple):
    """What a `DriveTracker` says of one frame.

    Attributes:
        time_s: The frame's time.
        zone: One of the cabin's zones, `other` or `unknown`.
        probabilities: Of the cabin's zones in order, and then of `other`.
        yaw_deg: The calibrated yaw, or NaN when it is lost.
        pitch_deg: The calibrated pitch, or NaN when it is lost.
        state: `warming_up`, `tracking`, `head_only`, `lost` or `eyes_shut`.

    Examples:
        >>> answer = gazewise.DriveTracker().update(0.0, gaze=(4.0, -2.5))
        >>> round(sum(answer.probabilities), 3)
        1.0
    """

    time_s: float
    zone: str
    probabilities: list[float]
    yaw_deg: float
    pitch_deg: float
    state: str


class DriveTracker:
    """Answers each frame from the past alone. It calibrates itself as it goes, in bounded memory.

    Args:
        cabin: A built-in cabin's name, a TOML file or a `Cabin`.
        calibration: A calibration of this driver to start from, or its file. It shortens the warm-up.
        mirrored: Whether the camera's image is mirrored.

    Examples:
        >>> tracker = gazewise.DriveTracker(cabin="sedan")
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
        self._drive(LiveEstimator.starting(read_cabin(cabin), start), mirrored)

    def _drive(self, estimator: LiveEstimator, mirrored: bool) -> None:
        self.cabin, self._estimator, self._mirrored = estimator.cabin, estimator, mirrored
        self._frames, self._answers = np.zeros(1, FRAME), np.zeros(1, ANSWER)
        self._probabilities = np.zeros((1, self.cabin.other + 1), np.float32)
        self._last_s = float(estimator.progress["sampler"]["frame_s"])
        load_code()

    def update(
        self,
        time_s: float,
        gaze: Angles | None = None,
        quality: float | None = None,
        head: Angles | None = None,
        *,
        eye_openness: float | None = None,
        speed_mps: float | None = None,
        yaw_rate_dps: float | None = None,
        steering_deg: float | None = None,
        known: str | None = None,
    ) -> Answer:
        """Answer one frame. None or NaN is a lost value.

        Args:
            time_s: The frame's time, which must be later than the last frame's.
            gaze: The gaze's yaw and pitch, in degrees.
            quality: Of the gaze, from 0 to 1.
            head: The head's yaw and pitch, in degrees.
            eye_openness: From 0 (shut) to 1.
            speed_mps: The vehicle's speed.
            yaw_rate_dps: The vehicle's rate of turn, positive to the right.
            steering_deg: The steering wheel's angle, positive to the right.
            known: The zone of this frame, if you know it.

        Returns:
            The frame's zone, probabilities, calibrated direction and state.
        """
        if not (isfinite(time_s) and time_s > self._last_s):
            raise InputError(f"time_s must be a number that rises with each frame, and {time_s} does not")
        if quality is not None and (quality < 0 or quality > 1):
            raise InputError(f"gaze quality runs from 0 to 1, and this is {quality}; scale it")
        if eye_openness is not None and (eye_openness < 0 or eye_openness > MAX_SHARE):
            raise InputError(f"eye_openness runs from 0 to 1, and this is {eye_openness}; scale it")
        yaw_rate_dps = turning_dps(yaw_rate_dps, steering_deg, speed_mps)
        (gaze_yaw, gaze_pitch), (head_yaw, head_pitch) = (
            (nan, nan) if gaze is None else gaze,
            (nan, nan) if head is None else head,
        )
        angles = gaze_yaw, gaze_pitch, head_yaw, head_pitch
        told = UNTOLD if known is None else self._number_of(known)
        self._frames[0] = time_s, angles, quality, speed_mps, yaw_rate_dps, told, eye_openness, 0, 0, 0
        self._last_s = time_s
        if self._mirrored:
            self._frames["angles_deg"][0, ::2] *= -1
        self._estimator.answer(self._frames, self._answers, self._probabilities)
        zone, state, yaw_deg, pitch_deg = self._answers.item()
        probabilities = self._probabilities.tolist()[0]
        return Answer(time_s, self.cabin.labels[zone], probabilities, yaw_deg, pitch_deg, STATES[state])

    def tell(self, zone: str, start_s: float, end_s: float) -> bool:
        """Learn from a look that has passed, such as the moment before the driver touched the screen.

        Args:
            zone: The zone that was looked at.
            start_s: When the look began.
            end_s: When it ended.

        Returns:
            Whether any gaze between those times was still remembered. The tracker keeps about five minutes.
        """
        return self._estimator.tell(self._number_of(zone), start_s, end_s) > 0

    def __repr__(self) -> str:
        return f"<DriveTracker: cabin {self.cabin.name}, verdict {self.verdict.level}>"

    def _number_of(self, zone: str) -> int:
        if zone not in self.cabin.labels[:-1]:
            raise InputError(f"{zone!r} is not a zone; choose from {', '.join(self.cabin.labels[:-1])}")
        return self.cabin.labels.index(zone)

    @property
    def verdict(self) -> Verdict:
        """How far to trust the answers of about the last two minutes. It is renewed every two seconds."""
        return self._estimator.verdict

    @property
    def calibration(self) -> Calibration | None:
        """What has been learned so far, to start this driver's next drive from. None before any usable frame."""
        return self._estimator.calibration

    def save(self, path: str | Path) -> None:
        """Save the whole tracker, so that `load` can go on from this frame with the same answers.

        Args:
            path: The JSON file to write.
        """
        write_tracker(self._estimator, self._mirrored, path)

    @classmethod
    def load(cls, path: str | Path) -> "DriveTracker":
        """Open a saved tracker.

        Args:
            path: A file that `save` wrote.

        Returns:
            The tracker as it was.
        """
        tracker = cls.__new__(cls)
        tracker._drive(*read_tracker(path))
        return tracker
