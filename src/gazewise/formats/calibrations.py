"""Saved calibrations and saved live trackers, as JSON. In arrays, null is a lost value."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin, Role, Zone
from gazewise.drive.calibration import Calibration
from gazewise.drive.live import Follower, Progress
from gazewise.drive.model.changes import MEMORY_SAMPLES
from gazewise.drive.model.follow import COUNT
from gazewise.drive.model.sampling import NEVER_S
from gazewise.drive.model.signals import ROW_WIDTH, are_samples
from gazewise.files.output import atomic

Pair = tuple[float, float]
Row = Annotated[list[float | None], Field(min_length=ROW_WIDTH, max_length=ROW_WIDTH)]


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="null")


class _StoredCalibration(_Stored):
    format: Literal["gazewise calibration"]
    version: Literal[1]
    source: str
    offset_deg: Pair
    gain: Pair
    tilt_deg: float
    learned_zones: dict[str, Pair]
    assumed_zones: tuple[str, ...]
    memory: Annotated[list[Row], Field(min_length=1, max_length=MEMORY_SAMPLES)]


class _StoredZone(_Stored):
    name: str
    outline_deg: Annotated[list[Pair], Field(min_length=3)]
    role: Role
    share: Annotated[float, Field(gt=0)]


class _StoredTracker(_Stored):
    format: Literal["gazewise tracker"]
    version: Literal[1]
    cabin: str
    zones: list[_StoredZone]
    mirrored: bool
    earlier: list[Row]
    samples: list[Row]
    arrays: dict[Literal["belief", "clock", "history", "pull", "stay"], list[float | None]]
    counts: dict[Literal["fitted", "next_fit", "next_check", "change"], Annotated[int, Field(ge=0)]]
    warm: bool


Stored = TypeVar("Stored", bound=_Stored)


def write_calibration(calibration: Calibration, path: str | Path) -> None:
    """Save a calibration, to start that driver's next drive from."""
    content = calibration.describe() | {"memory": calibration.memory.round(4).tolist()}
    _write(_StoredCalibration.model_validate({"format": "gazewise calibration", "version": 1} | content), path)


def read_calibration(source: str | Path | Calibration) -> Calibration:
    """A calibration saved by `write_calibration`, `gazewise drive` or `gazewise stream`."""
    if isinstance(source, Calibration):
        return source
    with about(source):
        stored = _read(_StoredCalibration, source, "calibration")
        described = stored.model_dump(exclude={"format", "version", "memory"})
        return Calibration(**described, memory=_samples(stored.memory))


def write_tracker(follower: Follower, mirrored: bool, path: str | Path) -> None:
    now, cabin = follower.progress, follower.cabin
    stored = _StoredTracker(
        format="gazewise tracker",
        version=1,
        cabin=cabin.name,
        zones=[
            _StoredZone(name=zone.name, outline_deg=zone.outline_deg.tolist(), role=zone.role, share=zone.share)
            for zone in cabin.zones
        ],
        mirrored=mirrored,
        earlier=now.earlier.tolist(),
        samples=now.samples[: int(now.clock[COUNT])].tolist(),
        arrays={name: getattr(now, name).ravel().tolist() for name in ("belief", "clock", "history", "pull", "stay")},
        counts={name: getattr(now, name) for name in ("fitted", "next_fit", "next_check", "change")},
        warm=now.warm,
    )
    _write(stored, path)


def read_tracker(path: str | Path) -> tuple[Follower, bool]:
    """The follower, and whether its camera is mirrored."""
    with about(path):
        stored = _read(_StoredTracker, path, "saved tracker")
        zones = tuple(
            Zone.polygon(zone.name, np.array(zone.outline_deg), zone.role, zone.share) for zone in stored.zones
        )
        now = Progress(np.zeros(len(zones) + 1, np.float32), _samples(stored.earlier), warm=stored.warm)
        for counter, value in stored.counts.items():
            setattr(now, counter, value)
        count = len(stored.samples)
        if not max(now.fitted, now.change) <= count < min(now.next_fit, now.next_check) or now.next_fit > len(
            now.samples
        ):
            raise InputError("its counts of samples do not agree; start a new tracker")
        for name, values in stored.arrays.items():
            array = np.array(values, float)
            is_wild = (np.abs(array) > -NEVER_S).any() or (name != "history" and np.isnan(array).any())
            if is_wild or array.size != getattr(now, name).size:
                raise InputError(f"its {name} is damaged; start a new tracker")
            getattr(now, name).flat = array
        now.samples[:count], now.clock[COUNT] = _samples(stored.samples), count
        return Follower(Cabin(stored.cabin, zones), now), stored.mirrored


def _samples(rows: list[Row]) -> np.ndarray:
    samples = np.array(rows, float).reshape(-1, ROW_WIDTH)
    if not are_samples(samples):
        raise InputError("its samples are damaged; make it again from a drive")
    return samples


def _write(stored: _Stored, path: str | Path) -> None:
    with atomic(Path(path)) as scratch:
        scratch.write_text(stored.model_dump_json(), encoding="utf-8")


def _read(shape: type[Stored], path: str | Path, what: str) -> Stored:
    try:
        return shape.model_validate_json(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the {what}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",):
            raise InputError(f"this {what} is from a later gazewise; upgrade to read it") from None
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"not a {what} that gazewise wrote ({place}: {first['msg']})") from None
