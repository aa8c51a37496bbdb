"""A drive's results, as tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import STATES, Estimate
from gazewise.drive.log import DriveLog
from gazewise.files.exports import defused

WHOLE_DRIVE = "whole_drive"  # the task of the rows that cover everything
FIGURES = ("gaze", "timeline", "durations", "transitions")
_PROBABILITY_STEPS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class DriveTables:
    log: DriveLog  # as it was read
    cabin: Cabin
    estimate: Estimate
    glances: pl.DataFrame
    alerts: pl.DataFrame
    measures: pl.DataFrame  # a row for the whole drive, then one for each task
    zones: pl.DataFrame  # a row for each of those and each zone
    transitions: pl.DataFrame
    summary: dict[str, Any]

    @cached_property
    def frames(self) -> pl.DataFrame:
        """A row for each row of the log."""
        return self._frames(
            pl.Series(self.cabin.labels),
            pl.Series(STATES),
            self.estimate.probabilities.T,
            self.estimate.direction_deg.T,
        )

    def _frames(
        self, zones: pl.Series, states: pl.Series, probabilities: np.ndarray, direction_deg: np.ndarray
    ) -> pl.DataFrame:
        labels, estimate = self.cabin.labels, self.estimate
        columns = {
            "time_s": self.log.time_s,
            "zone": zones.gather(estimate.zone),
            **{f"p_{name}": column for name, column in zip(labels[:-1], probabilities, strict=True)},
            "yaw_deg": direction_deg[0],
            "pitch_deg": direction_deg[1],
            "state": states.gather(estimate.state),
            **({} if estimate.known is None else {"known": estimate.known}),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def rounded_frames(self) -> pl.DataFrame:
        """For a file: short numbers, with the probabilities of a row still summing to exactly 1."""
        probabilities, direction_deg = rounded(self.estimate.probabilities, self.estimate.direction_deg, np.float32)
        zones, states = (
            pl.Series(names, dtype=pl.Enum(names)) for names in (list(map(defused, self.cabin.labels)), STATES)
        )
        return self._frames(zones, states, probabilities.T, direction_deg.T)


def rounded(probabilities: np.ndarray, direction_deg: np.ndarray, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """The digits that are written: probabilities to four decimals, each row still summing to 1, and angles to three."""
    steps = np.rint(probabilities.astype(np.float32, order="F") * _PROBABILITY_STEPS)
    steps[np.arange(len(steps)), probabilities.argmax(axis=1)] += _PROBABILITY_STEPS - steps.sum(axis=1)
    thousandths = np.rint(direction_deg.astype(np.float32) * 1000)
    return np.divide(steps, _PROBABILITY_STEPS, dtype=dtype), np.divide(thousandths, 1000, dtype=dtype)
