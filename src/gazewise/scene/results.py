"""A scene's results, and the folder that holds them.

summary.json is removed first and written last, so a folder that has one is complete.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.core.views import Viewable
from gazewise.files.exports import write_json, write_table
from gazewise.files.output import claimed
from gazewise.scene.areas import Finding, find_leader, measure_areas
from gazewise.scene.attention import Sightlines
from gazewise.scene.behaviour import STANDING_MPS, walking_share
from gazewise.scene.coverage import count_walkers
from gazewise.scene.heads import Heads
from gazewise.scene.model import Directions, SceneModel
from gazewise.scene.site import Area

SUMMARY_VERSION = 1
MODEL_FILE = "model.npz"
SCENE_FILES = ("summary.json", "directions.csv", "areas.csv", "looks.csv", "report.html", "directions.mp4")


@dataclass(frozen=True, eq=False, repr=False)
class SceneResult(Viewable):
    """What `analyze_scene` found. `directions`, `areas` and `looks` are Polars tables.

    Attributes:
        heads: The tracked heads.
        model: The model that was learned or given.
        estimate: Each crop's direction and spread, as arrays.
        outlines: The site's areas, in metres.
        notes: Doubts about this footage. `warnings` has the model's too.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> result = gazewise.analyze_scene(heads, method="poster")
        >>> result
        <SceneResult: ... crops of 20 tracks, method poster>
        >>> result.save("square")
    """

    heads: Heads
    model: SceneModel
    estimate: Directions
    outlines: tuple[Area, ...] = ()  # in metres
    notes: tuple[str, ...] = ()  # on this footage; the model has its own warnings

    @cached_property
    def directions(self) -> pl.DataFrame:
        """A row for each crop, in order of track and time."""
        heads = self.heads
        columns = {"track": heads.track, "time_s": heads.time_s, **self.estimate._asdict()}
        columns |= {"walking_deg": heads.walking_deg, "speed_mps": heads.speed_mps}
        if heads.image_px is not None:
            columns |= {"x_px": heads.image_px[:, 0], "y_px": heads.image_px[:, 1]}
        if heads.ground_m is not None:
            columns |= {"x_m": heads.ground_m[:, 0], "y_m": heads.ground_m[:, 1]}
        if heads.hidden is not None:
            columns["hidden"] = heads.hidden.astype(np.int8)
        return pl.DataFrame(columns, nan_to_null=True).cast({pl.Float32: pl.Float64})

    @property
    def sightlines(self) -> Sightlines | None:
        heads = self.heads
        if heads.ground_m is None:
            return None
        walking_deg = np.where(walking_share(heads.speed_mps) > 0.5, heads.walking_deg, np.nan)
        return Sightlines(heads.track, heads.time_s, heads.span_s, heads.ground_m, *self.estimate[:2], walking_deg)

    @cached_property
    def _measures(self) -> tuple[pl.DataFrame, pl.DataFrame] | tuple[None, None]:
        lines = self.sightlines
        return measure_areas(lines, self.outlines) if lines and self.outlines else (None, None)

    @property
    def areas(self) -> pl.DataFrame | None:
        """For each area, how many people looked and for how long, from the most to the least against chance."""
        return self._measures[0]

    @property
    def finding(self) -> Finding | None:
        """Which area drew most, or that this cannot be told."""
        return None if self.areas is None else find_leader(self.areas)

    @property
    def looks(self) -> pl.DataFrame | None:
        """Each look at an area."""
        return self._measures[1]

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.model.warnings + self.notes

    @cached_property
    def summary(self) -> dict[str, Any]:
        heads = self.heads
        return {
            "format_version": SUMMARY_VERSION,
            "method": self.model.method,
            "crops": len(heads),
            "tracks": len(np.unique(heads.track)),
            "walkers": count_walkers(heads),
            "standing_pct": round(100 * float(np.mean(heads.speed_mps < STANDING_MPS)), 1),
            "hidden_pct": round(100 * float(np.mean(~heads.is_visible)), 1),
            "median_spread_deg": round(float(np.median(self.estimate.spread_deg)), 1),
            "drew_most": self.finding and self.finding.leader,
            "warnings": list(self.warnings),
        }

    def save(self, folder: str | Path, *, report: bool = True) -> None:
        """Write the tables, `summary.json`, the model and the report, as `gazewise scene` does.

        Args:
            folder: Where to write. An earlier scene's results there are replaced.
            report: Whether to write `report.html`.
        """
        folder = Path(folder)
        check_folder(folder)
        with claimed(folder):
            discard_scene(folder)
            with writing_scene(self, folder, folder.resolve().name if report else None):
                self.model.save(folder / MODEL_FILE)

    def _headline(self) -> str:
        return f"{self.heads._headline()}, {self.model._headline()}"

    def _details(self) -> list[str | pl.DataFrame | None]:
        return [*self.warnings, self.areas, self.directions]


def check_folder(folder: Path) -> None:
    """Before any long work: can results go here, without replacing another kind's?"""
    if (folder / "frames.csv").exists():
        raise InputError(f"{folder} holds a drive's results; choose another folder")
    if not next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists()).is_dir():
        raise InputError(f"{folder} is a file, or inside one; give a folder for the output")


def discard_scene(folder: Path) -> None:
    """Before any work, so that an earlier run's results cannot pass for those of one that fails."""
    for name in SCENE_FILES:
        (folder / name).unlink(missing_ok=True)


@contextmanager
def writing_scene(result: SceneResult, folder: Path, title: str | None) -> Iterator[None]:
    """Write the tables and, given a title, the report. Let the block add the rest, then seal the folder."""
    short = result.directions.with_columns(
        pl.col("^.*_deg$").round(2) % 360, pl.col("^.*_px$").round(1), pl.col("^.*_(m|mps)$").round(3)
    )
    write_table(short, folder / "directions.csv")
    for name, table in (("areas.csv", result.areas), ("looks.csv", result.looks)):
        if table is not None:
            write_table(table.with_columns(pl.col(pl.Float64).round(3)), folder / name)
    if title:
        from gazewise.scene.report import write_scene_report

        write_scene_report(result, folder / "report.html", title)
    yield
    write_json(result.summary, folder / "summary.json")
