"""The one sheet of a workbook that holds a table."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

import fastexcel
import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.header import header_score, trimmed

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


def read_sheet(path: Path, expected: frozenset[str], most_rows_above: int) -> tuple[pl.DataFrame, int]:
    """The sheet with the most of the expected names, as text, and the number of rows above its header."""
    content = path.read_bytes()
    try:
        book = fastexcel.read_excel(content)
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
        grids = {sheet: pl.DataFrame(sheet) for sheet in sheets if sheet.height}
    except fastexcel.FastExcelError as error:
        raise InputError(f"it cannot be read as a workbook ({str(error).splitlines()[0]}); save it again") from None
    if not grids:
        raise InputError("the workbook is empty")
    headers = {sheet: _best_row(grid.head(most_rows_above), expected) for sheet, grid in grids.items()}
    best = max(headers, key=lambda sheet: headers[sheet][0])
    score, above = headers[best]
    if len(rivals := [sheet.name for sheet in grids if 2 * headers[sheet][0] > score > 0]) > 1:
        raise InputError(
            f"the sheets {', '.join(map(repr, rivals))} all hold such a table; put their rows on one sheet, or save "
            "each as a file of its own"
        )
    if others := [repr(sheet.name) for sheet in grids if sheet is not best]:
        logging.getLogger("gazewise").warning(f"{path}: sheet {best.name!r} was read, and not {', '.join(others)}")
    grid, left = grids[best], best.selected_columns[0].absolute_index
    for column, first, last in _merged_down(content, best.name):
        if first > above and 0 <= column - left < grid.width and first < grid.height:
            cells = grid[:, column - left]
            grid = grid.with_columns(cells.scatter(range(first, min(last + 1, grid.height)), cells[first]))
    return grid, above


def _best_row(top: pl.DataFrame, expected: frozenset[str]) -> tuple[int, int]:
    scores = [(header_score(names, expected), bool(names)) for names in map(trimmed, top.rows())]
    return max(scores)[0], scores.index(max(scores))


def _merged_down(content: bytes, sheet: str) -> Iterator[tuple[int, int, int]]:
    """The column and the first and last rows of each merged cell, from 0. fastexcel gives its value to the first."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
            link = next(value for key, value in entry.items() if key.endswith("}id"))
            target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
            xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    except (zipfile.BadZipFile, KeyError, StopIteration):  # .xls and .ods
        return
    for letters, first, last in _MERGED.findall(xml):
        yield reduce(lambda number, letter: 26 * number + letter - 64, letters, 0) - 1, int(first) - 1, int(last) - 1
