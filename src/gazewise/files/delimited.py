"""The rows of a CSV or TSV file.

Polars reads a file whose rows are all as wide as each other. It cannot tell a short row from empty cells, and does not
look past the last column asked for, so the separators are counted beside it. The csv module reads any other file.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.text import HEAD_BYTES, MAX_LINE_BYTES, Text

SEPARATORS = (",", "\t", ";", "|")  # failing these, spaces
LINE = "#line"  # the column that holds each row's line number
WIDTH = "#width"  # and its number of cells, if the rows are not all alike
_BATCH_ROWS = 1 << 16
_DECORATION = re.compile(r"```.*|# .*|[-=_*]{3,}")  # a fence, a comment or a rule, alone on its line
_DECIMAL_COMMA = re.compile(rb"\d,(\d{1,2}|\d{4,})(?![\d,])|(?<!\d)0,\d")  # one that cannot mark thousands


def split_line(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


@dataclass(frozen=True)
class Body:
    """The rows under a header."""

    text: Text
    separator: str
    skip: int  # lines above the first row
    width: int  # of the header

    def read(self, columns: Sequence[int], numbers: set[int]) -> pl.DataFrame:
        """These columns, named by index. Those in `numbers` come as floats if they are plainly written."""
        cells = self._read_even(columns, numbers)
        return self._read_uneven(columns) if cells is None else cells

    def _read_even(self, columns: Sequence[int], numbers: set[int]) -> pl.DataFrame | None:
        """None unless every row but the last is as wide as the first."""
        mark = self.separator.encode()
        with self.text.open() as file:
            top = [file.readline(MAX_LINE_BYTES) for _ in range(self.skip + 1)]
            has_commas = mark != b"," and bool(_DECIMAL_COMMA.search(top[-1] + file.read(1024)))
            file.seek(max(0, file.seek(0, io.SEEK_END) - HEAD_BYTES - len(top[-1])))
            tail = file.read()
        first, filled = top[-1].split(mark), tail.rstrip(b"\r\n")
        last = filled.rpartition(b"\n")[2]
        lacking = len(first) - 1 - last.count(mark)
        fits = len(first) >= max(2, self.width) and not b"".join(first[self.width :]).strip()
        if not fits or lacking < 0 or mark not in last or re.search(rb"\r(?!\n)|\0", b"".join([*top, last])):
            return None
        with ThreadPoolExecutor(1) as thread:
            counting = thread.submit(self._count, sum(map(len, top[:-1])), mark + b"." * has_commas)
            cells = self._scan(len(first), columns, numbers, has_commas)
        marks, *points = counting.result()
        if cells is None or any(points):  # among decimal commas, a point may mark thousands
            cells = self._scan(len(first), columns, set(), False)
        rows, spare = divmod(marks + lacking, len(first) - 1)
        if cells is None or spare or cells.height != rows + max(0, tail[len(filled) :].count(b"\n") - 1):
            return None
        cells = cells.head(rows).with_row_index(LINE, self.skip + 1)
        if lacking:
            cells = cells.with_columns(pl.Series(WIDTH, np.r_[np.full(rows - 1, len(first)), len(first) - lacking]))
        return cells

    def _count(self, start: int, marks: bytes) -> list[int]:
        counts, block = [0] * len(marks), np.empty(1 << 18, np.uint8)  # a block that stays in the processor's cache
        with self.text.open() as file:
            file.seek(start)
            while size := file.readinto(block):  # type: ignore[attr-defined]
                for index, mark in enumerate(marks):
                    counts[index] += int(np.count_nonzero(block[:size] == mark))
        return counts

    def _scan(self, width: int, columns: Sequence[int], floats: set[int], decimal_comma: bool) -> pl.DataFrame | None:
        try:
            scan = pl.scan_csv(
                self.text.content,
                has_header=False,
                separator=self.separator,
                skip_lines=self.skip,
                schema={str(index): pl.Float64 if index in floats else pl.String for index in range(width)},
                decimal_comma=decimal_comma,
                quote_char=None if floats == set(columns) else '"',  # Polars panics at a lone quote in a number
                glob=False,
            )
            cells = scan.select(map(str, columns)).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        # Polars takes a quote after a space for text.
        is_padded = any(column.str.contains(r'^\s+"').any() for column in cells if column.dtype == pl.String)
        return None if is_padded else cells

    def _read_uneven(self, columns: Sequence[int]) -> pl.DataFrame:
        schema = {LINE: pl.UInt32, WIDTH: pl.Int64} | {str(index): pl.String for index in columns}
        rows = ((line, width, *[cells[index] for index in columns]) for line, width, cells in self._rows())
        batches = [pl.DataFrame(schema=schema)]
        while batch := list(islice(rows, _BATCH_ROWS)):
            batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
        return pl.concat(batches)

    def _rows(self) -> Iterator[tuple[int, int, list[str]]]:
        """Each row's line number, its width, and its cells, padded to the header's width."""
        line = self.skip + 1
        lines = islice(io.StringIO(self.text.whole(), newline=None), self.skip, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells[self.width :]):
                    raise InputError(
                        f"line {line} has {len(cells)} cells and the header has {self.width}; look for two rows run "
                        f"together, or a {self.separator!r} inside a cell that is not in quotes"
                    )
                alone = not any(cells[1:])
                if cells and not (alone and (not cells[0].strip() or _DECORATION.fullmatch(cells[0]))):
                    yield line, len(cells), cells + [""] * (self.width - len(cells))
                line = self.skip + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {line} cannot be read ({error}); look for a stray quote mark") from None


def cut_lines(widths: np.ndarray, header_width: int) -> np.ndarray:
    """Which rows of a recording were cut off. Short rows that come in runs only leave out their empty cells."""
    habitual = widths[1:][widths[1:] == widths[:-1]]
    return (widths < min(header_width, widths.max(initial=0))) & ~np.isin(widths, habitual)
