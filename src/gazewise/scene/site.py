"""What a user knows of the place: the lens, surveyed points on the floor, and areas that people may look at."""

from dataclasses import dataclass

import numpy as np

from gazewise.core.errors import InputError
from gazewise.scene.ground import Ground, fit_camera, fit_floor, project, turn_to_camera
from gazewise.scene.tracks import Tracks

REACH_M = 15.0  # about as far as a shop sign is read from


@dataclass(frozen=True)
class Area:
    """Where something stands on the floor: a point, a line or a polygon, in pixels or in metres."""

    name: str
    outline: np.ndarray  # (corners, 2)
    in_pixels: bool = False
    reach_m: float = REACH_M


@dataclass(frozen=True)
class Site:
    fov_deg: float | None = None  # across the image's width
    survey_px: np.ndarray | None = None
    survey_m: np.ndarray | None = None
    areas: tuple[Area, ...] = ()

    def find_ground(self, tracks: Tracks, time_s: np.ndarray, size_px: tuple[int, int], known: Ground | None) -> Ground:
        """From the survey if there is one; else as a model knows it, unless the lens is stated; else from the boxes."""
        if known and self.fov_deg is None:
            ground = known.resized(size_px)
        else:
            ground = fit_camera(tracks, time_s, size_px, self.fov_deg).ground(size_px)
        if self.survey_px is None or self.survey_m is None:
            return ground
        surveyed = fit_floor(self.survey_px, self.survey_m)
        floor = turn_to_camera(surveyed, np.array([size_px[0] / 2, self.survey_px[:, 1].mean()])) @ surveyed
        head_to_feet = np.linalg.inv(ground.floor) @ ground.head_level
        return Ground(floor, floor @ head_to_feet, size_px)

    def place_areas(self, ground: Ground | None) -> tuple[Area, ...]:
        """The areas in metres, along the axes of the results."""
        from_metres = np.eye(3)
        if self.survey_px is not None and self.survey_m is not None and ground:
            from_metres = ground.floor @ np.linalg.inv(fit_floor(self.survey_px, self.survey_m))
        placed = []
        for area in self.areas:
            if area.in_pixels and not ground:
                raise InputError(f"area '{area.name}' is in pixels, which needs a video; give its floor_m instead")
            outline_m = project(ground.floor if ground and area.in_pixels else from_metres, area.outline)
            if np.isnan(outline_m).any():
                raise InputError(f"area '{area.name}' reaches above the horizon; outline where it meets the floor")
            placed.append(Area(area.name, outline_m, reach_m=area.reach_m))
        return tuple(placed)
