"""Cells of text to numbers, as people and spreadsheets spell them."""

import math
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.units import convert, size_of

# What programs write for "no value". The last three are C runtimes' spellings of NaN.
BLANKS = ["", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none", "-nan", "-nan(ind)", "1.#qnan"]

_COMMA_OR_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_POINT_OR_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
# Excel keeps a time of day as a moment on the last day of 1899.
_CLOCK = r"^(?:1899-12-3[01] )?(?:(\d+):([0-5]\d)|(\d+)):([0-5]\d(?:\.\d+)?)$"
_DATE = r"^[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"


def to_numbers(
    columns: Sequence[pl.Series], units: Mapping[str, tuple[str, str]], place: Callable[[int], str], separator: str = ""
) -> list[pl.Series]:
    """Every column as finite Float64, null where blank.

    `units` gives the unit that a column is in and the one that is wanted. `place` names a row, and `separator` is the
    file's, if any.
    """
    texts = [column for column in columns if not (column.dtype.is_numeric() or column.dtype.is_temporal())]
    texts = [_tidy(column.cast(pl.String)) for column in texts if column.dtype != pl.Boolean]
    tidy = _settle_marks(pl.DataFrame(texts), place, separator).to_dict() if texts else {}
    numbers = []
    for column in columns:
        written, wanted = units.get(column.name, ("s", "s"))
        if column.name in tidy:
            values = _parse(tidy[column.name], column, place, written, wanted)
        elif column.dtype.is_temporal():
            values = _scaled(_seconds(column), "s", _time_or_seconds(wanted))
        else:
            values = _scaled(column if column.dtype == pl.Float64 else column.cast(pl.Float64), written, wanted)
        is_finite = math.isfinite(values.sum())
        numbers.append(values if is_finite else values.set(~values.is_finite().fill_null(True), None))
    return numbers


def element_of(cells: pl.Series, element: int | None) -> pl.Series:
    """One number of vectors that are written as (0.1, 0.2, 0.9), [0.1 0.2 0.9] or 0,1;0,2;0,9."""
    if element is None:
        return cells
    if cells.dtype in (pl.List, pl.Array):
        return cells.cast(pl.List(pl.Float64)).list.get(element, null_on_oob=True)
    inside = pl.first().cast(pl.String).str.strip_chars(" ()[]{}<>")
    spaced = pl.when(inside.str.contains(r"[\s;|]")).then(inside).otherwise(inside.str.replace_all(",", " "))
    parts = spaced.str.replace_all(r"\s*[;|]\s*|,?\s+", " ").str.split(" ")
    return cells.to_frame().select(parts.list.get(element, null_on_oob=True)).to_series()


def _scaled(values: pl.Series, written: str, wanted: str) -> pl.Series:
    if size_of(written, wanted) == size_of(wanted, wanted):
        return values
    return pl.Series(values.name, convert(values.to_numpy(), written, wanted), nan_to_null=True)


def _time_or_seconds(unit: str) -> str:
    return unit if size_of("s", unit) else "s"


def _seconds(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime:
        return column.dt.epoch("us") / 1e6
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column.cast(pl.Int64) / 1e9 if column.dtype == pl.Time else column.cast(pl.Float64)


def _tidy(cell: pl.Series) -> pl.Series:
    return cell.str.strip_chars().str.replace("\N{MINUS SIGN}", "-", literal=True)


def _settle_marks(cells: pl.DataFrame, place: Callable[[int], str], separator: str) -> pl.DataFrame:
    """1,234 and 1.234 are read as the table's other numbers bear out, or not at all."""

    def anywhere(literal: str, pattern: str, unless: str = "^$") -> bool:
        found = (column.filter(column.str.contains(literal, literal=True)) for column in cells)
        return any((each.str.contains(pattern) & ~each.str.contains(unless)).any() for each in found)

    if not anywhere(",", ","):
        return cells
    commas = anywhere(",", r",\d+(?:[eE].*)?$", unless=_COMMA_OR_THOUSANDS)
    points = anywhere(".", r"\.\d+(?:[eE].*)?$", unless=_POINT_OR_THOUSANDS)
    if commas and not anywhere(".", r"\."):
        return cells
    commas |= separator == ";" and not points
    both_marks = r"\d,\d{3}\.\d" if points else r"\d\.\d{3},\d"
    if commas != points and anywhere(".", both_marks):
        return cells.select(
            pl.all().str.replace(r"^([-+]?[1-9]\d{0,2})" + ("," if points else r"\.") + r"(\d{3})$", "$1$2")
        )
    doubtful = [_POINT_OR_THOUSANDS] * commas + [_COMMA_OR_THOUSANDS] * (points or not commas)
    for column in cells:
        found = column.str.contains("|".join(doubtful)).arg_true()
        if len(found):
            raise InputError(
                f"{place(found[0])}: '{column[found[0]]}' in column '{column.name}' could be a decimal or a number "
                "of thousands; save the file with one decimal mark and no thousands separators"
            )
    return cells


def _parse(text: pl.Series, original: pl.Series, place: Callable[[int], str], written: str, wanted: str) -> pl.Series:
    values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    unusual = (values.is_null() & text.is_not_null()).arg_true()
    values = _scaled(values, written, wanted)
    if len(unusual):
        rest = text.gather(unusual)
        plain, seconds = _parse_unusual(rest, in_hours=size_of(written, "h") == size_of("h", "h"))
        parsed = _scaled(plain, written, wanted)
        if size_of("s", wanted):
            parsed = parsed.fill_null(_scaled(seconds, "s", wanted))
        bad = unusual.filter(parsed.is_null() & ~rest.str.to_lowercase().is_in(BLANKS))
        if len(bad):
            raise InputError(
                f"{place(bad[0])}: {str(original[bad[0]])[:40]!r} in column '{text.name}' is not a number; "
                "correct it, or leave the cell empty"
            )
        values = values.scatter(unusual, parsed)
    return values


def _parse_unusual(text: pl.Series, in_hours: bool) -> pl.DataFrame:
    """Grouped thousands, true and false; and, as seconds, h:mm:ss, m:ss (or h:mm, `in_hours`) and ISO dates."""
    cell = pl.first().str.normalize("NFKC")
    decimal = cell.str.replace(",", ".", literal=True)
    clock = [decimal.str.extract(_CLOCK, group).cast(pl.Float64, strict=False) for group in (1, 2, 3, 4)]
    plain = (
        pl.when(cell.str.contains(r"^[-+]?\d{1,3}([ ']\d{3})+([.,]\d+)?$"))
        .then(decimal.str.replace_all("[ ']", ""))
        .when(cell.str.contains(r"^[-+]?\d{1,3}(,\d{3})+(\.\d+)?$"))
        .then(cell.str.replace_all(",", ""))
        .when(cell.str.contains(r"^[-+]?\d{1,3}(\.\d{3})+,\d+$"))
        .then(cell.str.replace_all(r"\.", "").str.replace(",", "."))
        .otherwise(cell.str.to_lowercase().replace({"true": "1", "false": "0"}))
    )
    date = pl.when(cell.str.contains(_DATE)).then(cell.str.replace(" ", "T", literal=True))
    moment = pl.coalesce(
        date.str.to_datetime(form, time_unit="us", strict=False).dt.epoch("us") / 1e6
        for form in ("%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z")
    )
    short = (clock[2] * 60 + clock[3]) * (60 if in_hours else 1)
    seconds = pl.coalesce(clock[0] * 3600 + clock[1] * 60 + clock[3], short, moment)
    return text.to_frame().select(plain=plain.cast(pl.Float64, strict=False), seconds=seconds)
