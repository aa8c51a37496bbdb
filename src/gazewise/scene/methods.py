"""Learning a scene and applying what was learned, by either method."""

from dataclasses import replace
from importlib import import_module
from types import ModuleType

import numpy as np

from gazewise.core.errors import InputError, needs_extra
from gazewise.core.progress import Progress, silent
from gazewise.scene.coverage import check_coverage, check_curve
from gazewise.scene.heads import Heads
from gazewise.scene.model import Directions, SceneModel

# Each module has learn(heads, progress, seed), infer(weights, heads, progress), MIRRORS and USES_POSE.
METHODS = {"network": "gazewise.scene.network.method", "poster": "gazewise.scene.poster.method"}
DEFAULT_METHOD = "network"
HIDDEN_SPREAD_DEG = 75.0  # a head that cannot be seen may have turned anywhere that a neck allows


def load_method(name: str) -> ModuleType:
    if name not in METHODS:
        raise InputError(f"there is no method '{name}' for scenes; choose {' or '.join(METHODS)}")
    try:
        with needs_extra("scene"):
            return import_module(METHODS[name])
    except InputError as error:
        raise InputError(f"{error}\nOr learn with --method poster, which needs no extra.") from None


def learn_scene(
    heads: Heads, method: str = DEFAULT_METHOD, *, seed: int = 0, progress: Progress = silent
) -> SceneModel:
    """Learn from a scene's people what each direction of the head looks like there.

    Args:
        heads: Tracked heads, most of them of people who walk.
        method: The default, which needs the `scene` extra, or `poster`.
        seed: For the random choices in learning.
        progress: Called as the learning goes on.

    Returns:
        A model for `analyze_scene`'s `model`.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> gazewise.learn_scene(heads, "poster").method
        'poster'
    """
    module, heads = load_method(method), heads.along_line_of_sight()
    warnings = check_coverage(heads if module.USES_POSE else replace(heads, pose_deg=None), module.MIRRORS)
    weights, curve = module.learn(heads, progress, seed)
    return SceneModel(method, weights, tuple(curve), (*warnings, *check_curve(curve)))


def estimate_directions(model: SceneModel, heads: Heads, progress: Progress = silent) -> Directions:
    seen = load_method(model.method).infer(model.weights, heads.along_line_of_sight(), progress)
    bearing_deg = 0 if heads.bearing_deg is None else heads.bearing_deg
    spread_deg = np.where(heads.is_visible, seen.spread_deg, np.maximum(seen.spread_deg, HIDDEN_SPREAD_DEG))
    return Directions((seen.direction_deg + bearing_deg) % 360, spread_deg, (seen.appearance_deg + bearing_deg) % 360)
