"""NumPy's .npz archives, read without pickle and without trusting the sizes that they claim."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from gazewise.core.errors import InputError
from gazewise.files.tables import reading

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError, tokenize.TokenError)


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.names = [name.removesuffix(".npy") for name in file.namelist() if name.endswith(".npy")]

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.names]:
            raise InputError(f"it lacks {', '.join(missing)} (found {', '.join(self.names[:12]) or 'nothing'})")

    @contextmanager
    def open(self, name: str) -> Iterator[tuple[IO[bytes], tuple[int, ...], bool, np.dtype]]:
        """The array's bytes, its shape, whether it is in Fortran order, and its type."""
        with self._file.open(f"{name}.npy") as member:
            is_first = np.lib.format.read_magic(member) == (1, 0)
            read_header = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
            yield (member, *read_header(member))

    def read(self, name: str, most_bytes: int) -> np.ndarray:
        with self.open(name) as (member, shape, _, dtype):
            if dtype.hasobject:
                raise InputError(f"{name} holds Python objects; save it as one plain array of numbers")
            if math.prod(shape) * dtype.itemsize > most_bytes:
                raise InputError(f"{name} is far too large, with shape {shape}")
            member.seek(0)
            return np.lib.format.read_array(member, allow_pickle=False)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with reading(path):
        try:
            with zipfile.ZipFile(path) as file:
                yield Archive(file)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"this is not a whole .npz file ({error}); copy it or save it again") from None
