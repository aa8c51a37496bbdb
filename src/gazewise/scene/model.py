"""What is learned of a scene, and what a method makes of its heads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.scene.behaviour import WALKING_MPS
from gazewise.scene.directions import error_deg
from gazewise.scene.ground import Ground
from gazewise.scene.heads import Heads

Weights = dict[str, np.ndarray]


class Lesson(NamedTuple):
    """A point of the learning curve: how far the direction read from walkers' crops lies from the way they walk."""

    crops_seen: int
    taught_gap_deg: float
    unseen_gap_deg: float  # for people held out of learning; NaN if none were


class Directions(NamedTuple):
    """For each row of the heads."""

    direction_deg: np.ndarray  # from the whole track
    spread_deg: np.ndarray
    appearance_deg: np.ndarray  # from the crop alone


@dataclass(frozen=True)
class SceneModel:
    """Applies to any footage from the camera that it was learned on. It holds no pictures."""

    method: str
    weights: Weights
    curve: tuple[Lesson, ...] = ()
    warnings: tuple[str, ...] = ()  # what the footage that it was learned from lacked
    ground: Ground | None = None


def walking_gap_deg(heads: Heads, appearance_deg: np.ndarray, among: np.ndarray | bool = True) -> float:
    walks = (heads.speed_mps > WALKING_MPS) & heads.is_visible & among
    return float(error_deg(appearance_deg, heads.walking_deg)[walks].mean()) if walks.any() else np.nan


def check_weights(
    weights: Weights, shapes: dict[str, tuple[int, ...]], is_sound: Callable[[], bool] = lambda: True
) -> None:
    fits = {name: array.shape for name, array in weights.items()} == shapes
    if not (fits and all(x.dtype.kind in "if" and np.isfinite(x).all() for x in weights.values()) and is_sound()):
        raise InputError("the model's weights are damaged or do not belong to its method; learn it again")
