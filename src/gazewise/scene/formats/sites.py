"""A site file: TOML with the lens, surveyed points and areas, each of them optional."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, StrictFloat, model_validator

from gazewise.files.settings import Settings, checked, read_toml
from gazewise.files.tables import reading
from gazewise.scene.ground import fit_floor
from gazewise.scene.site import REACH_M, Area, Site

MOST_AREAS, MOST_POINTS = 100, 100

Coordinate = Annotated[StrictFloat, Field(ge=-1e8, le=1e8)]
Point = tuple[Coordinate, Coordinate]
Outline = Annotated[list[Point], Field(min_length=1, max_length=MOST_POINTS)]


class _SurveyedPoint(Settings):
    image_px: Point
    ground_m: Point


class _AreaFile(Settings):
    floor_px: Outline | None = None
    floor_m: Outline | None = None
    reach_m: StrictFloat = Field(REACH_M, gt=0)

    @model_validator(mode="after")
    def _has_one_outline(self) -> Self:
        if bool(self.floor_px) == bool(self.floor_m):
            raise ValueError("give floor_px or floor_m: the points where it meets the floor")
        return self


class _SiteFile(Settings):
    fov_deg: StrictFloat | None = Field(None, ge=4, le=150)
    points: list[_SurveyedPoint] = Field([], max_length=MOST_POINTS)
    areas: dict[str, _AreaFile] = Field({}, max_length=MOST_AREAS)


def read_site(path: str | Path) -> Site:
    with reading(path):
        file = checked(_SiteFile, read_toml(Path(path)))
        areas = tuple(
            Area(name, np.array(area.floor_px or area.floor_m), bool(area.floor_px), area.reach_m)
            for name, area in file.areas.items()
        )
        if not file.points:
            return Site(file.fov_deg, areas=areas)
        survey_px, survey_m = np.array([(point.image_px, point.ground_m) for point in file.points]).swapaxes(0, 1)
        fit_floor(survey_px, survey_m)  # so that bad points are refused before any long work
        return Site(file.fov_deg, survey_px, survey_m, areas)
