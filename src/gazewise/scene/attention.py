"""What the directions fall on: areas that the user outlined, and the ground at large."""

from typing import NamedTuple

import numpy as np
import polars as pl

from gazewise.core.angles import wrap_deg
from gazewise.scene.site import Area

EYE_MARGIN_DEG = 15.0  # the eyes turn about this far before the head follows
VAGUEST_DEG = 60.0  # a direction with a wider spread points at nothing in particular
SHORTEST_LOOK_S = 0.5  # a head that sweeps across an area is on it for less
LONGEST_BREAK_S = 0.3
MAP_NEAR_M, MAP_FAR_M = 1.0, 8.0  # a head's direction gives no distance, so a look is spread over this range
MAP_RAYS, MAP_CELLS = 400_000, 120


class Sightlines(NamedTuple):
    """Parallel arrays, in order of track and time."""

    track: np.ndarray
    time_s: np.ndarray
    span_s: np.ndarray
    ground_m: np.ndarray
    direction_deg: np.ndarray
    spread_deg: np.ndarray


class AttentionMap(NamedTuple):
    seconds_per_m2: np.ndarray  # rows run away from the camera
    times_chance: np.ndarray  # against the same people in the same places, facing any way
    extent_m: tuple[float, float, float, float]  # left, right, near, far


def measure_areas(lines: Sightlines, areas: tuple[Area, ...]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each area, and a row for each look at one."""
    totals, all_looks = [], []
    for area in areas:
        is_near, is_facing = _relate(lines, area)
        looks = _find_looks(lines, is_near & is_facing & (lines.spread_deg <= VAGUEST_DEG))
        near, looked, total_s = (
            len(np.unique(lines.track[is_near])),
            looks["track"].n_unique(),
            looks["duration_s"].sum(),
        )
        all_looks.append(looks.select(pl.lit(area.name).alias("area"), pl.all()))
        totals.append(
            {
                "area": area.name,
                "people_near": near,
                "people_looked": looked,
                "looked_pct": 100 * looked / near if near else np.nan,
                "looks": len(looks),
                "total_s": float(total_s),
                "mean_per_person_s": float(total_s) / looked if looked else np.nan,
            }
        )
    return pl.DataFrame(totals).fill_nan(None), pl.concat(all_looks)


def map_attention(lines: Sightlines) -> AttentionMap | None:
    """Seconds of looking per square metre, from rays scattered by each direction's own spread."""
    from scipy.ndimage import gaussian_filter

    rng = np.random.default_rng(0)
    weight_s = lines.span_s * (np.isfinite(lines.ground_m).all(1) & (lines.spread_deg <= VAGUEST_DEG))
    if not weight_s.any():
        return None
    rows = rng.choice(len(weight_s), MAP_RAYS, p=weight_s / weight_s.sum())
    reach_m = rng.uniform(MAP_NEAR_M, MAP_FAR_M, MAP_RAYS)
    looked, anywhere = (
        lines.ground_m[rows] @ (1, 1j) + reach_m * np.exp(1j * np.radians(direction_deg))
        for direction_deg in (
            rng.normal(lines.direction_deg[rows], lines.spread_deg[rows]),
            rng.uniform(0, 360, MAP_RAYS),
        )
    )
    (left, right), (near, far) = np.percentile([looked.real, looked.imag], [0.2, 99.8], axis=1).T
    counts, by_chance = (
        gaussian_filter(np.histogram2d(ends.imag, ends.real, MAP_CELLS, [(near, far), (left, right)])[0], 2)
        for ends in (looked, anywhere)
    )
    cell_m2 = (right - left) * (far - near) / MAP_CELLS**2
    floor = MAP_RAYS / MAP_CELLS**2 / 4  # places that few people come near stay close to 1
    times_chance = (counts + floor) / (by_chance + floor)
    return AttentionMap(counts * weight_s.sum() / MAP_RAYS / cell_m2, times_chance, (left, right, near, far))


def _relate(lines: Sightlines, area: Area) -> tuple[np.ndarray, np.ndarray]:
    """Whether each person is within reach of some edge of the area, and whether they face one."""
    is_near, is_facing = np.zeros((2, len(lines.track)), bool)
    place, corners = lines.ground_m @ (1, 1j), area.outline @ (1, 1j)
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        along = np.clip(((place - start) / (end - start)).real, 0, 1) if end != start else 0
        is_near |= np.abs(start + along * (end - start) - place) <= area.reach_m
        first_deg = np.angle(start - place, deg=True)
        half_deg = wrap_deg(np.angle(end - place, deg=True) - first_deg) / 2
        is_facing |= np.abs(wrap_deg(lines.direction_deg - first_deg - half_deg)) <= np.abs(half_deg) + EYE_MARGIN_DEG
    return is_near, is_facing


def _find_looks(lines: Sightlines, is_on: np.ndarray) -> pl.DataFrame:
    on = pl.DataFrame({"track": lines.track, "start_s": lines.time_s, "end_s": lines.time_s + lines.span_s}).filter(
        is_on
    )
    is_new = (pl.col("track").diff() != 0) | (pl.col("start_s") - pl.col("end_s").shift() > LONGEST_BREAK_S)
    return (
        on.group_by(is_new.fill_null(True).cum_sum().alias("look"), maintain_order=True)
        .agg(pl.first("track", "start_s"), pl.last("end_s"))
        .select("track", "start_s", "end_s", duration_s=pl.col("end_s") - pl.col("start_s"))
        .with_columns(pl.col(pl.Float64).round(4))
        .filter(pl.col("duration_s") >= SHORTEST_LOOK_S)
    )
