"""The files that a user names."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from gazewise.files.tables import is_path

PathLike: TypeAlias = str | os.PathLike[str]


def stem_of(path: Path) -> str:
    """The file's name without its format: p01 for p01.csv.gz."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem.strip(". ") or "log"


def known_as(path: Path) -> set[str]:
    """The ways in which a file of windows may name this log."""
    names, parts = {path.name, stem_of(path)}, path.absolute().parent.parts
    folders = [Path(*parts[depth:]) for depth in range(len(parts))]
    return names | {parts[-1]} | {(folder / name).as_posix() for folder in folders for name in names}


def files_among(*sources: Any) -> tuple[Path, ...]:
    paths = filter(os.path.isfile, filter(is_path, sources))  # unlike Path.is_file, it takes a name of any length
    return tuple(Path(path).absolute() for path in paths)
