"""The parts of a column map: each says where one quantity stands in a table, and works it out.

A column's name may have a minus sign in front. Each part takes arrays, or the plain numbers of one message.
"""

import operator
import re
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from gazewise.core.angles import to_angles
from gazewise.files.settings import Settings
from gazewise.files.units import convert

Values: TypeAlias = Any  # an array, or one frame's value
Columns: TypeAlias = Mapping[str, Values]  # by name: numbers with NaN for no value, or text in lower case

_FILETIME_OF_1970 = 116444736000000000
_CONDITION = re.compile(r"(.+?)\s*(<=|>=|==|!=|<|>)\s*(.+)")
_COMPARISONS = {
    "<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt,
}  # fmt: skip


class Condition(NamedTuple):
    column: str
    comparison: str
    value: float | str

    def holds(self, columns: Columns) -> Values:
        return _COMPARISONS[self.comparison](columns[self.column], self.value)


@cache
def condition(written: str) -> Condition:
    if found := _CONDITION.fullmatch(written.strip()):
        column, comparison, value = found[1], found[2], found[3].lower()
        try:
            return Condition(column, comparison, float({"true": "1", "false": "0"}.get(value, value)))
        except ValueError:
            if comparison in ("==", "!="):
                return Condition(column, comparison, value.strip("'\""))
    raise ValueError('each condition is a column, a comparison and a value, as in "valid == 0" or "eye != Found"')


Conditions = list[Annotated[str, AfterValidator(lambda written: condition(written) and written)]]


def _bare(*names: object) -> list[str]:
    return [name.removeprefix("-") for name in names if isinstance(name, str)]


def _signed(columns: Columns, name: str) -> Values:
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

    @property
    def units(self) -> dict[str, str]:
        """The unit in which this part takes each of its columns that has one."""
        unit = getattr(self, "unit", None)
        return dict.fromkeys(self.needed, unit) if unit else {}


class Losable(Part):
    lost_when: Conditions = Field([])

    @cached_property
    def conditions(self) -> list[Condition]:
        return list(map(condition, self.lost_when))

    @property
    def optional(self) -> list[str]:
        return [each.column for each in self.conditions]

    def is_lost(self, columns: Columns) -> Values:
        lost = False
        for each in self.conditions:
            if each.column in columns:
                lost = lost | each.holds(columns)
        return lost


class Clock(Part):
    column: str
    unit: Literal["s", "min", "h", "ms", "us", "100ns", "ns", "filetime", "frames"] = "s"
    rate_hz: PositiveFloat | str | None = None  # a number, or the column that holds it
    first_frame: int = 0  # the one at 0 s

    @model_validator(mode="after")
    def _only_frames_have_a_rate(self) -> Self:
        if self.unit != "frames" and self.rate_hz is not None:
            raise ValueError('rate_hz goes with unit = "frames"')
        return self

    @property
    def needed(self) -> list[str]:
        return _bare(self.column, self.rate_hz)

    @property
    def units(self) -> dict[str, str]:
        return {} if self.unit in ("filetime", "frames") else {self.column: self.unit}

    @property
    def lacks_rate(self) -> bool:
        return self.unit == "frames" and self.rate_hz is None

    def steady(self, columns: Columns) -> "Clock":
        """With the first rate in its column, since a stream knows no other and a wavering one sends time backwards."""
        if not isinstance(self.rate_hz, str):
            return self
        rates = np.atleast_1d(columns[self.rate_hz])
        return self.model_copy(update={"rate_hz": float(next(iter(rates[rates >= 1]), np.nan))})

    def seconds(self, columns: Columns) -> Values:
        ticks = columns[self.column]
        if self.unit == "frames":
            return (ticks - self.first_frame) / (self.steady(columns).rate_hz or np.nan)
        if self.unit == "filetime":
            return np.where(ticks > 0, ticks - _FILETIME_OF_1970, np.nan) / 1e7
        return convert(ticks, self.unit, "s")


class Direction(Losable):
    yaw: str | None = None
    pitch: str | None = None
    unit: Literal["deg", "rad"] | None = None
    vectors: list[tuple[str, str, str]] = Field([])  # right, up, forward; several (the two eyes) are averaged

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if [bool(self.yaw), bool(self.pitch), bool(self.unit)] != [not self.vectors] * 3:
            raise ValueError('give either yaw, pitch and unit ("deg" or "rad"), or vectors')
        return self

    @property
    def needed(self) -> list[str]:
        return _bare(self.yaw, self.pitch, *(name for vector in self.vectors for name in vector))

    def degrees(self, columns: Columns) -> tuple[Values, Values, Values]:
        """Yaw, pitch, and whether they are lost."""
        if self.yaw and self.pitch and self.unit:
            yaw = convert(_signed(columns, self.yaw), self.unit, "deg")
            pitch = convert(_signed(columns, self.pitch), self.unit, "deg")
            return yaw, pitch, (yaw != yaw) | (pitch != pitch) | self.is_lost(columns)
        total: Values = 0
        for names in self.vectors:
            vector = np.array([_signed(columns, name) for name in names])
            vector[..., np.isnan(vector).any(axis=0)] = 0
            total = total + vector
        yaw, pitch = to_angles(total.T).T
        return yaw, pitch, ~total.any(axis=0) | self.is_lost(columns)


class Head(Direction):
    roll: str | None = None  # positive towards the right shoulder; only gaze that is relative to the head needs it

    @model_validator(mode="after")
    def _roll_has_a_unit(self) -> Self:
        if self.roll and not self.unit:
            raise ValueError("roll goes with yaw, pitch and unit")
        return self

    @property
    def needed(self) -> list[str]:
        return super().needed + _bare(self.roll)

    def roll_deg(self, columns: Columns) -> Values:
        return convert(_signed(columns, self.roll), self.unit, "deg") if self.roll and self.unit else 0.0


class Gaze(Direction):
    quality: str | list[str] = Field([])  # of several, the first that is there
    quality_max: PositiveFloat = 1
    lost_at_quality: float | None = None  # and below
    relative_to_head: bool = False

    @cached_property
    def qualities(self) -> list[str]:
        return [self.quality] if isinstance(self.quality, str) else self.quality

    @property
    def optional(self) -> list[str]:
        return super().optional + self.qualities

    @property
    def units(self) -> dict[str, str]:
        return super().units | dict.fromkeys(self.qualities if self.quality_max == 1 else [], "share")

    def quality_of(self, columns: Columns) -> Values:
        for name in self.qualities:
            if name in columns:
                return columns[name] if self.quality_max == 1 else columns[name] / self.quality_max
        return None

    def is_lost(self, columns: Columns) -> Values:
        if self.lost_at_quality is None or (quality := self.quality_of(columns)) is None:
            return super().is_lost(columns)
        return super().is_lost(columns) | (quality <= self.lost_at_quality / self.quality_max)


class Signal(Part):
    """One of the vehicle's."""

    OUR_UNIT: ClassVar[str]
    column: str
    unit: str

    @property
    def needed(self) -> list[str]:
        return _bare(self.column)

    def values(self, columns: Columns) -> Values:
        return convert(_signed(columns, self.column), self.unit, self.OUR_UNIT)


class Speed(Signal):
    OUR_UNIT = "m/s"
    unit: Literal["m/s", "km/h", "mph"]


class YawRate(Signal):
    OUR_UNIT = "deg/s"
    unit: Literal["deg/s", "rad/s"]


class Steering(Signal):
    OUR_UNIT = "deg"
    unit: Literal["deg", "rad"]


class Openness(Losable):
    column: str
    shut: float = 0  # the column's value for shut eyes
    open: float = 1

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.shut == self.open:
            raise ValueError("shut and open must differ")
        return self

    @property
    def needed(self) -> list[str]:
        return [self.column]

    @property
    def is_share(self) -> bool:
        return (self.shut, self.open) == (0, 1)

    @property
    def units(self) -> dict[str, str]:
        return {self.column: "share"} if self.is_share else {}

    def values(self, columns: Columns) -> Values:
        """Where the map gives a range, eyes may open wider than that. Otherwise a value beyond 1 is left to be seen."""
        share = (columns[self.column] - self.shut) / (self.open - self.shut)
        return np.where(self.is_lost(columns), np.nan, share if self.is_share else np.clip(share, 0, 1))


class Eye(Part):
    position: tuple[str, str, str]  # right, up, forward, in the cabin's frame
    unit: Literal["m", "cm", "mm"] = "m"

    @property
    def needed(self) -> list[str]:
        return _bare(*self.position)

    def values(self, columns: Columns) -> Values:
        return convert(np.stack([_signed(columns, name) for name in self.position], -1), self.unit, "m")


class Face(Part):
    """For trackers that write a row for each face in view: where each is, from the camera or in the image."""

    column: str | None = None  # of ids
    id: int | None = None  # the driver's
    distance: str | None = None
    across: str | None = None  # to the image's right; it and `distance` are then in millimetres
    left: str | None = None  # of the face's box, with `right` or `width`
    right: str | None = None
    width: str | None = None

    @model_validator(mode="after")
    def _tells_faces_apart(self) -> Self:
        if not (self.column or self.distance or self.left) or bool(self.left) != bool(self.right or self.width):
            raise ValueError("give a column of ids, a distance, or left with right or width")
        if self.id is not None and not self.column:
            raise ValueError("id needs the column of ids")
        return self

    @property
    def needed(self) -> list[str]:
        return _bare(self.column or self.distance or self.left)

    @property
    def optional(self) -> list[str]:
        return _bare(self.distance, self.across, self.left, self.right, self.width)
