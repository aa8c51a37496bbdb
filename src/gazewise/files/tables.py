"""The one table reader: CSV, TSV, gzip, Parquet, xlsx, Polars and pandas tables and arrays.

table = open_table(source, ["start_s", "end_s"])       # finds the header
rows = table.read(numbers=["start_s", "end_s"], texts=["task"])
"""

import csv
import os
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.files.delimited import LINE, SEPARATORS, Body, Text, split_line
from gazewise.files.numbers import to_numbers

Source: TypeAlias = Any  # a path, a Polars or pandas table, or a mapping of names to arrays

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".gz", ".parquet", ".pq", ".xlsx")
MAX_ROWS = 20_000_000
MAX_PREAMBLE_LINES = 200
_PUNCTUATION = re.compile(r"[\W_]+")
_SECONDS = re.compile(r"[\[(]?(s|sec|seconds?|-|)[\])]?", re.IGNORECASE)
_ANY_UNIT = re.compile(r"[\[(]?(\D{0,12}|0\D+1)[\])]?")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Names match whatever their letter case, spacing and punctuation: 'Time (s)' is 'time_s'."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name)).casefold()


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Wrap the whole of a reader in this: errors inside become InputErrors that start with the file's name."""
    with about(source) if is_path(source) else nullcontext():
        try:
            yield
        except UnicodeDecodeError:
            raise InputError("this is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')") from None
        except FileNotFoundError:
            raise InputError("there is no such file; check the path") from None
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror or error})") from None
        except (pl.exceptions.PolarsError, csv.Error) as error:
            raise InputError(f"it cannot be read as a table ({str(error).splitlines()[0]})") from None


@dataclass(frozen=True)
class Rows:
    """The columns asked for, under the names asked for. A blank cell is null, and empty rows are gone."""

    data: pl.DataFrame
    lines: pl.Series  # where each row stands in the source
    noun: str  # what the source calls a row
    left_out: dict[str, int] = field(default_factory=dict)

    def place(self, row: int) -> str:
        """For messages: 'line 12'."""
        return f"{self.noun} {self.lines[int(row)]}"

    def filter(self, keep: pl.Series) -> "Rows":
        return Rows(self.data.filter(keep), self.lines.filter(keep), self.noun, self.left_out)

    def require_filled(self, *names: str) -> None:
        for name in names:
            if self.data[name].has_nulls():
                raise InputError(f"{self.place(self.data[name].is_null().arg_true()[0])}: '{name}' has no value")


class Table(ABC):
    """A table whose header has been found and whose cells have not yet been parsed."""

    names: list[str]
    noun = "row"
    separator = ""

    @abstractmethod
    def _cells(self, columns: list[int], numbers: set[int], recording: bool) -> tuple[pl.DataFrame, bool]:
        """These columns, named by index, and LINE; and whether a cut last line was dropped."""

    @cached_property
    def _keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    def has(self, *names: str) -> bool:
        return all(name_key(name) in self._keys for name in names)

    def find(self, *names: str) -> str | None:
        """The table's own spelling of the first of these names that it has."""
        return next((self.names[self._index(name)] for name in names if self.has(name)), None)

    def require(self, *names: str) -> str:
        """Like `find`, but none of them is an error."""
        self._index(found := self.find(*names) or names[0])
        return found

    def listing(self) -> str:
        """For messages: the first names."""
        return ", ".join(repr(name[:40]) for name in self.names[:12]) + (", ..." if len(self.names) > 12 else "")

    def _index(self, name: str) -> int:
        key = name_key(name)
        alike = [index for index, other in enumerate(self._keys) if other == key]
        matches = [index for index in alike if self.names[index] == name] or alike
        if not matches:
            raise InputError(f"there is no column '{name}' (found {self.listing()}); add or rename one")
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are called '{name}'; rename or remove all but one")
        return matches[0]

    def read(self, numbers: Iterable[str] = (), texts: Iterable[str] = (), *, recording: bool = False) -> Rows:
        """Parse these columns alone: numbers as finite Float64, texts as stripped strings.

        A `recording` was written by a machine, which may have been stopped in the middle of its last line.
        """
        number_at = {name: self._index(name) for name in numbers}
        text_at = {name: self._index(name) for name in texts}
        columns = sorted({*number_at.values(), *text_at.values()})
        cells, cut = self._cells(columns, set(number_at.values()) - set(text_at.values()), recording)
        if cells.height > MAX_ROWS:
            raise InputError(f"it has {cells.height:,} rows and the limit is {MAX_ROWS:,}; split it")
        raw = cells.select(LINE, *(pl.col(str(index)).alias(name) for name, index in number_at.items()))
        if number_at and cells.height and _is_units_row(raw.row(0)[1:], _ANY_UNIT if recording else _SECONDS):
            cells, raw = cells[1:], raw[1:]
        rows = Rows(raw, cells[LINE], self.noun)
        parsed = to_numbers(raw.drop(LINE), rows.place, self.separator)
        data = pl.DataFrame(
            [_finite(column) for column in parsed]
            + [_stripped(cells[str(index)]).alias(name) for name, index in text_at.items()]
        )
        rows = Rows(data, rows.lines, self.noun, {"cut last line": 1} if cut else {})
        if all(column.has_nulls() for column in data):
            rows = rows.filter(data.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
        return rows


def _finite(column: pl.Series) -> pl.Series:
    finite = column.is_finite()
    return column if finite.all() else column.set(~finite.fill_null(True), None)


def _stripped(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)


def _is_units_row(cells: Sequence[object], unit: re.Pattern[str]) -> bool:
    return any(cells) and all(
        cell is None or (isinstance(cell, str) and unit.fullmatch(cell.strip())) for cell in cells
    )


class _TextTable(Table):
    noun = "line"

    def __init__(self, text: Text, expected: set[str], headless: Sequence[str]) -> None:
        lines = text.first_lines()[:MAX_PREAMBLE_LINES]
        filled = [number for number, line in enumerate(lines) if line.strip()]
        if not filled:
            raise InputError("it is empty, or does not start with lines of text")
        best, above = 0, filled[0]
        self.separator = max(SEPARATORS, key=lines[above].count)
        if headless and self.separator not in lines[above]:
            self.separator = " "
        for number in filled:
            for separator in [mark for mark in SEPARATORS if mark in lines[number]] or [" "]:
                score = _header_score(split_line(lines[number], separator), expected)
                if score > best:
                    best, above, self.separator = score, number, separator
            if best > 2:
                break
        self.names = _trimmed(split_line(lines[above], self.separator))
        if headless and not best:
            width = len(split_line(lines[above], self.separator))
            self.names = [*headless, *[""] * width][:width]
            above -= 1
        self._body = Body(text, self.separator, above + 1, self.names)

    def _cells(self, columns: list[int], numbers: set[int], recording: bool) -> tuple[pl.DataFrame, bool]:
        return self._body.read(columns, numbers, recording)


class _FrameTable(Table):
    def __init__(self, frame: pl.LazyFrame, names: Sequence[str], first_row: int = 1) -> None:
        self._frame, self._first_row = frame, first_row
        self.names = [name.strip() for name in names]

    def _cells(self, columns: list[int], numbers: set[int], recording: bool) -> tuple[pl.DataFrame, bool]:
        chosen = self._frame.select(pl.nth(index).alias(str(index)) for index in columns).head(MAX_ROWS + 1)
        return chosen.collect().with_row_index(LINE, self._first_row), False


class _ArrayTable(Table):
    """A pandas table or a mapping. Only the columns asked for are converted, so the others may hold anything."""

    def __init__(self, source: Source) -> None:
        if hasattr(source, "reset_index") and source.index.name not in (None, *source.columns):
            source = source.reset_index()
        self._arrays = [array for _, array in source.items()]
        self.names = [str(name).strip() for name in source]

    def _cells(self, columns: list[int], numbers: set[int], recording: bool) -> tuple[pl.DataFrame, bool]:
        arrays = {index: np.asarray(self._arrays[index]) for index in columns}
        if len({array.shape for array in arrays.values()}) > 1 or any(array.ndim != 1 for array in arrays.values()):
            shapes = ", ".join(f"{self.names[index]} {array.shape}" for index, array in arrays.items())
            raise InputError(f"the columns must be flat arrays of one length, but their shapes are {shapes}")
        cells = pl.DataFrame(_series(array).alias(str(index)) for index, array in arrays.items())
        return cells.with_row_index(LINE, 1), False


def _series(array: np.ndarray) -> pl.Series:
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype != object:
        return pl.Series(array, nan_to_null=True)
    texts = map(str, array)
    return pl.Series([None if text in ("None", "nan", "<NA>", "NaT") else text for text in texts], dtype=pl.String)


def _header_score(cells: Sequence[str], expected: set[str]) -> int:
    return len(expected.intersection(map(name_key, cells)))


def _trimmed(cells: Sequence[str | None]) -> list[str]:
    """A header's names, without the blank ones that a trailing separator leaves."""
    names = [(cell or "").strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _open_workbook(path: Path, expected: set[str]) -> Table:
    """The sheet and the row that have the most of the expected names."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
        grids = [pl.DataFrame(sheet) for sheet in sheets if sheet.height]
    except fastexcel.FastExcelError as error:
        raise InputError(f"it cannot be read as a workbook ({str(error).splitlines()[0]}); save it again") from None
    rows = [(grid, *row) for grid in grids for row in enumerate(map(_trimmed, grid.head(MAX_PREAMBLE_LINES).rows()))]
    if not rows:
        raise InputError("the workbook is empty")
    grid, above, names = max(rows, key=lambda row: (_header_score(row[2], expected), bool(row[2])))
    return _FrameTable(grid.lazy().slice(above + 1), names, above + 2)


def open_table(source: Source, expected: Iterable[str], *, headless: Sequence[str] = ()) -> Table:
    """Find the header: the row near the top with the most of the `expected` names. Call this inside `reading`.

    A text file that has none of them is given the names in `headless`, if any, and all its lines are rows.
    """
    if is_path(source):
        path, keys = Path(source), set(map(name_key, expected))
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _open_workbook(path, keys)
        if path.suffix.lower() not in (".parquet", ".pq"):
            return _TextTable(Text.load(path), keys, headless)
        source = pl.scan_parquet(path, glob=False)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return _FrameTable(source.lazy(), source.collect_schema().names())
    if isinstance(source, np.ndarray) and source.dtype.names:
        source = {name: source[name] for name in source.dtype.names}
    if hasattr(source, "items"):
        return _ArrayTable(source)
    raise InputError(
        f"expected a path, a Polars or pandas table, or a mapping of names to arrays, not {type(source).__name__}"
    )
