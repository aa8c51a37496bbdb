"""The ISO 15007 measures of a glance table, in any number of time windows at once.

Windows are a table with `start_s` and `end_s`. They may overlap, and all their columns lead each result.
Shares and rates are of the known time; unknown time is reported beside them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.glances.detect import (
    TIME_TOLERANCE_S,
    frame_ends,
    off_road_glances,
    rough_median,
    seconds_before,
    spans_of,
)

LONG_GLANCE_S = 2.0
ROAD_CENTRE_RADIUS_DEG = 8.0
MAX_WINDOWS = 200_000
MAX_GLANCES_IN_WINDOWS = 5_000_000  # only thousands of long, overlapping windows come near it

_duration = pl.col("duration_s")


class Measures(NamedTuple):
    totals: pl.DataFrame  # a row for each window
    zones: pl.DataFrame  # a row for each window and zone
    transitions: pl.DataFrame  # a row for each window and pair of zones that followed each other


def measure_glances(glances: pl.DataFrame, windows: pl.DataFrame, zones: Sequence[str]) -> Measures:
    """`zones` are those to report, in order, whether they were looked at or not."""
    if len(windows) > MAX_WINDOWS:
        raise InputError(f"there are {len(windows):,} windows and the limit is {MAX_WINDOWS:,}; use fewer")
    inside = _clip(glances, windows)
    index = windows.select(window=pl.int_range(pl.len(), dtype=pl.Int64))
    known = inside.group_by("window").agg(known_s=_duration.sum(), all_glances=pl.len())
    known = index.join(known, on="window", how="left", maintain_order="left").fill_null(0)
    known = known.with_columns(duration_s=windows["end_s"] - windows["start_s"])
    tables = (
        _totals(_clip(off_road_glances(glances), windows), known),
        _per_zone(inside, known.drop("duration_s"), zones),
        _transitions(inside),
    )
    return Measures(*(_led_by(windows, table) for table in tables))


def seconds_in(spans_s: np.ndarray, windows: pl.DataFrame) -> pl.Series:
    """How much of each window the (N, 2) spans cover."""
    return pl.Series(np.diff(seconds_before(spans_s, windows.select("start_s", "end_s").to_numpy()))[:, 0]).round(6)


def cut_to(glances: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """The parts of the glances that lie in these spans, which are in order and do not overlap."""
    inside = _clip(glances, spans)
    edges = spans[inside["window"]]
    return inside.drop("window").with_columns(
        start_s=pl.max_horizontal("start_s", edges["start_s"]), end_s=pl.min_horizontal("end_s", edges["end_s"])
    )


def road_centre_pct(
    time_s: np.ndarray, direction_deg: np.ndarray, on_road: np.ndarray, windows: pl.DataFrame
) -> pl.Series:
    """Percent road centre in each window. The centre is the median direction of the frames that are `on_road`."""
    valid = np.isfinite(direction_deg[:, 0] + direction_deg[:, 1])
    if not (valid & on_road).any():
        return pl.Series("road_centre_pct", [None] * len(windows), pl.Float64)
    yaw, pitch = (np.multiply(angle, np.pi / 180, dtype=np.float32) for angle in direction_deg.T)
    centre_yaw, centre_pitch = (np.float32(rough_median(angle[valid & on_road])) for angle in (yaw, pitch))
    cosine = np.sin(pitch) * np.sin(centre_pitch) + np.cos(pitch) * np.cos(centre_pitch) * np.cos(yaw - centre_yaw)
    central = cosine >= np.cos(np.radians(ROAD_CENTRE_RADIUS_DEG))
    end_s = frame_ends(time_s)
    central_s, valid_s = (seconds_in(spans_of(time_s, end_s, chosen), windows) for chosen in (central, valid))
    return (100 * central_s / valid_s).fill_nan(None).round(6).alias("road_centre_pct")


def _clip(glances: pl.DataFrame, windows: pl.DataFrame) -> pl.DataFrame:
    """The part of each glance that lies in each window."""
    opens, closes = windows["start_s"].to_numpy(), windows["end_s"].to_numpy()
    first = np.searchsorted(glances["end_s"].to_numpy(), opens + TIME_TOLERANCE_S, "right")
    counts = np.maximum(0, np.searchsorted(glances["start_s"].to_numpy(), closes - TIME_TOLERANCE_S) - first)
    if counts.sum() > MAX_GLANCES_IN_WINDOWS:
        raise InputError(
            f"the windows hold {counts.sum():,} glances between them and the limit is {MAX_GLANCES_IN_WINDOWS:,}; "
            "use fewer or shorter windows"
        )
    window = np.repeat(np.arange(len(windows)), counts)
    inside = glances[np.arange(len(window)) + (first + counts - np.cumsum(counts))[window]]
    start_s, end_s = inside["start_s"].to_numpy(), inside["end_s"].to_numpy()
    duration_s = np.minimum(end_s, closes[window]) - np.maximum(start_s, opens[window])
    return inside.with_columns(
        window=pl.Series(window, dtype=pl.Int64),
        duration_s=pl.Series(duration_s),
        cut=pl.col("cut") | pl.Series(duration_s < end_s - start_s - TIME_TOLERANCE_S),
    )


def _totals(away: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    looks = away.group_by("window").agg(
        total=_duration.sum(),
        count=pl.len(),
        mean=_duration.mean(),
        longest=_duration.max(),
        long=(_duration > LONG_GLANCE_S + TIME_TOLERANCE_S).sum(),
        cut=pl.col("cut").sum(),
    )
    unknown_s = (_duration - pl.col("known_s")).clip(lower_bound=0)
    return known.join(looks, on="window", how="left", maintain_order="left").select(
        "window",
        "duration_s",
        unknown_s=unknown_s,
        unknown_pct=100 * unknown_s / _duration,
        off_road_s=pl.col("total").fill_null(0),
        off_road_pct=(100 * pl.col("total").fill_null(0) / pl.col("known_s")).clip(upper_bound=100),
        off_road_glances=pl.col("count").fill_null(0),
        mean_off_road_s="mean",
        longest_off_road_s="longest",
        long_off_road_glances=pl.col("long").fill_null(0),
        cut_off_road_glances=pl.col("cut").fill_null(0),
    )


def _per_zone(inside: pl.DataFrame, known: pl.DataFrame, zones: Sequence[str]) -> pl.DataFrame:
    looks = inside.group_by("window", "zone").agg(
        count=pl.len(), total=_duration.sum(), mean=_duration.mean(), longest=_duration.max(), cut=pl.col("cut").sum()
    )
    every = known.join(pl.DataFrame({"zone": list(zones)}), how="cross", maintain_order="left_right")
    count, total_s = pl.col("count").fill_null(0), pl.col("total").fill_null(0)
    return every.join(looks, on=["window", "zone"], how="left", maintain_order="left").select(
        "window",
        "zone",
        glances=count,
        total_s=total_s,
        mean_s="mean",
        longest_s="longest",
        rate_per_min=60 * count / pl.col("known_s"),
        time_pct=100 * total_s / pl.col("known_s"),
        glances_pct=100 * count / pl.col("all_glances"),
        cut_glances=pl.col("cut").fill_null(0),
    )


def _transitions(inside: pl.DataFrame) -> pl.DataFrame:
    """A change of zone across unknown time is not counted: there may have been a glance between."""
    follows = (pl.col("window") == pl.col("window").shift()) & (pl.col("start_s") == pl.col("end_s").shift())
    moves = inside.with_columns(from_zone=pl.col("zone").shift(), to_zone="zone").filter(follows)
    count, ends = pl.col("transitions"), ("from_zone", "to_zone")
    return (
        moves.group_by("window", *ends)
        .len("transitions")
        .with_columns(one=pl.min_horizontal(ends), two=pl.max_horizontal(ends))
        .with_columns(
            probability=count / count.sum().over("window", "from_zone"),
            link_value=count.sum().over("window", "one", "two") / count.sum().over("window"),
        )
        .drop("one", "two")
        .sort("window", *ends)
    )


def _led_by(windows: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    figures = table.drop("window").with_columns(pl.col(pl.Float64).fill_nan(None).round(6))
    return windows[table["window"]].drop(figures.columns, strict=False).hstack(figures)
