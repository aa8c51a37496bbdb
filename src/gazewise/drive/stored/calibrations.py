"""Saved calibrations and saved live trackers, as JSON. In arrays, null is a lost value."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin, Role, Zone
from gazewise.drive.estimator.calibration import Calibration
from gazewise.drive.estimator.frames import LARGEST_VALUE, NEVER_S, SAMPLE, UNTOLD, Record
from gazewise.drive.estimator.live import MOST_TICKS, PROGRESS, LiveEstimator, new_progress
from gazewise.drive.estimator.memory import MEMORY_TICKS, TICKS_PER_S
from gazewise.files.output import atomic

# A row of ticks in version 2: time, gaze (2), head (2), and then these fields.
FIELDS = ("quality", "speed_mps", "yaw_rate_dps", "fixation_s", "noise_deg", "stay", "known")
USUAL_NOISE_DEG = 1.5  # for the ticks of version 1, which did not record it
# A tracker saved with other inner records goes on from its ticks alone.
LAYOUT = hashlib.sha256(str(PROGRESS.descr).encode()).hexdigest()[:12]

Pair = tuple[float, float]
Numbers = list[float | None]
Version = Literal[1, 2]


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="null")


class _StoredCalibration(_Stored):
    format: Literal["gazewise calibration"]
    version: Version
    source: str
    offset_deg: Pair
    gain: Pair
    tilt_deg: float
    learned_zones: dict[str, Pair]
    assumed_zones: tuple[str, ...]
    memory: Annotated[list[Numbers], Field(min_length=1, max_length=MEMORY_TICKS)]


class _StoredZone(_Stored):
    name: str
    outline_deg: Annotated[list[Pair], Field(min_length=3)]
    role: Role
    share: Annotated[float, Field(gt=0)]


class _StoredTracker(_Stored):
    format: Literal["gazewise tracker"]
    version: Version
    cabin: str
    zones: list[_StoredZone]
    mirrored: bool
    earlier: list[Numbers]
    samples: list[Numbers]
    warm: bool
    layout: str | None = None
    progress: Numbers = Field(default_factory=list)


Stored = TypeVar("Stored", bound=_Stored)


def write_calibration(calibration: Calibration, path: str | Path) -> None:
    """Save a calibration, as `calibration.save(path)` does.

    Args:
        calibration: The calibration.
        path: The JSON file to write.

    Examples:
        >>> result = gazewise.analyze_drive(gazewise.simulate_drive(minutes=1).log)
        >>> gazewise.write_calibration(result.calibration, "driver.json")
    """
    content = calibration.describe() | {"memory": _rows(calibration.memory).round(4).tolist()}
    _write(_StoredCalibration.model_validate({"format": "gazewise calibration", "version": 2} | content), path)


def read_calibration(source: str | Path | Calibration) -> Calibration:
    """Open a saved calibration.

    Args:
        source: A file from `Calibration.save`, `gazewise drive` or `gazewise stream`, of any earlier release too.

    Returns:
        The calibration.

    Examples:
        >>> gazewise.analyze_drive(gazewise.simulate_drive(minutes=1).log).save("first", report=False)
        >>> gazewise.read_calibration("first/calibration.json").source
        'gaze'
    """
    if isinstance(source, Calibration):
        return source
    with about(source):
        stored = _read(_StoredCalibration, source, "calibration")
        described = stored.model_dump(exclude={"format", "version", "memory"})
        return Calibration(**described, memory=_ticks(stored.memory, stored.version))


def write_tracker(estimator: LiveEstimator, mirrored: bool, path: str | Path) -> None:
    now, cabin = estimator.progress, estimator.cabin
    stored = _StoredTracker(
        format="gazewise tracker",
        version=2,
        cabin=cabin.name,
        zones=[
            _StoredZone(name=zone.name, outline_deg=zone.outline_deg.tolist(), role=zone.role, share=zone.share)
            for zone in cabin.zones
        ],
        mirrored=mirrored,
        earlier=_rows(estimator.earlier).tolist(),
        samples=_rows(estimator.memory[: now["ticks"]]).tolist(),
        warm=bool(now["warm"]),
        layout=LAYOUT,
        progress=structured_to_unstructured(np.array([now]), float)[0].tolist(),
    )
    _write(stored, path)


def read_tracker(path: str | Path) -> tuple[LiveEstimator, bool]:
    """The estimator, and whether its camera is mirrored."""
    with about(path):
        stored = _read(_StoredTracker, path, "saved tracker")
        zones = (Zone.polygon(zone.name, np.array(zone.outline_deg), zone.role, zone.share) for zone in stored.zones)
        cabin = Cabin(stored.cabin, tuple(zones))
        memory, earlier = (_ticks(rows, stored.version, cabin.unknown) for rows in (stored.samples, stored.earlier))
        if stored.layout == LAYOUT:
            return LiveEstimator(cabin, _progress(stored.progress, len(memory)), memory, earlier), stored.mirrored
        memory, now = memory[-MEMORY_TICKS:], new_progress(cabin, stored.warm)
        now["ticks"] = now["fitted"] = len(memory)
        now["next_fit"], now["next_check"] = len(memory) + 1, len(memory) + now["next_check"]
        now["sampler"]["frame_s"] = now["sampler"]["open_s"] = memory["time_s"].max(initial=NEVER_S)
        return LiveEstimator(cabin, now, memory, earlier), stored.mirrored


def _progress(numbers: Numbers, ticks: int) -> Record:
    values = np.array([numbers], float)
    if values.size != structured_to_unstructured(np.zeros(1, PROGRESS)).size or (np.abs(values) > -NEVER_S).any():
        raise InputError("its state is damaged; start a new tracker")
    with np.errstate(invalid="ignore"):
        progress = unstructured_to_structured(values, PROGRESS)
    now = progress[0]
    if np.isnan(
        structured_to_unstructured(progress[["stay", "carry", "belief", "tally", "judged", "usual_step_s"]], float)
    ).any():
        raise InputError("its state is damaged; start a new tracker")
    in_order = 0 <= min(now["fitted"], now["change"]) <= max(now["fitted"], now["change"]) <= ticks == now["ticks"]
    if not (in_order and ticks < min(now["next_fit"], now["next_check"]) and now["next_fit"] <= MOST_TICKS):
        raise InputError("its counts of samples do not agree; start a new tracker")
    return now


def _rows(ticks: np.ndarray) -> np.ndarray:
    return np.column_stack([ticks[name] for name in ("time_s", "angles_deg", *FIELDS)])


def _ticks(rows: list[Numbers], version: int, zones: int = 0) -> np.ndarray:
    """`zones` is how many a known look may be at."""
    width = 9 if version == 1 else 5 + len(FIELDS)
    if any(len(row) != width for row in rows):
        raise InputError("its samples are damaged; make it again from a drive")
    table = np.array(rows, float).reshape(-1, width)
    time_s, angles_deg, columns = table[:, 0], table[:, 1:5], dict(zip(FIELDS, table[:, 5:].T, strict=False))
    lost = np.isnan(angles_deg)
    if version == 1:  # quality, the head's turning speed (2), and the length of the stay
        quality, stay = np.where(lost[:, 0], 0, table[:, 5]), table[:, 8]
        fixation_s = np.minimum(stay, 4) / TICKS_PER_S
        columns = dict(zip(FIELDS, (quality, np.nan, np.nan, fixation_s, USUAL_NOISE_DEG, stay, UNTOLD), strict=True))
    whole_pairs = (lost[:, ::2] == lost[:, 1::2]).all() and not lost.all(axis=1).any()
    needed = all(np.all(columns[name] >= 0) for name in ("quality", "fixation_s", "noise_deg", "stay"))
    needed &= bool(np.isin(columns["known"], range(UNTOLD, zones)).all())
    in_order = np.isfinite(time_s).all() and (np.diff(time_s) > 0).all()
    if not (whole_pairs and needed and in_order) or (np.abs(table[:, 1:]) > LARGEST_VALUE).any():
        raise InputError("its samples are damaged; make it again from a drive")
    ticks = np.empty(len(table), SAMPLE)
    for name, column in (columns | {"time_s": time_s, "angles_deg": angles_deg, "is_tick": 1}).items():
        ticks[name] = column
    return ticks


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
