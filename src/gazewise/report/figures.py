"""The figures of a drive and of a study, as Matplotlib figures that need no display."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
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

_PANEL_IN = 4.3  # the text of a panel this wide is legible on a phone
_LABEL_CHARACTERS = 58  # fit across it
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


def _panels(height: float, lefts: Sequence[float], bottom: float, only: int | None) -> tuple[Figure, dict[int, Axes]]:
    """Panels side by side, with these margins in inches; or `only` one of them, which a page can place itself."""
    numbers = range(len(lefts)) if only is None else [only]
    figure, after = Figure((_PANEL_IN * len(numbers), height)), len(numbers) - 1
    return figure, {
        number: _axes(figure, at * _PANEL_IN + lefts[number], bottom, (after - at) * _PANEL_IN + 0.15, 0.3)
        for at, number in enumerate(numbers)
    }


def _short(name: str) -> str:
    return name if len(name) <= 22 else name[:21] + "\N{HORIZONTAL ELLIPSIS}"


def _room_for(names: Sequence[str]) -> float:
    return 0.2 + _CHARACTER_IN * max(len(_short(name)) for name in names)


@figure_style()
def gaze_figure(drive: DriveTables, only: int | None = None) -> Figure:
    """The gaze cloud over the cabin, as the tracker gave it and after calibration. One panel alone has no legend."""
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
    rows = -(-len(names) // int(2 * _PANEL_IN / (0.5 + _room_for(names)))) if only is None else 0
    bottom, height = 0.5 + 0.22 * rows, np.clip((_PANEL_IN - 0.7) * (high - low)[1] / (high - low)[0], 2.0, 3.2)
    figure, panels = _panels(bottom + height + 0.3, (0.55, 0.55), bottom, only)
    titles = f"Before: the tracker's {'gaze' if has_gaze else 'head'} angles", "After calibration"
    for panel, axes in panels.items():
        cloud, title = clouds[panel], titles[panel]
        for zone in drive.cabin.zones:
            colour = colours[zone.name]
            axes.add_patch(
                Polygon(zone.outline_deg, facecolor=(colour, 0.07), edgecolor=colour, linewidth=1.1, zorder=3)
            )
        for number, colour in enumerate(to_rgba_array(list(colours.values()), 0.45)):
            points = cloud[estimate.zone[seen] == number]
            axes.plot(*points.T, "o", color=colour, markersize=1.5, markeredgewidth=0, rasterized=True)
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), title=title, xlabel="Yaw (°, right is positive)")
        axes.set_ylabel("Pitch (°)", labelpad=0)
    if rows:
        handles, columns = [Patch(color=colours[name]) for name in names], -(-len(names) // rows)
        figure.legend(handles, list(map(_short, names)), loc="lower center", ncols=columns, handlelength=0.9)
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
        heights = np.where(share > 1e-9, np.maximum(share, 0.12 if lane.group in ("looks", "zones") else 1), 0)
        axes.axhspan(-row, 0.8 - row, color="#f4f6f8", linewidth=0)
        axes.stairs(0.8 * heights - row, edges_s / 60, baseline=-row, fill=True, color=lane.colour, linewidth=0)
    axes.set_yticks(0.4 - np.arange(len(lanes)), list(map(_short, names)))
    axes.set(xlim=(0, duration_s / 60), ylim=(0.9 - len(lanes), 0.9), xlabel="Time from the start (min)")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return figure


@figure_style()
def durations_figure(drive: DriveTables, only: int | None = None) -> Figure:
    """How long looks away from the road last: all together, and glances zone by zone."""
    away = drive.glances.filter(pl.col("role") != "road")
    names = [name for name in drive.cabin.labels if name in away["zone"]]
    figure, panels = _panels(max(2.6, 0.8 + 0.2 * len(names)), (0.55, _room_for(names or [""])), 0.5, only)
    if 0 in panels:
        _draw_looks(panels[0], drive)
    if 1 in panels:
        _draw_glances(panels[1], drive, names)
    return figure


def _draw_looks(axes: Axes, drive: DriveTables) -> None:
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


def _draw_glances(axes: Axes, drive: DriveTables, names: list[str]) -> None:
    colours = zone_colours(drive.cabin.labels)
    for row, name in enumerate(names):
        seconds = drive.glances.filter(zone=name)["duration_s"]
        low, first, median, third, high = np.percentile(seconds, [5, 25, 50, 75, 95])
        axes.plot([low, high], [row, row], color=colours[name], linewidth=1.2)
        axes.plot([first, third], [row, row], color=colours[name], linewidth=9, solid_capstyle="butt")
        axes.plot(median, row, "o", color="white", markeredgecolor=INK, markersize=4.5, markeredgewidth=0.8)
    axes.set_yticks(range(len(names)), list(map(_short, names)))
    axes.axvline(LONG_GLANCE_S, color=FAINT, linestyle="--", linewidth=0.8)
    axes.set(title="Glances by zone", xlabel="Duration (s): median, middle 50% and 90%")
    axes.set(ylim=(max(1, len(names)) - 0.4, -0.6), xlim=(0, max(2.5, axes.get_xlim()[1])))
    axes.grid(axis="x")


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
    room, side = _room_for(names), max(2.5, 0.27 * len(names))
    figure = Figure((room + 0.4 + 1.05 * side, 0.7 * room + 0.6 + side))
    axes = _axes(figure, room + 0.3, 0.7 * room + 0.3, 0.1, 0.3)
    edges = np.arange(len(names) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=_BLUES, vmin=0, vmax=100, edgecolors="#e3e7ec", linewidth=0.5)
    if len(names) <= 20:
        for row, column in np.argwhere(counts):
            share = shares[row, column]
            text, colour = f"{share:.0f}" if share >= 1 else "<1", "white" if share > 70 else INK
            axes.text(column, row, text, color=colour, ha="center", va="center")
    short = list(map(_short, names))
    axes.set_xticks(range(len(names)), short, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), short)
    axes.set(title=title, ylabel=rows, xlabel=columns, ylim=(edges[-1], edges[0]))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


@figure_style()
def study_figure(groups: Mapping[str, pl.DataFrame], column: str, title: str) -> Figure:
    """A dot for each row of each group, with their mean. Labels stand above the dots, and are never cut short."""
    labels = [textwrap.wrap(label, _LABEL_CHARACTERS) for label in groups]
    feet_in = np.cumsum([0.15 * len(lines) + 0.42 for lines in labels])
    figure = Figure((_PANEL_IN, feet_in[-1] + 0.6))
    axes = _axes(figure, 0.15, 0.3, 1.35, 0.3)
    for lines, foot_in, group in zip(labels, feet_in, groups.values(), strict=True):
        values, row = group[column].drop_nulls().to_numpy(), foot_in - 0.2
        spread = 0.07 * np.sin(2.4 * np.arange(len(values)))  # so that equal values do not hide each other
        dots = {"color": "#1d4f91", "alpha": 0.45, "markeredgewidth": 0, "rasterized": len(values) > 500}
        axes.plot(values, row + spread, "o", clip_on=False, **dots)  # type: ignore[arg-type]
        axes.vlines(values.mean() if len(values) else [], row - 0.11, row + 0.11, color=INK, zorder=3)
        axes.text(0, row - 0.13, "\n".join(lines), transform=axes.get_yaxis_transform(), va="bottom")
        mean = f"mean {values.mean():.{1 if column.endswith('pct') else 2}f}, " if len(values) else ""
        axes.text(1.03, row, f"{mean}n = {len(values)}", transform=axes.get_yaxis_transform(), va="center", color=FAINT)
    axes.set(title=title, ylim=(feet_in[-1], 0), yticks=[], xlim=(0, 1.03 * axes.get_xlim()[1]))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


DRIVE_FIGURES: dict[str, Callable[[DriveTables], Figure]] = dict(
    zip(FIGURES, (gaze_figure, timeline_figure, durations_figure, transitions_figure), strict=True)
)
