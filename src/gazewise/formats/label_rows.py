"""Labels with one time on each row: a row for each frame, or for each change."""

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import Rows
from gazewise.formats.clocks import unwrapped
from gazewise.formats.log_checks import repeated_times
from gazewise.formats.recordings import role_of

_GAP_STEPS, _GAP_S = 4, 0.25  # a step longer than both is a gap, which no label covers


def spans_of_rows(rows: Rows, time_s: np.ndarray, zone: str, others: list[str]) -> pl.DataFrame:
    """`zone`, `start_s`, `end_s` and those of the `others` that tell recordings apart."""
    if (untimed := np.isnan(time_s)).any():
        raise InputError(f"{rows.place(int(untimed.argmax()))}: the row has no time; correct or remove it")
    restart = np.diff(unwrapped(time_s), prepend=-np.inf) < 0
    stretch = pl.Series(restart.cumsum())
    varied = rows.data.select(pl.col(name).n_unique().over(stretch).max() for name in others)
    keys = [name for name in others if role_of(name) or (restart.any() and varied[name][0] == 1)]
    data = rows.data.select(*keys, pl.col(zone).alias("#zone"), pl.Series("#time", time_s), rows.lines.alias("#line"))
    return pl.concat(
        _spans(Rows(part, part["#line"], rows.noun)).with_columns(part[key].head(1) for key in keys)
        for part in (data.partition_by(keys) if keys else [data])
    )


def _spans(rows: Rows) -> pl.DataFrame:
    """Each run of one label lasts until the next row. The last of a list of changes has no end."""
    time_s = unwrapped(rows.data["#time"].to_numpy())
    fresh = ~repeated_times(time_s, rows.place)
    time_s, label = time_s[fresh], rows.data["#zone"].filter(fresh)
    steps, changes = np.diff(time_s), label.ne_missing(label.shift(-1)).to_numpy()
    usual_s = np.median(steps) if len(steps) else 0.0
    if len(steps) and changes[:-1].mean() > 0.5 and np.ptp(steps) > 0.1 * usual_s:
        gap, end_s = np.r_[np.zeros(len(steps), bool), True], np.r_[time_s[1:], np.nan]
    else:
        gap = np.append(steps > max(_GAP_STEPS * usual_s, _GAP_S), True)
        end_s = np.where(gap, time_s + usual_s, np.roll(time_s, -1))
    last = gap | changes
    if np.isnan(end_s[-1]) and not changes[-2]:  # the last label is written again, to mark its end
        last[-2:] = True
    spans = {"zone": label.filter(last), "start_s": time_s[np.roll(last, 1)], "end_s": end_s[last]}
    return pl.DataFrame(spans, nan_to_null=True)


def until_the_next(moments: pl.DataFrame) -> pl.DataFrame:
    """Rows that mark moments, each lasting until the next one of its recording."""
    keys = [name for name in moments.columns if role_of(name) or name in ("task", "trial")]
    return moments.with_columns(end_s=pl.col("start_s").shift(-1).over(keys or pl.lit(0), order_by="start_s"))
