"""Fitting a column map to the names of a table or a message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from gazewise.core.angles import turned_by_head
from gazewise.core.errors import InputError
from gazewise.files.header import Header, without_unit
from gazewise.files.tables import Rows, Table
from gazewise.files.units import name_key
from gazewise.formats.column_maps import BUILT_IN_MAPS, KINDS, SIGNALS, ColumnMap, built_in_map
from gazewise.formats.map_parts import Clock, Columns, Condition, Losable, Part, Values, condition

# Names that look like one of ours, and what ours is called.
_LOOKALIKES = {
    "gaze": (r"gaze(yaw|pitch|heading)", "gaze_yaw_deg and gaze_pitch_deg"),
    "head": (r"head(pose|rot|rotation)?(yaw|pitch|heading)", "head_yaw_deg and head_pitch_deg"),
    "quality": (r"(gaze|eye)?(quality|qual|confidence|conf|validity|valid)$", "gaze_quality"),
    "speed": (r"(vehicle|veh|car|ego|can|gps)?(speed|velocity)(?!limit)", "speed_mps, speed_kmh or speed_mph"),
    "yaw_rate": (r"(vehicle|veh|car|ego|can)?yawrate", "yaw_rate_dps"),
    "steering": (r"steer", "steering_deg"),
    "eye_openness": (r"(left|right)?eye(lid)?open", "eye_openness"),
}


@dataclass(frozen=True, eq=False)
class Layout:
    """The parts of a map that a header has: every such clock, and the first of each other kind."""

    header: Header
    parts: ColumnMap

    @classmethod
    def of(cls, header: Header, full: ColumnMap, rate_hz: float | None = None) -> "Layout":
        """The vehicle's signals and the eyes' may be under our own names, beside any tracker's."""
        if rate_hz is not None and not 0 < rate_hz < np.inf:
            raise InputError(f"the frame rate must be above 0, not {rate_hz}")
        found: dict[str, Any] = {}
        for kind in KINDS:
            ours = getattr(built_in_map("gazewise"), kind) if kind in SIGNALS and kind not in full.written else []
            present = (part for part in [*ours, *getattr(full, kind)] if has_columns(header, part))
            found[kind] = list(present)[: None if kind == "time" else 1]
        rate = {"rate_hz": rate_hz or full.rate_hz}
        found["time"] = [clock.model_copy(update=rate) if clock.lacks_rate else clock for clock in found["time"]]
        return cls(header, full.model_copy(update=found))

    @cached_property
    def row_conditions(self) -> list[Condition]:
        return list(map(condition, self.parts.keep_when))

    @cached_property
    def texts(self) -> list[str]:
        losses = [each for _, part in self.parts.parts() if isinstance(part, Losable) for each in part.conditions]
        tested = [each.column for each in losses + self.row_conditions if isinstance(each.value, str)]
        return [name for name in dict.fromkeys(tested) if self.header.has(name)]

    @cached_property
    def numbers(self) -> dict[str, str | None]:
        """Each with the unit in which it is wanted."""
        units = {name: unit for _, part in self.parts.parts() for name, unit in part.units.items()}
        names = self.parts.columns + [each.column for each in self.row_conditions]
        return {
            name: units.get(name)
            for name in names
            if name not in self.texts and self.header.locate(name, units.get(name))
        }

    @cached_property
    def declared(self) -> set[str]:
        """The columns whose unit the user wrote."""
        own = [part for kind, part in self.parts.parts() if kind in self.parts.written]
        return {name for part in own if "unit" in part.model_fields_set for name in part.needed}

    def read(self, table: Table, texts: Sequence[str] = ()) -> tuple[Rows, dict[str, np.ndarray]]:
        """The rows that the map picks, and their columns as its parts take them."""
        rows = table.read(self.numbers, dict.fromkeys([*self.texts, *texts]), declared=self.declared, recording=True)
        if rows.data.is_empty():
            raise InputError("there are no rows under the header")
        columns = {name: rows.data[name].to_numpy() for name in self.numbers}
        columns |= {name: rows.data[name].fill_null("").str.to_lowercase().to_numpy() for name in self.texts}
        if not self.row_conditions:
            return rows, columns
        if not (keep := self.picks(columns)).any():
            raise InputError(f"no row has {' and '.join(self.parts.keep_when)}; correct the column map")
        rows.left_out["not picked by the map"] = int((~keep).sum())
        return rows.filter(keep), {name: values[keep] for name, values in columns.items()}

    def picks(self, columns: Columns) -> Values:
        picked = True
        for each in self.row_conditions:
            picked = picked & (each.column in columns and each.holds(columns))
        return picked

    def signals(self, columns: Columns) -> dict[str, Values]:
        """By their names in a log."""
        return {name: part.values(columns) for name, part in self._signal_parts}

    @cached_property
    def _signal_parts(self) -> list[tuple[str, Any]]:
        return [(name, part) for kind, name in SIGNALS.items() for part in getattr(self.parts, kind)]

    def in_cabin_frame(self, gaze_deg: np.ndarray, head_deg: np.ndarray, columns: Columns) -> np.ndarray:
        """Gaze that is relative to the head is lost whenever the head is."""
        roll_deg = self.parts.head[0].roll_deg(columns) if self.parts.head else 0.0
        return turned_by_head(gaze_deg, head_deg, roll_deg)

    @property
    def is_relative_to_head(self) -> bool:
        return any(gaze.relative_to_head for gaze in self.parts.gaze)

    def require(self, full: ColumnMap) -> None:
        """A clock, all that the user wrote, and the other half of any half pair of angles must be there."""
        for kind in KINDS:
            choices, chosen = getattr(full, kind), getattr(self.parts, kind)
            missing: list[tuple[str, str | None]] = []
            if kind in full.written and chosen:
                either = getattr(chosen[0], "qualities", [])  # one of these is enough
                spare = either if any(name in self.numbers for name in either) else []
                missing = [(name, None) for name in chosen[0].optional if name not in [*self.numbers, *spare]]
            elif choices and not chosen:
                nearest = max(choices, key=lambda part: _resemblance(self.header, part))
                is_begun = kind in ("gaze", "head", "eye") and _resemblance(self.header, nearest)
                if kind == "time" or kind in full.written or is_begun:
                    missing = [(name, nearest.units.get(name)) for name in nearest.needed]
            for name, unit in missing:
                self.header.column(name, unit)
        for each in self.row_conditions:
            self.header.column(each.column)
        if self.is_relative_to_head and not self.parts.head:
            raise InputError("gaze that is relative to the head needs the head's angles; add [head] to the column map")

    def notes(self) -> list[str]:
        """On each column that looks like one of ours and is not read."""
        used = {kind for kind, _ in self.parts.parts()}
        used |= {"quality" for gaze in self.parts.gaze if not self.numbers.keys().isdisjoint(gaze.qualities)}
        used |= set() if self.parts.gaze else {"quality"}
        if not (unused := tuple(kind for kind in _LOOKALIKES if kind not in used)):
            return []
        read = {name_key(name) for name in [*self.numbers, *self.texts]}
        found = ((name, _lookalike(unused).match(name_key(name))) for name in self.header.names)
        return [
            f"column {name!r} is not read; to use it, call it {_LOOKALIKES[like.lastgroup or ''][1]}, or give a map"
            for name, like in found
            if like and name_key(name) not in read
        ]


@cache
def _lookalike(kinds: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{kind}>{_LOOKALIKES[kind][0]})" for kind in kinds))


def has_columns(header: Header, part: Part) -> bool:
    units = part.units
    return all(header.locate(name, units.get(name)) for name in part.needed)


def _resemblance(header: Header, part: Part) -> int:
    """How many of its columns are there, even with no unit, which must not pass for no column."""
    units = part.units
    return sum(bool(header.locate(name, units.get(name)) or header.has(without_unit(name))) for name in part.needed)


def best_map(header: Header, maps: Sequence[ColumnMap]) -> ColumnMap | None:
    """The first that has a clock and a direction in the header, or else the one with the most angles there."""
    if len(maps) == 1 and maps[0].written:
        if not (maps[0].gaze or maps[0].head):
            raise InputError("its column map needs [gaze] or [head]")
        return maps[0]
    maps = [each for each in maps if len(maps) == 1 or header.has(*each.recognised_by)]
    for each in maps:
        if all(any(has_columns(header, part) for part in choices) for choices in (each.time, each.gaze + each.head)):
            return each
    best = max(maps, key=lambda each: (angles_found(header, each), len(each.recognised_by)))
    return best if angles_found(header, best) else None


def angles_found(header: Header, candidate: ColumnMap) -> int:
    return max((_resemblance(header, part) for part in (*candidate.gaze, *candidate.head)), default=0)


def expected_names(maps: Sequence[ColumnMap]) -> Sequence[str]:
    return maps[0].columns if len(maps) == 1 else _built_in_names()


@cache
def _built_in_names() -> tuple[str, ...]:
    return tuple(name for each in BUILT_IN_MAPS for name in built_in_map(each).columns)


def clock_times(clocks: Sequence[Clock], columns: Columns) -> np.ndarray:
    """Seconds by the first clock that runs: Smart Eye writes zeros for one that is not set."""
    for clock in clocks:
        time_s = clock.seconds(columns)
        if time_s[-1] > time_s[0] or np.fmax.reduce(time_s) > np.fmin.reduce(time_s):
            return time_s
    if len(time_s) > 1 or np.isnan(time_s := clocks[0].seconds(columns)).all():
        refuse_no_rate(clocks)
    if np.isnan(time_s := clocks[0].seconds(columns)).all():
        raise InputError(f"column '{clocks[0].column}' holds no times")
    return time_s


def refuse_no_rate(clocks: Sequence[Clock]) -> None:
    for clock in clocks:
        if clock.lacks_rate:
            raise InputError(
                f"its only clock is '{clock.column}', which counts frames; give the frame rate with --rate-hz, or as "
                "rate_hz in a column map"
            )
