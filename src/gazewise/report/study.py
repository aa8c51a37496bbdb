"""The index page of a study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.drive.results import WHOLE_DRIVE
from gazewise.page.shell import clock, write_page

_LEVELS = ("poor", "fair", "unrated", "good")  # worst first


def write_index(
    path: Path, summaries: Mapping[str, Any], errors: Sequence[str], measures: pl.DataFrame, nhtsa: pl.DataFrame
) -> None:
    """`summaries` are those of the drives, by the names of their folders."""
    levels = Counter(summary["verdict"]["level"] for summary in summaries.values())
    headline = ", ".join(f"{levels[level]} {level}" for level in reversed(_LEVELS) if level in levels)
    doubts = [
        f"{name}: {each['verdict']['reasons'][0]}"
        for name, each in summaries.items()
        if each["verdict"]["level"] == "poor"
    ]
    measures = measures.filter(pl.col("verdict") != "poor")
    whole = measures.filter(task=WHOLE_DRIVE)
    duration_s, unknown_s, off_road_s = whole.select("duration_s", "unknown_s", "off_road_s").sum().row(0)
    known_s = duration_s - unknown_s
    spread = None
    if len(whole) > 1:
        from gazewise.report.figures import study_figure

        spread = study_figure(measures)
    write_page(
        path,
        Path(__file__).with_name("templates") / "study.html",
        title=path.parent.name or "A study",
        subtitle="The tables are in study.csv and study_zones.csv, beside this page.",
        level="failed" if errors else next(level for level in _LEVELS if level in levels),
        headline=f"Verdicts on the drives: {headline}" + (f"; {len(errors)} failed" if errors else ""),
        reasons=[*errors, *doubts],
        key_figures=[
            (len(summaries), "drives analysed"),
            (clock(duration_s), "recorded, poor drives aside" if doubts else "recorded"),
            (f"{100 * off_road_s / known_s:.1f}%" if known_s > 0 else None, "eyes off the road"),
            (f"{100 * unknown_s / duration_s:.1f}%" if duration_s else None, "of the time unknown"),
        ],
        summaries=summaries,
        spread=spread,
        nhtsa=nhtsa.select(name for name in nhtsa.columns if not name.endswith("_pct")),
    )
