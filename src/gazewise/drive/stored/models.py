"""Trained models of the thesis's methods, as versioned JSON."""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gazewise.core.errors import InputError
from gazewise.drive.thesis.models import Correction, Grid, Perceptron, TrainedModel
from gazewise.drive.thesis.training import LEAST_VARIANCE_DEG2
from gazewise.files.output import atomic
from gazewise.files.tables import reading

VERSION = 1
MAX_BYTES = 1_000_000  # a 30 x 20 grid, the largest model that is trained here, takes a tenth of this

# Far beyond any trained value; the bounds also keep out NaN and infinity.
Number = Annotated[float, Field(ge=-1e5, le=1e5)]
Pair = tuple[Number, Number]
Share = Annotated[float, Field(gt=0, le=1)]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    trained_on: str


class _GridFile(_File):
    kind: Literal["grid"]
    offsets_deg: list[list[Pair]]
    covariances_deg2: list[list[tuple[Pair, Pair]]]

    def model(self) -> Grid:
        offsets, covariances = np.array(self.offsets_deg), _covariances(self.covariances_deg2)
        _require(offsets.ndim == 3 and covariances.shape == (*offsets.shape, 2), "its tables differ in size")
        return Grid(offsets, covariances, self.trained_on)


class _PerceptronFile(_File):
    kind: Literal["perceptron"]
    layers: list[list[list[Number]]]
    covariance_deg2: tuple[Pair, Pair]

    def model(self) -> Perceptron:
        layers = tuple(np.array(layer, ndmin=2) for layer in self.layers)
        inputs, outputs = [len(layer) - 1 for layer in layers], [layer.shape[1] for layer in layers]
        _require(inputs[:1] in ([2], [4]) and [*inputs[1:], 2] == outputs, "its layers do not fit together")
        return Perceptron(layers, _covariances(self.covariance_deg2), self.trained_on)


class _CorrectionFile(_File):
    kind: Literal["correction"]
    zones: tuple[str, ...]
    start: list[Share]
    transition: list[list[Share]]
    emission: list[list[Share]]
    step_s: Annotated[Number, Field(gt=0)]

    def model(self) -> Correction:
        tables = np.array([self.start, *self.transition, *self.emission])
        count = len(self.zones)
        _require(tables.shape == (2 * count + 1, count) == (2 * len(self.emission) + 1, count), "it lacks zones")
        _require(np.allclose(tables.sum(axis=1), 1, atol=1e-3), "its probabilities do not sum to 1")
        return Correction(
            self.zones, tables[0], tables[1 : count + 1], tables[count + 1 :], self.step_s, self.trained_on
        )


_ANY_FILE: TypeAdapter[_GridFile | _PerceptronFile | _CorrectionFile] = TypeAdapter(
    Annotated[_GridFile | _PerceptronFile | _CorrectionFile, Field(discriminator="kind")]
)


def read_model(source: str | os.PathLike[str] | TrainedModel) -> TrainedModel:
    """Open a trained model of the thesis's methods.

    Args:
        source: A file from `TrainedModel.save` or `gazewise train`.

    Returns:
        The model.

    Examples:
        >>> model = gazewise.train_model([gazewise.simulate_drive(minutes=1).log], "grid")
        >>> model.save("grid.json")
        >>> gazewise.read_model("grid.json").trained_on == model.trained_on
        True
    """
    if isinstance(source, TrainedModel):
        return source
    with reading(source), Path(source).open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    try:
        _require(len(text) <= MAX_BYTES, "it is too large")
        return _ANY_FILE.validate_json(text).model()
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}".removeprefix(": ")
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{source}: not a version {VERSION} model ({cause}); make one with `gazewise train`")


def write_model(model: TrainedModel, path: str | Path) -> None:
    """Save a trained model, as `model.save(path)` does.

    Args:
        model: The model.
        path: The JSON file to write.

    Examples:
        >>> model = gazewise.train_model([gazewise.simulate_drive(minutes=1).log], "grid")
        >>> gazewise.write_model(model, "grid.json")
    """
    fields = {"version": VERSION, "kind": type(model).__name__.lower(), **vars(model)}
    with atomic(Path(path)) as scratch:
        scratch.write_text(json.dumps(fields, default=np.ndarray.tolist) + "\n", encoding="utf-8")


def _covariances(values: object) -> np.ndarray:
    covariances = np.array(values)
    _require(np.allclose(covariances, covariances.mT), "a covariance is not symmetric")
    _require(np.linalg.eigvalsh(covariances).min() > LEAST_VARIANCE_DEG2 / 2, "a covariance is too narrow")
    return covariances


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise ValueError(cause)
