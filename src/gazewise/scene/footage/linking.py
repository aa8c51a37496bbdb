"""Linking detections into people, by where each should be by now and by the colours that they wear.

Detections come only a few times a second, so a walker's boxes may not even overlap. Lengths are in body heights.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

BOX_DOUBT, LOG_HEIGHT_DOUBT = 0.05, 0.15  # a detector's error in a box's place and in its height
PACE = 0.7  # body heights a second, in any direction: all that is known of a newcomer's velocity
SWERVE = 0.25  # the change of velocity in a second
UPRIGHT = np.array([1.0, 0.6])  # a step away moves a head less in the picture than a step across
COLOUR_WEIGHT = 15.0  # the cost of clothes with no colour in common; one person's overlap by about 0.85
COLOUR_MEMORY = 0.7  # the share of someone's colours that outlasts a sighting, which may be half of someone else
DEAREST = 12.0  # the cost, a negative log likelihood, above which a detection is someone else
LOST_S = 1.5  # how long a hidden person is waited for
SURE_SCORE = 0.85  # starts a track; weaker detections only continue one


class Sighting(NamedTuple):
    frame: int
    time_s: float
    box_px: np.ndarray
    score: float
    colours: np.ndarray  # shares, which sum to 1

    @property
    def crown_px(self) -> np.ndarray:
        """The top of the box is followed, because legs are hidden more often than heads."""
        return self.box_px[:2] + self.box_px[2:] * (0.5, 0)


@dataclass
class Person:
    """A Kalman filter of place and velocity, whose covariance serves both axes."""

    sightings: list[Sighting]
    state_px: np.ndarray  # rows: place and velocity
    colours: np.ndarray
    covariance: np.ndarray = field(default_factory=lambda: np.diag([BOX_DOUBT, PACE]) ** 2)

    def predict(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        step_s = time_s - self.sightings[-1].time_s
        move = np.array([[1, step_s], [0, 1]])
        noise = SWERVE**2 * np.array([[step_s**3 / 3, step_s**2 / 2], [step_s**2 / 2, step_s]])
        return move @ self.state_px, move @ self.covariance @ move.T + noise

    def costs(self, seen: list[Sighting]) -> np.ndarray:
        """For each sighting in one frame, how unlikely it is to be this person."""
        state_px, covariance = self.predict(seen[0].time_s)
        variance, height_px = covariance[0, 0] + BOX_DOUBT**2, self.sightings[-1].box_px[3]
        miss = (np.array([each.crown_px for each in seen]) - state_px[0]) / height_px / UPRIGHT
        growth = np.log(np.array([each.box_px[3] for each in seen]) / height_px) / LOG_HEIGHT_DOUBT
        overlap = np.sqrt(np.array([each.colours for each in seen]) * self.colours).sum(1)
        motion = (miss**2).sum(1) / variance / 2 + np.log(variance / BOX_DOUBT**2 / 2)
        return motion + np.log1p(growth**2) + COLOUR_WEIGHT * (1 - overlap)

    def update(self, sighting: Sighting) -> None:
        state_px, covariance = self.predict(sighting.time_s)
        gain = covariance[0] / (covariance[0, 0] + BOX_DOUBT**2)
        self.state_px = state_px + np.outer(gain, sighting.crown_px - state_px[0])
        self.covariance = covariance - np.outer(gain, covariance[0])
        self.colours = COLOUR_MEMORY * self.colours + (1 - COLOUR_MEMORY) * sighting.colours
        self.sightings.append(sighting)


def link_sightings(frames: Iterable[list[Sighting]]) -> list[list[Sighting]]:
    """From each frame's sightings to each person's. A post that is mostly a weak detection is nobody."""
    everyone: list[Person] = []
    present: list[Person] = []
    for seen in filter(None, frames):
        present = [person for person in present if seen[0].time_s - person.sightings[-1].time_s <= LOST_S]
        costs = np.array([person.costs(seen) for person in present]).reshape(len(present), len(seen))
        pairs = zip(*linear_sum_assignment(np.minimum(costs, DEAREST)), strict=True)
        owners = {column: present[row] for row, column in pairs if costs[row, column] < DEAREST}
        for column, sighting in enumerate(seen):
            if column in owners:
                owners[column].update(sighting)
            elif sighting.score >= SURE_SCORE:
                everyone.append(Person([sighting], np.array([sighting.crown_px, (0, 0)]), sighting.colours))
                present.append(everyone[-1])
    return [each.sightings for each in everyone if np.median([seen.score for seen in each.sightings]) >= SURE_SCORE]
