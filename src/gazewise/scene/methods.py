"""Learning a scene and applying what was learned, by either method."""

from importlib import import_module
from types import ModuleType

from gazewise.core.errors import InputError, needs_extra
from gazewise.scene.coverage import check_coverage, check_curve
from gazewise.scene.heads import Heads
from gazewise.scene.model import Directions, SceneModel
from gazewise.scene.progress import Progress, silent

# Each module has learn(heads, progress, seed), infer(weights, heads, progress) and MIRRORS.
METHODS = {"network": "gazewise.scene.network.method", "poster": "gazewise.scene.poster.method"}
DEFAULT_METHOD = "network"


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
    """Learn how heads look from this camera, with no labels: people mostly look where they walk."""
    module, heads = load_method(method), heads.along_line_of_sight()
    warnings = check_coverage(heads, module.MIRRORS)
    weights, curve = module.learn(heads, progress, seed)
    return SceneModel(method, weights, tuple(curve), (*warnings, *check_curve(curve)))


def estimate_directions(model: SceneModel, heads: Heads, progress: Progress = silent) -> Directions:
    seen = load_method(model.method).infer(model.weights, heads.along_line_of_sight(), progress)
    bearing_deg = 0 if heads.bearing_deg is None else heads.bearing_deg
    return Directions(
        (seen.direction_deg + bearing_deg) % 360, seen.spread_deg, (seen.appearance_deg + bearing_deg) % 360
    )
