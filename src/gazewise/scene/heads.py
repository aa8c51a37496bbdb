"""Tracked heads: the one record that every scene method reads."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from gazewise.core.errors import InputError
from gazewise.core.views import Viewable, counted
from gazewise.files.output import atomic

SIDE_PX = 24  # a coarse direction needs no more
MAX_CROPS = 5_000_000  # 8.6 GB of pixels
GAP_S = 3.0  # after this long unseen, a head may point anywhere
FASTEST_MPS = 12.0  # a sprinter; a crowd that is faster was measured in another unit
BLOCK_CROPS = 50_000  # bounds the memory of inference


@dataclass(frozen=True, repr=False)
class Heads(Viewable):
    """Tracked heads, as arrays with a row for each crop. They are put in order of track and time.

    On the ground, the first axis runs to the image's right and the second away from the camera.

    Attributes:
        crops: RGB pictures of the heads, as uint8 of shape (N, height, width, 3). They are scaled to 24 pixels.
        track: A whole number for each person.
        time_s: Each crop's time.
        velocity_mps: The person's velocity on the ground, or NaN where it is unknown.
        image_px: The head's centre, from the image's top left.
        ground_m: The person's place on the ground.
        bearing_deg: How far to the left of straight ahead the camera looks to see the head.
        pose_deg: The head's direction on the ground by a pretrained model, or NaN where there is none.
        hidden: True where the crop does not show the head.

    Examples:
        >>> import numpy as np
        >>> crops = np.zeros((2, 32, 32, 3), np.uint8)
        >>> gazewise.Heads(crops, np.array([7, 7]), np.array([0.0, 0.1]), np.ones((2, 2)))
        <Heads: 2 crops of 1 track>
    """

    crops: np.ndarray  # (N, height, width, 3) uint8 RGB
    track: np.ndarray
    time_s: np.ndarray
    velocity_mps: np.ndarray
    image_px: np.ndarray | None = None
    ground_m: np.ndarray | None = None
    bearing_deg: np.ndarray | None = None
    pose_deg: np.ndarray | None = None
    hidden: np.ndarray | None = None

    def __post_init__(self) -> None:
        arrays = {name: np.asarray(array) for name, array in self.arrays().items()}
        _check(arrays)
        crops, types = resize_crops(arrays.pop("crops")), {"track": np.int64, "hidden": bool}
        arrays = {"crops": crops} | {name: array.astype(types.get(name, float)) for name, array in arrays.items()}
        order = np.lexsort((arrays["time_s"], arrays["track"]))
        is_sorted = (np.diff(order) > 0).all()
        for name, array in arrays.items():
            object.__setattr__(self, name, np.ascontiguousarray(array if is_sorted else array[order]))
        for row in np.flatnonzero(self.step_s == 0)[:1]:
            raise InputError(f"track {self.track[row]} has two crops at {self.time_s[row]:g} s; keep one of them")
        steps_s = np.diff(self.time_s)[np.diff(self.track) == 0]
        if len(steps_s) and steps_s.min() > GAP_S:
            raise InputError(f"no two crops of a track are within {GAP_S:g} s; time_s must be in seconds")

    def __len__(self) -> int:
        return len(self.track)

    def _headline(self) -> str:
        return f"{counted(len(self), 'crop')} of {counted(len(np.unique(self.track)), 'track')}"

    def save(self, path: str | Path) -> None:
        """Write a heads file, for `read_heads` or `gazewise scene`.

        Args:
            path: The `.npz` file to write.
        """
        with atomic(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **self.arrays())

    def arrays(self) -> dict[str, np.ndarray]:
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) is not None}

    def select(self, rows: np.ndarray | slice) -> Self:
        return type(self)(**{name: array[rows] for name, array in self.arrays().items()})

    def along_line_of_sight(self) -> Self:
        """With velocities and poses turned so that, for each crop, 90 degrees is straight away from the camera."""
        if self.bearing_deg is None:
            return self
        turned = (self.velocity_mps @ (1, 1j)) * np.exp(-1j * np.radians(self.bearing_deg))
        pose_deg = None if self.pose_deg is None else (self.pose_deg - self.bearing_deg) % 360
        return replace(self, velocity_mps=np.c_[turned.real, turned.imag], pose_deg=pose_deg, bearing_deg=None)

    @cached_property
    def is_visible(self) -> np.ndarray:
        return np.ones(len(self), bool) if self.hidden is None else ~self.hidden

    @cached_property
    def is_posed(self) -> np.ndarray:
        """Which rows have a pose, of a head that shows."""
        return np.zeros(len(self), bool) if self.pose_deg is None else np.isfinite(self.pose_deg) & self.is_visible

    @cached_property
    def step_s(self) -> np.ndarray:
        """Time since the track's last crop; infinite at the start of a track and after a gap."""
        step_s = np.r_[np.inf, np.where(np.diff(self.track) == 0, np.diff(self.time_s), np.inf)]
        return np.where(step_s > GAP_S, np.inf, step_s)

    @cached_property
    def span_s(self) -> np.ndarray:
        """The time that each crop stands for: its step to the nearer neighbour, or a second if it has none."""
        return np.nan_to_num(np.minimum(self.step_s, np.roll(self.step_s, -1)), posinf=1.0)

    @cached_property
    def speed_mps(self) -> np.ndarray:
        return np.hypot(*self.velocity_mps.T)

    @cached_property
    def walking_deg(self) -> np.ndarray:
        return np.degrees(np.arctan2(self.velocity_mps[:, 1], self.velocity_mps[:, 0])) % 360

    def blocks(self) -> Iterator[slice]:
        """Runs of rows of about BLOCK_CROPS, cut only where a chain starts afresh."""
        starts = np.flatnonzero(np.isinf(self.step_s))
        cuts = starts[np.unique(starts // BLOCK_CROPS, return_index=True)[1]]
        return (slice(start, stop) for start, stop in pairwise([*cuts, len(self)]))


def check_crop_format(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if len(shape) != 4 or shape[3] != 3 or not all(4 <= side <= 1024 for side in shape[1:3]):
        raise InputError(f"crops must be N x height x width x 3 (RGB), with sides of 4 to 1024 pixels, not {shape}")
    if dtype != np.uint8:
        raise InputError(f"crops must be uint8, from 0 to 255, not {dtype}")
    if not 0 < shape[0] <= MAX_CROPS:
        raise InputError(f"there are {shape[0]:,} crops; give from 1 to {MAX_CROPS:,} at a time")


def resize_crops(crops: np.ndarray) -> np.ndarray:
    """To SIDE_PX square, each new pixel the mean of the area that it covers."""
    if crops.shape[1:3] == (SIDE_PX, SIDE_PX):
        return crops
    down, across = _area_shares(crops.shape[1]), _area_shares(crops.shape[2])
    resized = np.empty((len(crops), SIDE_PX, SIDE_PX, 3), np.uint8)
    batch = max(1, 2**20 // crops[0].size)
    for start in range(0, len(crops), batch):
        part = crops[start : start + batch].astype(np.float32)
        rows = (down @ part.reshape(*part.shape[:2], -1)).reshape(len(part), SIDE_PX, -1, 3)
        resized[start : start + batch] = np.rint(np.tensordot(rows, across, (2, 1))).swapaxes(2, 3)
    return resized


def _area_shares(side: int) -> np.ndarray:
    fine = np.repeat(np.eye(side, dtype=np.float32), SIDE_PX, axis=0)
    return fine.reshape(SIDE_PX, side, side).mean(1)


def _check(arrays: dict[str, np.ndarray]) -> None:
    check_crop_format(arrays["crops"].shape, arrays["crops"].dtype)
    count = len(arrays["crops"])
    for name, array in list(arrays.items())[1:]:
        shape = (count, 2) if name in ("velocity_mps", "image_px", "ground_m") else (count,)
        kinds, values = ("biu", "booleans") if name == "hidden" else ("iuf", "numbers")
        if array.shape != shape or array.dtype.kind not in kinds:
            raise InputError(f"{name} must be {values} of shape {shape}, not {array.dtype} of shape {array.shape}")
        may_be_nan = array.ndim == 2 or name == "pose_deg"
        is_bad = (np.isinf(array) if may_be_nan else ~np.isfinite(array)).reshape(count, -1).any(1)
        if is_bad.any():
            raise InputError(f"{name}[{is_bad.argmax()}] is not a finite number")
    if (arrays["track"] % 1 != 0).any():
        raise InputError("track must be whole numbers")
    if (np.hypot(*arrays["velocity_mps"].T) > FASTEST_MPS).mean() > 0.2:
        raise InputError(f"many speeds are above {FASTEST_MPS:g} m/s; velocity_mps must be in metres a second")
