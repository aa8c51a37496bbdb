"""Files of text, in the encodings that spreadsheets save."""

import gzip
import io
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from gazewise.core.errors import InputError

MAX_FILE_BYTES = 16 << 30
MAX_HELD_BYTES = 2 << 30  # of text that is held in memory
HEAD_BYTES = 1 << 16  # enough for a preamble and the start of a header
MAX_LINE_BYTES = 1 << 22
# In order of preference. With more to choose from, a file whose only odd sign is a degree passes for Japanese.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(content: bytes) -> str:
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    if not readings:
        raise InputError("this is not text that can be read; save it as UTF-8 (in Excel, 'CSV UTF-8')")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


@dataclass(frozen=True)
class Text:
    """A file of text, on disk or unzipped in memory."""

    content: Path | bytes

    @classmethod
    def load(cls, path: Path) -> "Text":
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 30} GB; split it")
        if path.suffix.lower() != ".gz":
            return cls(path if path.is_file() else path.read_bytes())  # a pipe can be read only once
        try:
            with gzip.open(path) as zipped:
                content = zipped.read(MAX_HELD_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"the gzip file is damaged or cut short ({error}); copy it again") from None
        if len(content) > MAX_HELD_BYTES:
            raise InputError(f"it unzips to over {MAX_HELD_BYTES >> 30} GB; unzip it first")
        return cls(content)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def whole(self) -> str:
        with self.open() as file:
            if file.seek(0, io.SEEK_END) > MAX_HELD_BYTES:
                raise InputError(f"a file with uneven lines may have {MAX_HELD_BYTES >> 30} GB; split it")
            file.seek(0)
            return decode(file.read())

    def first_lines(self, count: int) -> list[str]:
        return self._head.split("\n", count)[:count]

    @cached_property
    def _head(self) -> str:
        with self.open() as file:
            head = file.read(HEAD_BYTES) + file.readline(MAX_LINE_BYTES)
            is_all = not file.read(1)
        text = decode(head if is_all else head + bytes(len(head) % 2))  # UTF-16 comes in pairs of bytes
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
        return text if is_all else text.rpartition("\n")[0]
