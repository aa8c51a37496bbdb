"""Cabins by name or from TOML."""

import os
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import tomli_w
from pydantic import Field, StrictFloat, model_validator

from gazewise.core.errors import InputError
from gazewise.drive.cabin import USUAL_ZONES, Cabin, Role, Zone
from gazewise.drive.vehicles import CABIN_NAMES, built_in_cabin
from gazewise.files.output import atomic
from gazewise.files.settings import Settings, checked, read_toml
from gazewise.files.tables import reading
from gazewise.files.units import name_key

MAX_CORNERS = 200
_MAX_REACH_M = 1000  # far enough for a "road" panel, and near enough to catch millimetres
_RADIAN_CABIN_DEG = 3.2  # a whole cabin this narrow was written in radians

Yaw = Annotated[StrictFloat, Field(ge=-180, le=180)]
Pitch = Annotated[StrictFloat, Field(ge=-90, le=90)]
Metres = Annotated[StrictFloat, Field(ge=-_MAX_REACH_M, le=_MAX_REACH_M)]
Point = tuple[Metres, Metres, Metres]


class _ZoneFile(Settings):
    yaw_deg: tuple[Yaw, Yaw] | None = None
    pitch_deg: tuple[Pitch, Pitch] | None = None
    polygon_deg: list[tuple[Yaw, Pitch]] | None = Field(None, min_length=3, max_length=MAX_CORNERS)
    corners_m: list[Point] | None = Field(None, min_length=3, max_length=MAX_CORNERS)
    role: Role | None = None
    share: float | None = Field(None, gt=0, le=1)

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        shapes = [self.yaw_deg or self.pitch_deg, self.polygon_deg, self.corners_m]
        if sum(map(bool, shapes)) > 1 or bool(self.yaw_deg) != bool(self.pitch_deg):
            raise ValueError(_ONE_SHAPE)
        return self

    def zone(self, name: str, eye_m: np.ndarray | None, before: Zone | None) -> Zone:
        """What is not written is as `before`, in the cabin that this one extends."""
        role, share = (self.role or before.role, self.share or before.share) if before else (self.role, self.share)
        if not (self.yaw_deg or self.polygon_deg or self.corners_m):
            if before is None:
                raise InputError(f"zones.{name}: {_ONE_SHAPE}")
            return Zone.polygon(name, before.outline_deg, role, share)
        if self.yaw_deg and self.pitch_deg:
            yaw, pitch = ((min(span), max(span)) for span in (self.yaw_deg, self.pitch_deg))
            return Zone.box(name, yaw, pitch, role, share)
        if self.polygon_deg:
            zone = Zone.polygon(name, np.array(self.polygon_deg), role, share)
            corners = zone.outline_deg
        elif eye_m is None:
            raise InputError(f"zone '{name}' is a panel, so the file needs eye_m = [right, up, forward] at its top")
        else:
            zone = Zone.panel(name, np.array(self.corners_m), eye_m, role, share)
            corners = zone.outline_deg[:: len(zone.outline_deg) // len(self.corners_m or ())]
            if np.abs(np.diff(zone.outline_deg[:, 0])).max() > 180:
                raise InputError(f"zone '{name}' lies across the line straight behind the eye; {_AXES}")
        if _edges_cross(corners):
            raise InputError(f"the edges of zone '{name}' cross; list its corners in order around it")
        return zone


_ONE_SHAPE = "give one shape: yaw_deg with pitch_deg, or polygon_deg, or corners_m"
_AXES = "points are [right, up, forward]"


class _CabinFile(Settings):
    version: Literal[1] = 1
    name: str | None = None
    eye_m: Point | None = None
    extends: str | None = None
    without: list[str] = Field([])  # zones of the cabin that is extended
    zones: dict[str, _ZoneFile] = Field({})

    def all_zones(self, eye_m: np.ndarray | None) -> tuple[Zone, ...]:
        if self.extends and _built_in_name(self.extends) not in CABIN_NAMES:
            raise InputError(f"extends: choose from {', '.join(CABIN_NAMES)}")
        base = {zone.name: zone for zone in built_in_cabin(_built_in_name(self.extends)).zones} if self.extends else {}
        for name in map(_zone_name, dict.fromkeys(self.without)):
            if not base.pop(name, None):
                raise InputError(f"without: '{name}' is no zone of a cabin that this one extends; check its spelling")
        names = list(map(_zone_name, self.zones))
        own = [each.zone(name, eye_m, base.get(name)) for name, each in zip(names, self.zones.values(), strict=True)]
        base |= {zone.name: zone for zone in own if zone.name in base}
        return (*base.values(), *(zone for zone in own if base.get(zone.name) is not zone))


def _built_in_name(written: object) -> str:
    return str(written).lower().replace("_", "-")


def _edges_cross(corners: np.ndarray) -> bool:
    start = corners[:, 0] + 1j * corners[:, 1]
    end = np.roll(start, -1)
    along = (end - start).conj()[:, None]
    straddles = (along * (start - start[:, None])).imag * (along * (end - start[:, None])).imag < -1e-9
    return bool((straddles & straddles.T).any())


def _zone_name(written: str) -> str:
    """The usual names keep their roles and shares however they are typed: 'Left Mirror' is left_mirror."""
    name = unicodedata.normalize("NFC", written).strip()
    if not name or not name.isprintable():
        raise InputError(f"{written!r} cannot be a zone's name; use printable text")
    return next((usual for usual in USUAL_ZONES if name_key(usual) == name_key(name)), name)


def write_cabin(cabin: Cabin, path: Path) -> None:
    """Each zone as the driver sees it. Panels become their outlines."""
    scale = max(1, *(zone.share for zone in cabin.zones))
    zones = {zone.name: _shape(zone) | {"role": zone.role, "share": zone.share / scale} for zone in cabin.zones}
    with atomic(path) as scratch, scratch.open("wb") as file:
        tomli_w.dump({"version": 1, "name": cabin.name, "zones": zones}, file)


def _shape(zone: Zone) -> dict[str, object]:
    yaw, pitch = zone.bounds_deg.T.round(2).tolist()
    if np.isclose(zone.area_deg2, np.ptp(zone.bounds_deg, axis=0).prod()):
        return {"yaw_deg": yaw, "pitch_deg": pitch}
    return {"polygon_deg": zone.outline_deg[:: -(-len(zone.outline_deg) // MAX_CORNERS)].round(3).tolist()}


def read_cabin(source: "str | os.PathLike[str] | Cabin") -> Cabin:
    """Open a built-in cabin, or read one from a TOML file.

    Args:
        source: `sedan`, `suv` or `truck`, with `-rhd` for right-hand drive; or a path. A `Cabin` is returned as it is.

    Returns:
        The cabin.

    Examples:
        >>> gazewise.read_cabin("suv-rhd")
        <Cabin: suv-rhd, 9 zones>
    """
    if isinstance(source, Cabin):
        return source
    if (name := _built_in_name(source)) in CABIN_NAMES:
        return built_in_cabin(name)
    with reading(source):
        path = Path(source)
        if not path.exists():
            raise InputError(f"this is neither a file nor a built-in cabin ({', '.join(CABIN_NAMES)})")
        file = checked(_CabinFile, read_toml(path))
        eye_m = np.array(file.eye_m) if file.eye_m else None
        zones = file.all_zones(eye_m)
        cabin = Cabin(file.name or path.stem, zones, eye_m)
        if max(np.abs(zone.outline_deg).max() for zone in zones) < _RADIAN_CABIN_DEG:
            raise InputError("every zone lies within a few degrees of straight ahead; give degrees, not radians")
        if np.abs(zones[cabin.road].centre_deg).max() > 45:
            raise InputError(f"the road is over 45 degrees from straight ahead, which is (0, 0); {_AXES}")
        return cabin
