"""Tables whose rows are spans of time, under the names that people, BORIS and ELAN give their columns."""

from collections.abc import Sequence

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import Rows, Table, name_key

_STARTS, _ENDS = ("start", "begin", "onset", "from"), ("end", "stop", "offset", "to")
# How a name may end, in order of preference. ELAN writes "Begin Time - ss.msec".
_UNITS = {
    "s": ("s", "sec", "seconds", "ss.msec", "hh:mm:ss.ms"),
    "ms": ("ms", "msec"),
    "frames": ("frame", "frames"),
    "unstated": ("",),
}
_KEPT_IN_LOWER_CASE = ("task", "log", "participant", "condition", "subject")
_EDGE_COLUMNS = ("Status", "Behavior type")


def _spellings(words: Sequence[str], unit: str) -> list[str]:
    names = [f"{word}{middle}_{end}".rstrip("_") for end in _UNITS[unit] for word in words for middle in ("", "_time")]
    return names + [f"frame_{word}" for word in words if unit == "frames"]


INTERVAL_NAMES = [name for unit in _UNITS for name in _spellings((*_STARTS, *_ENDS, "duration"), unit)]
EXPECTED = [*INTERVAL_NAMES, *_EDGE_COLUMNS, "Time", "Behavior"]


def has_intervals(table: Table) -> bool:
    return _has_edges(table) or any(table.find(*_spellings(_STARTS, unit)) for unit in _UNITS)


def _has_edges(table: Table) -> bool:
    return table.has("Time", "Behavior") and bool(table.find(*_EDGE_COLUMNS))


def read_intervals(table: Table, rate_hz: float | None = None) -> Rows:
    """`start_s`, `end_s` and every other named column, as text. With `rate_hz`, bare numbers are inclusive frames."""
    if _has_edges(table):
        return _pair_edges(table)
    unit = next((unit for unit in _UNITS if table.find(*_spellings(_STARTS, unit))), "s")
    start = table.require(*_spellings(_STARTS, unit))
    duration = None if table.find(*_spellings(_ENDS, unit)) else table.find(*_spellings(["duration"], unit))
    end = duration or table.require(*_spellings(_ENDS, unit))
    times = set(map(name_key, INTERVAL_NAMES))
    others = [name for name in table.names if name_key(name) and name_key(name) not in times]
    rows = _without_total(table.read([start, end], others), [start, end])
    if table.has("Behavior", "Behavior type"):
        rows = rows.filter(rows.data[table.require("Behavior type")].str.to_uppercase().ne_missing("POINT"))
    rows.require_filled(start, end)

    if unit == "unstated" and rate_hz:
        unit = "frames"
    elif unit == "unstated" and any("frame" in name_key(name) for name in table.names):
        unit = "frames" if all((rows.data[name] % 1 == 0).all() for name in (start, end)) else "s"
    if unit == "frames" and not rate_hz:
        raise InputError(f"'{start}' seems to count frames; give the frame rate, or name it start_s if it is seconds")
    per_s = rate_hz if unit == "frames" else 1000 if unit == "ms" else 1
    last = pl.col(start) + pl.col(end) if duration else pl.col(end) + (unit == "frames")
    if per_s == 1 and not duration:
        return _spans(rows, pl.col(start), last, others)
    return _spans(rows, (pl.col(start) / per_s).round(9), (last / per_s).round(9), others)  # so that neighbours meet


def _spans(rows: Rows, start_s: pl.Expr, end_s: pl.Expr, others: Sequence[str]) -> Rows:
    renamed = (pl.col(name).alias(_kept_name(name)) for name in others)
    data = rows.data.select(start_s.alias("start_s"), end_s.alias("end_s"), *renamed)
    data = data.with_columns(one_spelling(data[name]) for name in ("task", "condition") if name in data.columns)
    if data.is_empty():
        raise InputError("there are no spans of time under the header")
    backwards = (data["end_s"] < data["start_s"]).arg_true()
    if len(backwards):
        start, end = data.row(backwards[0])[:2]
        raise InputError(f"{rows.place(backwards[0])}: the end ({end:.15g} s) is before the start ({start:.15g} s)")
    return Rows(data, rows.lines, rows.noun)


def one_spelling(names: pl.Series) -> pl.Series:
    """Names that differ in letter case alone take the spelling of the first, so that they count as one."""
    return names.to_frame().select(pl.first().first().over(pl.first().str.to_lowercase())).to_series()


def _kept_name(name: str) -> str:
    return name_key(name) if name_key(name) in _KEPT_IN_LOWER_CASE else name


def _without_total(rows: Rows, numbers: list[str]) -> Rows:
    """A spreadsheet's last row of sums is no span of time."""
    if rows.data.height < 2:
        return rows
    last = rows.data.row(-1, named=True)
    named = any(name_key(str(cell)) in ("total", "totals", "sum", "grandtotal") for cell in last.values())
    sums = rows.data[:-1].select(numbers).sum().row(0, named=True)
    summed = all(last[name] is None or abs(last[name] - sums[name]) < 0.01 for name in numbers)
    return rows.filter(rows.lines != rows.lines[-1]) if named and summed else rows


def _pair_edges(table: Table) -> Rows:
    """BORIS's tabular export has a row for each START and each STOP."""
    edge = table.require(*_EDGE_COLUMNS)
    keys = [table.require(name) for name in ("Observation id", "Subject", "Behavior") if table.has(name)]
    rows = table.read(["Time"], [edge, *keys])
    rows.require_filled("Time", edge)
    opened: dict[tuple[str, ...], int] = {}
    end_s: list[float | None] = [None] * rows.data.height
    for row, (time_s, status, *cells) in enumerate(rows.data.iter_rows()):
        key, status = tuple(cells), status.upper()
        if status == "START" and key not in opened:
            opened[key] = row
        elif status == "STOP" and key in opened:
            end_s[opened.pop(key)] = time_s
        elif status != "POINT":
            raise InputError(f"{rows.place(row)}: {status!r} is out of turn; each START needs one STOP after it")
    for key, row in opened.items():
        raise InputError(f"{rows.place(row)}: {key[-1]!r} starts and never stops; add its STOP")
    ends = pl.Series(end_s, dtype=pl.Float64)
    return _spans(rows.filter(ends.is_not_null()), pl.col("Time"), pl.lit(ends.drop_nulls()), keys)
