"""CSV, TSV and their gzipped forms. Polars reads a regular file; the csv module reads the rest, line by line."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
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
        if self.separator != " " and (shape := self._regular_shape()):
            width, rows, cut = shape
            for floats in (numbers, set()) if drop_cut_line or not cut else ():
                try:
                    cells = self._read_regular(width, columns, floats)
                except pl.exceptions.PolarsError:
                    continue
                blank, at_end = cells.height - rows - cut, self._blank_lines_at_end()
                if blank != at_end and blank != self._blank_lines():
                    break
                return cells.head(rows + blank - at_end).with_row_index(LINE, self.skip + 1), cut
        return self._read_carefully(columns, drop_cut_line)

    def _tail(self) -> bytes:
        with self.text.open() as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - _EDGE_BYTES))
            return file.read()

    def _blank_lines_at_end(self) -> int:
        tail = self._tail()
        return max(0, tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1)

    def _blank_lines(self) -> int:
        with self.text.open() as file:
            return sum(line in (b"\n", b"\r\n") for line in islice(file, self.skip, None))

    def _regular_shape(self) -> tuple[int, int, bool] | None:
        """Cells a row, whole rows and whether a cut one follows, if the count of separators allows a regular file.

        Polars does not look past the last column asked for, so it would not notice a row with cells too many.
        """
        mark = self.separator.encode()
        last = self._tail().rstrip(b"\r\n").rpartition(b"\n")[2]
        with self.text.open() as file:
            *above, first = (file.readline(_EDGE_BYTES) for _ in range(self.skip + 1))
            cells = first.split(mark)
            if len(cells) < max(2, len(self.header)) or b"".join(cells[len(self.header) :]).strip():
                return None
            if re.search(rb"\r(?!\n)", b"".join([*above, first, last])):
                return None  # Polars would count lines in another way
            marks, block = len(cells) - 1, np.empty(1 << 18, np.uint8)
            while size := file.readinto(block):  # type: ignore[attr-defined]
                marks += int(np.count_nonzero(block[:size] == mark[0]))
        cut = last.count(mark) < len(cells) - 1
        rows, spare = divmod(marks - cut * last.count(mark), len(cells) - 1)
        return None if spare or (cut and last.count(mark) == 0) else (len(cells), rows, cut)

    def _read_regular(self, width: int, columns: Sequence[int], floats: set[int]) -> pl.DataFrame:
        scan = pl.scan_csv(
            self.text.content,
            has_header=False,
            separator=self.separator,
            skip_lines=self.skip,
            schema={str(index): pl.Float64 if index in floats else pl.String for index in range(width)},
            glob=False,
        )
        cells = scan.select(map(str, columns)).collect()
        if any(column.str.contains(r'^\s+"').any() for column in cells if column.dtype == pl.String):
            raise pl.exceptions.ComputeError("Polars takes a quote after a space for text")
        return cells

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
