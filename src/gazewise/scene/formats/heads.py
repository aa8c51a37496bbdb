"""Heads files: an .npz of `crops`, `track`, `time_s` and `velocity_mps`, for people with their own tracker."""

import math
from dataclasses import fields
from pathlib import Path

import numpy as np

from gazewise.files.archives import Archive, open_archive
from gazewise.scene.heads import MAX_CROPS, SIDE_PX, Heads, check_crop_format, resize_crops

CHUNK_BYTES = 1 << 24
MOST_WHOLE_BYTES = 1 << 31


def read_heads(path: str | Path) -> Heads:
    """Read a heads file. Large crops are scaled down as they are read, so their size costs no memory.

    Args:
        path: An `.npz` file with the arrays of `Heads`, under the same names.

    Returns:
        The heads.

    Examples:
        >>> heads = gazewise.simulate_crowd(people=20).heads
        >>> heads.save("heads.npz")
        >>> len(gazewise.read_heads("heads.npz")) == len(heads)
        True
    """
    with open_archive(Path(path)) as archive:
        archive.require("crops", "track", "time_s", "velocity_mps")
        crops = _read_crops(archive)
        names = [field.name for field in fields(Heads)[1:] if field.name in archive.names]
        return Heads(crops, **{name: archive.read(name, 16 * MAX_CROPS) for name in names})


def _read_crops(archive: Archive) -> np.ndarray:
    with archive.open("crops") as (member, shape, is_fortran, dtype):
        check_crop_format(shape, dtype)
        if is_fortran:  # no crop is in one piece
            return archive.read("crops", MOST_WHOLE_BYTES)
        crops, crop_bytes = np.empty((shape[0], SIDE_PX, SIDE_PX, 3), np.uint8), math.prod(shape[1:])
        for part in np.array_split(crops, -(-shape[0] // (CHUNK_BYTES // crop_bytes))):
            pixels = np.frombuffer(member.read(len(part) * crop_bytes), np.uint8)
            part[:] = resize_crops(pixels.reshape(len(part), *shape[1:]))
        return crops
