"""One frame of a live source, from a JSON line or a Smart Eye Pro packet, read as `read_log` would read its row."""

import json
import math
import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.files.numbers import BLANKS
from gazewise.files.streams import MAX_LINE_BYTES
from gazewise.files.tables import name_key
from gazewise.formats.column_maps import Clock, Columns, built_in_map
from gazewise.formats.log_checks import MAX_ANGLE_DEG, MAX_QUALITY

_KINDS = ("gaze", "head")
_NAMES = ("time_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_quality", "head_yaw_deg", "head_pitch_deg", "speed_mps")
_BY_KEY = {name_key(name): name for name in _NAMES}


class Sample(NamedTuple):
    time_s: float
    gaze: tuple[float, float] | None
    quality: float | None
    head: tuple[float, float] | None
    speed_mps: float | None = None


def _angles(yaw: float, pitch: float) -> tuple[float, float] | None:
    return (yaw, pitch) if abs(yaw) <= MAX_ANGLE_DEG and abs(pitch) <= MAX_ANGLE_DEG else None


def _quality(value: float) -> float | None:
    if value > MAX_QUALITY:
        raise InputError(f"the gaze quality is {value:g}, but must be 0 to 1")
    return None if math.isnan(value) else min(1.0, max(0.0, value))


class LineReader:
    """JSON objects with a log's column names. A value that is null or left out is lost."""

    def __init__(self) -> None:
        self._knows_names = False

    def __call__(self, line: bytes | str) -> Sample:
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"the line is longer than {MAX_LINE_BYTES:,} bytes")
        try:
            written = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError("the line is not JSON" if line.strip() else "the line is empty") from None
        if not isinstance(written, dict):
            raise InputError('the line is not a JSON object such as {"time_s": 0.0, "gaze_yaw_deg": 4.2, ...}')
        values = {_BY_KEY.get(name_key(key)) if len(key) < 40 else None: value for key, value in written.items()}
        time_s, gaze_yaw, gaze_pitch, quality, head_yaw, head_pitch, speed = (
            _number(name, values.get(name)) for name in _NAMES
        )
        if math.isnan(time_s):
            raise InputError("the line has no time_s")
        if not self._knows_names:  # or else misnamed angles would pass for a driver who is never seen
            self._knows_names = any(f"{kind}_yaw_deg" in values and f"{kind}_pitch_deg" in values for kind in _KINDS)
            if not self._knows_names and values.keys() - {"time_s", "gaze_quality", "speed_mps"}:
                raise InputError("the line needs gaze_yaw_deg and gaze_pitch_deg, or head_yaw_deg and head_pitch_deg")
        return Sample(time_s, _angles(gaze_yaw, gaze_pitch), _quality(quality), _angles(head_yaw, head_pitch), speed)


def _number(name: str, value: object) -> float:
    if value is None or (isinstance(value, str) and value.strip().lower() in BLANKS):
        return math.nan
    try:
        if isinstance(value, bool):
            raise TypeError
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is not a number") from None
    return number if math.isfinite(number) else math.nan


_PACKET, _SUB_PACKET = struct.Struct(">4sHH"), struct.Struct(">HH")
# A sub-packet's id, its layout, and its columns in a text log.
_FIELDS = {
    0x01: (">I", ["FrameNumber"]),
    0x03: (">Q", ["TimeStamp"]),
    0x05: (">d", ["FrameRate"]),
    0x09: (">Q", ["RealTimeClock"]),
    0x11: (">d", ["HeadPositionQ"]),
    0x16: (">d", ["HeadHeading"]),
    0x17: (">d", ["HeadPitch"]),
    0x19: (">d", ["HeadRotationQ"]),
    0x3F: (">I", ["Blink"]),
}
for _kind, _vector, _heading in (
    ("", 0x21, 0x29),
    ("Filtered", 0x30, 0x36),
    ("Estimated", 0x81, 0x83),
    ("FilteredEstimated", 0x91, 0x93),
):
    _FIELDS[_vector] = (">3d", [f"{_kind}GazeDirection.{axis}" for axis in "xyz"])
    _FIELDS[_vector + 1] = (">d", [f"{_kind}GazeDirectionQ"])
    _FIELDS[_heading] = (">d", [f"{_kind}GazeHeading"])
    _FIELDS[_heading + 1] = (">d", [f"{_kind}GazePitch"])


def unpack_packet(packet: bytes) -> dict[str, float]:
    """The known fields of a Smart Eye Pro packet, by their names in a text log."""
    try:
        magic, kind, length = _PACKET.unpack_from(packet)
        if (magic, kind) != (b"SEPD", 4):
            raise InputError("this is not a Smart Eye Pro data packet")
        fields: dict[str, float] = {}
        start = _PACKET.size
        while start < len(packet):
            number, size = _SUB_PACKET.unpack_from(packet, start)
            start += _SUB_PACKET.size + size
            if number in _FIELDS:
                layout, names = _FIELDS[number]
                fields.update(zip(names, struct.unpack(layout, packet[start - size : start]), strict=True))
        if not start == len(packet) == _PACKET.size + length:
            raise struct.error
    except struct.error:
        raise InputError("the packet is cut short, or its lengths do not add up") from None
    return fields


class PacketReader:
    """Smart Eye Pro packets, through the same column map as its text logs."""

    def __init__(self) -> None:
        self._clock: Clock | None = None
        self._maps = lru_cache(maxsize=8)(lambda names: built_in_map("smarteye").narrowed(names.__contains__))

    def __call__(self, packet: bytes) -> Sample:
        fields = unpack_packet(packet)
        parts = self._maps(frozenset(fields))
        if not (parts.gaze or parts.head):
            raise InputError("the packet has no gaze or head angles; send GazeHeading, GazePitch and GazeDirectionQ")
        columns = {name: np.array([value if math.isfinite(value) else np.nan], float) for name, value in fields.items()}
        self._clock = self._clock or _first_clock(parts.time, columns)
        time_s = self._clock.seconds(columns).item() if self._clock and self._clock.column in fields else math.nan
        if not math.isfinite(time_s):
            raise InputError("the packet has no clock; send TimeStamp, or FrameNumber and FrameRate")
        with np.errstate(all="ignore"):
            gaze, head = (
                _angles(*each[0].degrees(columns)[0].tolist()) if each else None for each in (parts.gaze, parts.head)
            )
        quality = parts.gaze[0].quality_of(columns) if parts.gaze else None
        return Sample(time_s, gaze, None if quality is None else _quality(quality.item()), head)


def _first_clock(clocks: list[Clock], columns: Columns) -> Clock | None:
    """The first that is set, with its rate fixed at this packet's."""
    for clock in clocks:
        rate_hz = columns[clock.rate_hz].item() if isinstance(clock.rate_hz, str) else None
        if (rate_hz is None or rate_hz >= 1) and not np.isnan(clock.seconds(columns)):
            return clock.model_copy(update={"rate_hz": rate_hz})
    return None
