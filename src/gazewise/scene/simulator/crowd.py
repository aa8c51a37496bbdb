"""A simulated square: people cross it or stand in it, glance about, and now and then look at a sign."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from gazewise.core.angles import wrap_deg
from gazewise.core.errors import InputError
from gazewise.core.views import Viewable, counted
from gazewise.scene.ground import BODY_M, HEAD_LEVEL_M, Camera, project
from gazewise.scene.heads import Heads
from gazewise.scene.simulator.figures import draw_crops, dress
from gazewise.scene.tracks import Tracks

RATE_HZ = 10.0
IMAGE_SIZE_PX = (800, 450)
CAMERA = Camera(focal_px=800.0, tilt_rad=0.36, roll_rad=0.0, height_m=5.5)
CENTRE_M, RADIUS_M = np.array([0.0, 13.5]), 4.5  # of the part of the square that people use
SIGN_M = np.array([[4.5, 18.5], [6.0, 17.5]])  # the two ends of its foot
ARRIVALS_PER_S = 1.2
NECK_DEG, NECK_DEG_PER_S = 100.0, 170.0  # how far and how fast a head turns
BODY_WIDTH_M = 0.55


@dataclass(frozen=True, repr=False)
class Crowd(Viewable):
    """A simulated crowd, as arrays with a row for each person and frame. `heads` is the input, and `truth` the labels.

    Attributes:
        track: The person, counted from 0.
        frame: The frame's number, at 10 frames a second.
        ground_m: The person's place.
        velocity_mps: Their velocity.
        direction_deg: The true direction of their head.
        outfits: Each person's looks, by track.
        seed: For the noise in `heads`.

    Examples:
        >>> gazewise.simulate_crowd(people=20).truth.columns
        ['track', 'time_s', 'direction_deg', 'speed_mps']
    """

    track: np.ndarray
    frame: np.ndarray
    ground_m: np.ndarray
    velocity_mps: np.ndarray
    direction_deg: np.ndarray
    outfits: np.ndarray
    seed: int

    def _headline(self) -> str:
        return f"{counted(len(self.outfits), 'track')} over {self.frame.max() / RATE_HZ:,.0f} s"

    @property
    def bearing_deg(self) -> np.ndarray:
        return np.degrees(np.arctan2(-self.ground_m[:, 0], self.ground_m[:, 1]))

    @property
    def head_px(self) -> np.ndarray:
        return project(CAMERA.plane_to_image(HEAD_LEVEL_M, IMAGE_SIZE_PX), self.ground_m)

    @cached_property
    def heads(self) -> Heads:
        """What a head tracker would give: shaky crops and noisy velocities."""
        rng = np.random.default_rng(self.seed)
        crops = draw_crops(self.outfits, self.track, self.direction_deg - self.bearing_deg, rng)
        velocity_mps = self.velocity_mps + rng.normal(0, 0.1, self.velocity_mps.shape)
        return Heads(
            crops, self.track, self.frame / RATE_HZ, velocity_mps, self.head_px, self.ground_m, self.bearing_deg
        )

    @cached_property
    def tracks(self) -> Tracks:
        """Body boxes in the film of this crowd."""
        feet, crown = (project(CAMERA.plane_to_image(level, IMAGE_SIZE_PX), self.ground_m) for level in (0, BODY_M))
        height = feet[:, 1] - crown[:, 1]
        width = height * BODY_WIDTH_M / BODY_M
        return Tracks(self.frame, self.track, np.c_[feet[:, 0] - width / 2, crown[:, 1], width, height], False)

    @property
    def truth(self) -> pl.DataFrame:
        columns = {"direction_deg": self.direction_deg % 360, "speed_mps": np.hypot(*self.velocity_mps.T)}
        return pl.DataFrame({"track": self.track, "time_s": self.frame / RATE_HZ, **columns})


def simulate_crowd(people: int = 150, standing_share: float = 0.25, seed: int = 0) -> Crowd:
    """Simulate people in a square, with the true direction of each head.

    Args:
        people: How many. Each is in view for about seven seconds, which is 70 crops.
        standing_share: The share of them who stand still.
        seed: Picks the crowd.

    Returns:
        The crowd, with `heads` to analyse and `truth` to score against.

    Examples:
        >>> gazewise.simulate_crowd(people=20).heads
        <Heads: ... crops of 20 tracks>
    """
    if people < 1 or not 0 <= standing_share <= 1:
        raise InputError("a crowd needs at least one person, and a standing_share from 0 to 1")
    rng = np.random.default_rng(seed)
    rows = []
    for person in range(people):
        ground_m, velocity_mps, facing_deg = (_stand if rng.random() < standing_share else _cross)(rng)
        frame = round(RATE_HZ * (person + rng.random()) / ARRIVALS_PER_S) + np.arange(len(ground_m))
        rows.append((np.full(len(frame), person), frame, ground_m, velocity_mps, _look(ground_m, facing_deg, rng)))
    track, frame, ground_m, velocity_mps, direction_deg = map(np.concatenate, zip(*rows, strict=True))
    return Crowd(track, frame, ground_m, velocity_mps, direction_deg, dress(people, rng), seed)


def _cross(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places, velocities and headings along a gentle arc through the square."""
    speed_mps, entry = rng.uniform(1.0, 1.6), rng.uniform(0, 2 * np.pi)
    time_s = np.arange(0, 2 * RADIUS_M / speed_mps, 1 / RATE_HZ)
    heading = entry + np.pi + rng.normal(0, 0.25) + rng.normal(0, 0.08) * (time_s - time_s.mean())
    velocity_mps = speed_mps * np.c_[np.cos(heading), np.sin(heading)]
    start_m = CENTRE_M + RADIUS_M * np.array([np.cos(entry), np.sin(entry)])
    return start_m + np.cumsum(velocity_mps, 0) / RATE_HZ, velocity_mps, np.degrees(heading)


def _stand(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = round(rng.uniform(4, 10) * RATE_HZ)
    place_m = CENTRE_M + rng.uniform(-0.7, 0.7, 2) * RADIUS_M
    return np.tile(place_m, (count, 1)), np.zeros((count, 2)), np.full(count, rng.uniform(0, 360))


def _look(ground_m: np.ndarray, facing_deg: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Head directions: a run of looks ahead, aside and at the sign, with turns of limited speed between them."""
    to_sign_deg = wrap_deg(np.angle((SIGN_M.mean(0) - ground_m) @ (1, 1j), deg=True) - facing_deg)
    aim_deg, start = np.empty(len(ground_m)), 0
    while start < len(aim_deg):
        look, urge = slice(start, start + round(rng.uniform(0.7, 2.5) * RATE_HZ)), rng.random()
        if urge < 0.2 and np.abs(to_sign_deg[look]).max() < NECK_DEG:
            aim_deg[look] = to_sign_deg[look]
        else:
            aim_deg[look] = rng.uniform(-80, 80) if urge > 0.75 else rng.normal(0, 8)
        start = look.stop
    turned_deg, most_deg = aim_deg.tolist(), NECK_DEG_PER_S / RATE_HZ
    for step in range(1, len(turned_deg)):
        turned_deg[step] = min(max(turned_deg[step], turned_deg[step - 1] - most_deg), turned_deg[step - 1] + most_deg)
    return facing_deg + turned_deg
