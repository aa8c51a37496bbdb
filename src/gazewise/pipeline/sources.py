"""The files that a user names."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from gazewise.files.tables import is_path
from gazewise.formats.recordings import Recording

PathLike: TypeAlias = str | os.PathLike[str]


def recording_of(source: Any) -> Recording:
    return Recording.at(Path(source)) if is_path(source) else Recording("")


def files_among(*sources: Any) -> tuple[Path, ...]:
    paths = filter(os.path.isfile, filter(is_path, sources))  # unlike Path.is_file, it takes a name of any length
    return tuple(Path(path).absolute() for path in paths)


def name_of(source: Any) -> str | None:
    return Path(source).name if is_path(source) else None
