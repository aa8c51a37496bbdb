"""Looks at the areas that the user outlined, against the looks that chance would give them.

An area at the end of a busy path is faced by everyone on that path. So chance is the same people on the same paths,
with other walkers' head turns; those who stand face any way.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from gazewise.core.angles import wrap_deg
from gazewise.scene.attention import VAGUEST_DEG, Sightlines
from gazewise.scene.site import Area

EYE_MARGIN_DEG = 15.0  # the eyes turn about this far before the head follows
SHORTEST_LOOK_S = 0.5  # a head that sweeps across an area is on it for less
LONGEST_BREAK_S = 0.3
SHUFFLES = 24  # with these, chance itself adds 2% to the doubt
RISK = 0.05  # that the range of any area misses its true ratio
PRIOR_S = 3.0  # of looking, added to both sides of the ratio, so that a look or two cannot top the table


class Finding(NamedTuple):
    leader: str | None  # the area that drew most, if that can be told
    sentence: str


class _Looks(NamedTuple):
    first: np.ndarray  # the row at which each begins
    duration_s: np.ndarray


def measure_areas(lines: Sightlines, areas: tuple[Area, ...]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each area, from the most to the least looked at against chance; and a row for each look at one."""
    is_clear = lines.spread_deg <= VAGUEST_DEG
    shuffled_deg = _shuffle_directions(lines, is_clear)
    deviations = -ndtri(RISK / 2 / len(areas))
    ids, person = np.unique(lines.track, return_inverse=True)
    totals, all_looks = [], []
    for area in areas:
        is_near, centre_deg, half_deg = _view_of(area, lines.ground_m)
        rows = np.flatnonzero(is_near & is_clear)
        looks, *by_chance = (
            _find_looks(lines, rows[np.abs(wrap_deg(direction_deg[rows] - centre_deg[rows])) <= half_deg[rows]])
            for direction_deg in (lines.direction_deg, *shuffled_deg)
        )
        looked_s, *chance_s = (np.bincount(person[x.first], x.duration_s, len(ids)) for x in (looks, *by_chance))
        near, looked = len(np.unique(person[is_near])), np.count_nonzero(looked_s)
        totals.append(
            {
                "area": area.name,
                "people_near": near,
                "people_looked": looked,
                "looked_pct": 100 * looked / near if near else np.nan,
                "looks": len(looks.first),
                "total_s": float(looked_s.sum()),
                "mean_per_person_s": looked_s.sum() / looked if looked else np.nan,
                **_against_chance(looked_s, np.mean(chance_s, 0), deviations),
            }
        )
        all_looks.append(_table_of(looks, lines, area.name))
    table = pl.DataFrame(totals).fill_nan(None)
    return table.sort("times_chance", descending=True, nulls_last=True, maintain_order=True), pl.concat(all_looks)


def find_leader(areas: pl.DataFrame) -> Finding:
    """The area that drew most, in `measure_areas`' table: its whole range is above 1 and above every other ratio."""
    drew = areas.filter(pl.col("times_chance_low") > 1)
    if drew.is_empty():
        return Finding(None, "No area was clearly looked at more than by chance, so we cannot tell which drew most.")
    best = drew.row(0, named=True)
    rivals = areas.filter(pl.col("times_chance") >= best["times_chance_low"], pl.col("area") != best["area"])
    sentence = "{area!r} was looked at {times_chance:.1f} times as long as by chance".format(**best)
    if rivals.is_empty():
        return Finding(best["area"], f"{sentence}, and drew most." if len(areas) > 1 else f"{sentence}.")
    names = " and ".join(map(repr, rivals["area"]))
    return Finding(None, f"{sentence}, but we cannot tell whether it drew more than {names}.")


def _shuffle_directions(lines: Sightlines, is_clear: np.ndarray) -> np.ndarray:
    """(SHUFFLES, N): each walker with the turns of one further along the rows, and each stander turned on the spot."""
    walks = np.isfinite(lines.walking_deg) & is_clear
    turn_deg = (lines.direction_deg - lines.walking_deg)[walks]
    shuffled_deg = np.empty((SHUFFLES, len(walks)), np.float32)
    for direction_deg, share in zip(shuffled_deg, (np.arange(SHUFFLES) + 0.5) / SHUFFLES, strict=True):
        direction_deg[:] = lines.direction_deg + 360 * share
        direction_deg[walks] = lines.walking_deg[walks] + np.roll(turn_deg, round(share * len(turn_deg)))
    return shuffled_deg


def _against_chance(looked_s: np.ndarray, chance_s: np.ndarray, deviations: float) -> dict[str, float]:
    """The ratio of two sums over people, and its range. People are independent, and one person's looks are not."""
    looked, chance = looked_s.sum() + PRIOR_S, chance_s.sum() + PRIOR_S
    ratio = looked / chance if looked_s.any() or chance_s.any() else np.nan
    doubt = np.exp(deviations * np.hypot(np.linalg.norm(looked_s - ratio * chance_s), PRIOR_S) / looked)
    return {
        "chance_s": float(chance_s.sum()),
        "times_chance": ratio,
        "times_chance_low": ratio / doubt,
        "times_chance_high": ratio * doubt,
    }


def _view_of(area: Area, ground_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each place is within reach of the area, and the middle and half width of the directions that face it."""
    place, corners = ground_m @ (1, 1j), area.outline @ (1, 1j)
    is_near = np.zeros(len(place), bool)
    lowest_deg = highest_deg = angle_deg = np.angle(corners[0] - place, deg=True)
    for start, end in zip(corners, np.roll(corners, -1), strict=True):
        along = np.clip(((place - start) / (end - start)).real, 0, 1) if end != start else 0
        is_near |= np.abs(start + along * (end - start) - place) <= area.reach_m
        angle_deg = angle_deg + wrap_deg(np.angle(end - place, deg=True) - angle_deg)
        lowest_deg, highest_deg = np.minimum(lowest_deg, angle_deg), np.maximum(highest_deg, angle_deg)
    return is_near, (lowest_deg + highest_deg) / 2, (highest_deg - lowest_deg) / 2 + EYE_MARGIN_DEG


def _find_looks(lines: Sightlines, rows: np.ndarray) -> _Looks:
    """The runs among these rows that last long enough."""
    track, start_s = lines.track[rows], lines.time_s[rows]
    end_s = start_s + lines.span_s[rows]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (np.diff(track) != 0) | (start_s[1:] - end_s[:-1] > LONGEST_BREAK_S)
    duration_s = np.round(end_s[np.roll(is_new, -1)] - start_s[is_new], 4)
    is_long = duration_s >= SHORTEST_LOOK_S
    return _Looks(rows[is_new][is_long], duration_s[is_long])


def _table_of(looks: _Looks, lines: Sightlines, name: str) -> pl.DataFrame:
    start_s = lines.time_s[looks.first]
    times = {
        "start_s": start_s.round(4),
        "end_s": (start_s + looks.duration_s).round(4),
        "duration_s": looks.duration_s,
    }
    table = pl.DataFrame({"track": lines.track[looks.first], **times})
    return table.select(pl.lit(name).alias("area"), pl.all())
