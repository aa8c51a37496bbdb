"""A cabin as a set of small Gaussian tiles, so that a zone of any shape has a density."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.vehicles import built_in_cabin

TILE_DEG = np.array([26.0, 12.5])  # the largest yaw and pitch span that one Gaussian stands for
GRID_POINTS = 40  # along each side of a zone, to find the part that smaller zones leave visible
BEND_SHARE = 0.04  # of the road's time is in bends...
BEND_SD_DEG = 25.0  # ...where it sweeps this far sideways
CLEARANCE_DEG = 8.0  # a usual zone this near to one of the cabin's is that zone, under another name
OTHER_SHARE = 0.02
# Where looks at no zone go: (yaw, pitch), their spreads, and the share of such looks.
ELSEWHERE = (
    ((8, -52), (12, 8), 0.6),  # the lap
    ((50, -42), (18, 10), 0.25),  # the console and the passenger's seat; mirrored for right-hand drive
    ((0, -15), (70, 35), 0.15),  # anywhere
)


Tile = tuple[int, np.ndarray, np.ndarray, float]  # zone, centre, variance, weight


class Tiles(NamedTuple):
    zone: np.ndarray  # (C) in rising order; `other` is last
    centre_deg: np.ndarray  # (C, 2)
    variance: np.ndarray  # (C, 2) in square degrees
    weight: np.ndarray  # (C) sums to 1 within each zone
    zone_share: np.ndarray  # (Z) usual share of time, `other` included
    is_task: np.ndarray  # (Z) not for driving, so a task may hold the eyes there far longer than usual
    road: int


@lru_cache(maxsize=16)
def tile_cabin(cabin: Cabin) -> Tiles:
    tiles = [tile for number in range(len(cabin.zones)) for tile in _tile_zone(cabin, number)]
    passenger_side = 1 if sum(zone.centre_deg[0] for zone in cabin.zones) >= 0 else -1
    for (yaw, pitch), spread, weight in ELSEWHERE:
        centre = np.array([passenger_side * yaw, pitch], float)
        if spread == ELSEWHERE[-1][1] or cabin.zone_at(centre[None])[0] == cabin.other:
            tiles.append((cabin.other, centre, np.square(spread, dtype=float), OTHER_SHARE * weight))
    tiles += _left_out(cabin, built_in_cabin("sedan" if passenger_side > 0 else "sedan-rhd"))
    zone, centres, variances, weights = map(np.array, zip(*tiles, strict=True))
    shares = np.array([zone.share for zone in cabin.zones])
    other_share = weights[zone == cabin.other].sum()
    shares = np.append((1 - other_share) * shares / shares.sum(), other_share)
    is_task = np.array([zone.role == "other" for zone in cabin.zones] + [True])
    return Tiles(zone, centres, variances, weights / np.bincount(zone, weights)[zone], shares, is_task, cabin.road)


def _left_out(cabin: Cabin, usual: Cabin) -> Iterator[Tile]:
    """Drivers look at mirrors and instruments even when the cabin has no zone for them. Such looks are `other`."""
    around = CLEARANCE_DEG * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    for number, zone in enumerate(usual.zones):
        tiles = [] if zone.name in cabin.labels else _tile_zone(usual, number)
        for _, centre, variance, weight in tiles:
            if (cabin.zone_at(centre + around) == cabin.other).all():
                yield cabin.other, centre, variance, zone.share * weight / sum(tile[3] for tile in tiles)


def _tile_zone(cabin: Cabin, number: int) -> list[Tile]:
    low, high = cabin.zones[number].bounds_deg
    along = (np.arange(GRID_POINTS) + 0.5) / GRID_POINTS
    fractions = np.stack(np.meshgrid(along, along), -1).reshape(-1, 2)
    points = low + fractions * (high - low)
    visible = cabin.zone_at(points) == number
    visible |= not visible.any()  # a zone wholly behind others is still told apart by habit, if at all
    counts = np.ceil((high - low) / TILE_DEG)
    cells = np.floor(fractions * counts) @ [counts[1], 1]
    tiles = []
    for cell in np.unique(cells[visible]):
        inside = points[visible & (cells == cell)]
        tiles.append((number, inside.mean(axis=0), inside.var(axis=0), float(len(inside))))
    if number == cabin.road:
        _, centre, variance, _ = max(tiles, key=lambda tile: tile[-1])
        tiles.append((number, centre, np.array([BEND_SD_DEG**2, variance[1]]), BEND_SHARE * visible.sum()))
    return tiles
