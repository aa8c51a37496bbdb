"""TOML files that users write, checked against a pydantic model, and JSON files that their programs write."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gazewise.core.errors import InputError
from gazewise.files.text import decode

MAX_SETTINGS_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 256 << 20
_PLAINER = {"extra_forbidden": "there is no such setting; check its spelling", "missing": "this is missing; add it"}


class Settings(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=Settings)


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise InputError(f"it is over {MAX_SETTINGS_BYTES >> 20} MB, too large for a file of settings; check the path")
    try:
        return tomllib.loads(decode(path.read_bytes()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}") from None


def read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"it is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB; remove what is not needed from it")
    try:
        return json.loads(decode(path.read_bytes()))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"this is not valid JSON: {error}") from None


def checked(model: type[Model], content: Mapping[str, Any]) -> Model:
    """The model, or one message with every fault."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:10]:
            where = ".".join(part for part in fault["loc"] if isinstance(part, str) and "[" not in part)
            what = _PLAINER.get(fault["type"], fault["msg"].removeprefix("Value error, "))
            faults.append(f"{where}: {what}" if where else what)
        raise InputError("\n  ".join(dict.fromkeys(faults))) from None
