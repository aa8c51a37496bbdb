"""The options of a drive or a study, read and checked once, and shared out among its logs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import Doubt
from gazewise.drive.face.seats import Side
from gazewise.drive.methods import DEFAULT_METHOD, check_method
from gazewise.files.tables import Source, is_path
from gazewise.formats.cabins import read_cabin
from gazewise.formats.matching import match_rows
from gazewise.formats.recordings import Recording
from gazewise.formats.vehicle import read_vehicle, vehicle_files
from gazewise.glances.alerts import AlertRules
from gazewise.pipeline.labelled import overlaid, read_known
from gazewise.pipeline.sources import PathLike, files_among, name_of

if TYPE_CHECKING:
    from gazewise.drive.estimator.calibration import Calibration
    from gazewise.drive.estimator.known import Lesson
    from gazewise.drive.thesis.models import TrainedModel
    from gazewise.formats.column_maps import MapSource

_DATED_S = 1e8  # a clock this far on tells the date, and so which drive


class DriveKeywords(TypedDict, total=False):
    """The keywords of `analyze_drive`, for a type checker, where another function passes them on."""

    method: str
    live: bool
    mirrored: bool
    calibration: "PathLike | Calibration | None"
    model: "PathLike | TrainedModel | None"
    column_map: "MapSource | None"
    windows: Source
    alert_rules: AlertRules | None
    rate_hz: float | None
    driver_side: Side | None
    vehicle: Source
    vehicle_map: "MapSource | None"
    known: Source


@dataclass(frozen=True, eq=False)
class DriveOptions:
    """The options of `analyze_drive`, with their files read and checked."""

    cabin: Cabin
    method: str
    live: bool
    mirrored: bool
    calibration: "Calibration | None"
    model: "TrainedModel | None"
    column_map: "MapSource | None"
    windows: pl.DataFrame | None
    alert_rules: AlertRules
    named: dict[str, str | None] = field(default_factory=dict)  # where those came from, for the summary
    inputs: tuple[Path, ...] = ()
    rate_hz: float | None = None
    driver_side: Side | None = None
    vehicle: pl.DataFrame | None = None
    known: pl.DataFrame | None = None
    given_known: pl.DataFrame | None = None  # one recording's known looks, before its answers were added
    matched: dict[str, str] = field(default_factory=dict)  # for one recording: which rows of each table it has
    window_keys: tuple[str, ...] = ()  # and the columns by which its windows were found
    lessons: "tuple[Lesson, ...]" = ()  # from the known looks of the participant's other drives
    doubts: tuple[Doubt, ...] = ()  # that the study's other drives raise

    @classmethod
    def load(
        cls,
        cabin: PathLike | Cabin = "sedan",
        *,
        method: str = DEFAULT_METHOD,
        live: bool = False,
        mirrored: bool = False,
        calibration: "PathLike | Calibration | None" = None,
        model: "PathLike | TrainedModel | None" = None,
        column_map: "MapSource | None" = None,
        windows: Source = None,
        alert_rules: AlertRules | None = None,
        rate_hz: float | None = None,
        driver_side: Side | None = None,
        vehicle: Source = None,
        vehicle_map: "MapSource | None" = None,
        known: Source = None,
    ) -> "DriveOptions":
        check_method(method, live=live, start=calibration, model=model, known=known)
        given = {"starting_calibration": calibration, "model": model, "column_map": column_map, "windows": windows}
        given |= {"vehicle": vehicle, "vehicle_map": vehicle_map, "known": known}
        named = {name: None if source is None else name_of(source) or "given" for name, source in given.items()}
        inputs = files_among(cabin, *given.values())
        if is_path(vehicle) and Path(vehicle).is_dir():
            inputs += files_among(*vehicle_files(Path(vehicle)))
        if vehicle is None and vehicle_map is not None:
            raise InputError("a map of the vehicle's columns needs the vehicle's file; give that too")
        start: Any = calibration
        trained: Any = model
        if is_path(start):
            from gazewise.drive.stored.calibrations import read_calibration

            start = read_calibration(start)
        if is_path(trained):
            from gazewise.drive.stored.models import read_model

            trained = read_model(trained)
        if windows is not None:
            from gazewise.formats.windows import read_windows

            windows = read_windows(windows)
        column_map = next(iter(files_among(column_map)), column_map)
        rules = alert_rules or AlertRules()
        loaded = cls(
            read_cabin(cabin), method, live, mirrored, start, trained, column_map, windows, rules, named, inputs
        )
        signals = None if vehicle is None else read_vehicle(vehicle, vehicle_map)
        if known is not None:
            loaded = replace(loaded, known=read_known(known, loaded.cabin))
        return replace(loaded, rate_hz=rate_hz, driver_side=driver_side, vehicle=signals)

    def shared_out(self, recordings: Sequence[Recording]) -> "list[DriveOptions]":
        """The options for each recording, with only its own rows of each table."""
        own = [self] * len(recordings)
        for name in ("windows", "vehicle", "known"):
            if (table := getattr(self, name)) is None:
                continue
            with about(name if self.named.get(name) == "given" else self.named.get(name)):
                match = match_rows(table, recordings)
                is_undated = name == "known" or (name == "vehicle" and table["time_s"][0] < _DATED_S)
                if is_undated and len(own) > 1 and not match.columns:
                    raise InputError("nothing in it says which log each row is for; add a 'log' column")
            for index, (each, share) in enumerate(zip(own, match.shares, strict=True)):
                changes: dict[str, Any] = {name: share, "matched": each.matched | {name: match.describe(index)}}
                changes |= {"window_keys": tuple(match.columns)} if name == "windows" else {}
                own[index] = replace(each, **changes)
        return [replace(each, given_known=each.known) for each in own]

    def answered(self, answers: pl.DataFrame) -> "DriveOptions":
        """One recording's options with its rows of the results' known.csv, which win over other known looks."""
        matched = {name: rows for name, rows in self.matched.items() if name != "answers"}
        if answers.is_empty():
            return replace(self, known=self.given_known, matched=matched)
        looks = answers.select("zone", "start_s", "end_s")
        known = looks if self.given_known is None else overlaid(self.given_known, looks)
        return replace(self, known=known, matched=matched | {"answers": f"{len(looks):,} in known.csv"})
