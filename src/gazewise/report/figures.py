"""The figures of a drive and of a study, as Matplotlib figures that need no display."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon

from gazewise.core.angles import wrap_deg
from gazewise.drive.results import FIGURES, WHOLE_DRIVE, DriveTables
from gazewise.files.output import atomic
from gazewise.glances.detect import off_road_glances
from gazewise.glances.measures import LONG_GLANCE_S
from gazewise.page.style import FAINT, INK, figure_style
from gazewise.report.colours import zone_colours
from gazewise.report.lanes import lanes_of

_CLOUD_POINTS = 9000  # more only darken the picture
_LONGEST_SHOWN_S = 5.0
_TIMELINE_STEPS = 1500
_BLUES = LinearSegmentedColormap.from_list("blues", ["#ffffff", "#9dc3e6", "#1d4f91"])
_CHARACTER_IN = 0.075  # fixed margins draw in half the time of a layout engine


def save_figure(figure: Figure, path: Path) -> None:
    """In the format of the path's suffix."""
    with figure_style(), atomic(Path(path)) as scratch:
        figure.savefig(scratch, dpi=200)


def _axes(figure: Figure, left: float, bottom: float, right: float, top: float) -> Axes:
    """With these margins, in inches."""
    width, height = figure.get_size_inches()
    return figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))


def _short(name: str) -> str:
    return name if len(name) <= 22 else name[:21] + "\N{HORIZONTAL ELLIPSIS}"


def _room_for(names: Sequence[str]) -> float:
    return 0.2 + _CHARACTER_IN * max(len(_short(name)) for name in names)


@figure_style()
def gaze_figure(drive: DriveTables) -> Figure:
    """The gaze cloud over the cabin, as the tracker gave it and after calibration."""
    log, estimate, colours = drive.log, drive.estimate, zone_colours(drive.cabin.labels)
    has_gaze = np.isfinite(log.gaze_deg[:, 0]).any()
    raw_deg = log.gaze_deg if has_gaze else log.head_deg
    seen = np.flatnonzero(np.isfinite(raw_deg[:, 0] + estimate.direction_deg[:, 0]))
    seen = seen[:: 1 + len(seen) // _CLOUD_POINTS]
    clouds = _in_one_piece(raw_deg[seen]), estimate.direction_deg[seen]
    corners = np.vstack([zone.outline_deg for zone in drive.cabin.zones])
    extent = np.vstack([corners, *(np.percentile(cloud, [0.3, 99.7], axis=0) for cloud in clouds if len(cloud))])
    low, high = extent.min(axis=0) - 5, extent.max(axis=0) + 5

    names = drive.cabin.labels[:-1]
    columns = min(len(names), int(10.4 / (0.45 + _room_for(names))))
    rows = -(-len(names) // columns)
    bottom, panel = 0.6 + 0.2 * rows, 4.65
    height = np.clip(panel * (high - low)[1] / (high - low)[0], 2.2, 4)
    figure = Figure((10.8, bottom + height + 0.3))
    titles = f"Before: the tracker's {'gaze' if has_gaze else 'head'} angles", "After calibration"
    for left, cloud, title in zip((0.6, 5.95), clouds, titles, strict=True):
        axes = _axes(figure, left, bottom, 10.8 - left - panel, 0.3)
        for zone in drive.cabin.zones:
            colour = colours[zone.name]
            axes.add_patch(
                Polygon(zone.outline_deg, facecolor=(colour, 0.07), edgecolor=colour, linewidth=1.1, zorder=3)
            )
        for number, colour in enumerate(to_rgba_array(list(colours.values()), 0.45)):
            points = cloud[estimate.zone[seen] == number]
            axes.plot(*points.T, "o", color=colour, markersize=1.7, markeredgewidth=0, rasterized=True)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), title=title, xlabel="Yaw (°, right is positive)")
        axes.set_ylabel("Pitch (°)", labelpad=0)
    handles = [Patch(color=colours[name]) for name in names]
    figure.legend(handles, list(map(_short, names)), loc="lower center", ncols=-(-len(names) // rows), handlelength=0.9)
    return figure


def _in_one_piece(angles_deg: np.ndarray) -> np.ndarray:
    """A cloud around 180 degrees would otherwise be torn in two."""
    middle = np.angle(np.exp(1j * np.radians(angles_deg)).sum(axis=0), deg=True)
    return middle + wrap_deg(angles_deg - middle)


@figure_style()
def timeline_figure(drive: DriveTables) -> Figure:
    """Zones, alerts and lost data over time. A zone's bar is as high as its share of that moment."""
    lanes, duration_s = lanes_of(drive), max(drive.measures["duration_s"][0], 1e-3)
    names = [lane.name for lane in lanes]
    figure = Figure((10.8, 0.6 + 0.24 * len(lanes)))
    axes = _axes(figure, _room_for(names), 0.5, 0.2, 0.1)
    edges_s = np.linspace(0, duration_s, _TIMELINE_STEPS + 1)
    for row, lane in enumerate(lanes):
        share = lane.share(edges_s)
        heights = np.where(share > 1e-9, np.maximum(share, 0.12 if lane.group == "zones" else 1), 0)
        axes.axhspan(-row, 0.8 - row, color="#f4f6f8", linewidth=0)
        axes.stairs(0.8 * heights - row, edges_s / 60, baseline=-row, fill=True, color=lane.colour, linewidth=0)
    axes.set_yticks(0.4 - np.arange(len(lanes)), list(map(_short, names)))
    axes.set(xlim=(0, duration_s / 60), ylim=(0.9 - len(lanes), 0.9), xlabel="Time from the start (min)")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return figure


@figure_style()
def durations_figure(drive: DriveTables) -> Figure:
    """How long looks away from the road last: all together, and glances zone by zone."""
    colours = zone_colours(drive.cabin.labels)
    away = drive.glances.filter(pl.col("role") != "road").partition_by("zone", as_dict=True)
    names = [name for name in drive.cabin.labels if (name,) in away]
    figure = Figure((10.8, max(2.8, 0.8 + 0.2 * len(names))))

    axes = _axes(figure, 0.6, 0.5, 5.6, 0.3)
    seconds = off_road_glances(drive.glances)["duration_s"].to_numpy()
    edges_s = np.linspace(0, _LONGEST_SHOWN_S + 0.2, 27)
    counts = np.histogram(np.minimum(seconds - 1e-4, _LONGEST_SHOWN_S + 0.1), edges_s)[0]
    shades = np.where(edges_s[1:] > LONG_GLANCE_S + 0.1, "#c8553d", "#6b7c93").tolist()
    axes.bar(edges_s[:-1] + 0.1, counts, 0.18, color=shades)
    axes.set_xticks([0, 1, 2, 3, 4, _LONGEST_SHOWN_S + 0.1], [*"01234", "over 5"])
    axes.set(title="Looks away from the road", xlabel="Duration (s)", ylabel="Looks", xlim=(0, edges_s[-1] + 0.1))
    axes.set_ylim(0, 1.05 * max(4, counts.max()))
    axes.yaxis.get_major_locator().set_params(integer=True, nbins=5)  # type: ignore[call-arg]
    axes.grid(axis="y")
    axes.axvline(LONG_GLANCE_S, color=FAINT, linestyle="--", linewidth=0.8)

    axes = _axes(figure, 5.5 + _room_for(names or [""]), 0.5, 0.1, 0.3)
    for row, name in enumerate(names):
        low, first, median, third, high = np.percentile(away[name,]["duration_s"], [5, 25, 50, 75, 95])
        axes.plot([low, high], [row, row], color=colours[name], linewidth=1.2)
        axes.plot([first, third], [row, row], color=colours[name], linewidth=9, solid_capstyle="butt")
        axes.plot(median, row, "o", color="white", markeredgecolor=INK, markersize=4.5, markeredgewidth=0.8)
    axes.set_yticks(range(len(names)), list(map(_short, names)))
    axes.axvline(LONG_GLANCE_S, color=FAINT, linestyle="--", linewidth=0.8)
    axes.set(title="Glances by zone", xlabel="Duration (s): median, quartiles, 5th to 95th percentile")
    axes.set(ylim=(max(1, len(names)) - 0.4, -0.6), xlim=(0, max(2.5, axes.get_xlim()[1])))
    axes.grid(axis="x")
    return figure


def transitions_figure(drive: DriveTables) -> Figure:
    """Where the eyes go next, in per cent of the moves that leave each zone."""
    moves = drive.transitions.filter(task=WHOLE_DRIVE).select("from_zone", "to_zone", "transitions")
    used = {*moves["from_zone"], *moves["to_zone"], "road"}
    names = [name for name in drive.cabin.labels if name in used]
    counts = np.zeros((len(names), len(names)))
    for origin, target, count in moves.rows():
        counts[names.index(origin), names.index(target)] = count
    return _matrix_figure(counts, names, "Next zone (% of each row)", "From", "To")


def confusion_figure(matrix: np.ndarray, labels: Sequence[str], title: str = "") -> Figure:
    """Counts of frames, coded zone by estimated zone, shown in per cent of each row."""
    used = np.flatnonzero(matrix.any(axis=0) | matrix.any(axis=1))
    names = [labels[number] for number in used.tolist()]
    return _matrix_figure(matrix[np.ix_(used, used)], names, title or "Frames (% of each row)", "Coded", "Estimated")


@figure_style()
def _matrix_figure(counts: np.ndarray, names: Sequence[str], title: str, rows: str, columns: str) -> Figure:
    shares = 100 * counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    room, side = _room_for(names), max(3.0, 0.28 * len(names))
    figure = Figure((room + 0.4 + 1.25 * side, 0.7 * room + 0.6 + side))
    axes = _axes(figure, room + 0.3, 0.7 * room + 0.3, 0.1, 0.3)
    edges = np.arange(len(names) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=_BLUES, vmin=0, vmax=100, edgecolors="#e3e7ec", linewidth=0.5)
    if len(names) <= 20:
        for row, column in np.argwhere(counts):
            share = shares[row, column]
            text, colour = f"{share:.0f}" if share >= 1 else "<1", "white" if share > 70 else INK
            axes.text(column, row, text, color=colour, ha="center", va="center", size=8)
    short = list(map(_short, names))
    axes.set_xticks(range(len(names)), short, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), short)
    axes.set(title=title, ylabel=rows, xlabel=columns, ylim=(edges[-1], edges[0]))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


@figure_style()
def study_figure(measures: pl.DataFrame) -> Figure:
    """A dot for each drive in each task, with their mean."""
    by = [name for name in ("task", "condition") if name in measures.columns]
    groups = measures.partition_by(by, as_dict=True)
    groups = dict(list(groups.items())[:30])
    names = [", ".join(str(part) for part in key if part is not None) for key in groups]
    figure, room = Figure((10.8, 0.9 + 0.4 * len(names))), _room_for(names)
    width = (10.8 - room) / 2
    panels = {"off_road_pct": "Eyes off the road (% of known time)", "mean_off_road_s": "Mean look away (s)"}
    for index, (column, title) in enumerate(panels.items()):
        axes = _axes(figure, room + index * width, 0.35, (1 - index) * width + 0.35, 0.35)
        for row, group in enumerate(groups.values()):
            values = group[column].drop_nulls().to_numpy()
            spread = 0.25 * np.sin(2.4 * np.arange(len(values)))  # so that equal values do not hide each other
            axes.plot(
                values, row + spread, "o", color="#1d4f91", alpha=0.45, markeredgewidth=0, rasterized=len(values) > 500
            )
            axes.vlines(values.mean() if len(values) else [], row - 0.35, row + 0.35, color=INK, zorder=3)
        axes.set_yticks(range(len(names)), [""] * len(names) if index else list(map(_short, names)))
        axes.set(title=title, ylim=(len(names) - 0.5, -0.5), xlim=(0, 1.08 * axes.get_xlim()[1]))
        axes.grid(axis="x")
    return figure


DRIVE_FIGURES: dict[str, Callable[[DriveTables], Figure]] = dict(
    zip(FIGURES, (gaze_figure, timeline_figure, durations_figure, transitions_figure), strict=True)
)
