"""Coded labels on a drive's frames: to score a result against, or as known looks."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.cabin import UNKNOWN, Cabin
from gazewise.files.tables import Source, reading
from gazewise.formats.clocks import days_behind_s
from gazewise.formats.labels import read_labels
from gazewise.glances.detect import in_order

_LABEL_ROUNDING_S = 6e-4  # labels' times are often written to the millisecond


def read_known(source: Source, cabin: Cabin) -> pl.DataFrame:
    """Known looks, from labels in any form. Time that is coded as unknown is left to the estimator."""
    looks = read_labels(source, zones=cabin.labels)
    with reading(source):
        if strangers := sorted(set(looks["zone"]) - set(cabin.labels)):
            raise InputError(
                f"these are not zones: {', '.join(map(repr, strangers[:20]))}. The zones are "
                f"{', '.join(cabin.labels[:-1])}; correct or remove those rows"
            )
    return looks.filter(pl.col("zone") != UNKNOWN)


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
    latest = np.searchsorted(start_s, moment_s, "right") - 1
    covered = (latest >= 0) & (moment_s < end_s[latest])
    if not covered.any():
        raise InputError(
            f"the labels run from {start_s[0] + offset_s:.3f} to {end_s[-1] + offset_s:.3f} s, but the drive from "
            f"{time_s[0]:.3f} to {time_s[-1]:.3f} s; put them on the log's clock. When scoring, give an offset: "
            "the log's time at which the labels' clock is 0"
        )
    return np.where(covered, np.array([numbers[name] for name in names])[latest], -1)
