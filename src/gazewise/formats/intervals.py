"""Tables whose rows are spans of time, under the names that people, BORIS and ELAN give their columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.header import without_unit
from gazewise.files.tables import Rows, Source, Table, is_path, open_table
from gazewise.files.units import name_key
from gazewise.formats import boris, elan
from gazewise.formats.clocks import DAY_S
from gazewise.formats.recordings import role_of

_STARTS, _ENDS, _DURATIONS = ("start", "begin", "onset", "from"), ("end", "stop", "offset", "to"), ("duration",)
_KEPT_IN_LOWER_CASE = ("task", "log", "participant", "condition", "subject")
_PROJECTS = {".boris": boris.read_project, ".eaf": elan.read_project}


def _stems(words: Iterable[str]) -> list[str]:
    return [f"{word}{middle}" for word in words for middle in ("", "_time")]


def _in_frames(words: Sequence[str]) -> list[str]:
    return [f"{stem}_{end}" for end in ("frame", "frames") for stem in _stems(words)] + [f"frame_{w}" for w in words]


_EDGES = (*_STARTS, *_ENDS, *_DURATIONS)
_TIME_KEYS = set(map(name_key, [*_stems(_EDGES), *_in_frames(_EDGES)]))
EXPECTED = [*_stems(_EDGES), *_in_frames(_EDGES), *boris.NAMES, *elan.TIME_FORMATS[:3]]


def open_coded(source: Source, expected: Iterable[str]) -> Table:
    """Like `open_table`, for what coding programs save too."""
    if is_path(source) and (read_project := _PROJECTS.get(Path(source).suffix.lower())):
        source = read_project(Path(source))
    table = open_table(source, [*EXPECTED, *expected])
    if table.separator and (header := boris.old_header(table.names)):
        return open_table(source, [], headless=header)
    if table.separator and (header := elan.default_header(table.top_row)):
        return open_table(elan.read_default_export(source, header), [])
    table.rename(elan.in_english(table.names))
    return table


def has_intervals(table: Table) -> bool:
    return boris.has_edges(table) or bool(_timed(table, _STARTS) or table.find(*_stems(_STARTS), *_in_frames(_STARTS)))


def _timed(table: Table, words: Sequence[str]) -> str | None:
    """The name under which a column that states a unit of time is read as seconds."""
    found = {name: table.locate(name, "s") for name in (f"{stem}_s" for stem in _stems(words))}
    return next((name for name, at in found.items() if at and not _counts_frames(at.unit)), None)


def _counts_frames(unit: str | None) -> bool:
    return name_key(unit or "") in ("frame", "frames")


def read_intervals(table: Table, rate_hz: float | None = None) -> Rows:
    """`start_s`, `end_s` and every other named column, as text. A row that marks a moment has no `end_s`.

    With `rate_hz`, bare numbers are inclusive frames.
    """
    rows = boris.pair_edges(table) if boris.has_edges(table) else _read_spans(table, rate_hz)
    data = rows.data.rename(kept_name)
    if data.is_empty():
        raise InputError("there are no spans of time under the header")
    data = data.with_columns(one_spelling(data[name]) for name in ("task", "condition") if name in data.columns)
    if "subject" in data.columns:
        data = data.with_columns(pl.col("subject").replace(boris.NO_SUBJECT, None))
    start_s, end_s = pl.col("start_s"), pl.col("end_s")
    data = data.with_columns(end_s + DAY_S * ((start_s < DAY_S) & (end_s < start_s - DAY_S * 0.75)))  # over midnight
    backwards = (data["end_s"] < data["start_s"]).arg_true()
    if len(backwards):
        start, end = data.row(backwards[0])[:2]
        raise InputError(f"{rows.place(backwards[0])}: the end ({end:.15g} s) is before the start ({start:.15g} s)")
    return replace(rows, data=data)


def _read_spans(table: Table, rate_hz: float | None) -> Rows:
    start, end, is_duration, form = _edge_columns(table)
    edges = [start, end] if end else [start]
    others = [name for name in table.names if name_key(name) and not _is_edge(name)]
    rows = _without_total(table.read(dict.fromkeys(edges, None if form == "frames" else "s"), others), edges)
    is_point = pl.lit(end is None)
    if table.has("Behavior", "Behavior type"):
        is_point |= pl.col(table.require("Behavior type")).str.to_uppercase().eq_missing("POINT")
    rows.require_filled(start)
    rows.filter(rows.data.with_columns(point=~is_point)["point"]).require_filled(*edges)

    if form == "bare" and ":" not in table.under(table.column(start).index_in_table):
        mentions_frames = any("frame" in name_key(name) for name in table.names)
        if rate_hz or (mentions_frames and all((rows.data[name] % 1 == 0).all() for name in edges)):
            form = "frames"
    if form == "frames" and not rate_hz:
        raise InputError(f"'{start}' seems to count frames; give the frame rate, or name it start_s if it is seconds")
    first, last = pl.col(start), pl.col(end or start)
    last = first + last if is_duration else last + (form == "frames")
    if form == "frames":
        first, last = first / rate_hz, last / rate_hz
    if form == "frames" or is_duration:  # so that neighbours meet
        first, last = first.round(9), last.round(9)
    spans = first.alias("start_s"), pl.when(~is_point).then(last).alias("end_s")
    return replace(rows, data=rows.data.select(*spans, *others))


def _edge_columns(table: Table) -> tuple[str, str | None, bool, str]:
    """The start's and the end's, whether that is a duration, and whether they are timed, in frames or bare."""
    finders = {
        "timed": lambda words: _timed(table, words),
        "frames": lambda words: table.find(*_in_frames(words)),
        "bare": lambda words: table.find(*_stems(words)),
    }
    form = next((form for form, find in finders.items() if find(_STARTS)), "timed")
    start = finders[form](_STARTS) or table.require("start_s")
    end, duration = finders[form](_ENDS), finders[form](_DURATIONS)
    for index, name in enumerate(table.names) if not (end or duration) else ():
        # Rows with no end mark changes, unless another column may be meant as the end.
        is_number = re.fullmatch(r"[\d.,:]+", str(table.first_row[index] if index < len(table.first_row) else ""))
        if _is_edge(name, (*_ENDS, *_DURATIONS)) or (is_number and not (_is_edge(name) or role_of(name))):
            raise InputError(f"no end goes with its start; if '{name}' is one, call the two start_s and end_s")
    return start, end or duration, bool(duration and not end), form


def _is_edge(name: str, words: Sequence[str] = _EDGES) -> bool:
    key = name_key(without_unit(re.sub(r" - \S+$", "", name)))
    return key in _TIME_KEYS and any(word in key for word in words)


def one_spelling(names: pl.Series) -> pl.Series:
    """Names that differ in letter case alone take the spelling of the first, so that they count as one."""
    return names.to_frame().select(pl.first().first().over(pl.first().str.to_lowercase())).to_series()


def kept_name(name: str) -> str:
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
