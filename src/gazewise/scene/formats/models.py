"""model.npz: a learned scene, as plain arrays and one JSON description."""

from pathlib import Path

import numpy as np
from pydantic import PositiveInt, TypeAdapter

from gazewise.core.errors import InputError
from gazewise.files.archives import open_archive
from gazewise.files.output import atomic
from gazewise.files.settings import Settings, checked
from gazewise.scene.ground import Ground
from gazewise.scene.model import Lesson, SceneModel

FORMAT_VERSION = 1
MOST_BYTES, MOST_ARRAYS = 1 << 24, 64
_WEIGHT = "weights/"

Row = tuple[float, float, float]


class _GroundFile(Settings):
    floor: tuple[Row, Row, Row]
    head_level: tuple[Row, Row, Row]
    image_size_px: tuple[PositiveInt, PositiveInt]


class _Description(Settings):
    format_version: int
    method: str
    curve: list[tuple[int, float | None, float | None]]
    warnings: list[str]
    ground: _GroundFile | None


def write_scene_model(model: SceneModel, path: str | Path) -> None:
    """Save a learned scene, as `model.save(path)` does.

    Args:
        model: The model.
        path: The `.npz` file to write.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> model = gazewise.learn_scene(heads, "poster")
        >>> gazewise.write_scene_model(model, "square.npz")
    """
    description = {
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "curve": [[None if np.isnan(value) else value for value in lesson] for lesson in model.curve],
        "warnings": model.warnings,
        "ground": model.ground and {name: np.asarray(value).tolist() for name, value in vars(model.ground).items()},
    }
    arrays = {_WEIGHT + name: array for name, array in model.weights.items()}
    arrays["description"] = np.array(checked(_Description, description).model_dump_json())
    with atomic(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_scene_model(path: str | Path) -> SceneModel:
    """Open a learned scene. Nothing in the file is unpickled or run.

    Args:
        path: A file from `SceneModel.save`, or the `model.npz` of `gazewise scene`.

    Returns:
        The model.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> model = gazewise.learn_scene(heads, "poster")
        >>> model.save("square.npz")
        >>> gazewise.read_scene_model("square.npz").method
        'poster'
    """
    with open_archive(Path(path)) as archive:
        if "description" not in archive.names or len(archive.names) > MOST_ARRAYS:
            raise InputError("this is not a scene model; give the model.npz that `gazewise scene` wrote")
        content = TypeAdapter(dict).validate_json(str(archive.read("description", MOST_BYTES)))
        if content.get("format_version") != FORMAT_VERSION:
            raise InputError("another version of gazewise wrote this model; use that one, or learn the model again")
        file = checked(_Description, content)
        names = [name for name in archive.names if name.startswith(_WEIGHT)]
        weights = {name.removeprefix(_WEIGHT): archive.read(name, MOST_BYTES) for name in names}
        curve = tuple(Lesson(seen, *np.array(gaps, float).tolist()) for seen, *gaps in file.curve)
        ground = None
        if file.ground:
            ground = Ground(np.array(file.ground.floor), np.array(file.ground.head_level), file.ground.image_size_px)
            if np.linalg.matrix_rank(ground.floor) < 3:
                raise InputError("the model's ground is damaged; learn it again")
        return SceneModel(file.method, weights, curve, tuple(file.warnings), ground)
