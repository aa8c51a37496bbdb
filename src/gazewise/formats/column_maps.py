"""Column maps: which of a tracker's columns hold what, in which units and with which signs.

The built-in formats are such maps, in maps/. A column's name may have a minus sign in front.
"""

import operator
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from gazewise.core.angles import to_angles
from gazewise.core.errors import InputError
from gazewise.files.settings import Settings, checked, read_toml
from gazewise.files.tables import reading

Columns: TypeAlias = Mapping[str, np.ndarray]  # by name, with NaN for no value
MapSource: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | ColumnMap"

BUILT_IN_MAPS = ("gazewise", "smarteye", "openface")
_TICKS_PER_S = {"s": 1, "ms": 1e3, "us": 1e6, "100ns": 1e7, "ns": 1e9, "filetime": 1e7}
_FILETIME_OF_1970 = 116444736000000000
_MPS = {"m/s": 1, "km/h": 1 / 3.6, "mph": 0.44704}
_METRES = {"m": 1, "cm": 0.01, "mm": 0.001}
_CONDITION = re.compile(r"(.+?)\s*(<=|>=|==|!=|<|>)\s*(-?\d+(?:\.\d+)?)")
_COMPARISONS = {
    "<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt,
}  # fmt: skip


def _bare(*names: object) -> list[str]:
    return [name.removeprefix("-") for name in names if isinstance(name, str)]


def _signed(columns: Columns, name: str) -> np.ndarray:
    return -columns[name[1:]] if name.startswith("-") else columns[name]


class Part(Settings):
    """One quantity's place in a table."""

    @property
    def needed(self) -> list[str]:
        raise NotImplementedError

    @property
    def optional(self) -> list[str]:
        """Columns that a built-in format's files may lack."""
        return []


class Clock(Part):
    column: str
    unit: Literal["s", "ms", "us", "100ns", "ns", "filetime", "frames"] = "s"
    rate_hz: PositiveFloat | str | None = None  # a number, or the column that holds it

    @model_validator(mode="after")
    def _frames_have_a_rate(self) -> Self:
        if (self.unit == "frames") != (self.rate_hz is not None):
            raise ValueError('rate_hz and unit = "frames" go together')
        return self

    @property
    def needed(self) -> list[str]:
        return _bare(self.column, self.rate_hz)

    def seconds(self, columns: Columns) -> np.ndarray:
        ticks = columns[self.column]
        if isinstance(self.rate_hz, str):
            rates = columns[self.rate_hz]
            # The first rate, because a stream knows no other and a wavering one would send time backwards.
            return ticks / next(iter(rates[rates > 0]), np.nan)
        if self.unit == "filetime":
            ticks = np.where(ticks > 0, ticks - _FILETIME_OF_1970, np.nan)
        return ticks / (self.rate_hz or _TICKS_PER_S[self.unit])


class Direction(Part):
    yaw: str | None = None
    pitch: str | None = None
    unit: Literal["deg", "rad"] | None = None
    vectors: list[tuple[str, str, str]] = Field([])  # right, up, forward; several (the two eyes) are averaged
    lost_when: list[str] = Field([])

    @field_validator("lost_when")
    @classmethod
    def _are_conditions(cls, conditions: list[str]) -> list[str]:
        if not all(map(_CONDITION.fullmatch, conditions)):
            raise ValueError('each condition is a column, a comparison and a number, as in "valid == 0"')
        return conditions

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if [bool(self.yaw), bool(self.pitch), bool(self.unit)] != [not self.vectors] * 3:
            raise ValueError('give either yaw, pitch and unit ("deg" or "rad"), or vectors')
        return self

    @property
    def needed(self) -> list[str]:
        return _bare(self.yaw, self.pitch, *(name for vector in self.vectors for name in vector))

    @property
    def optional(self) -> list[str]:
        return [_CONDITION.split(condition)[1] for condition in self.lost_when]

    def degrees(self, columns: Columns) -> np.ndarray:
        """(N, 2) yaw and pitch, both NaN where either is lost."""
        if self.yaw and self.pitch:
            angles = np.stack([_signed(columns, self.yaw), _signed(columns, self.pitch)], -1)
            angles = np.degrees(angles) if self.unit == "rad" else angles
            lost = np.isnan(angles[:, 0]) | np.isnan(angles[:, 1])
        else:
            total = np.zeros((3, len(columns[self.needed[0]])))
            for names in self.vectors:
                vector = np.array([_signed(columns, name) for name in names])
                total += np.where(np.isnan(vector).any(axis=0), 0, vector)
            angles, lost = to_angles(total.T), ~total.any(axis=0)
        for condition in self.lost_when:
            _, name, comparison, limit, _ = _CONDITION.split(condition)
            if name in columns:
                lost |= _COMPARISONS[comparison](columns[name], float(limit))
        angles[lost] = np.nan
        return angles


class Gaze(Direction):
    quality: str | None = None
    quality_max: PositiveFloat = 1

    @property
    def optional(self) -> list[str]:
        return super().optional + _bare(self.quality)

    def quality_of(self, columns: Columns) -> np.ndarray | None:
        return columns[self.quality] / self.quality_max if self.quality and self.quality in columns else None


class Speed(Part):
    column: str
    unit: Literal["m/s", "km/h", "mph"]

    @property
    def needed(self) -> list[str]:
        return _bare(self.column)

    def mps(self, columns: Columns) -> np.ndarray:
        return _signed(columns, self.column) * _MPS[self.unit]


class Eye(Part):
    position: tuple[str, str, str]  # right, up, forward, in the cabin's frame
    unit: Literal["m", "cm", "mm"] = "m"

    @property
    def needed(self) -> list[str]:
        return _bare(*self.position)

    def metres(self, columns: Columns) -> np.ndarray:
        return np.stack([_signed(columns, name) for name in self.position], -1) * _METRES[self.unit]


class Face(Part):
    """For trackers that write a row for each face in view."""

    column: str
    id: int | None = None  # the driver's
    distance: str | None = None

    @property
    def needed(self) -> list[str]:
        return [self.column]

    @property
    def optional(self) -> list[str]:
        return _bare(self.distance)


P = TypeVar("P", bound=Part)
# One table, or several in order of preference.
Choices = Annotated[list[P], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class ColumnMap(Settings):
    time: Choices[Clock]
    gaze: Choices[Gaze] = Field([])
    head: Choices[Direction] = Field([])
    speed: Choices[Speed] = Field([])
    eye: Choices[Eye] = Field([])
    face: Choices[Face] = Field([])

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if not self.time or not (self.gaze or self.head):
            raise ValueError("a column map needs [time], and [gaze] or [head]")
        return self

    @property
    def columns(self) -> list[str]:
        parts = [part for _, choices in self for part in choices]
        return list(dict.fromkeys(name for part in parts for name in part.needed + part.optional))

    def narrowed(self, has: Callable[[str], bool]) -> "ColumnMap":
        """Only the choices whose columns are there: every such clock, and the first of each other kind."""
        present = {kind: [part for part in choices if all(map(has, part.needed))] for kind, choices in self}
        return self.model_copy(update={kind: parts[: None if kind == "time" else 1] for kind, parts in present.items()})


@cache
def built_in_map(name: str) -> ColumnMap:
    return checked(ColumnMap, read_toml(Path(__file__).with_name("maps") / f"{name}.toml"))


def read_column_map(source: MapSource) -> tuple[ColumnMap, set[str]]:
    """A built-in name, a TOML file or a mapping of the same shape; and the kinds that the user wrote."""
    if isinstance(source, ColumnMap):
        return source, source.model_fields_set
    if isinstance(source, str) and source.lower() in BUILT_IN_MAPS:
        return built_in_map(source.lower()), set()
    with reading(source):
        written = dict(source) if isinstance(source, Mapping) else read_toml(Path(source))
        base = written.pop("extends", None)
        if base not in (None, *BUILT_IN_MAPS):
            raise InputError(f"extends: choose from {', '.join(BUILT_IN_MAPS)}")
        return checked(ColumnMap, (dict(built_in_map(base)) if base else {}) | written), set(written)
