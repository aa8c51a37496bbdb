"""The one table reader: CSV, TSV, gzip, Parquet, xlsx, Polars and pandas tables and arrays.

table = open_table(source, ["start_s", "end_s"])       # finds the header
rows = table.read(numbers={"start_s": "s", "end_s": "s"}, texts=["task"])
"""

import csv
import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from gazewise.core.errors import InputError, about
from gazewise.files.delimited import LINE, SEPARATORS, WIDTH, Body, cut_lines, split_line
from gazewise.files.header import Column, Header, expected_keys, header_score, trimmed
from gazewise.files.numbers import BLANKS, element_of, to_numbers
from gazewise.files.text import Text
from gazewise.files.units import is_unit

Source: TypeAlias = Any  # a path, a Polars or pandas table, or a mapping of names to arrays

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".dat", ".gz", ".parquet", ".pq", ".xlsx")
MAX_ROWS = 20_000_000
MAX_PREAMBLE_LINES = 200
_COMMENT = re.compile(r'"?#[^\t,;]*$|"#file:')
_ANY_UNIT = re.compile(r"\D{1,16}|0(-|\.\.+| to )1|1/\D+")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Wrap the whole of a reader in this: errors inside become InputErrors that start with the file's name."""
    with about(source) if is_path(source) else nullcontext():
        try:
            yield
        except FileNotFoundError:
            raise InputError("there is no such file; check the path") from None
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror or error})") from None
        except (pl.exceptions.PolarsError, csv.Error) as error:
            raise InputError(f"it cannot be read as a table ({str(error).splitlines()[0]})") from None


def notice(source: Source, text: str) -> None:
    """Tell the user of something in a source that was not used."""
    logging.getLogger("gazewise").warning(f"{source}: {text}" if is_path(source) else text)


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

    def filter(self, keep: pl.Series | np.ndarray) -> "Rows":
        keep = pl.Series(keep)
        return replace(self, data=self.data.filter(keep), lines=self.lines.filter(keep))

    def require_filled(self, *names: str) -> None:
        for name in names:
            if self.data[name].has_nulls():
                raise InputError(f"{self.place(self.data[name].is_null().arg_true()[0])}: '{name}' has no value")


class Table(Header, ABC):
    """A table whose header has been found and whose cells have not yet been parsed."""

    noun = "row"
    separator = ""
    has_header = True
    top_row: list[str]  # of a text file, whether or not it is the header

    @abstractmethod
    def _cells(self, columns: list[int], numbers: set[int]) -> pl.DataFrame:
        """These columns, named by index, and LINE."""

    def read(
        self,
        numbers: Iterable[str] | Mapping[str, str | None] = (),
        texts: Iterable[str] = (),
        *,
        declared: Collection[str] = (),
        recording: bool = False,
    ) -> Rows:
        """Parse these columns alone: numbers as finite Float64, texts as stripped strings.

        `numbers` may give the unit in which each is wanted; for those `declared`, the user says that it is in that one.
        A `recording` was written by a machine, which may have been stopped in the middle of a line.
        """
        wanted = dict(numbers) if isinstance(numbers, Mapping) else dict.fromkeys(numbers)
        number_at = {name: self.column(name, unit) for name, unit in wanted.items()}
        text_at = {name: self.column(name).index_in_table for name in texts}
        as_text = {*text_at.values(), *(at.index_in_table for at in number_at.values() if at.element is not None)}
        columns = sorted({at.index_in_table for at in number_at.values()} | as_text)
        cells = self._cells(columns, set(columns) - as_text)
        if cells.height > MAX_ROWS:
            raise InputError(f"it has {cells.height:,} rows and the limit is {MAX_ROWS:,}; split it")
        below = _row_of_units(cells, number_at, recording)
        cells, left_out = cells[1:] if below else cells, dict[str, int]()
        if recording and WIDTH in cells.columns:
            cells, left_out = _without_cut_lines(cells, len(self.names))
        units = {
            name: (self.unit_of(number_at[name], unit, below=below.get(name, ""), declared=name in declared), unit)
            for name, unit in wanted.items()
            if unit
        }
        rows = Rows(cells, cells[LINE], self.noun, left_out)
        raw = [element_of(cells[str(at.index_in_table)], at.element).alias(name) for name, at in number_at.items()]
        parsed = to_numbers(raw, units, rows.place, self.separator)
        data = pl.DataFrame(parsed + [_stripped(cells[str(index)]).alias(name) for name, index in text_at.items()])
        rows = replace(rows, data=data)
        if all(column.has_nulls() for column in data):
            rows = rows.filter(data.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
        return rows


def _stripped(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)


def _row_of_units(cells: pl.DataFrame, numbers: Mapping[str, Column], recording: bool) -> dict[str, str]:
    """What the first row says of each column, if it holds units. A machine's file may have units that we lack."""
    first = cells.row(0, named=True) if cells.height else {}
    written = {name: first.get(str(at.index_in_table)) for name, at in numbers.items()}
    if not all(cell is None or isinstance(cell, str) for cell in written.values()):
        return {}
    units = {name: (cell or "").strip(" [](){}") for name, cell in written.items()}
    units = {name: unit for name, unit in units.items() if unit.lower() not in BLANKS}
    fitting = (is_unit(unit) or (recording and _ANY_UNIT.fullmatch(unit)) for unit in units.values())
    return units if all(fitting) else {}


def _without_cut_lines(cells: pl.DataFrame, width: int) -> tuple[pl.DataFrame, dict[str, int]]:
    cut = cut_lines(cells[WIDTH].to_numpy(), width)
    counts = {"cut line": int(cut[:-1].sum()), "cut last line": int(cut[-1:].sum())}
    return cells.filter(~cut), {reason: count for reason, count in counts.items() if count}


class _TextTable(Table):
    noun = "line"

    def __init__(self, text: Text, expected: frozenset[str], headless: Sequence[str]) -> None:
        lines = text.first_lines(MAX_PREAMBLE_LINES)
        filled = [number for number, line in enumerate(lines) if line.strip()]
        if not filled:
            raise InputError("it is empty, or does not start with lines of text")
        best, above = 0, next((number for number in filled if not _COMMENT.match(lines[number])), filled[0])
        self.separator = max(SEPARATORS, key=lines[above].count)
        if self.separator not in lines[above]:
            self.separator = " "
        self.top_row = trimmed(split_line(lines[above], self.separator))
        for number in filled:
            for separator in [mark for mark in SEPARATORS if mark in lines[number]] or [" "]:
                score = header_score(split_line(lines[number], separator), expected)
                if score > best:
                    best, above, self.separator = score, number, separator
            if best > 2:
                break
        names = trimmed(split_line(lines[above], self.separator))
        if headless and not best:
            width = len(split_line(lines[above], self.separator))
            names, above, self.has_header = [*headless, *[""] * width][:width], above - 1, False
        first_row = next((split_line(lines[number], self.separator) for number in filled if number > above), [])
        super().__init__(names, first_row)
        self._body = Body(text, self.separator, above + 1, len(names))

    def _cells(self, columns: list[int], numbers: set[int]) -> pl.DataFrame:
        return self._body.read(columns, numbers)


class _FrameTable(Table):
    def __init__(self, frame: pl.LazyFrame, names: Sequence[str], first_number: int = 1) -> None:
        super().__init__(names, next(frame.head(1).collect().iter_rows(), ()))
        self._frame, self._first_number = frame, first_number

    def _cells(self, columns: list[int], numbers: set[int]) -> pl.DataFrame:
        chosen = self._frame.select(pl.nth(index).alias(str(index)) for index in columns).head(MAX_ROWS + 1)
        return chosen.collect().with_row_index(LINE, self._first_number)


class _ArrayTable(Table):
    """A pandas table or a mapping. Only the columns asked for are converted, so the others may hold anything."""

    def __init__(self, source: Source) -> None:
        if hasattr(source, "reset_index") and source.index.name not in (None, *source.columns):
            source = source.reset_index()
        self._arrays = [array for _, array in source.items()]
        first_row = [next(iter(array), None) if np.iterable(array) else None for array in self._arrays]
        super().__init__(map(str, source), first_row)

    def _cells(self, columns: list[int], numbers: set[int]) -> pl.DataFrame:
        arrays = {index: np.asarray(self._arrays[index]) for index in columns}
        if len({array.shape for array in arrays.values()}) > 1 or any(array.ndim != 1 for array in arrays.values()):
            shapes = ", ".join(f"{self.names[index]} {array.shape}" for index, array in arrays.items())
            raise InputError(f"the columns must be flat arrays of one length, but their shapes are {shapes}")
        cells = pl.DataFrame(_series(array).alias(str(index)) for index, array in arrays.items())
        return cells.with_row_index(LINE, 1)


def _series(array: np.ndarray) -> pl.Series:
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    if array.dtype != object:
        return pl.Series(array, nan_to_null=True)
    texts = map(str, array)
    return pl.Series([None if text in ("None", "nan", "<NA>", "NaT") else text for text in texts], dtype=pl.String)


def open_table(source: Source, expected: Iterable[str], *, headless: Sequence[str] = ()) -> Table:
    """Find the header: the row near the top with the most of the `expected` names. Call this inside `reading`.

    A text file that has none of them is given the names in `headless`, if any, and all its lines are rows.
    """
    if is_path(source):
        path, keys = Path(source), expected_keys(expected)
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            from gazewise.files.workbooks import read_sheet

            grid, above = read_sheet(path, keys, MAX_PREAMBLE_LINES)
            return _FrameTable(grid.lazy().slice(above + 1), trimmed(grid.row(above)), above + 2)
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
