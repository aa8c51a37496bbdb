"""A scene's report. Its only pictures are averages over many people."""

from pathlib import Path

import numpy as np
from matplotlib.colors import Normalize, TwoSlopeNorm
from matplotlib.figure import Figure

from gazewise.page.shell import write_page
from gazewise.page.style import FAINT, INK, PALETTE, figure_style
from gazewise.scene import areas, attention
from gazewise.scene.behaviour import STANDING_MPS, WALKING_MPS
from gazewise.scene.directions import error_deg
from gazewise.scene.results import SceneResult

FEWEST_AVERAGED = 20  # tracks behind each average head, so that it is nobody's
PATH_POINTS = 4000
WALKING, STANDING = PALETTE[0], PALETTE[1]


def write_scene_report(result: SceneResult, path: Path, title: str) -> None:
    summary = result.summary
    with figure_style():
        figures = {
            "average_heads": average_heads_figure(result),
            "compass": compass_figure(result),
            "curve": curve_figure(result) if result.model.curve else None,
            "attention": attention_figure(result),
        }
    thresholds = {
        "eye_margin_deg": areas.EYE_MARGIN_DEG,
        "widest_spread_deg": attention.VAGUEST_DEG,
        "shortest_look_s": areas.SHORTEST_LOOK_S,
        "longest_break_s": areas.LONGEST_BREAK_S,
        "reach_in_metres": {area.name: area.reach_m for area in result.outlines},
    }
    write_page(
        path,
        Path(__file__).with_suffix(".html"),
        title=title,
        subtitle=f"Where people look, by the {summary['method']} method",
        rating=rate_scene(result),
        summary=summary,
        areas=result.areas,
        thresholds=thresholds,
        fewest_averaged=FEWEST_AVERAGED,
        look_range_m=(attention.MAP_NEAR_M, attention.MAP_FAR_M),
        **figures,
    )


def rate_scene(result: SceneResult) -> tuple[str, str, tuple[str, ...]]:
    """The badge, the headline and its reasons. Whoever outlined areas asked which draws most, so that leads."""
    warnings, finding = result.warnings, result.finding
    doubts = len(warnings) + bool(finding and finding.leader is None)
    headline = "Read these directions with care" if warnings else "The scene had enough walkers, going enough ways"
    return ("good", "fair", "poor")[min(doubts, 2)], finding.sentence if finding else headline, warnings


def average_heads(result: SceneResult) -> dict[int, np.ndarray]:
    """The mean crop for each of twelve directions, of one crop per track. Those with few tracks are left out."""
    heads, averages = result.heads, {}
    for direction_deg in range(0, 360, 30):
        rows = np.flatnonzero(error_deg(result.estimate.appearance_deg, np.array(direction_deg)) < 15)
        rows = rows[heads.is_visible[rows]]
        _, first, counts = np.unique(heads.track[rows], return_index=True, return_counts=True)
        if len(first) >= FEWEST_AVERAGED:
            averages[direction_deg] = heads.crops[rows[first + counts // 2]].mean(0)
    return averages


def average_heads_figure(result: SceneResult) -> Figure | None:
    averages = average_heads(result)
    if not averages:
        return None
    figure = Figure(figsize=(10, 1.2), layout="constrained")
    darkest, brightest = np.min(list(averages.values())), np.max(list(averages.values()))
    for axes, direction_deg in zip(figure.subplots(1, 12), range(0, 360, 30), strict=True):
        axes.set_axis_off()
        if direction_deg in averages:
            axes.imshow((averages[direction_deg] - darkest) / max(1, brightest - darkest), interpolation="bilinear")
            axes.set_title(f"{direction_deg}°", loc="center")
    return figure


def compass_figure(result: SceneResult) -> Figure:
    heads, estimate = result.heads, result.estimate
    walks, stands = heads.speed_mps > WALKING_MPS, heads.speed_mps < STANDING_MPS
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    edges = np.linspace(0, 360, 25)
    for place, (name, rows, colour) in enumerate([("Walkers", walks, WALKING), ("People standing", stands, STANDING)]):
        rose = figure.add_subplot(1, 3, place + 1, projection="polar")
        seconds = np.histogram(estimate.direction_deg[rows], edges, weights=heads.span_s[rows])[0]
        rose.bar(np.radians(edges[:-1]), seconds, np.radians(edges[1]), align="edge", color=colour, edgecolor="white")
        rose.set(title=f"{name}: {seconds.sum():,.0f} s", yticks=[], xticks=np.radians([0, 90, 180, 270]))
        rose.set_xticklabels(["right", "away", "left", "near"])
    axes = figure.add_subplot(1, 3, 3)
    counts = np.histogram2d(estimate.appearance_deg[walks], heads.walking_deg[walks], [edges, edges])[0]
    axes.imshow(counts / np.maximum(counts.sum(0), 1), origin="lower", extent=(0, 360, 0, 360), cmap="Blues")
    ticks = range(0, 361, 90)
    axes.set(title="Crop against heading", xlabel="Walking (°)", ylabel="Appearance (°)", xticks=ticks, yticks=ticks)
    return figure


def curve_figure(result: SceneResult) -> Figure:
    seen, taught_deg, unseen_deg = np.array(result.model.curve).T
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(seen / 1000, taught_deg, "o-", color=WALKING, label="walkers it learned from")
    if np.isfinite(unseen_deg).any():
        axes.plot(seen / 1000, unseen_deg, "o-", color=STANDING, label="walkers held out")
    axes.axhline(90, color=FAINT, linestyle=":", label="guessing")
    axes.set(xlabel="Thousands of crops studied", ylabel="Mean gap (°)", ylim=(0, 100), xlim=(0, None))
    axes.legend(loc="lower left", ncols=3)
    return figure


def attention_figure(result: SceneResult) -> Figure | None:
    lines = result.sightlines
    found = attention.map_attention(lines) if lines else None
    if not lines or not found:
        return None
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    places = lines.ground_m[:: -(-len(lines.track) // PATH_POINTS)]
    panels = (
        ("Seconds of looking per m²", found.seconds_per_m2, "YlOrRd", Normalize(0)),
        (
            "Times as much as by chance",
            found.times_chance,
            "RdBu_r",
            TwoSlopeNorm(1, 0, max(2, found.times_chance.max())),
        ),
    )
    for axes, (title, values, colours, scale) in zip(figure.subplots(1, 2), panels, strict=True):
        figure.colorbar(axes.imshow(values, colours, scale, origin="lower", extent=found.extent_m), shrink=0.7)
        axes.scatter(*places.T, s=1, color=INK, alpha=0.25, linewidths=0, rasterized=True)
        axes.set(title=title, xlim=found.extent_m[:2], ylim=found.extent_m[2:])
        axes.set(xlabel="To the image's right (m)", ylabel="Away from the camera (m)")
        for area in result.outlines:
            axes.plot(*np.r_[area.outline, area.outline[:1]].T, "o-", color=INK, linewidth=2, markersize=3)
            axes.annotate(area.name, tuple(area.outline.mean(0)), (6, 6), textcoords="offset points", weight="bold")
    return figure
