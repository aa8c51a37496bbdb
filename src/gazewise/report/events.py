"""The events behind a drive's figures, as lists whose times lead to the timeline."""

from typing import NamedTuple
from urllib.parse import quote

import polars as pl

from gazewise.drive.results import DriveTables
from gazewise.glances.detect import TIME_TOLERANCE_S, off_road_glances
from gazewise.glances.measures import LONG_GLANCE_S
from gazewise.page.shell import stopwatch
from gazewise.report.lanes import ALERT_NAMES, LOOKS_AWAY, Lane

_FEWEST_LISTED, _MOST_LISTED = 10, 50


class Events(NamedTuple):
    rows: pl.DataFrame  # with `start`, as text from the drive's start
    links: dict[str, list[str]]  # for that column


def events_of(table: pl.DataFrame, origin_s: float, lane: pl.Expr) -> Events:
    """`start` takes the place of the table's `start_s` and `end_s`. The timeline's script reads the links."""
    places = table.select(pl.col("start_s", "end_s") - origin_s, lane.alias("lane")).rows()
    starts = pl.Series([stopwatch(start_s) for start_s, _, _ in places], dtype=pl.String)
    links = [f"#at={start_s:.3f},{end_s:.3f},{quote(name)}" for start_s, end_s, name in places]
    rows = table.with_columns(start_s=starts).drop("end_s").rename({"start_s": "start"})
    return Events(rows, {"start": links})


def longest_looks(glances: pl.DataFrame, origin_s: float) -> Events:
    """The longest looks away, and all that are long, with the zones that each went to."""
    looks = off_road_glances(glances).sort("duration_s", descending=True, maintain_order=True)
    long = (looks["duration_s"] > LONG_GLANCE_S + TIME_TOLERANCE_S).sum()
    looks = looks.head(min(max(int(long), _FEWEST_LISTED), _MOST_LISTED))
    first, stop = (glances["start_s"].search_sorted(looks[edge], "left") for edge in ("start_s", "end_s"))
    zones = [", ".join(dict.fromkeys(glances["zone"][a:b])) for a, b in zip(first, stop, strict=True)]
    looks = looks.select("start_s", "end_s", "duration_s", zones=pl.Series(zones, dtype=pl.String), cut="cut")
    return events_of(looks, origin_s, pl.lit(LOOKS_AWAY))


def longest_spells(lanes: list[Lane], name: str) -> Events:
    """Those of the data's lane with this name, if there is one."""
    spans_s = [span for lane in lanes if (lane.group, lane.name) == ("data", name) for span in lane.spans_s.tolist()]
    spells = pl.DataFrame(spans_s, {"start_s": float, "end_s": float}, orient="row")
    spells = spells.with_columns(duration_s=pl.col("end_s") - pl.col("start_s"))
    return events_of(spells.sort("duration_s", descending=True, maintain_order=True).head(5), 0, pl.lit(name))


def every_alert(drive: DriveTables, origin_s: float) -> Events:
    names, places = pl.col("alert").replace(ALERT_NAMES), pl.col("place").str.replace("_", "-")
    return events_of(drive.alerts.select("start_s", "end_s", names, "duration_s", places), origin_s, pl.col("alert"))
