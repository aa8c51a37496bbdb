"""CSV, TSV and their gzipped forms. Polars reads a regular file; the csv module reads the rest, line by line."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from gazewise.core.errors import InputError

SEPARATORS = (",", "\t", ";", "|")  # failing these, spaces
LINE = "#line"  # the column that holds each row's line number
MAX_FILE_BYTES = 16 << 30
MAX_UNZIPPED_BYTES = 2 << 30  # these are held in memory
_EDGE_BYTES = 1 << 16  # enough for a preamble, a header of a few thousand names and some rows
_BATCH_ROWS = 1 << 16
_DECORATION = re.compile(r"```.*|# .*|[-=_*]{3,}")  # a fence, a comment or a rule, alone on its line


def split_line(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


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
                content = zipped.read(MAX_UNZIPPED_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"the gzip file is damaged or cut short ({error}); copy it again") from None
        if len(content) > MAX_UNZIPPED_BYTES:
            raise InputError(f"it unzips to over {MAX_UNZIPPED_BYTES >> 30} GB; unzip it first")
        return cls(content)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), encoding="utf-8-sig")

    def first_lines(self) -> list[str]:
        with self.lines() as file:
            lines = file.read(_EDGE_BYTES).split("\n")
            return lines[:-1] if file.read(1) else lines


@dataclass(frozen=True)
class Body:
    """The rows under a header."""

    text: Text
    separator: str
    skip: int  # lines above the first row
    header: Sequence[str]

    def read(self, columns: Sequence[int], numbers: set[int], drop_cut_line: bool) -> tuple[pl.DataFrame, bool]:
        """These columns (named by index) and LINE, and whether a cut last line was dropped.

        Those in `numbers` come as floats when they are plainly written, and as text otherwise.
        """
        quickly = self._read_quickly(columns, numbers, drop_cut_line) if self.separator != " " else None
        return quickly or self._read_carefully(columns, drop_cut_line)

    def _read_quickly(
        self, columns: Sequence[int], numbers: set[int], drop_cut_line: bool
    ) -> tuple[pl.DataFrame, bool] | None:
        """None unless every row is as wide as the first.

        Polars does not look past the last column asked for, so the separators are counted while it reads.
        """
        mark, tail = self.separator.encode(), self._tail()
        last = tail.rstrip(b"\r\n").rpartition(b"\n")[2]
        width = self._first_width(last)
        cut = last.count(mark) < width - 1
        if not width or (cut and not (drop_cut_line and mark in last)):
            return None
        with ThreadPoolExecutor(1) as thread:
            marks = thread.submit(self._count_separators)
            cells = self._scan(width, columns, numbers)
            cells = self._scan(width, columns, set()) if cells is None else cells
        rows, spare = divmod(marks.result() - cut * last.count(mark), width - 1)
        if cells is None or spare:
            return None
        blank, at_end = cells.height - rows - cut, max(0, tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1)
        if blank != at_end and blank != self._count_blank_lines():
            return None
        return cells.head(rows + blank - at_end).with_row_index(LINE, self.skip + 1), cut

    def _tail(self) -> bytes:
        with self.text.open() as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - _EDGE_BYTES))
            return file.read()

    def _first_width(self, last: bytes) -> int:
        """The first row's cells, or 0 if they do not fit the header or Polars would count lines in another way."""
        with self.text.open() as file:
            lines = [file.readline(_EDGE_BYTES) for _ in range(self.skip + 1)]
        cells = lines[-1].split(self.separator.encode())
        fits = len(cells) >= max(2, len(self.header)) and not b"".join(cells[len(self.header) :]).strip()
        return len(cells) if fits and not re.search(rb"\r(?!\n)", b"".join([*lines, last])) else 0

    def _count_separators(self) -> int:
        count, block = 0, np.empty(1 << 18, np.uint8)  # a block that stays in the processor's cache
        with self.text.open() as file:
            for _ in range(self.skip):
                file.readline()
            while size := file.readinto(block):  # type: ignore[attr-defined]
                count += int(np.count_nonzero(block[:size] == ord(self.separator)))
        return count

    def _count_blank_lines(self) -> int:
        with self.text.open() as file:
            return sum(line in (b"\n", b"\r\n") for line in islice(file, self.skip, None))

    def _scan(self, width: int, columns: Sequence[int], floats: set[int]) -> pl.DataFrame | None:
        schema = {str(index): pl.Float64 if index in floats else pl.String for index in range(width)}
        try:
            scan = pl.scan_csv(
                self.text.content,
                has_header=False,
                separator=self.separator,
                skip_lines=self.skip,
                schema=schema,
                glob=False,
            )
            cells = scan.select(map(str, columns)).collect()
        except pl.exceptions.PolarsError:
            return None
        # Polars takes a quote after a space for text.
        return (
            None if any(column.str.contains(r'^\s+"').any() for column in cells if column.dtype == pl.String) else cells
        )

    def _read_carefully(self, columns: Sequence[int], drop_cut_line: bool) -> tuple[pl.DataFrame, bool]:
        schema = {LINE: pl.UInt32, "#short": pl.Boolean} | {str(index): pl.String for index in columns}
        rows = ((line, short, *[cells[index] for index in columns]) for line, short, cells in self._rows())
        batches = [pl.DataFrame(schema=schema)]
        while batch := list(islice(rows, _BATCH_ROWS)):
            batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
        cells = pl.concat(batches)
        cut = drop_cut_line and cells.height > 0 and cells["#short"][-1] and not cells["#short"].all()
        return cells.head(cells.height - cut).drop("#short"), cut

    def _rows(self) -> Iterator[tuple[int, bool, list[str]]]:
        """Each row's line number, whether it was short, and its cells, padded to the header's width."""
        width, line = len(self.header), self.skip + 1
        with self.text.lines() as file:
            lines = islice(file, self.skip, None)
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if any(cell.strip() for cell in cells[width:]):
                        raise InputError(
                            f"line {line} has {len(cells)} cells and the header has {width}; look for two rows run "
                            f"together, or a {self.separator!r} inside a cell that is not in quotes"
                        )
                    alone = not any(cells[1:])
                    if cells and not (alone and (not cells[0].strip() or _DECORATION.fullmatch(cells[0]))):
                        yield line, len(cells) < width, cells + [""] * (width - len(cells))
                    line = self.skip + reader.line_num + 1
            except csv.Error as error:
                raise InputError(f"line {line} cannot be read ({error}); look for a stray quote mark") from None
