"""One frame of a live source, from a JSON line or a Smart Eye Pro packet, read as `read_log` would read its row."""

import json
import logging
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gazewise.core.angles import wrap_deg
from gazewise.core.errors import InputError
from gazewise.drive.log import MAX_SHARE
from gazewise.files.header import Header
from gazewise.files.numbers import BLANKS, element_of
from gazewise.files.streams import MAX_LINE_BYTES
from gazewise.files.units import convert
from gazewise.formats.column_maps import ColumnMap, MapSource, candidate_maps
from gazewise.formats.layouts import Layout, best_map, refuse_no_rate
from gazewise.formats.log_checks import MAX_ANGLE_DEG
from gazewise.formats.map_parts import Clock, Columns, Direction
from gazewise.formats.packets import unpack_packet


class Sample(NamedTuple):
    """None is a value that is lost or was not sent."""

    time_s: float
    gaze: tuple[float, float] | None
    quality: float | None
    head: tuple[float, float] | None
    speed_mps: float | None = None
    yaw_rate_dps: float | None = None
    steering_deg: float | None = None
    eye_openness: float | None = None


class _Field(NamedTuple):
    name: str  # in the map
    key: str  # in the message
    element: int | None
    units: tuple[str, str] | None  # as written and as wanted, where they differ
    may_be_flag: bool  # true or false, which no angle or time is


class _Plan(NamedTuple):
    """How to read messages with one set of keys."""

    layout: Layout
    numbers: list[_Field]
    texts: dict[str, str]


class _Reader:
    """Messages through a column map. The first that has angles settles which map, and which clock."""

    NO_ANGLES: str
    NO_CLOCK: str

    def __init__(self, column_map: "MapSource | None" = None, rate_hz: float | None = None) -> None:
        self._maps = candidate_maps(column_map)
        self._rate_hz = self._maps[0].rate_hz if rate_hz is None else rate_hz
        self._map: ColumnMap | None = None
        self._clock: Clock | None = None
        self._plan = lru_cache(maxsize=32)(self._make_plan)
        self._noted: set[str] = set()
        Layout.of(Header([]), best_map(Header([]), self._maps) or self._maps[0], rate_hz)  # bad options fail at once

    def read(self, fields: Mapping[str, Any]) -> Sample | None:
        """None for a message that the map does not pick."""
        layout, numbers, texts = self._plan(tuple(fields))
        columns: dict[str, Any] = {name: _text(fields[key]) for name, key in texts.items()}
        for name, key, element, units, may_be_flag in numbers:
            value = _number(key, fields[key] if element is None else _element(fields[key], element), may_be_flag)
            columns[name] = convert(value, *units) if units else value
        parts = layout.parts
        if not layout.picks(columns):
            return None
        if any(face.id is not None and columns[face.needed[0]] != face.id for face in parts.face):
            return None
        time_s = self._seconds(parts.time, columns)
        gaze, head = _angles(parts.gaze, columns), _angles(parts.head, columns)
        if layout.is_relative_to_head:
            turned = layout.in_cabin_frame(np.array(gaze), np.array(head), columns) if gaze and head else None
            gaze = None if turned is None or np.isnan(turned).any() else (float(turned[0]), float(turned[1]))
            head = head and tuple(wrap_deg(np.array(head)).tolist())
        quality = _share("gaze quality", parts.gaze[0].quality_of(columns)) if parts.gaze else None
        signals = layout.signals(columns)
        speed, yaw_rate, steering = (_known(signals.get(name)) for name in Sample._fields[4:7])
        openness = _share("eye openness", signals.get("eye_openness"))
        return Sample(time_s, gaze, quality, head, speed, yaw_rate, steering, openness)

    def _make_plan(self, keys: tuple[str, ...]) -> _Plan:
        header = Header(keys)
        full = self._map or best_map(header, self._maps) or self._maps[0]
        layout = Layout.of(header, full, self._rate_hz)
        numbers = []
        for name, unit in layout.numbers.items():
            column = header.column(name, unit)
            written = unit and header.unit_of(column, unit, declared=name in layout.declared)
            units = (written, unit) if written and unit and written != unit else None
            numbers.append(_Field(name, keys[column.index_in_table], column.element, units, unit in (None, "share")))
        texts = {name: keys[header.column(name).index_in_table] for name in layout.texts}
        if self._map is None:  # or else misnamed angles would pass for a driver who is never seen
            if layout.parts.gaze or layout.parts.head:
                layout.require(full.model_copy(update={"time": [], "written": full.written - {"time"}}))
                self._map = full
                self._plan.cache_clear()
            elif self._expects_angles(len(keys) - len(numbers) - len(texts), header) and not full.keep_when:
                raise InputError(self.NO_ANGLES)
        for note in set(layout.notes()) - self._noted if len(self._noted) < 20 else ():
            self._noted.add(note)
            logging.getLogger("gazewise").warning(note)
        return _Plan(layout, numbers, texts)

    def _expects_angles(self, unread: int, header: Header) -> bool:
        return unread > header.has("gaze_quality")

    def _seconds(self, clocks: list[Clock], columns: Columns) -> float:
        if self._clock is None:
            if self._rate_hz:  # one message cannot show that a clock stands still, but the user's rate does
                clocks = sorted(clocks, key=lambda clock: clock.unit != "frames")
            self._clock = next((each.steady(columns) for each in clocks if np.isfinite(each.seconds(columns))), None)
        if self._clock is None:
            refuse_no_rate(clocks)
        time_s = float(self._clock.seconds(columns)) if self._clock and self._clock.column in columns else math.nan
        if not math.isfinite(time_s):
            raise InputError(self.NO_CLOCK.format(column=(self._map or self._maps[0]).time[0].column))
        return time_s


class LineReader(_Reader):
    """JSON objects with a log's column names. A value that is null or left out is lost."""

    NO_ANGLES = "the line needs gaze_yaw_deg and gaze_pitch_deg, or head_yaw_deg and head_pitch_deg, or a map's names"
    NO_CLOCK = "the line has no {column}"

    def __call__(self, line: bytes | str) -> Sample | None:
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"the line is longer than {MAX_LINE_BYTES:,} bytes")
        try:
            written = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError("the line is not JSON" if line.strip() else "the line is empty") from None
        if not isinstance(written, dict):
            raise InputError('the line is not a JSON object such as {"time_s": 0.0, "gaze_yaw_deg": 4.2, ...}')
        return self.read(written)


class PacketReader(_Reader):
    """Smart Eye Pro packets, under the names of its text logs."""

    NO_ANGLES = "the packet has no gaze or head angles; send GazeHeading, GazePitch and GazeDirectionQ"
    NO_CLOCK = "the packet has no clock; send TimeStamp, or FrameNumber and FrameRate"

    def __init__(self, column_map: "MapSource | None" = None, rate_hz: float | None = None) -> None:
        super().__init__("smarteye" if column_map is None else column_map, rate_hz)

    def __call__(self, packet: bytes) -> Sample | None:
        with np.errstate(all="ignore"):
            return self.read(unpack_packet(packet))

    def _expects_angles(self, unread: int, header: Header) -> bool:
        return True


def _angles(choices: Any, columns: Columns) -> Any:
    if not choices:
        return None
    part: Direction = choices[0]
    yaw, pitch, lost = part.degrees(columns)
    return None if lost or abs(yaw) > MAX_ANGLE_DEG or abs(pitch) > MAX_ANGLE_DEG else (float(yaw), float(pitch))


def _known(value: Any) -> float | None:
    return None if value is None or value != value else float(value)


def _share(name: str, value: Any) -> float | None:
    if (share := _known(value)) is None:
        return None
    if share > MAX_SHARE:
        raise InputError(f"the {name} is {share:g}, but must be 0 to 1")
    return min(1.0, max(0.0, share))


def _text(value: object) -> str:
    return "" if value is None else str(value).strip().lower()


def _element(vector: object, element: int) -> object:
    if isinstance(vector, str):
        return element_of(pl.Series([vector.encode(errors="replace").decode()]), element).item()
    return vector[element] if isinstance(vector, list) and element < len(vector) else None


def _number(name: str, value: Any, may_be_flag: bool) -> float:
    if value is None or (isinstance(value, str) and value.strip().lower() in BLANKS):
        return math.nan
    try:
        if isinstance(value, bool) and not may_be_flag:
            raise TypeError
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is not a number") from None
    return number if math.isfinite(number) else math.nan
