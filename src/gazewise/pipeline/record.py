"""The logs and options of the latest run into a folder, by which a review repeats that run."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.exports import write_json
from gazewise.files.output import atomic
from gazewise.files.tables import is_path
from gazewise.glances.alerts import AlertRules
from gazewise.pipeline.options import DriveOptions

RECORD_FILE = ".run.json"
RECORD_VERSION = 1


def record_run(results: Path, logs: Iterable[Path], options: Mapping[str, Any], loaded: DriveOptions) -> None:
    """`options` are those of `analyze_study`, as they were given. Files are named, and tables in memory are kept."""
    kept: dict[str, Any] = {}
    for name, value in options.items():
        table = getattr(loaded, name, None)
        if is_path(value) and (Path(value).absolute() in loaded.inputs or name in ("vehicle", "face_models")):
            kept[name] = {"path": relative_to(Path(value), results)}
        elif isinstance(table, pl.DataFrame):
            with atomic(results / f".run-{name}.parquet") as scratch:
                table.write_parquet(scratch)
            kept[name] = {"table": f".run-{name}.parquet"}
        elif isinstance(value, AlertRules):
            kept[name] = {"rules": value._asdict()}
        else:
            kept[name] = _plain(os.fspath(value) if is_path(value) else value)
    if "table" in kept.get("vehicle", {}):  # it has our names now
        kept.pop("vehicle_map", None)
    record = {"version": RECORD_VERSION, "logs": [relative_to(log, results) for log in logs], "options": kept}
    write_json(record, results / RECORD_FILE)


def recorded_run(results: Path) -> tuple[list[Path], dict[str, Any]]:
    """The logs and the options to give `analyze_study` again."""
    again = f"run `gazewise drive` on the logs again, with -o {results}"
    try:
        record = json.loads((results / RECORD_FILE).read_bytes())
        if record["version"] != RECORD_VERSION:
            raise ValueError(record["version"])
        logs = [_located(log, results) for log in record["logs"]]
        options = {name: _restored(kept, results) for name, kept in record["options"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pl.exceptions.PolarsError):
        raise InputError(f"{results} holds no record of a run that can be repeated; {again}") from None
    if objects := [name for name, kept in record["options"].items() if not kept]:
        raise InputError(
            f"{results} was made with a Python object as its {objects[0]}; save that as a file and {again}"
        )
    return logs, options


def relative_to(path: Path, folder: Path) -> str:
    """Results get passed around, and should not carry the path of someone's home. A link keeps its own name."""
    path, folder = path.absolute().parent.resolve() / path.name, folder.resolve()
    return os.path.relpath(path, folder) if path.drive == folder.drive else str(path)


def _plain(value: Any) -> dict[str, Any]:
    """Empty for an object that JSON cannot hold."""
    try:
        return {"value": json.loads(json.dumps(value, default=lambda array: array.tolist()))}
    except AttributeError:
        return {}


def _restored(kept: Mapping[str, Any], results: Path) -> Any:
    if "path" in kept:
        return _located(kept["path"], results)
    if "table" in kept:
        return pl.read_parquet((results / kept["table"]).read_bytes())
    return AlertRules(**kept["rules"]) if "rules" in kept else kept.get("value")


def _located(path: str, results: Path) -> Path:
    return Path(os.path.normpath(results.resolve() / path))
