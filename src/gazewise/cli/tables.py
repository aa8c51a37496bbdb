"""Tables in the terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


def print_table(table: "pl.DataFrame", title: str = "") -> None:
    """Plain aligned text, never cut short: it reads the same in a pipe."""
    columns = []
    for series in table:
        cells = [series.name, *map(_cell, series)]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if series.dtype.is_numeric() else cell.ljust(width) for cell in cells])
    if title:
        print(title)
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def print_figures(figures: Mapping[str, object]) -> None:
    """A name and its value on each line."""
    width = max(map(len, figures))
    for name, value in figures.items():
        print(name.ljust(width), _cell(value).rjust(10))


def print_nhtsa(table: "pl.DataFrame") -> None:
    if len(table):
        print_table(table.select(name for name in table.columns if not name.endswith("_pct")), "\nNHTSA criteria")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return "-" if value is None else "".join(letter if letter.isprintable() else " " for letter in str(value))
