"""Tables and summaries as files, in which a user's text stays text."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazewise.files.output import atomic

_FORMULA = re.compile(r"(?![+-][\d.,]*\Z)[=+\-@\t\r]")  # a plain signed number is none


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_table(table: pl.DataFrame, path: Path) -> None:
    """As CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with atomic(path) as scratch:
        without_formulas(table).write_csv(scratch)


def without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    texts = [column for column in table if column.dtype == pl.String]
    return table.with_columns(
        column.replace(risky) for column in texts if (risky := _changes(column.unique().drop_nulls()))
    ).rename(_changes(table.columns))


def defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _changes(texts: Iterable[str]) -> dict[str, str]:
    return {text: defused(text) for text in filter(_FORMULA.match, texts)}


def write_json(content: dict[str, Any], path: Path) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(_plain(content), indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _plain(value: Any) -> Any:
    """With nothing that strict JSON lacks."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
