"""A cabin: named zones as the driver sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from gazewise.core.angles import to_angles
from gazewise.core.errors import InputError
from gazewise.core.views import Viewable, counted

Role = Literal["road", "driving", "other"]

OTHER = "other"  # a look at no zone
UNKNOWN = "unknown"  # nothing is known

# Role and rough share of ordinary driving time, for the usual names.
USUAL_ZONES: dict[str, tuple[Role, float]] = {
    "road": ("road", 0.65),
    "windshield": ("driving", 0.06),
    "rear_mirror": ("driving", 0.05),
    "instruments": ("driving", 0.06),
    "center_stack": ("other", 0.05),
    "left_mirror": ("driving", 0.04),
    "left_window": ("driving", 0.02),
    "right_mirror": ("driving", 0.03),
    "right_window": ("driving", 0.02),
}
UNUSUAL_ZONE: tuple[Role, float] = ("other", 0.03)
MAX_ZONES = 40


@dataclass(frozen=True, eq=False, repr=False)
class Zone(Viewable):
    """A named part of the cabin, as the driver sees it. Make one with `box`, `polygon` or `panel`.

    Attributes:
        name: The zone's name in every result.
        outline_deg: The yaw and pitch of each corner, in order around the zone.
        role: `road`, `driving` or `other`. Any role but `road` counts as off the road.
        share: The usual share of time spent on it. Only the ratios between zones matter.
        corners_m: For a 3-D panel, each corner as right, up and forward.

    Examples:
        >>> gazewise.Zone.box("tablet", yaw_deg=(15, 35), pitch_deg=(-55, -40))
        <Zone: tablet, role other, yaw 15 to 35, pitch -55 to -40>
    """

    name: str
    outline_deg: np.ndarray  # (V, 2)
    role: Role
    share: float
    corners_m: np.ndarray | None = None  # (V, 3)

    def __post_init__(self) -> None:
        outline = np.asarray(self.outline_deg)
        if outline.ndim != 2 or outline.shape[1] != 2 or len(outline) < 3 or not np.isfinite(outline).all():
            raise InputError(f"zone '{self.name}' needs three or more corners, each a finite yaw and pitch")
        if self.role not in get_args(Role) or not self.share > 0:
            raise InputError(f"zone '{self.name}' needs a share above 0, and a role: {', '.join(get_args(Role))}")

    @classmethod
    def polygon(cls, name: str, outline_deg: ArrayLike, role: Role | None = None, share: float | None = None) -> "Zone":
        """A zone of any shape.

        Args:
            name: The zone's name.
            outline_deg: The yaw and pitch of three or more corners, in order around it.
            role: By default the usual one for that name, or else `other`.
            share: The usual share of time. By default the usual one for that name, or else 0.03.

        Returns:
            The zone.
        """
        usual_role, usual_share = USUAL_ZONES.get(name, UNUSUAL_ZONE)
        return cls(name, np.asarray(outline_deg, float), role or usual_role, share or usual_share)

    @classmethod
    def box(
        cls,
        name: str,
        yaw_deg: tuple[float, float],
        pitch_deg: tuple[float, float],
        role: Role | None = None,
        share: float | None = None,
    ) -> "Zone":
        """A zone between two yaws and two pitches.

        Args:
            name: The zone's name.
            yaw_deg: Its left and right edges.
            pitch_deg: Its lower and upper edges.
            role: By default the usual one for that name, or else `other`.
            share: The usual share of time. By default the usual one for that name, or else 0.03.

        Returns:
            The zone.
        """
        (left, right), (low, high) = yaw_deg, pitch_deg
        return cls.polygon(name, np.array([[left, low], [right, low], [right, high], [left, high]]), role, share)

    @classmethod
    def panel(
        cls,
        name: str,
        corners_m: ArrayLike,
        eye_m: ArrayLike,
        role: Role | None = None,
        share: float | None = None,
    ) -> "Zone":
        """A flat panel in 3-D, as seen from the driver's eye.

        Args:
            name: The zone's name.
            corners_m: Its corners as right, up and forward, in order around it.
            eye_m: The eye's position, in the same frame.
            role: By default the usual one for that name, or else `other`.
            share: The usual share of time. By default the usual one for that name, or else 0.03.

        Returns:
            The zone.
        """
        corners = np.asarray(corners_m, float)
        # Straight edges curve in yaw and pitch, so each is subdivided.
        edges = np.linspace(corners, np.roll(corners, -1, axis=0), 8, endpoint=False, axis=1)
        outline = to_angles(edges.reshape(-1, 3) - np.asarray(eye_m))
        return replace(cls.polygon(name, outline, role, share), corners_m=corners)

    def _headline(self) -> str:
        (left, low), (right, high) = self.bounds_deg
        return f"{self.name}, role {self.role}, yaw {left:.0f} to {right:.0f}, pitch {low:.0f} to {high:.0f}"

    @property
    def is_outside(self) -> bool:
        """Whether a look at it goes out of the car, as far as its name tells."""
        glass = any(word in self.name for word in ("road", "windshield", "windscreen", "window"))
        return glass and not self.is_mirror

    @property
    def is_mirror(self) -> bool:
        return "mirror" in self.name

    @cached_property
    def area_deg2(self) -> float:
        yaw, pitch = self.outline_deg.T
        return float(abs(yaw @ np.roll(pitch, 1) - pitch @ np.roll(yaw, 1)) / 2)

    @cached_property
    def bounds_deg(self) -> np.ndarray:
        """(2, 2): the lowest yaw and pitch, then the highest."""
        return np.array([self.outline_deg.min(axis=0), self.outline_deg.max(axis=0)])

    @cached_property
    def centre_deg(self) -> np.ndarray:
        return self.bounds_deg.mean(axis=0)

    def contains(self, directions_deg: np.ndarray) -> np.ndarray:
        """Whether each (..., 2) direction is inside, by counting the edges crossed to its right."""
        yaw, pitch = directions_deg[..., 0], directions_deg[..., 1]
        inside = np.zeros(yaw.shape, bool)
        for (yaw0, pitch0), (yaw1, pitch1) in zip(self.outline_deg, np.roll(self.outline_deg, 1, 0), strict=True):
            if pitch0 != pitch1:
                crossing = yaw0 + (pitch - pitch0) * (yaw1 - yaw0) / (pitch1 - pitch0)
                inside ^= ((pitch0 > pitch) != (pitch1 > pitch)) & (yaw < crossing)
        return inside


@dataclass(frozen=True, eq=False, repr=False)
class Cabin(Viewable):
    """The zones that a driver can look at. `read_cabin` gives a built-in cabin, or one from a file.

    Where zones overlap, the smaller is in front. Zones are numbered in order; `other` has the next number and `unknown`
    the one after.

    Attributes:
        name: The cabin's name in results.
        zones: Up to 40 zones, one of them called `road`.
        eye_m: The eye point from which its panels were seen, if it has any.

    Examples:
        >>> road = gazewise.Zone.box("road", (-12, 12), (-7, 6))
        >>> screen = gazewise.Zone.box("screen", (20, 40), (-35, -20))
        >>> gazewise.Cabin("rig", (road, screen)).labels
        ('road', 'screen', 'other', 'unknown')
    """

    name: str
    zones: tuple[Zone, ...]
    eye_m: np.ndarray | None = None

    def __post_init__(self) -> None:
        names = [zone.name for zone in self.zones]
        if "road" not in names:
            raise InputError(f"the cabin has no zone named 'road' (it has {', '.join(names) or 'none'}); add one")
        if len(set(self.labels)) < len(self.labels):
            raise InputError(f"zone names must differ, and '{OTHER}' and '{UNKNOWN}' are taken; rename the zone")
        if len(names) > MAX_ZONES:
            raise InputError(f"the cabin has {len(names)} zones and the limit is {MAX_ZONES}; merge some")
        for zone in self.zones:
            if not zone.area_deg2 > 0:
                raise InputError(f"zone '{zone.name}' has no area as seen from the eye; check its corners")

    def _headline(self) -> str:
        return f"{self.name}, {counted(len(self.zones), 'zone')}"

    def _details(self) -> list[str]:
        return [zone._headline() for zone in self.zones]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The name that each zone number stands for."""
        return (*(zone.name for zone in self.zones), OTHER, UNKNOWN)

    @property
    def road(self) -> int:
        return self.labels.index("road")

    @property
    def other(self) -> int:
        return len(self.zones)

    @property
    def unknown(self) -> int:
        return len(self.zones) + 1

    @cached_property
    def side(self) -> int:
        """1 if most of the cabin lies to the driver's right, as with left-hand drive, and otherwise -1."""
        road_yaw_deg = self.zones[self.road].centre_deg[0]
        return 1 if sum(zone.centre_deg[0] - road_yaw_deg for zone in self.zones) >= 0 else -1

    def zone_at(self, directions_deg: np.ndarray) -> np.ndarray:
        """The zone number of each (..., 2) true direction."""
        numbers = np.where(np.isnan(directions_deg).any(axis=-1), self.unknown, self.other)
        for number in np.argsort([-zone.area_deg2 for zone in self.zones], kind="stable"):
            numbers[self.zones[number].contains(directions_deg)] = number
        return numbers
