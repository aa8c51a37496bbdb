"""The index page of a study."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.drive.estimate import ALL_IS_WELL
from gazewise.drive.results import WHOLE_DRIVE
from gazewise.formats.recordings import columns_for
from gazewise.page.shell import clock, write_page
from gazewise.report.colours import zone_colours
from gazewise.report.methods import counted, known_looks

_LEVELS = ("failed", "poor", "fair", "unrated", "good")  # worst first
_MOST_REASONS, _MOST_PAIRS, _MOST_GROUPS = 5, 3, 30
_ALL, _MOVING = "Whole drives", "Drives in motion"
_CHARTS = {"off_road_pct": "Eyes off the road (% of known time)", "mean_off_road_s": "Mean look away (s)"}


def write_index(
    path: Path, summaries: Mapping[str, Any], errors: Mapping[str, str], measures: pl.DataFrame, nhtsa: pl.DataFrame,
    methods: str,
) -> None:  # fmt: skip
    """`summaries` are those of the drives and `errors` those of the failed logs, by the names of their folders."""
    levels = Counter([*(summary["verdict"]["level"] for summary in summaries.values()), *["failed"] * len(errors)])
    conditions = nhtsa.columns[1 : nhtsa.columns.index("participants")] if len(nhtsa) else []
    pooled = measures.filter(pl.col("verdict") != "poor")
    drives = [summary for summary in summaries.values() if summary["verdict"]["level"] != "poor"]
    groups, charts = _groups(pooled, conditions), []
    if len(drives) > 1:
        from gazewise.report.figures import study_figure

        shown = dict(list(groups.items())[:_MOST_GROUPS])
        charts = [(study_figure(shown, column, title), title) for column, title in _CHARTS.items()]
    whole = measures.filter(task=WHOLE_DRIVE)
    about = [name for name in (*columns_for("person", whole.columns), *conditions) if whole[name].count()]
    confidence = _mean_confidence(drives)
    write_page(
        path,
        Path(__file__).with_name("templates") / "study.html",
        title=path.parent.name or "A study",
        subtitle="The tables are in study.csv and study_zones.csv, beside this page.",
        levels=[level for level in _LEVELS if level in levels],
        headline="Verdicts on the drives: " + ", ".join(f"{levels[x]} {x}" for x in reversed(_LEVELS) if x in levels),
        reasons=_reasons(summaries, errors, drives),
        confidence=confidence,
        colours=zone_colours(list(confidence)),
        key_figures=_key_figures(len(summaries), groups),
        charts=charts,
        groups_left_out=max(0, len(groups) - _MOST_GROUPS),
        nhtsa=nhtsa.select(name for name in nhtsa.columns if not name.endswith("_pct")),
        summaries=summaries,
        errors=errors,
        about=about,
        described={log: values for log, *values in whole.select("log", *about).rows()},
        has_stops=_MOVING in groups,
        remarks={name: _remark(summary) for name, summary in summaries.items()},
        methods=methods.splitlines(),
    )


def _reasons(summaries: Mapping[str, Any], errors: Mapping[str, str], drives: list[Any]) -> list[str]:
    """The gravest doubts, with the rest left to the table."""
    reasons = list(errors.values())
    for level in ("poor", "fair"):
        doubted = {name: each["verdict"] for name, each in summaries.items() if each["verdict"]["level"] == level}
        reasons += [f"{name} ({level}): {verdict['reasons'][0]}" for name, verdict in doubted.items()]
    if (more := len(reasons) - _MOST_REASONS) > 1:
        reasons[_MOST_REASONS:] = [f"{more:,} more are in the table of drives."]
    pairs = Counter(" and ".join(pair) for drive in drives for pair in drive["verdict"]["confusable"])
    if pairs:
        named = "; ".join(f"{pair}, in {counted(count, 'drive')}" for pair, count in pairs.most_common(_MOST_PAIRS))
        reasons.append(f"Zones that may be mistaken for each other most often: {named}.")
    return reasons + list(filter(None, [known_looks(summaries.values())]))


def _remark(summary: Mapping[str, Any]) -> str:
    said = [reason for reason in summary["verdict"]["reasons"] if reason != ALL_IS_WELL]
    said += [f"Rows left out: {summary['rows']['left_out']:,}."] if summary["rows"]["left_out"] else []
    return " ".join(filter(None, [*said, known_looks([summary])]))


def _mean_confidence(drives: list[Any]) -> dict[str, float]:
    table = pl.DataFrame([drive["verdict"]["zone_confidence"] for drive in drives], infer_schema_length=None)
    return table.mean().row(0, named=True) if table.width else {}


def _groups(pooled: pl.DataFrame, conditions: list[str]) -> dict[str, pl.DataFrame]:
    """The rows of the charts, by label: all drives, then each task and condition."""
    whole = pooled.filter(task=WHOLE_DRIVE)
    groups = {_ALL: whole}
    if (whole["moving_s"] < whole["duration_s"] - 1).any():
        moving = whole.with_columns(pl.col(f"moving_{name}").alias(name) for name in (*_CHARTS, "unknown_pct"))
        moving = moving.drop_nulls("off_road_pct").with_columns(duration_s="moving_s")
        groups = {_MOVING: moving} | groups if len(moving) else groups
    order = {task: place for place, task in enumerate(pooled["task"].unique(maintain_order=True))}
    grouped = pooled.group_by("task", *conditions, maintain_order=True)
    for (task, *values), rows in sorted(grouped, key=lambda group: order[group[0][0]]):
        named = [f"{name} {value}" for name, value in zip(conditions, values, strict=True) if value is not None]
        if named or task != WHOLE_DRIVE:
            groups[", ".join([_ALL if task == WHOLE_DRIVE else f"Task {task}", *named])] = rows
    return groups


def _key_figures(analysed: int, groups: dict[str, pl.DataFrame]) -> list[tuple[object, str, str]]:
    whole = groups[_ALL]
    duration_s, unknown_s = whole.select("duration_s", "unknown_s").sum().row(0)
    pooled = f"the {counted(len(whole), 'drive')} not rated poor" if len(whole) < analysed else "all drives"
    figures: list[tuple[object, str, str]] = [
        (analysed, "drives analysed", "#drives"),
        (clock(duration_s), f"recorded in {pooled}", "#drives"),
        (f"{100 * unknown_s / duration_s:.1f}%" if duration_s else None, "of that time unknown", "#drives"),
    ]
    for label, words in ((_MOVING, "in motion"), (_ALL, "over whole drives")):
        if label in groups and len(shares := groups[label]["off_road_pct"].drop_nulls()):
            said = f"eyes off the road {words}: the mean of {counted(len(shares), 'drive')}, each counted once"
            figures.append((f"{shares.to_numpy().mean():.1f}%", said, "#spread" if len(whole) > 1 else "#drives"))
    return figures
