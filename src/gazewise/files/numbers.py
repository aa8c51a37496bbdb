"""Cells of text to numbers, as people and spreadsheets spell them."""

from collections.abc import Callable

import polars as pl

from gazewise.core.errors import InputError

# What programs write for "no value". The last three are C runtimes' spellings of NaN.
BLANKS = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none", "-nan", "-nan(ind)", "1.#qnan"]

_COMMA_OR_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_POINT_OR_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
# Excel keeps a time of day as a moment on the last day of 1899.
_CLOCK = r"^(?:1899-12-3[01] )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$"
_DATE = r"^[12]\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"


def to_numbers(cells: pl.DataFrame, place: Callable[[int], str], separator: str = "") -> pl.DataFrame:
    """Every column as Float64, null where blank. `place` names a row; `separator` is the file's, if any."""
    texts = [name for name, kind in cells.schema.items() if not (kind.is_numeric() or kind.is_temporal())]
    texts = [name for name in texts if cells.schema[name] != pl.Boolean]
    tidy = _settle_marks(cells.select(_tidy(pl.col(name).cast(pl.String)) for name in texts), place, separator)
    return pl.DataFrame(
        _parse(tidy[name], cells[name], place) if name in texts else _convert(cells[name]) for name in cells.columns
    )


def _convert(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime:
        return column.dt.epoch("us") / 1e6
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column.cast(pl.Int64) / 1e9 if column.dtype == pl.Time else column.cast(pl.Float64)


def _tidy(cell: pl.Expr) -> pl.Expr:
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


def _parse(text: pl.Series, original: pl.Series, place: Callable[[int], str]) -> pl.Series:
    values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    unusual = (values.is_null() & text.is_not_null()).arg_true()
    if len(unusual):
        rest = text.gather(unusual)
        parsed = _parse_unusual(rest)
        bad = unusual.filter(parsed.is_null() & ~rest.str.to_lowercase().is_in(BLANKS))
        if len(bad):
            raise InputError(
                f"{place(bad[0])}: {str(original[bad[0]])[:40]!r} in column '{text.name}' is not a number; "
                "correct it, or leave the cell empty"
            )
        values = values.scatter(unusual, parsed)
    return values


def _parse_unusual(text: pl.Series) -> pl.Series:
    """Grouped thousands, true and false, hh:mm:ss (as seconds) and ISO dates (as Unix seconds)."""
    cell = pl.first().str.normalize("NFKC")
    decimal = cell.str.replace(",", ".", literal=True)
    clock = [decimal.str.extract(_CLOCK, group).cast(pl.Float64, strict=False) for group in (1, 2, 3)]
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
    parsed = pl.coalesce(plain.cast(pl.Float64, strict=False), clock[0] * 3600 + clock[1] * 60 + clock[2], moment)
    return text.to_frame().select(parsed).to_series()
