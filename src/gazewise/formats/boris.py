"""BORIS's project files, and its exports that have a row for each edge or no header."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.settings import read_json
from gazewise.files.tables import Rows, Table
from gazewise.files.units import name_key

EDGE_COLUMNS = ("Status", "Behavior type")
NAMES = (*EDGE_COLUMNS, "Time", "Behavior")
NO_SUBJECT = "No focal subject"


def read_project(path: Path) -> pl.DataFrame:
    """A .boris file, as its tabular export."""
    project = read_json(path)
    try:
        rows = list(_events(project))
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError("this is not a BORIS project: expected observations, each with a list of events") from None
    if not rows:
        raise InputError("the project has no events")
    return pl.DataFrame(rows, infer_schema_length=None)


def _events(project: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An event does not say which edge it is: those of one state take turns."""
    points = {each["code"] for each in project.get("behaviors_conf", {}).values() if "point" in each["type"].lower()}
    for name, observation in project["observations"].items():
        about = {str(key): str(value) for key, value in observation.get("independent_variables", {}).items()}
        seen: Counter[tuple] = Counter()
        for time, subject, behavior, modifiers, *_ in sorted(observation["events"], key=lambda event: float(event[0])):
            seen[key := (subject, behavior, modifiers)] += 1
            yield {
                "Observation id": name,
                **about,
                "Subject": str(subject),
                "Behavior": str(behavior),
                **{
                    f"Modifier #{n}": each for n, each in enumerate(modifiers.split("|"), 1) if each not in ("", "None")
                },
                "Behavior type": "POINT" if behavior in points else "START" if seen[key] % 2 else "STOP",
                "Time": float(time),
            }


def old_header(cells: list[str]) -> list[str]:
    """Old aggregated exports have no header, and a varying number of columns before these."""
    kind = next((index for index, cell in enumerate(cells) if cell in ("STATE", "POINT")), 0)
    if kind < 5:
        return []
    known = ["Subject", "Behavior", "Behavioral category", "Modifiers", "Behavior type", "Start (s)", "Stop (s)"]
    return ["Observation id", *[""] * (kind - 5), *known]


def has_edges(table: Table) -> bool:
    return table.has("Time", "Behavior") and bool(table.find(*EDGE_COLUMNS))


def pair_edges(table: Table) -> Rows:
    """`start_s` and `end_s`, which a POINT lacks, from a row for each START and each STOP; then the other columns."""
    time, edge = table.require("Time"), table.require(*EDGE_COLUMNS)
    others = [name for name in table.names if name_key(name) and name not in (time, edge)]
    rows = table.read({time: "s"}, [edge, *others])
    rows.require_filled(time, edge)
    keys = [table.require(name) for name in ("Observation id", "Subject", "Behavior") if table.has(name)]
    modifiers = [name for name in others if name_key(name).startswith("modifier")]
    opened: dict[tuple, dict[tuple, int]] = defaultdict(dict)  # by behavior, and then by modifiers
    end_s: list[float | None] = [None] * rows.data.height
    for row, (time_s, status, *cells) in enumerate(rows.data.select(time, edge, *keys, *modifiers).iter_rows()):
        running, kind, status = opened[tuple(cells[: len(keys)])], tuple(cells[len(keys) :]), status.upper()
        if status == "START" and kind not in running:
            running[kind] = row
        elif status == "STOP" and running:
            end_s[running.pop(kind if kind in running else next(iter(running)))] = time_s
        elif status != "POINT":
            raise InputError(f"{rows.place(row)}: {status!r} is out of turn; each START needs one STOP after it")
    for key, running in opened.items():
        for row in running.values():
            raise InputError(f"{rows.place(row)}: {key[-1]!r} starts and never stops; add its STOP")
    data = rows.data.select(pl.col(time).alias("start_s"), pl.Series("end_s", end_s, pl.Float64), *others)
    return replace(rows, data=data).filter(rows.data[edge].str.to_uppercase() != "STOP")
