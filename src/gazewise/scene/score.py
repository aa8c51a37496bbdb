"""Estimated head directions against labelled ones."""

from pathlib import Path

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import Source, is_path, open_table, reading
from gazewise.scene.directions import error_deg

KEYS = ["track", "time_s", "direction_deg"]
ESTIMATES = ["spread_deg", "appearance_deg", "walking_deg"]
MATCH_S = 0.05  # a label belongs to the nearest crop of its track, if that is this near
GUESS_DEG = 90.0  # the error charged for a missing direction


def score_directions(directions: Source, labels: Source) -> dict[str, float]:
    """Compare estimated head directions with labelled ones. Each label goes with the nearest crop of its track.

    Args:
        directions: A result's `directions`, its `directions.csv` or its folder.
        labels: A table of `track`, `time_s` and `direction_deg`.

    Returns:
        How many labels were matched, and the errors in degrees, beside those of the walking direction.

    Examples:
        >>> crowd = gazewise.simulate_crowd(people=20)
        >>> result = gazewise.analyze_scene(crowd.heads, method="poster")
        >>> gazewise.score_directions(result.directions, crowd.truth)["error_deg"] < 90
        True
    """
    if is_path(directions) and Path(directions).is_dir():
        directions = Path(directions) / "directions.csv"
    said, true = _read(directions, KEYS + ESTIMATES), _read(labels, KEYS).drop_nulls()
    if true["direction_deg"].n_unique() > 8 and np.abs(true["direction_deg"].to_numpy()).max() <= 2 * np.pi + 0.01:
        raise InputError("every labelled direction is within 6.3 of zero; give degrees, not radians")
    pairs = true.rename({"direction_deg": "true_deg"}).join_asof(
        said, on="time_s", by="track", strategy="nearest", tolerance=MATCH_S + 1e-6, check_sortedness=False
    )
    pairs = pairs.drop_nulls("direction_deg")
    if pairs.is_empty():
        raise InputError(
            f"no label has a crop of its track within {MATCH_S} s; check the ids, and that times are seconds"
        )
    error, appearance, walking = (
        np.nan_to_num(error_deg(pairs[name].to_numpy(), pairs["true_deg"].to_numpy()), nan=GUESS_DEG)
        for name in ("direction_deg", "appearance_deg", "walking_deg")
    )
    return {
        "labelled": len(true),
        "matched": len(pairs),
        "error_deg": float(error.mean()),
        "median_error_deg": float(np.median(error)),
        "within_45_deg_share": float(np.mean(error <= 45)),
        "appearance_error_deg": float(appearance.mean()),
        "walking_error_deg": float(walking.mean()),
        "within_spread_share": float(np.mean(error <= pairs["spread_deg"].to_numpy())),
    }


def _read(source: Source, columns: list[str]) -> pl.DataFrame:
    with reading(source):
        rows = open_table(source, columns).read(numbers=columns)
        rows.require_filled("track", "time_s")
        return rows.data.sort("time_s")
