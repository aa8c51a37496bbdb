"""Column maps: which of a tracker's columns hold what, in which units and with which signs.

The built-in formats are such maps, in maps/.
"""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field, PositiveFloat

from gazewise.core.errors import InputError
from gazewise.files.settings import Settings, checked, read_toml
from gazewise.files.tables import reading
from gazewise.formats import map_parts as parts

MapSource: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | ColumnMap"

BUILT_IN_MAPS = ("gazewise", "smarteye", "openface", "openface3", "pyfeat", "simulator")
# Kinds of part, and the names of their values in a log.
VEHICLE_SIGNALS = {"speed": "speed_mps", "yaw_rate": "yaw_rate_dps", "steering": "steering_deg"}
SIGNALS = VEHICLE_SIGNALS | {"eye_openness": "eye_openness", "eye": "eye_m"}
KINDS = ("time", "gaze", "head", "face", *SIGNALS)

P = TypeVar("P", bound=parts.Part)
# One table, or several in order of preference.
Choices = Annotated[list[P], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class ColumnMap(Settings):
    time: Choices[parts.Clock] = Field(min_length=1)
    gaze: Choices[parts.Gaze] = Field([])
    head: Choices[parts.Head] = Field([])
    face: Choices[parts.Face] = Field([])
    speed: Choices[parts.Speed] = Field([])
    yaw_rate: Choices[parts.YawRate] = Field([])
    steering: Choices[parts.Steering] = Field([])
    eye_openness: Choices[parts.Openness] = Field([])
    eye: Choices[parts.Eye] = Field([])
    keep_when: parts.Conditions = Field([])  # for the rows to read
    rate_hz: PositiveFloat | None = None  # for clocks that count frames and have none of their own
    recognised_by: list[str] = Field([])  # for a built-in format whose other names are too common
    written: frozenset[str] = Field(frozenset(), exclude=True, repr=False)  # the kinds that the user wrote

    def parts(self) -> Iterator[tuple[str, parts.Part]]:
        return ((kind, part) for kind in KINDS for part in getattr(self, kind))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for _, part in self.parts() for name in part.needed + part.optional))


@cache
def built_in_map(name: str) -> ColumnMap:
    return checked(ColumnMap, read_toml(Path(__file__).with_name("maps") / f"{name}.toml"))


def read_column_map(source: MapSource) -> ColumnMap:
    """A built-in name, a TOML file or a mapping of the same shape."""
    if isinstance(source, ColumnMap):
        return source
    if isinstance(source, str) and (name := source.lower().replace("-", "")) in BUILT_IN_MAPS:
        return built_in_map(name)
    with reading(source):
        written = dict(source) if isinstance(source, Mapping) else read_toml(Path(source))
        base = written.pop("extends", None)
        if base not in (None, *BUILT_IN_MAPS):
            raise InputError(f"extends: choose from {', '.join(BUILT_IN_MAPS)}")
        return checked(ColumnMap, (dict(built_in_map(base)) if base else {}) | written | {"written": set(written)})


def candidate_maps(source: "MapSource | None") -> list[ColumnMap]:
    return [built_in_map(name) for name in BUILT_IN_MAPS] if source is None else [read_column_map(source)]
