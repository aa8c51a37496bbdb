"""Coded labels on a drive's frames: to score a result against, or as known looks."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.cabin import UNKNOWN, Cabin
from gazewise.files.exports import defused
from gazewise.files.tables import Source, reading
from gazewise.formats.clocks import days_behind_s
from gazewise.formats.labels import read_labels
from gazewise.glances.detect import TIME_TOLERANCE_S, in_order

_LABEL_ROUNDING_S = 6e-4  # labels' times are often written to the millisecond


def read_known(source: Source, cabin: Cabin) -> pl.DataFrame:
    """Known looks, from labels in any form. Time that is coded as unknown is left to the estimator."""
    return read_looks(source, cabin).filter(pl.col("zone") != UNKNOWN)


def read_looks(source: Source, cabin: Cabin) -> pl.DataFrame:
    """Labels that must all be the cabin's."""
    looks = read_labels(source, zones=cabin.labels)
    looks = looks.with_columns(as_typed(looks["zone"]))
    with reading(source):
        require_zones(looks, cabin)
    return looks


def require_zones(looks: pl.DataFrame, cabin: Cabin) -> None:
    if strangers := sorted(set(looks["zone"]) - set(cabin.labels)):
        raise InputError(
            f"these are not zones: {', '.join(map(repr, strangers[:20]))}. The zones are "
            f"{', '.join(cabin.labels[:-1])}; correct or remove those rows"
        )


def as_typed(texts: pl.Series) -> pl.Series:
    """Without the apostrophe that our own files put before what a spreadsheet would take for a formula."""
    return texts.replace({text: text[1:] for text in texts.drop_nulls().unique() if defused(text[1:]) == text})


def uncovered(looks: pl.DataFrame, cover: pl.DataFrame) -> pl.DataFrame:
    """The parts of one drive's looks that lie in no row of `cover`."""
    cover = cover.sort("start_s")
    free_from_s = np.r_[-np.inf, cover["end_s"].cum_max().to_numpy()]
    free_until_s = np.r_[cover["start_s"].to_numpy(), np.inf]
    first = np.searchsorted(free_until_s, looks["start_s"].to_numpy(), "right")
    count = np.maximum(np.searchsorted(free_from_s, looks["end_s"].to_numpy()) - first, 0)
    look = np.repeat(np.arange(len(looks)), count)
    free = first[look] + np.arange(len(look)) - np.repeat(count.cumsum() - count, count)
    parts = looks[look].with_columns(
        start_s=pl.max_horizontal("start_s", pl.Series(free_from_s[free])),
        end_s=pl.min_horizontal("end_s", pl.Series(free_until_s[free])),
    )
    return parts.filter(pl.col("end_s") - pl.col("start_s") > TIME_TOLERANCE_S)


def overlaid(earlier: pl.DataFrame, later: pl.DataFrame, cleared: pl.DataFrame | None = None) -> pl.DataFrame:
    """One drive's looks from both tables. The later win where they overlap, and the earlier go where `cleared`."""
    earlier = earlier if cleared is None else uncovered(earlier, cleared)
    return pl.concat([uncovered(earlier, later), later], how="diagonal").sort("start_s")


def refuse_strangers(labels: Collection[str], zones: Collection[str]) -> None:
    """A misspelt or unmapped label would otherwise count as a look away from the road."""
    if strangers := sorted(set(labels) - set(zones)):
        raise InputError(
            f"these are not zones: {', '.join(map(repr, strangers[:20]))}. The zones are {', '.join(zones)}. Map each "
            f'label to one, or to nothing to leave it out, with names such as "{strangers[0]}=other"'
        )


def zones_at_frames(coded: pl.DataFrame, time_s: np.ndarray, offset_s: float, numbers: Mapping[str, int]) -> np.ndarray:
    """The number of the zone coded at each frame, or -1."""
    behind_s = days_behind_s(coded["start_s"].to_numpy() + offset_s, time_s[0], time_s[-1])
    names, start_s, end_s = in_order(coded.with_columns(pl.col("start_s", "end_s") + behind_s))
    moment_s = time_s - offset_s + min(_LABEL_ROUNDING_S, np.diff(time_s).min(initial=1) / 2)
    zone = zones_at(moment_s, start_s, end_s, np.array([numbers[name] for name in names]))
    if (zone < 0).all():
        raise InputError(
            f"the labels run from {start_s[0] + offset_s:.3f} to {end_s[-1] + offset_s:.3f} s, but the drive from "
            f"{time_s[0]:.3f} to {time_s[-1]:.3f} s; put them on the log's clock. When scoring, give an offset: "
            "the log's time at which the labels' clock is 0"
        )
    return zone


def zones_at(time_s: np.ndarray, start_s: np.ndarray, end_s: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """Of spans that are in order, the zone of the one that covers each time, or -1."""
    latest = np.searchsorted(start_s, time_s, "right") - 1
    return np.where((latest >= 0) & (time_s < end_s[latest]), zone[latest], -1)
