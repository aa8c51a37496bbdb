"""What is learned of a scene, and what a method makes of its heads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.core.views import Viewable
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


@dataclass(frozen=True, repr=False)
class SceneModel(Viewable):
    """What was learned of a scene. It applies to any footage from the same camera, and holds no pictures.

    Attributes:
        method: The method that learned it.
        weights: That method's arrays.
        curve: The learning curve that the report shows.
        warnings: What the footage that it was learned from lacked.
        ground: How the image maps to the ground, if it was learned from a video.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> model = gazewise.learn_scene(heads, "poster")
        >>> model.save("square.npz")
        >>> result = gazewise.analyze_scene(heads, model="square.npz")
    """

    method: str
    weights: Weights
    curve: tuple[Lesson, ...] = ()
    warnings: tuple[str, ...] = ()
    ground: Ground | None = None

    def save(self, path: str | Path) -> None:
        """Write the model, for `read_scene_model` or `--model`.

        Args:
            path: The `.npz` file to write.
        """
        from gazewise.scene.formats.models import write_scene_model

        write_scene_model(self, path)

    def _headline(self) -> str:
        return f"method {self.method}"

    def _details(self) -> tuple[str, ...]:
        return self.warnings


def walking_gap_deg(heads: Heads, appearance_deg: np.ndarray, among: np.ndarray | bool = True) -> float:
    walks = (heads.speed_mps > WALKING_MPS) & heads.is_visible & among
    return float(error_deg(appearance_deg, heads.walking_deg)[walks].mean()) if walks.any() else np.nan


def check_weights(
    weights: Weights, shapes: dict[str, tuple[int, ...]], is_sound: Callable[[], bool] = lambda: True
) -> None:
    fits = {name: array.shape for name, array in weights.items()} == shapes
    if not (fits and all(x.dtype.kind in "if" and np.isfinite(x).all() for x in weights.values()) and is_sound()):
        raise InputError("the model's weights are damaged or do not belong to its method; learn it again")
